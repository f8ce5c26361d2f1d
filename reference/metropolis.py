"""Metropolis–Hastings: propose y from q(y | x), and move there with probability

    min(1, π(y)·q(x | y) / (π(x)·q(y | x))).

Otherwise stay at x, which counts as a step too. The target π is needed only up to a constant.

Each step also takes a batch of states, one chain per row, if the log-densities that it is given do.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import (
    require_all_positive,
    require_integer,
    require_positive,
    require_that,
)
from fairdraw.reference.arrays import Elementwise, FloatArray, Sampler

LogDensity = Callable[[FloatArray], FloatArray]
"""The logarithm of a density, up to a constant, at a vector or at each row of a batch."""


def accept_or_stay(
    x: FloatArray, proposal: FloatArray, log_ratio: FloatArray, rng: Generator
) -> FloatArray:
    """`proposal` with probability min(1, exp(log_ratio)), and otherwise `x`.

    Every comparison with NaN is false, so a proposal whose ratio is NaN is rejected.
    """
    accepted = np.log(rng.random(np.shape(log_ratio))) < log_ratio
    # Transposing puts the chains on the last axis, along which `accepted` is broadcast.
    return np.where(accepted.T, proposal.T, x.T).T


def random_walk_step(
    log_target: LogDensity, x: FloatArray, step_size: float, rng: Generator
) -> FloatArray:
    """Propose from N(x, step_size²·I). That is symmetric, so the ratio is π(y) / π(x)."""
    require_positive(step_size=step_size)
    x = np.asarray(x, dtype=float)
    proposal = x + step_size * rng.standard_normal(x.shape)
    return accept_or_stay(x, proposal, log_target(proposal) - log_target(x), rng)


def log_scale_step(
    log_target: Elementwise, x: float | FloatArray, step_size: float, rng: Generator
) -> FloatArray:
    """A random walk on log x, whose density is π(x)·x. So the ratio is π(y)·y / (π(x)·x)."""
    require_positive(step_size=step_size)
    require_all_positive(x=x)
    x = np.asarray(x, dtype=float)
    jump = step_size * rng.standard_normal(x.shape)
    proposal = x * np.exp(jump)
    return accept_or_stay(x, proposal, log_target(proposal) - log_target(x) + jump, rng)


def independence_step(
    log_target: Elementwise,
    sample_proposal: Sampler,
    log_proposal: Elementwise,
    x: float | FloatArray,
    rng: Generator,
) -> FloatArray:
    """Propose a number from q, whatever x is. The ratio is w(y) / w(x), for weights w = π / q."""
    x = np.asarray(x, dtype=float)
    proposal = sample_proposal(x.size, rng).reshape(x.shape)
    log_ratio = log_target(proposal) - log_proposal(proposal) - (log_target(x) - log_proposal(x))
    return accept_or_stay(x, proposal, log_ratio, rng)


def run_chain(
    step: Callable[[FloatArray], FloatArray], x: FloatArray, n_draws: int, burn_in: int
) -> FloatArray:
    """Take `burn_in` steps from x unrecorded, then record the state after each of `n_draws`."""
    require_integer(1, n_draws=n_draws)
    require_integer(0, burn_in=burn_in)
    for _ in range(burn_in):
        x = step(x)
    return np.array([x := step(x) for _ in range(n_draws)])


def random_walk_chain(
    log_target: LogDensity,
    x: FloatArray,
    step_size: float,
    n_draws: int,
    burn_in: int,
    rng: Generator,
) -> FloatArray:
    """A chain of random-walk steps from x, with one row for each draw after the burn-in."""
    require_that(np.isfinite(log_target(x)).all(), "x must be a state that the target allows")
    return run_chain(lambda x: random_walk_step(log_target, x, step_size, rng), x, n_draws, burn_in)
