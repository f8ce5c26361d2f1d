"""Dependent coordinates, made from independent ones by normalising or by a linear map."""

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import (
    require_covariance,
    require_integer,
    require_positive,
    require_positive_vector,
    require_shape,
)
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.continuous import standard_normal
from fairdraw.reference.gammas import log_gamma


def dirichlet(alpha: FloatArray, size: int, rng: Generator) -> FloatArray:
    """Dirichlet(alpha), as independent Gamma(alpha[k], 1) draws divided by their sum."""
    require_positive_vector(alpha=alpha)
    logs = np.column_stack([log_gamma(shape, size, rng) for shape in alpha])
    # At tiny shapes a whole row can underflow to 0, so its largest entry is scaled to 1 first.
    gammas = np.exp(logs - logs.max(axis=1, keepdims=True))
    shares: FloatArray = gammas / gammas.sum(axis=1, keepdims=True)
    return shares


def beta(a: float, b: float, size: int, rng: Generator) -> FloatArray:
    """Beta(a, b), as X / (X + Y) for X ~ Gamma(a, 1) and Y ~ Gamma(b, 1): a Dirichlet margin."""
    require_positive(a=a, b=b)
    return dirichlet(np.array([a, b]), size, rng)[:, 0]


def multivariate_normal(mean: FloatArray, cov: FloatArray, size: int, rng: Generator) -> FloatArray:
    """N(mean, cov), as mean + L·Z, where L·Lᵀ = cov and Z is a vector of standard normals."""
    require_shape((None,), mean=mean)
    d = len(mean)
    require_shape((d, d), cov=cov)
    require_covariance(cov=cov)
    require_integer(0, size=size)
    z = standard_normal(size * d, rng).reshape(size, d)
    return mean + z @ np.linalg.cholesky(cov).T
