"""Regression models, in which a response depends on its row of X through the predictor η = X·θ.

No intercept is added: for one, give X a column of ones.
"""

import numpy as np

from fairdraw.reference._arguments import require_design, require_positive, require_that
from fairdraw.reference.arrays import FloatArray, IntArray


def linear_log_likelihood(theta: FloatArray, sd: float, X: FloatArray, y: FloatArray) -> float:
    """Σ log N(yᵢ; ηᵢ, sd²) = −n·log(sd·√(2π)) − ½·Σ((yᵢ − ηᵢ) / sd)²."""
    require_positive(sd=sd)
    require_design(theta, X, y)
    z = (y - np.dot(X, theta)) / sd
    return float(-len(y) * np.log(sd * np.sqrt(2 * np.pi)) - z @ z / 2)


def logistic_log_likelihood(theta: FloatArray, X: FloatArray, y: IntArray) -> float:
    """Σ log P(yᵢ), where P(1) = 1 / (1 + e^(−η)) and P(0) = 1 / (1 + e^η).

    `logaddexp(0, t)` is log(1 + eᵗ) without the overflow.
    """
    require_design(theta, X, y)
    require_that(np.isin(y, (0, 1)).all(), "y must hold 0 and 1 only")
    eta = np.dot(X, theta)
    return float(-np.logaddexp(0, np.where(y, -eta, eta)).sum())
