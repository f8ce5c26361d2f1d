"""Samplers for data too large to read at every step.

They follow a noisy estimate of the log-posterior's gradient, from a small batch of rows, and add
noise of their own so that they explore instead of settling at the mode. There is no Metropolis
test, so the chain's law only approaches the posterior as the step size goes to 0.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import (
    require_integer,
    require_positive,
    require_shape,
    require_that,
)
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.optimisers import Field

BatchGradient = Callable[[FloatArray, FloatArray], FloatArray]
"""`gradient(x, rows)`: the gradient at x of the total log-likelihood of those rows of the data."""


def estimate_gradient(
    grad_log_prior: Field,
    grad_log_likelihood: BatchGradient,
    data: FloatArray,
    x: FloatArray,
    batch_size: int,
    rng: Generator,
) -> FloatArray:
    """∇log prior + (n / batch_size)·∇log likelihood of a batch drawn without replacement."""
    require_integer(1, batch_size=batch_size)
    require_that(batch_size <= len(data), "batch_size must not exceed the number of rows of data")
    batch = data[rng.choice(len(data), batch_size, replace=False)]
    return grad_log_prior(x) + len(data) / batch_size * grad_log_likelihood(x, batch)


def sgld_step(
    grad_log_prior: Field,
    grad_log_likelihood: BatchGradient,
    data: FloatArray,
    x: FloatArray,
    step_size: float,
    batch_size: int,
    rng: Generator,
) -> FloatArray:
    """Stochastic-gradient Langevin dynamics (Welling and Teh, 2011).

    x ← x + (step_size / 2)·g + N(0, step_size·I), where g is `estimate_gradient` at x.
    """
    require_shape((None,), x=x)
    require_positive(step_size=step_size)
    gradient = estimate_gradient(grad_log_prior, grad_log_likelihood, data, x, batch_size, rng)
    return x + step_size / 2 * gradient + rng.normal(0, math.sqrt(step_size), len(x))


def sghmc_step(
    grad_log_prior: Field,
    grad_log_likelihood: BatchGradient,
    data: FloatArray,
    x: FloatArray,
    v: FloatArray,
    step_size: float,
    friction: float,
    batch_size: int,
    rng: Generator,
) -> tuple[FloatArray, FloatArray]:
    """Stochastic-gradient Hamiltonian Monte Carlo (Chen, Fox and Guestrin, 2014).

    x ← x + v, then v ← (1 − friction)·v + step_size·g + N(0, 2·friction·step_size·I), where g is
    `estimate_gradient` at the new x. Friction drains the energy that the noise in g pumps in.
    """
    require_shape((np.size(x),), x=x, v=v)
    require_positive(step_size=step_size)
    require_that(0 < friction <= 1, f"friction must be above 0 and at most 1, not {friction}")
    x = x + v
    gradient = estimate_gradient(grad_log_prior, grad_log_likelihood, data, x, batch_size, rng)
    noise = rng.normal(0, math.sqrt(2 * friction * step_size), len(x))
    return x, (1 - friction) * v + step_size * gradient + noise
