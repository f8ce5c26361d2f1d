"""The posteriors of binary regressions with two coefficients, by quadrature on a grid.

These are what whole chains are held to. They draw nothing, and share no code with any sampler.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from fairdraw.reference._arguments import require_positive, require_shape, require_zeros_and_ones
from fairdraw.reference.arrays import FloatArray, IntArray

_POINTS = 61
#: How far the grid reaches each way, in standard deviations. These posteriors are skewed.
_REACH = 9


class Grid(NamedTuple):
    points: FloatArray
    """One in each row."""
    weights: FloatArray
    """Their probabilities."""

    def moments(self) -> tuple[FloatArray, FloatArray]:
        """The mean and the standard deviation of each column."""
        mean = self.weights @ self.points
        return mean, np.sqrt(self.weights @ (self.points - mean) ** 2)


def signed_rows(X: FloatArray, y: IntArray) -> FloatArray:
    """X, with a row's sign changed where y is 0. Each response then has probability F(row·θ)."""
    require_shape((len(y), None), X=X)
    require_zeros_and_ones(y=y)
    return np.asarray(np.where(y, 1.0, -1.0)[:, None] * X)


def logistic_posterior(X: FloatArray, y: IntArray, prior_sd: float) -> Grid:
    """For the prior θ ~ N(0, prior_sd²·I)."""
    require_positive(prior_sd=prior_sd)
    rows = signed_rows(X, y)

    def log_density(theta: FloatArray) -> FloatArray:
        log_prior = -np.sum(theta**2, axis=-1) / (2 * prior_sd**2)
        return np.asarray(special.log_expit(theta @ rows.T).sum(axis=-1) + log_prior)

    return _around_the_mode(log_density)


def probit_posterior(X: FloatArray, y: IntArray) -> Grid:
    """For a flat prior, which is proper if X does not separate the 0s from the 1s."""
    rows = signed_rows(X, y)
    return _around_the_mode(lambda theta: special.log_ndtr(theta @ rows.T).sum(axis=-1))


def probit_variance_posterior(
    X: FloatArray, y: IntArray, prior_sd: float, shape: float, scale: float
) -> Grid:
    """Of (θ / σ, log σ²), where θ ~ N(0, prior_sd²·I) and σ² is inverse gamma.

    The likelihood depends on θ / σ alone, so this reweights the posterior for a flat prior.
    """
    require_positive(prior_sd=prior_sd, shape=shape, scale=scale)
    flat = probit_posterior(X, y)
    logs = np.log(scale / shape) + np.linspace(-5, 7, _POINTS)
    points = np.column_stack([flat.points.repeat(_POINTS, axis=0), np.tile(logs, _POINTS**2)])
    squares, variance = np.sum(points[:, :2] ** 2, axis=1), np.exp(points[:, 2])
    # The change of variables brings a factor σ² for θ, and another for the logarithm.
    prior = variance ** (1 - shape) * np.exp(
        -scale / variance - variance * squares / 2 / prior_sd**2
    )
    weights = flat.weights.repeat(_POINTS) * prior
    return Grid(points, weights / weights.sum())


def _around_the_mode(log_density: Callable[[FloatArray], FloatArray]) -> Grid:
    mode = optimize.minimize(lambda theta: -log_density(theta), np.zeros(2))
    axis = np.linspace(-_REACH, _REACH, _POINTS)
    square = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    points = mode.x + square @ np.linalg.cholesky(mode.hess_inv).T
    return Grid(points, special.softmax(log_density(points)))
