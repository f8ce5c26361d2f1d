"""Coordinate ascent variational inference (CAVI) for a Bayesian mixture of unit normals.

The K centres are μₖ ~ N(0, prior_sd²). Each yᵢ picks a label cᵢ uniformly and is N(μ[cᵢ], 1). The
posterior is approximated by independent factors, q(μₖ) = N(means[k], sds[k]²) and q(cᵢ = k) =
phi[i, k]. The best factor given the others is proportional to exp E[log p(y, μ, c)], so no update
lowers the evidence lower bound, ELBO = E[log p(y, μ, c) − log q(μ, c)] ≤ log p(y).
"""

import math

import numpy as np
from scipy import special

from fairdraw.reference._arguments import (
    require_integer,
    require_positive,
    require_positive_vector,
    require_shape,
    require_stochastic,
)
from fairdraw.reference.arrays import FloatArray

Factors = tuple[FloatArray, FloatArray, FloatArray]
"""`phi` of shape (n, K), and `means` and `sds` of shape (K,)."""


def mixture_cavi_step(
    means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float
) -> Factors:
    """One sweep: the labels' factors, and then the centres'."""
    _require_factors(means, sds, y, prior_sd)
    phi = special.softmax(expected_log_densities(means, sds, y), axis=1)
    return phi, *centre_factors(phi, y, prior_sd)


def centre_factors(
    phi: FloatArray, y: FloatArray, prior_sd: float
) -> tuple[FloatArray, FloatArray]:
    """The conjugate update of a normal mean, with yᵢ counted phi[i, k] times."""
    precisions = 1 / prior_sd**2 + phi.sum(axis=0)
    return y @ phi / precisions, 1 / np.sqrt(precisions)


def expected_log_densities(means: FloatArray, sds: FloatArray, y: FloatArray) -> FloatArray:
    """E[log N(yᵢ; μₖ, 1)], in row i and column k."""
    squares: FloatArray = np.subtract.outer(y, means) ** 2 + np.square(sds)
    return -(squares + math.log(2 * math.pi)) / 2


def mixture_elbo(
    phi: FloatArray, means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float
) -> float:
    """The expected log-likelihood, less each factor's divergence from its prior."""
    _require_factors(means, sds, y, prior_sd)
    require_shape((len(y), len(means)), phi=phi)
    require_stochastic(phi=phi)
    fit = np.sum(phi * expected_log_densities(means, sds, y))
    labels = special.rel_entr(phi, 1 / len(means))
    centres = normal_divergence(np.divide(means, prior_sd), np.log(np.divide(sds, prior_sd)))
    return float(fit - labels.sum() - centres.sum())


def normal_divergence(mean: FloatArray, log_sd: FloatArray) -> FloatArray:
    """KL(N(mean, sd²) ‖ N(0, 1)) = (mean² + sd² − 1) / 2 − log sd, for each element."""
    return (mean**2 + np.expm1(2 * log_sd)) / 2 - log_sd


def fit_mixture_cavi(
    means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float, n_steps: int
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The means and sds after `n_steps` sweeps, and the ELBO after each."""
    require_integer(1, n_steps=n_steps)
    trace = []
    for _ in range(n_steps):
        phi, means, sds = mixture_cavi_step(means, sds, y, prior_sd)
        trace.append(mixture_elbo(phi, means, sds, y, prior_sd))
    return means, sds, np.array(trace)


def _require_factors(means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float) -> None:
    require_positive_vector(sds=sds)
    require_shape((len(sds),), means=means)
    require_shape((None,), y=y)
    require_positive(prior_sd=prior_sd)
