"""Generalised linear models with a canonical link, fitted by Fisher scoring.

The response has mean μ(η), where η = X·θ. With the canonical link its variance w is also dμ/dη, so
the score is Xᵀ·(y − μ) and the information is Xᵀ·diag(w)·X. The step θ + information⁻¹·score is
then a regression of η + (y − μ) / w on X with weights w. Hence the method's other name: iteratively
reweighted least squares.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from fairdraw.reference._arguments import require_shape, require_that, require_zeros_and_ones
from fairdraw.reference.arrays import Elementwise, FloatArray, IntArray
from fairdraw.reference.regression import least_squares

MAX_STEPS = 100
"""Scoring settles in about ten steps, unless the likelihood rises for ever."""


class Fit(NamedTuple):
    theta: FloatArray
    information: FloatArray
    """The Fisher information at `theta`, whose inverse estimates the covariance of `theta`."""


def fit_logistic(X: FloatArray, y: IntArray) -> Fit:
    """Logistic regression: μ = 1 / (1 + e^(−η)), with variance μ·(1 − μ)."""
    require_zeros_and_ones(y=y)
    return _fisher_scoring(X, y, special.expit, _logistic_variance, start=np.zeros(len(y)))


def fit_poisson(X: FloatArray, y: IntArray) -> Fit:
    """Poisson regression: the mean and the variance are both e^η.

    It starts from η = log(y + ½). From θ = 0, large counts would make the first step overflow.
    """
    counts = np.greater_equal(y, 0) & (y == np.floor(y))
    require_that(counts.all(), "y must hold counts: 0, 1, 2, …")
    return _fisher_scoring(X, y, np.exp, np.exp, start=np.log(np.add(y, 0.5)))


def logistic_covariance(X: FloatArray, theta: FloatArray) -> FloatArray:
    """The inverse of the Fisher information at `theta`: the estimate's covariance in the limit."""
    require_shape((None, len(theta)), X=X)
    information = np.transpose(X) * _logistic_variance(np.dot(X, theta)) @ X
    return np.asarray(np.linalg.inv(information), dtype=float)


def fit_logistic_rows(X: FloatArray, Y: IntArray) -> FloatArray:
    """A logistic regression's estimate for each row of `Y`, all at once, for a simulation study."""
    require_shape((None, len(X)), Y=Y)
    require_zeros_and_ones(Y=Y)
    estimates = np.zeros((len(Y), np.shape(X)[1]))
    products = np.einsum("ij,ik->ijk", X, X)
    for _ in range(MAX_STEPS):
        mu = special.expit(np.inner(estimates, X))
        information = np.tensordot(mu * (1 - mu), products, axes=1)
        steps = np.linalg.solve(information, ((Y - mu) @ X)[..., None])[..., 0]
        estimates += steps
        if np.all(np.abs(steps) < 1e-4):
            return estimates
    raise ValueError("no row of Y may be separated by X: its likelihood has no maximum")


def _logistic_variance(eta: FloatArray) -> FloatArray:
    variance: FloatArray = special.expit(eta) * special.expit(-eta)
    return variance


def _fisher_scoring(
    X: FloatArray, y: IntArray, mean: Elementwise, variance: Elementwise, start: FloatArray
) -> Fit:
    """Reweight and regress, from the predictors `start`, until they stop moving."""
    require_shape((None, None), X=X)
    require_shape((len(X),), y=y)
    eta = start
    for _ in range(MAX_STEPS):
        # A weight that underflows would divide by 0. So small a floor moves no estimate.
        sd = np.sqrt(np.maximum(variance(eta), 1e-12))
        theta = least_squares(X * sd[:, None], sd * eta + (y - mean(eta)) / sd)
        previous, eta = eta, np.dot(X, theta)
        # Convergence is quadratic, so what error remains is about the square of the last step.
        if np.all(np.abs(eta - previous) < 1e-6):
            return Fit(theta, np.transpose(X) * variance(eta) @ X)
    raise ValueError("y must not be separated by X: the likelihood has no maximum")
