"""Samplers that read only a batch of the data at each step."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import in_r, provided, sampler
from fairdraw.reference import langevin
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.langevin import BatchGradient
from fairdraw.reference.optimisers import Field


@provided
def normal_prior(x: FloatArray) -> FloatArray:
    return np.multiply(x, -2.0)


@provided
def normal_rows(x: FloatArray, rows: FloatArray) -> FloatArray:
    gradient: FloatArray = np.subtract(np.atleast_2d(rows), x).sum(axis=0)
    return gradient


# The batch's noise swamps the added noise in x[0] and is slight in x[1], so that each shows.
_MODEL = {
    "grad_log_prior": normal_prior,
    "grad_log_likelihood": normal_rows,
    "data": np.array([[-6, 1.0], [-1, 1.2], [0, 0.9], [3, 1.1], [8, 0.8]]),
    "x": np.array([0.5, -1.5]),
    "step_size": 0.3,
    "batch_size": 3,
}


@in_r(wording={"`data` one with": "`data` a matrix with"})
@sampler(cases=[_MODEL], effect=0.06)
def sgld_step(
    grad_log_prior: Field,
    grad_log_likelihood: BatchGradient,
    data: FloatArray,
    x: FloatArray,
    step_size: float,
    batch_size: int,
    rng: Generator,
) -> FloatArray:
    """Take one step of stochastic-gradient Langevin dynamics, and return the next state.

    `x` is a NumPy array of shape (d,), and `data` one with n rows. `grad_log_prior(x)` is the
    gradient of the log-prior. `grad_log_likelihood(x, rows)` is the gradient of the total
    log-likelihood of `rows`, a 2-D array of rows of `data`. Both have shape (d,). `batch_size` is
    at least 2, and need not divide n.

    1. Draw a batch of `batch_size` rows, uniformly and without replacement.
    2. Let g = grad_log_prior(x) + (n / batch_size) · grad_log_likelihood(x, batch).
    3. Return x + (step_size / 2) · g + √step_size · z, for d independent standard normals z.

    There is no Metropolis test. Your step is held to this update, not to the posterior.
    """
    model = grad_log_prior, grad_log_likelihood, data
    return langevin.sgld_step(*model, x, step_size, batch_size, rng)


@sgld_step.mistake
def batch_not_scaled(
    grad_log_prior: Field,
    grad_log_likelihood: BatchGradient,
    data: FloatArray,
    x: FloatArray,
    step_size: float,
    batch_size: int,
    rng: Generator,
) -> FloatArray:
    """Your batch counts only for itself. Scale its gradient by n / batch_size."""
    model = grad_log_prior, grad_log_likelihood, rng.permutation(data)[:batch_size]
    return langevin.sgld_step(*model, x, step_size, batch_size, rng)


@sgld_step.mistake
def variance_for_sd(x: FloatArray, step_size: float, rng: Generator, **rest: Any) -> FloatArray:
    """Your noise has sd step_size. That is its variance: multiply z by √step_size."""
    g = langevin.estimate_gradient(x=x, rng=rng, **rest)
    return x + step_size / 2 * g + rng.normal(0, step_size, len(x))


@sgld_step.mistake
def with_replacement(
    grad_log_prior: Field,
    grad_log_likelihood: BatchGradient,
    data: FloatArray,
    x: FloatArray,
    step_size: float,
    batch_size: int,
    rng: Generator,
) -> FloatArray:
    """Your batch can hold a row twice. Draw it without replacement."""
    batch = data[rng.integers(len(data), size=batch_size)]
    g = grad_log_prior(x) + len(data) / batch_size * grad_log_likelihood(x, batch)
    return x + step_size / 2 * g + rng.normal(0, math.sqrt(step_size), len(x))


@sgld_step.mistake
def whole_drift(x: FloatArray, step_size: float, rng: Generator, **rest: Any) -> FloatArray:
    """Your step follows the gradient twice too far. Multiply it by step_size / 2."""
    g = langevin.estimate_gradient(x=x, rng=rng, **rest)
    return x + step_size * g + rng.normal(0, math.sqrt(step_size), len(x))


@sgld_step.also_correct
def row_by_row(
    grad_log_prior: Field,
    grad_log_likelihood: BatchGradient,
    data: FloatArray,
    x: FloatArray,
    step_size: float,
    batch_size: int,
    rng: Generator,
) -> FloatArray:
    g = grad_log_prior(x)
    for i in rng.permutation(len(data))[:batch_size]:
        g += grad_log_likelihood(x, data[i : i + 1]) * len(data) / batch_size
    return np.array(
        [rng.normal(x[j] + step_size * g[j] / 2, step_size**0.5) for j in range(len(x))]
    )


def _moved(draw: tuple[FloatArray, FloatArray], **case: FloatArray) -> dict[str, float]:
    x, v = draw
    if np.shape(x) != case["x"].shape or np.shape(v) != case["v"].shape:
        raise ValueError(f"x and v must each have shape {case['x'].shape}")
    return {
        "the new v[1]": v[1],
        "the new v[0]": v[0],
        "the new v[0] + v[1]": v[0] + v[1],
        "the new x's distance from x + v": round(math.dist(x, case["x"] + case["v"]), 4),
    }


@in_r(wording={"the new (x, v)": "the new `list(x, v)`"})
@sampler(
    cases=[_MODEL | {"v": np.array([-0.7, 0.6]), "friction": 0.4}],
    summary=_moved,
    effect=0.06,
    returns=("x", "v"),
)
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
    """Take one step of stochastic-gradient Hamiltonian Monte Carlo, and return the new (x, v).

    The position `x` and the velocity `v` are NumPy arrays of shape (d,), and `data` has n rows.
    `grad_log_prior(x)` is the gradient of the log-prior. `grad_log_likelihood(x, rows)` is the
    gradient of the total log-likelihood of `rows`, a 2-D array of rows of `data`. `batch_size` is
    at least 2, and `friction` lies between 0 and 1. In this order:

    1. x ← x + v
    2. Draw a batch of `batch_size` rows, uniformly and without replacement. At the new x, let
       g = grad_log_prior(x) + (n / batch_size) · grad_log_likelihood(x, batch).
    3. v ← (1 − friction) · v + step_size · g + √(2 · friction · step_size) · z, for d independent
       standard normals z.

    There is no Metropolis test. Your step is held to this update, not to the posterior.
    """
    model = grad_log_prior, grad_log_likelihood, data
    return langevin.sghmc_step(*model, x, v, step_size, friction, batch_size, rng)


@sghmc_step.mistake
def gradient_before_the_move(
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
    """Your gradient is taken at the old x. Move x first."""
    model = grad_log_prior, grad_log_likelihood, data
    return x + v, langevin.sghmc_step(*model, x - v, v, step_size, friction, batch_size, rng)[1]


@sghmc_step.mistake
def no_friction(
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
    """Your velocity is never damped, so the chain would heat up. Multiply v by 1 − friction."""
    model = grad_log_prior, grad_log_likelihood, data
    x, damped = langevin.sghmc_step(*model, x, v, step_size, friction, batch_size, rng)
    return x, damped + friction * v


@sghmc_step.mistake
def noise_too_small(
    x: FloatArray, v: FloatArray, step_size: float, friction: float, rng: Generator, **rest: Any
) -> tuple[FloatArray, FloatArray]:
    """Your noise has half the variance it should. Its sd is √(2 · friction · step_size)."""
    x = x + v
    g = langevin.estimate_gradient(x=x, rng=rng, **rest)
    noise = rng.normal(0, math.sqrt(friction * step_size), len(x))
    return x, (1 - friction) * v + step_size * g + noise


@sghmc_step.also_correct
def by_coordinate(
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
    x, v = x + v, v.copy()
    rng.shuffle(data)
    g = grad_log_prior(x) + grad_log_likelihood(x, data[:batch_size]) / batch_size * len(data)
    for j in range(len(v)):
        v[j] += rng.normal(step_size * g[j] - friction * v[j], (2 * friction * step_size) ** 0.5)
    return x, v
