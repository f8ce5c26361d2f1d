"""Random vectors."""

import numpy as np
from numpy.random import Generator
from scipy import stats

from fairdraw import GAMMAS, NORMALS, UNIFORMS, in_r, preserves, sampler
from fairdraw.reference import multivariate
from fairdraw.reference.arrays import FloatArray


@preserves("alpha")
@in_r(wording={"alpha[0], …, alpha[K − 1]": "alpha[1], …, alpha[K]"})
@sampler(
    law=lambda alpha: stats.dirichlet(alpha),
    cases=[{"alpha": np.array([2.0, 5.0, 1.5])}, {"alpha": np.array([0.5, 3.0, 0.8, 1.0])}],
    may_use=UNIFORMS | GAMMAS,
)
def sample_dirichlet(alpha: FloatArray, size: int, rng: Generator) -> FloatArray:
    """Draw `size` probability vectors from Dirichlet(alpha).

    `alpha` is a NumPy vector of K ≥ 2 positive numbers, which may be below 1. Return an array of
    shape (size, K), in which each row is one draw and sums to 1.

    For each row draw independent gammas with shapes alpha[0], …, alpha[K − 1] and the same rate,
    and divide them by their sum.
    """
    return multivariate.dirichlet(alpha, size, rng)


@sample_dirichlet.mistake
def not_normalised(alpha: FloatArray, size: int, rng: Generator) -> FloatArray:
    """Your rows are gamma draws that do not sum to 1. Divide each row by its own sum."""
    return rng.gamma(alpha, size=(size, len(alpha)))


@sample_dirichlet.mistake
def shapes_as_scales(alpha: FloatArray, size: int, rng: Generator) -> FloatArray:
    """Your draws match gammas of shape 1 with scales `alpha`. Pass `alpha` as the shapes."""
    draws = rng.gamma(1, alpha, (size, len(alpha)))
    draws /= draws.sum(axis=1, keepdims=True)
    return draws


@sample_dirichlet.mistake
def alpha_normalised(alpha: FloatArray, size: int, rng: Generator) -> FloatArray:
    """Your draws have the right means, but too much spread. Normalise the gammas, not `alpha`."""
    return multivariate.dirichlet(alpha / alpha.sum(), size, rng)


@sample_dirichlet.also_correct
def gammas_over_their_sum(alpha: FloatArray, size: int, rng: Generator) -> FloatArray:
    gammas: FloatArray = rng.gamma(alpha, size=(size, len(alpha)))
    gammas /= gammas.sum(axis=1, keepdims=True)
    return gammas


@sample_dirichlet.also_correct
def stick_breaking(alpha: FloatArray, size: int, rng: Generator) -> FloatArray:
    draws, stick = np.empty((size, len(alpha))), np.ones(size)
    for k in range(len(alpha) - 1):
        piece, rest = rng.gamma(alpha[k], size=size), rng.gamma(alpha[k + 1 :].sum(), size=size)
        draws[:, k] = stick * piece / (piece + rest)
        stick *= rest / (piece + rest)
    draws[:, -1] = stick
    return draws


@preserves("mean", "cov")
@sampler(
    law=lambda mean, cov: stats.multivariate_normal(mean, cov),
    cases=[
        {"mean": np.array([1.0, -2.0]), "cov": np.array([[2.0, 1.2], [1.2, 1.5]])},
        {
            "mean": np.array([0.5, 10.0, -3.0]),
            "cov": np.array([[4.0, -1.0, 0.6], [-1.0, 0.8, 0.1], [0.6, 0.1, 2.5]]),
        },
    ],
    may_use=UNIFORMS | NORMALS,
)
def sample_multivariate_normal(
    mean: FloatArray, cov: FloatArray, size: int, rng: Generator
) -> FloatArray:
    """Draw `size` vectors from the normal law with this mean and covariance matrix.

    `mean` has shape (d,), and `cov` has shape (d, d) and is positive definite, with d ≥ 2. Both are
    NumPy arrays. Return an array of shape (size, d), with one draw in each row.

    If Z is a vector of independent standard normals and A·Aᵀ = cov, then mean + A·Z has this law.
    `np.linalg.cholesky` finds such an A.
    """
    return multivariate.multivariate_normal(mean, cov, size, rng)


@sample_multivariate_normal.mistake
def factor_transposed(mean: FloatArray, cov: FloatArray, size: int, rng: Generator) -> FloatArray:
    """Your draws have covariance Aᵀ·A, not A·Aᵀ. For rows, take Z·Aᵀ. R's `chol` gives Aᵀ."""
    return mean + rng.standard_normal((size, len(mean))) @ np.linalg.cholesky(cov)


@sample_multivariate_normal.mistake
def cov_as_factor(mean: FloatArray, cov: FloatArray, size: int, rng: Generator) -> FloatArray:
    """Your draws have covariance cov·cov. Multiply by a Cholesky factor, not by `cov` itself."""
    return multivariate.multivariate_normal(mean, cov @ cov, size, rng)


@sample_multivariate_normal.mistake
def uncorrelated(mean: FloatArray, cov: FloatArray, size: int, rng: Generator) -> FloatArray:
    """Your coordinates have the right variances, but are independent. Use the whole of `cov`."""
    return multivariate.multivariate_normal(mean, np.diag(np.diag(cov)), size, rng)


@sample_multivariate_normal.also_correct
def by_cholesky(mean: FloatArray, cov: FloatArray, size: int, rng: Generator) -> FloatArray:
    return mean + rng.standard_normal((size, len(mean))) @ np.linalg.cholesky(cov).T


@sample_multivariate_normal.also_correct
def principal_axes(mean: FloatArray, cov: FloatArray, size: int, rng: Generator) -> FloatArray:
    variances, axes = np.linalg.eigh(cov)
    factor = axes * np.sqrt(variances)
    return np.array([mean + factor @ rng.standard_normal(len(mean)) for _ in range(size)])
