"""Regression models, in which a response depends on its row of X through the predictor η = X·θ.

No intercept is added: for one, give X a column of ones.
"""

import numpy as np
import scipy
from scipy import special

from fairdraw.reference._arguments import (
    require_design,
    require_positive,
    require_shape,
    require_that,
    require_zeros_and_ones,
)
from fairdraw.reference.arrays import FloatArray, IntArray


def linear_log_likelihood(theta: FloatArray, sd: float, X: FloatArray, y: FloatArray) -> float:
    """Σ log N(yᵢ; ηᵢ, sd²) = −n·log(sd·√(2π)) − ½·Σ((yᵢ − ηᵢ) / sd)²."""
    require_positive(sd=sd)
    require_design(theta, X, y)
    z = (y - np.dot(X, theta)) / sd
    return float(-len(y) * np.log(sd * np.sqrt(2 * np.pi)) - z @ z / 2)


def least_squares(X: FloatArray, y: FloatArray) -> FloatArray:
    """The θ that minimises ‖y − X·θ‖, from X = Q·R and R·θ = Qᵀ·y.

    The normal equations XᵀX·θ = Xᵀy would square the condition number, and lose twice the digits.
    """
    require_shape((None, None), X=X)
    n, p = np.shape(X)
    require_shape((n,), y=y)
    require_that(n >= p, f"X must have at least as many rows as columns, not shape {(n, p)}")
    projection, R = scipy.linalg.qr_multiply(X, y)  # It applies Q without ever forming it.
    # R[j, j] is the part of column j that the columns before it cannot explain.
    independent = np.abs(np.diag(R)) > 1e-13 * np.linalg.norm(R, axis=0)
    require_that(independent.all(), "X must have linearly independent columns")
    return np.linalg.solve(R, projection)


def fit_linear(X: FloatArray, y: FloatArray) -> tuple[FloatArray, float]:
    """The maximum-likelihood θ and sd: least squares, and the residuals' root mean square."""
    theta = least_squares(X, y)
    residuals = y - np.dot(X, theta)
    return theta, float(np.sqrt(np.mean(residuals**2)))


def logistic_log_likelihood(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Σ log P(yᵢ), where P(1) = 1 / (1 + e^(−η)) and P(0) = 1 / (1 + e^η).

    `logaddexp(0, t)` is log(1 + eᵗ) without the overflow.
    """
    require_design(theta, X, y)
    require_zeros_and_ones(y=y)
    eta = np.dot(X, theta)
    return float(-np.logaddexp(0, np.where(y, -eta, eta)).sum())


def logistic_gradient(theta: FloatArray, X: FloatArray, y: IntArray) -> FloatArray:
    """The gradient of the logistic log-likelihood in θ: Xᵀ·(y − P(1))."""
    require_design(theta, X, y)
    require_zeros_and_ones(y=y)
    gradient: FloatArray = (y - special.expit(np.dot(X, theta))) @ X
    return gradient


def probit_log_likelihood(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Σ log P(yᵢ), where P(1) = Φ(η) and P(0) = Φ(−η).

    Φ underflows below −38, but `log_ndtr`, its logarithm, does not.
    """
    require_design(theta, X, y)
    require_zeros_and_ones(y=y)
    eta = np.dot(X, theta)
    return float(special.log_ndtr(np.where(y, eta, -eta)).sum())
