"""Whole Gibbs chains for probit regression: with a variance, and with a rescaling move."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import estimator, from_scratch, unchecked
from fairdraw.reference import binary_posteriors, gibbs, probit_chains
from fairdraw.reference.arrays import FloatArray, IntArray


def _data(n: int, slope: float, seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    X = np.column_stack([np.ones(n), rng.standard_normal(n).round(1)])
    return {"X": X, "y": (rng.normal(X @ [0.4, slope]) > 0).astype(np.int64)}


def _identified(chain: FloatArray, **case: object) -> dict[str, FloatArray]:
    kept = chain[len(chain) // 10 :]
    values = np.column_stack([kept[:, :2] / np.sqrt(kept[:, 2:]), np.log(kept[:, 2])])
    return {
        "the mean of (θ / σ, log σ²)": values.mean(axis=0),
        "the sd of (θ / σ, log σ²)": values.std(axis=0),
    }


def _variance_moments(n_iter: int, **model: Any) -> tuple[FloatArray, FloatArray]:
    return binary_posteriors.probit_variance_posterior(**model).moments()


def _variance_tolerance(**case: Any) -> tuple[FloatArray, FloatArray]:
    _, sd = _variance_moments(**case)
    return 0.4 * sd, 0.3 * sd


@from_scratch("mcmc")
@unchecked("that the chain is a Gibbs sampler")
@estimator(
    cases=[_data(16, 1.0, seed=1) | {"prior_sd": 3.0, "shape": 4.0, "scale": 12.0, "n_iter": 2000}],
    summary=_identified,
    truth=_variance_moments,
    within=_variance_tolerance,
)
def probit_variance_chain(
    X: FloatArray,
    y: IntArray,
    prior_sd: float,
    shape: float,
    scale: float,
    n_iter: int,
    rng: Generator,
) -> FloatArray:
    """Run a Gibbs sampler for a probit regression whose latent variance is unknown.

    `X` has 2 columns, and needs no other. Each of `y` is 1 if a latent zᵢ ~ N(xᵢ·θ, σ²) is
    positive, and otherwise 0. The priors are independent: θ ~ N(0, prior_sd²·I), and 1 / σ² is
    gamma with the shape `shape` and the rate `scale`. All three numbers are positive.

    Draw z, θ and σ² in any order, from a start of your own. Return `n_iter` rows of (θ₁, θ₂, σ²).

    The first tenth is dropped. In the rest, θ / σ and log σ² must have the posterior's means to
    within 0.4 of its standard deviations, and those to within 30%.
    """
    return probit_chains.variance_chain(X, y, prior_sd, shape, scale, n_iter, rng)


@probit_variance_chain.mistake
def sd_for_variance(**arguments: Any) -> FloatArray:
    """Your last column holds σ. It should hold σ²."""
    chain = probit_chains.variance_chain(**arguments)
    return np.column_stack([chain[:, :2], np.sqrt(chain[:, 2])])


@probit_variance_chain.mistake
def scale_inverted(scale: float, **rest: Any) -> FloatArray:
    """Your σ² is too small, as if its prior had 1 / scale. `scale` is the rate of 1 / σ²."""
    return probit_chains.variance_chain(scale=1 / scale, **rest)


@probit_variance_chain.also_correct
def one_coefficient_at_a_time(
    X: FloatArray,
    y: IntArray,
    prior_sd: float,
    shape: float,
    scale: float,
    n_iter: int,
    rng: Generator,
) -> FloatArray:
    chain, theta, z = np.empty((n_iter, 3)), np.ones(2), y - 0.5
    for t in range(n_iter):
        residuals = z - X @ theta
        precision = rng.gamma(shape + len(y) / 2, 1 / (scale + residuals @ residuals / 2))
        for j, column in enumerate(X.T):
            variance = 1 / (precision * (column @ column) + prior_sd**-2)
            mean = variance * precision * (column @ (z - X[:, 1 - j] * theta[1 - j]))
            theta[j] = rng.normal(mean, math.sqrt(variance))
        z = gibbs.draw_latents(X @ theta * math.sqrt(precision), y, rng) / math.sqrt(precision)
        chain[t] = *theta, 1 / precision
    return chain


def _with_mixing(chain: FloatArray, **case: object) -> dict[str, FloatArray]:
    kept = chain[len(chain) // 10 :]
    return {
        "the mean of θ": kept.mean(axis=0),
        "the sd of θ": kept.std(axis=0),
        "the lag-1 autocorrelation of θ₂": np.corrcoef(kept[:-1, 1], kept[1:, 1])[0, 1],
    }


def _flat_moments(X: FloatArray, y: IntArray, n_iter: int) -> tuple[FloatArray, FloatArray]:
    return binary_posteriors.probit_posterior(X, y).moments()


def _flat_tolerance(**case: Any) -> tuple[FloatArray, FloatArray]:
    _, sd = _flat_moments(**case)
    return 0.4 * sd, 0.3 * sd


@from_scratch("mcmc")
@estimator(
    cases=[_data(25, 2.0, seed=1) | {"n_iter": 2000}],
    summary=_with_mixing,
    truth=_flat_moments,
    within=_flat_tolerance,
    at_most={"the lag-1 autocorrelation of θ₂": 0.88},
)
def probit_rescaled_chain(X: FloatArray, y: IntArray, n_iter: int, rng: Generator) -> FloatArray:
    """Run a Gibbs sampler for probit regression, sped up by a move that rescales the latents.

    `X` has n rows and 2 columns, and needs no other. Each of `y` is 1 if a latent zᵢ ~ N(xᵢ·θ, 1)
    is positive, and otherwise 0. θ has a flat prior, and the posterior is proper. In each sweep:

    1. Draw z given θ and `y`.
    2. Multiply z by g, where g² is gamma with the shape n / 2 and the rate RSS / 2. RSS is the sum
       of squared residuals from the regression of z on `X`.
    3. Draw θ given z.

    Start where you like, and return `n_iter` rows of (θ₁, θ₂). The first tenth is dropped. The rest
    must have the posterior's means to within 0.4 of its standard deviations, and those to within
    30%. The lag-1 autocorrelation of θ₂ must be at most 0.88. Any move that achieves this passes.
    """
    return probit_chains.rescaled_chain(X, y, n_iter, rng)


def _scaled_by(
    factor: Callable[[FloatArray, FloatArray], float],
    X: FloatArray,
    y: IntArray,
    n_iter: int,
    rng: Generator,
) -> FloatArray:
    """A chain that multiplies z by `factor(z, fitted values)`."""
    basis, triangle = np.linalg.qr(X)
    chain, coordinates = np.empty((n_iter, 2)), np.zeros(2)
    for t, noise in enumerate(rng.standard_normal((n_iter, 2))):
        z = gibbs.draw_latents(basis @ coordinates, y, rng)
        fit = z @ basis
        chain[t] = coordinates = factor(z, basis @ fit) * fit + noise
    return np.asarray(np.linalg.solve(triangle, chain.T).T, dtype=float)


@probit_rescaled_chain.mistake
def no_move(**arguments: Any) -> FloatArray:
    """Your chain is as slow as plain data augmentation. Draw θ from the rescaled z."""
    return _scaled_by(lambda z, fitted: 1.0, **arguments)


@probit_rescaled_chain.mistake
def total_sum_of_squares(rng: Generator, **rest: Any) -> FloatArray:
    """Your move shrinks θ. The rate of g² holds the squares of the residuals, and not of z."""
    return _scaled_by(lambda z, fitted: math.sqrt(rng.chisquare(len(z)) / (z @ z)), rng=rng, **rest)


@probit_rescaled_chain.also_correct
def by_a_working_variance(rng: Generator, **rest: Any) -> FloatArray:
    def factor(z: FloatArray, fitted: FloatArray) -> float:
        return math.sqrt(rng.gamma(len(z) / 2, 2 / (z @ (z - fitted))))

    return _scaled_by(factor, rng=rng, **rest)
