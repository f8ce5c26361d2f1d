"""Two whole Gibbs chains for probit regression, in which yᵢ tells whether a latent zᵢ is positive.

Plain data augmentation is slow where the signal is strong: z and θ pin each other's scale down.
Liu and Wu (1999) free that scale with one more move, which multiplies all of z by a random factor.
"""

import math

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import require_integer, require_positive, require_zeros_and_ones
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.gibbs import draw_latents


def variance_chain(
    X: FloatArray,
    y: IntArray,
    prior_sd: float,
    shape: float,
    scale: float,
    n_iter: int,
    rng: Generator,
) -> FloatArray:
    """Rows of (θ, σ²), for zᵢ ~ N(xᵢ·θ, σ²), θ ~ N(0, prior_sd²·I) and an inverse gamma σ².

    Along the eigenvectors of XᵀX, the coordinates of θ are independent given z and σ².
    """
    require_zeros_and_ones(y=y)
    require_positive(prior_sd=prior_sd, shape=shape, scale=scale)
    require_integer(1, n_iter=n_iter)
    n, p = np.shape(X)
    eigenvalues, axes = np.linalg.eigh(np.transpose(X) @ X)
    rotated, means, variance = X @ axes, np.zeros(n), 1.0
    chain = np.empty((n_iter, p + 1))
    for row, noise in zip(chain, rng.standard_normal((n_iter, p)), strict=True):
        sd = math.sqrt(variance)
        z = sd * draw_latents(means / sd, y, rng)
        precision = eigenvalues / variance + 1 / prior_sd**2
        theta = axes @ (z @ rotated / variance / precision + noise / np.sqrt(precision))
        means = X @ theta
        variance = (scale + (z - means) @ (z - means) / 2) / rng.gamma(shape + n / 2)
        row[:p], row[p] = theta, variance
    return chain


def rescaled_chain(X: FloatArray, y: IntArray, n_iter: int, rng: Generator) -> FloatArray:
    """Rows of θ, for zᵢ ~ N(xᵢ·θ, 1) and a flat prior.

    The factor is √(χ²ₙ / RSS), where RSS is what a regression of z on X leaves.
    """
    require_zeros_and_ones(y=y)
    require_integer(1, n_iter=n_iter)
    n, p = np.shape(X)
    projection = np.linalg.pinv(X)
    root = np.linalg.cholesky(projection @ projection.T)
    chain, theta = np.empty((n_iter, p)), np.zeros(p)
    for t, noise in enumerate(rng.standard_normal((n_iter, p)) @ root.T):
        z = draw_latents(X @ theta, y, rng)
        fit = projection @ z
        residuals = z - X @ fit
        chain[t] = theta = math.sqrt(rng.chisquare(n) / (residuals @ residuals)) * fit + noise
    return chain
