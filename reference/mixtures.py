"""Mixtures of spherical Gaussians.

An observation picks component k with probability weights[k], and is then drawn from
N(means[k], sds[k]²·I). `weights` and `sds` have shape (K,), `means` (K, d) and the data `Y` (n, d).
"""

import numpy as np
import scipy
from numpy.random import Generator

from fairdraw.reference._arguments import require_mixture
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.continuous import standard_normal
from fairdraw.reference.discrete import categorical


def sample_gmm(
    weights: FloatArray, means: FloatArray, sds: FloatArray, size: int, rng: Generator
) -> FloatArray:
    """Rows means[k] + sds[k]·Z, each with its own component k and standard normal vector Z."""
    require_mixture(weights, means, sds, Y=means)  # There are no data yet to check.
    d = np.shape(means)[1]
    k = categorical(weights, size, rng)
    z = standard_normal(size * d, rng).reshape(size, d)
    return np.take(means, k, axis=0) + np.take(sds, k)[:, None] * z


def gmm_log_joint(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> FloatArray:
    """The (n, K) table of log(weights[k]·N(Y[i]; means[k], sds[k]²·I))."""
    require_mixture(weights, means, sds, Y)
    d = np.shape(Y)[1]
    variances = np.square(sds)
    squared_distances = scipy.spatial.distance.cdist(Y, means, "sqeuclidean")
    log_densities = -(d * np.log(2 * np.pi * variances) + squared_distances / variances) / 2
    with np.errstate(divide="ignore"):  # An empty component has log-weight −∞, as it should.
        log_joint: FloatArray = np.log(weights) + log_densities
    return log_joint


def gmm_log_likelihood(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> float:
    """Σᵢ log Σₖ weights[k]·N(Y[i]; means[k], sds[k]²·I).

    Far from every mean each density underflows to 0, so the inner sum stays on the log scale.
    """
    return float(np.logaddexp.reduce(gmm_log_joint(weights, means, sds, Y), axis=1).sum())
