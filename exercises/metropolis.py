"""Metropolis–Hastings."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import from_scratch, kernel, provided, sampler
from fairdraw.reference import metropolis
from fairdraw.reference.arrays import Elementwise, FloatArray, Sampler
from fairdraw.reference.metropolis import LogDensity, accept_or_stay


@provided
def log_normal_pair(x: FloatArray) -> FloatArray:
    """Two standard normals with correlation 0.6. The constant underflows any plain density."""
    a, b = np.transpose(x)
    value: FloatArray = -2000 - (a * a + b * b - 1.2 * a * b) / 1.28
    return value


@provided
def log_gamma_pair(x: FloatArray) -> FloatArray:
    """Two independent Gamma(2, 1) values. It is NaN if either is negative."""
    value: FloatArray = (np.log(np.where(np.greater(x, 0), x, np.nan)) - x).sum(axis=-1)
    return value


@provided
def log_lone_normal(x: FloatArray) -> FloatArray:
    """A vector of one standard normal. The constant overflows any plain density."""
    value: FloatArray = 2000 - np.square(x).sum(axis=-1) / 2
    return value


@provided
def log_gamma(x: FloatArray) -> FloatArray:
    """Gamma(3, 1)."""
    value: FloatArray = 2 * np.log(x) - x
    return value


@provided
def log_inverse_gamma(x: FloatArray) -> FloatArray:
    """The reciprocal of a Gamma(4, 2) value."""
    value: FloatArray = -5 * np.log(x) - 2 / x
    return value


@provided
def sample_wide_exponential(size: int, rng: Generator) -> FloatArray:
    """Exponential draws with mean 4."""
    return rng.exponential(4.0, size)


@provided
def log_wide_exponential(x: FloatArray) -> FloatArray:
    """The exponential law with mean 4."""
    return -x / 4


def _exact(size: int, rng: Generator, log_target: LogDensity, **_: Any) -> FloatArray:
    if log_target is log_normal_pair:
        return rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], size)
    if log_target is log_lone_normal:
        return rng.standard_normal((size, 1))
    if log_target is log_gamma_pair:
        return rng.standard_gamma(2, (size, 2))
    return rng.standard_gamma(3, size) if log_target is log_gamma else 2 / rng.gamma(4, 1, size)


def _of_a_vector(x: FloatArray, log_target: LogDensity, **_: Any) -> dict[str, FloatArray]:
    if log_target is log_lone_normal:
        return {"x[0]": x[:, 0]}
    return {
        "x[0]": x[:, 0],
        "x[1]": x[:, 1],
        "x[0] − x[1]": x[:, 0] - x[:, 1],
        "the log-density": log_target(x),
    }


def _of_a_positive(x: FloatArray, **_: Any) -> dict[str, FloatArray]:
    return {"log x": np.log(x)}


@from_scratch("mcmc")
@kernel(
    cases=[
        {"log_target": log_lone_normal, "step_size": 2.4},
        {"log_target": log_normal_pair, "step_size": 0.6},
        {"log_target": log_gamma_pair, "step_size": 2.2},
    ],
    target=_exact,
    summary=_of_a_vector,
    shadow=lambda x, rng, **case: metropolis.random_walk_step(x=x, rng=rng, **case),
)
def metropolis_step(
    log_target: LogDensity, x: FloatArray, step_size: float, rng: Generator
) -> FloatArray:
    """Take one random-walk Metropolis step from the vector `x`, and return the next state.

    Make one proposal, y = x + step_size·Z, where Z is a vector of independent standard normals.
    Return y with probability min(1, π(y) / π(x)), and otherwise x. Return the state alone. `x` has
    one entry or more, and `step_size` is any positive number.

    `log_target(v)` is the number log π(v), up to a constant that may be large. Where π is 0 it may
    be −inf or NaN: reject such a proposal.
    """
    return metropolis.random_walk_step(log_target, x, step_size, rng)


@metropolis_step.mistake
def rejections_dropped(
    log_target: LogDensity, x: FloatArray, step_size: float, rng: Generator
) -> FloatArray:
    """Your step tries again until it moves. A rejection is a step too: return x unchanged."""
    while True:
        proposal = rng.normal(x, step_size)
        if np.log(rng.random()) < log_target(proposal) - log_target(x):
            return proposal


@metropolis_step.mistake
def nan_accepted(
    log_target: LogDensity, x: FloatArray, step_size: float, rng: Generator
) -> FloatArray:
    """You accept proposals whose log-density is NaN. `min(1, nan)` is 1, and `u > nan` is false.
    Accept only if log(u) < the log-ratio.
    """
    proposal = rng.normal(x, step_size)
    return x if np.log(rng.random()) > log_target(proposal) - log_target(x) else proposal


@metropolis_step.mistake
def truncated_proposal(
    log_target: LogDensity, x: FloatArray, step_size: float, rng: Generator
) -> FloatArray:
    """You redraw proposals that the target rules out. That proposal is not symmetric, and would
    need a Hastings ratio. Propose once, and stay at x if it is ruled out.
    """
    proposal = rng.normal(x, step_size)
    while np.isnan(log_target(proposal)):
        proposal = rng.normal(x, step_size)
    return accept_or_stay(x, proposal, log_target(proposal) - log_target(x), rng)


@metropolis_step.mistake
def step_size_as_variance(step_size: float, **rest: Any) -> FloatArray:
    """Your proposals have variance `step_size`. It is their sd: the covariance is step_size²·I."""
    return metropolis.random_walk_step(step_size=math.sqrt(step_size), **rest)


@metropolis_step.mistake
def uniform_against_log_ratio(
    log_target: LogDensity, x: FloatArray, step_size: float, rng: Generator
) -> FloatArray:
    """Your chain only climbs. Compare the log-ratio with log(u), not with u."""
    proposal = rng.normal(x, step_size)
    return proposal if rng.random() < log_target(proposal) - log_target(x) else x


@metropolis_step.also_correct
def coordinate_by_coordinate(
    log_target: LogDensity, x: FloatArray, step_size: float, rng: Generator
) -> FloatArray:
    proposal = np.array([value + rng.normal(0, step_size) for value in x])
    log_ratio = float(log_target(proposal) - log_target(x))
    if math.isnan(log_ratio) or rng.random() > math.exp(min(0, log_ratio)):
        return x
    return proposal


@kernel(
    cases=[
        {"log_target": log_gamma, "step_size": 1.6},
        {"log_target": log_inverse_gamma, "step_size": 0.2},
    ],
    target=_exact,
    summary=_of_a_positive,
    shadow=lambda x, rng, **case: metropolis.log_scale_step(x=x, rng=rng, **case),
)
def log_scale_metropolis_step(
    log_target: Elementwise, x: float, step_size: float, rng: Generator
) -> float:
    """Take one Metropolis–Hastings step from the positive number `x`, and return the next state.

    Make one proposal, y = x·exp(step_size·Z), where Z is standard normal. Return y with the
    Metropolis–Hastings probability, and otherwise x. This proposal is not symmetric in x and y.

    `log_target(v)` is the log-density of x itself, not of log x, at v > 0, up to a constant.
    `step_size` is any positive number.
    """
    return float(metropolis.log_scale_step(log_target, x, step_size, rng))


@log_scale_metropolis_step.mistake
def no_jacobian(log_target: Elementwise, x: float, step_size: float, rng: Generator) -> float:
    """Your chain drifts towards 0, as if the Jacobian were missing. Multiply the ratio by y / x."""
    return float(metropolis.log_scale_step(lambda v: log_target(v) - np.log(v), x, step_size, rng))


@log_scale_metropolis_step.mistake
def jacobian_upside_down(log_target: Elementwise, **rest: Any) -> float:
    """Your ratio has the factor x / y. The Hastings ratio q(x | y) / q(y | x) is y / x."""
    return no_jacobian(lambda v: log_target(v) - np.log(v), **rest)


@log_scale_metropolis_step.also_correct
def on_the_original_scale(log_target: Any, x: float, step_size: float, rng: Generator) -> float:
    y = rng.lognormal(math.log(x), step_size)
    return y if rng.random() < math.exp(log_target(y) - log_target(x)) * y / x else x


@kernel(
    cases=[
        {
            "log_target": log_gamma,
            "sample_proposal": sample_wide_exponential,
            "log_proposal": log_wide_exponential,
        }
    ],
    target=_exact,
    summary=_of_a_positive,
    shadow=lambda x, rng, **case: metropolis.independence_step(x=x, rng=rng, **case),
)
def independence_step(
    log_target: Elementwise,
    sample_proposal: Sampler,
    log_proposal: Elementwise,
    x: float,
    rng: Generator,
) -> float:
    """Take one step of an independence sampler from the number `x`, and return the next state.

    Make one proposal y from a law q that does not depend on x. Return y with the
    Metropolis–Hastings probability, and otherwise x.

    `sample_proposal(n, rng)` returns a vector of n draws from q, even when n is 1. `log_target(v)`
    and `log_proposal(v)` are the log-densities of the target and of q, each up to a constant.
    Each takes one number, and returns one.
    """
    return float(metropolis.independence_step(log_target, sample_proposal, log_proposal, x, rng))


@independence_step.mistake
def no_hastings_ratio(
    log_target: Elementwise, sample_proposal: Sampler, x: float, rng: Generator
) -> float:
    """Your chain follows the target times the proposal. Multiply the ratio by q(x) / q(y)."""
    return float(metropolis.independence_step(log_target, sample_proposal, np.zeros_like, x, rng))


@independence_step.mistake
def hastings_ratio_upside_down(log_proposal: Elementwise, **rest: Any) -> float:
    """Your ratio has the factor q(y) / q(x). The current state belongs on top: q(x) / q(y)."""
    return float(independence_step(log_proposal=lambda v: -log_proposal(v), **rest))


@independence_step.also_correct
def by_importance_weights(
    log_target: Any, sample_proposal: Sampler, log_proposal: Any, x: float, rng: Generator
) -> float:
    y = float(sample_proposal(1, rng)[0])
    old, new = (math.exp(log_target(v) - log_proposal(v)) for v in (x, y))
    return y if rng.random() * old < new else x


def _of_a_chain(
    chain: FloatArray, log_target: LogDensity, x: FloatArray, n_draws: int, **_: Any
) -> dict[str, float]:
    if np.shape(chain) != (n_draws, len(x)):
        raise ValueError(f"the chain must have n_draws = {n_draws} rows of {len(x)} numbers")
    heights, moves = log_target(chain), np.diff(chain, axis=0)
    return {
        "the first row's log-density": heights[0],
        "the last row's log-density": heights[-1],
        "the last row's x[0] − x[1]": chain[-1, 0] - chain[-1, 1],
        "the number of repeated rows": np.sum(~moves.any(axis=1)),
        "the largest fall in log-density": max(0, round(np.max(heights[:-1] - heights[1:]), 3)),
    }


# The first start lies far out, so that every step of the burn-in shows in the draws.
@from_scratch("mcmc")
@sampler(
    cases=[
        {
            "log_target": log_normal_pair,
            "x": np.array(start),
            "step_size": step_size,
            "n_draws": n_draws,
            "burn_in": burn_in,
        }
        for start, step_size, n_draws, burn_in in [
            ([5.0, -3.0], 1.4, 4, 2),
            ([2.0, 2.5], 0.7, 3, 0),
        ]
    ],
    summary=_of_a_chain,
    effect=0.1,
)
def metropolis_chain(
    log_target: LogDensity,
    x: FloatArray,
    step_size: float,
    n_draws: int,
    burn_in: int,
    rng: Generator,
) -> FloatArray:
    """Run a random-walk Metropolis chain from the vector `x`, and return it after its burn-in.

    Each step proposes y = the state + step_size·Z, where Z is a vector of independent standard
    normals. It moves to y with probability min(1, π(y) / π(the state)), and otherwise stays.
    `log_target(v)` is the number log π(v), up to a constant that may be large.

    Take burn_in + n_draws steps, where n_draws ≥ 2. Return an array of shape (n_draws, len(x)): the
    state after each of the last `n_draws` steps, whether or not it moved. The start is not a row,
    so if `burn_in` is 0, the first row is the state after one step.
    """
    return metropolis.random_walk_chain(log_target, x, step_size, n_draws, burn_in, rng)


@metropolis_chain.mistake
def accepted_moves_only(x: FloatArray, n_draws: int, burn_in: int, **rest: Any) -> FloatArray:
    """Your chain never repeats a row. After a rejection, record the current state again."""
    return metropolis.run_chain(lambda x: rejections_dropped(x=x, **rest), x, n_draws, burn_in)


@metropolis_chain.mistake
def too_few_rows(burn_in: int, **rest: Any) -> FloatArray:
    """Rows are missing. Take burn_in + n_draws steps in all, and record rejections too."""
    return metropolis.random_walk_chain(burn_in=0, **rest)[burn_in:]


@metropolis_chain.mistake
def burn_in_ignored(
    log_target: LogDensity, x: FloatArray, step_size: float, n_draws: int, rng: Generator
) -> FloatArray:
    """Your rows match a chain with no burn-in. Go on from where the burn-in ended, not from x."""
    return metropolis.random_walk_chain(log_target, x, step_size, n_draws, 0, rng)


@metropolis_chain.mistake
def start_recorded(x: FloatArray, n_draws: int, burn_in: int, **rest: Any) -> FloatArray:
    """Your rows come one step early. Record the state after each step, and not the start."""
    chain = metropolis.random_walk_chain(x=x, n_draws=burn_in + n_draws, burn_in=0, **rest)
    return np.vstack([x, chain])[burn_in:-1]


@metropolis_chain.also_correct
def with_a_remembered_density(
    log_target: LogDensity,
    x: FloatArray,
    step_size: float,
    n_draws: int,
    burn_in: int,
    rng: Generator,
) -> FloatArray:
    rows, current = [], log_target(x)
    for _ in range(burn_in + n_draws):
        proposal = rng.normal(x, step_size)
        proposed = log_target(proposal)
        if rng.random() < np.exp(proposed - current):
            x, current = proposal, proposed
        rows.append(x)
    return np.array(rows[burn_in:])
