"""Counts whose means follow a latent normal field: daily rainfall, and a map of a disease.

Each model has a whole chain, and an approximation of its posterior that draws nothing. Given the
field's precision matrix, its posterior is nearly normal about its mode, which Newton's method
finds. The height and width of that peak also give the evidence for the precision, so a grid of
precisions makes a mixture of normals. This is the nested Laplace approximation.

A prior is a pair: the shape and rate of a precision's gamma law.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import linalg, special

from fairdraw.reference._arguments import (
    require_all_positive,
    require_integer,
    require_shape,
    require_tallies,
    require_that,
)
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.monte_carlo import normalised_weights

#: For a field: its log-likelihood, that one's gradient, and minus its second derivatives.
Likelihood = Callable[[FloatArray], tuple[float, FloatArray, FloatArray]]


class Posterior(NamedTuple):
    means: FloatArray
    sds: FloatArray
    log_precisions: FloatArray
    """The posterior mean of the logarithm of each precision."""


def move_blocks(
    wet: IntArray, years: IntArray, logits: FloatArray, sd: float, size: int, rng: Generator
) -> FloatArray:
    """A Metropolis–Hastings step on each block of `size` days, proposed from the walk alone.

    Every other block moves at once. A free walk, tilted along straight lines to meet the days that
    stay, has the law of the walk given those days. Only the likelihood is then left in the ratio.
    """
    days = np.arange(len(logits))
    blocks = days // size
    for turn in 0, 1:
        staying = days[blocks & 1 != turn]
        walk = rng.normal(0, sd, len(days)).cumsum()
        proposal = walk + np.interp(days, staying, (logits - walk)[staying])
        odds_ratios = (1 + np.exp(proposal)) / (1 + np.exp(logits))
        log_ratios = np.bincount(blocks, wet * (proposal - logits) - years * np.log(odds_ratios))
        is_accepted = -rng.standard_exponential(len(log_ratios)) < log_ratios
        logits = np.where(is_accepted[blocks], proposal, logits)
    return logits


def draw_precision(prior: Sequence[float], count: int, squares: float, rng: Generator) -> float:
    """The precision of `count` centred normals, given the sum of their squares."""
    return float(rng.standard_gamma(prior[0] + count / 2) / (prior[1] + squares / 2))


def rainfall_chain(
    wet: IntArray,
    years: IntArray,
    prior: Sequence[float],
    block_size: int,
    n_iter: int,
    rng: Generator,
) -> tuple[FloatArray, FloatArray]:
    """σ² and each day's chance of rain, whose logits are a random walk with N(0, σ²) increments."""
    require_integer(1, block_size=block_size, n_iter=n_iter)
    require_that(block_size < len(wet), "block_size must be less than the number of days")
    require_shape((len(wet),), years=years)
    require_tallies(years, wet=wet)
    require_all_positive(prior=np.asarray(prior))
    variances, chain = np.empty(n_iter), np.empty((n_iter, len(wet)))
    # From a start that fitted the data's noise, hardly any block would be accepted.
    logits = np.full(len(wet), special.logit((wet.sum() + 1) / (years.sum() + 2)))
    for i in range(n_iter):
        steps = logits[1:] - logits[:-1]
        variances[i] = 1 / draw_precision(prior, len(steps), steps @ steps, rng)
        chain[i] = logits = move_blocks(wet, years, logits, variances[i] ** 0.5, block_size, rng)
    return variances, 1 / (1 + np.exp(-chain))


def rainfall_posterior(wet: IntArray, years: IntArray, prior: Sequence[float]) -> Posterior:
    """That of the logits and of 1 / σ², for a σ² between 0.001 and 0.2."""

    def likelihood(logits: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        chances = special.expit(logits)
        value = float(wet @ logits - years @ np.logaddexp(0, logits))
        return value, wet - years * chances, years * chances * (1 - chances)

    n = len(wet)
    structure = structure_of(np.eye(n, k=1) + np.eye(n, k=-1))
    grid = np.geomspace(5, 1000, 18)
    log_priors = (prior[0] + (n - 1) / 2) * np.log(grid) - prior[1] * grid
    matrices = (precision * structure for precision in grid)
    return _nested_laplace(likelihood, np.zeros(n), grid[:, None], matrices, log_priors)


def structure_of(neighbours: FloatArray | IntArray) -> FloatArray:
    """The matrix R for which uᵀ·R·u sums (uᵢ − uⱼ)² over the pairs of neighbours."""
    return np.asarray(np.diag(neighbours.sum(axis=1)) - neighbours, dtype=float)


def move_log_risks(
    cases: IntArray,
    expected: FloatArray,
    eta: FloatArray,
    u: FloatArray,
    precision: float,
    rng: Generator,
) -> FloatArray:
    """A random-walk step on each ηᵢ ~ N(uᵢ, 1 / precision), scaled to its conditional law."""
    move = 2.4 * rng.standard_normal(len(eta)) / np.sqrt(precision + cases)
    log_ratios = cases * move - expected * np.exp(eta) * np.expm1(move)
    log_ratios -= precision * move * (eta - u + move / 2)
    return np.asarray(eta + move * (-rng.standard_exponential(len(eta)) < log_ratios))


def disease_chain(
    cases: IntArray,
    expected: FloatArray,
    neighbours: IntArray,
    prior: Sequence[float],
    n_iter: int,
    rng: Generator,
) -> tuple[FloatArray, FloatArray]:
    """(κᵤ, κᵥ) and the log-risks η in Besag, York and Mollié's model of a connected map.

    The cases are Poisson with means expected·exp(η). η is a field u, whose neighbours differ with
    precision κᵤ, plus noise of precision κᵥ. Along R's eigenvectors, u given η is independent.
    """
    n = len(cases)
    require_integer(1, n_iter=n_iter)
    require_shape((n,), expected=expected)
    require_shape((n, n), neighbours=neighbours)
    require_tallies(cases=cases)
    require_all_positive(expected=expected, prior=np.asarray(prior))
    roughness, axes = np.linalg.eigh(structure_of(neighbours))
    precisions, log_risks = np.empty((n_iter, 2)), np.empty((n_iter, n))
    eta, kappa_u, kappa_v = np.log((cases + 0.5) / expected), 1.0, 1.0
    for i in range(n_iter):
        totals = kappa_u * roughness + kappa_v
        scores = (kappa_v * (eta @ axes) + np.sqrt(totals) * rng.standard_normal(n)) / totals
        u = axes @ scores
        eta = move_log_risks(cases, expected, eta, u, kappa_v, rng)
        kappa_u = draw_precision(prior, n - 1, roughness @ scores**2, rng)
        kappa_v = draw_precision(prior, n, (eta - u) @ (eta - u), rng)
        precisions[i], log_risks[i] = (kappa_u, kappa_v), eta
    return precisions, log_risks


def disease_posterior(
    cases: IntArray, expected: FloatArray, neighbours: IntArray, prior: Sequence[float]
) -> Posterior:
    """That of η and of (κᵤ, κᵥ), for precisions between 0.3 and 1,000. u is integrated out."""

    def likelihood(eta: FloatArray) -> tuple[float, FloatArray, FloatArray]:
        means = expected * np.exp(eta)
        return cases @ eta - means.sum(), cases - means, means

    roughness, axes = np.linalg.eigh(structure_of(neighbours))
    roughness, axes = roughness[1:], axes[:, 1:]  # The level has a flat prior.
    values = np.geomspace(0.3, 1000, 20)
    grid = np.array([(kappa_u, kappa_v) for kappa_u in values for kappa_v in values])
    along_axes = 1 / (1 / (grid[:, :1] * roughness) + 1 / grid[:, 1:])
    log_priors = np.sum(prior[0] * np.log(grid) - prior[1] * grid, axis=1)
    log_priors += np.log(along_axes).sum(axis=1) / 2
    matrices = (axes * each @ axes.T for each in along_axes)
    return _nested_laplace(likelihood, np.log((cases + 0.5) / expected), grid, matrices, log_priors)


def _nested_laplace(
    likelihood: Likelihood,
    x: FloatArray,
    grid: FloatArray,
    matrices: Iterable[FloatArray],
    log_priors: FloatArray,
) -> Posterior:
    """Each row of `grid` has a precision matrix, and a prior that includes the field's constant."""
    modes, variances, log_evidence = [], [], []
    for matrix in matrices:
        change = math.inf
        while change > 1e-3:
            value, gradient, curvature = likelihood(x)
            height = value - x @ matrix @ x / 2
            root = linalg.cholesky(matrix + np.diag(curvature))
            step = linalg.cho_solve((root, False), gradient - matrix @ x)
            x, change = x + step, abs(step).max()
        modes.append(x)
        variances.append(np.sum(linalg.inv(root) ** 2, axis=1))
        log_evidence.append(height - np.log(root.diagonal()).sum())
    weights = normalised_weights(log_priors + log_evidence)
    means = weights @ modes
    sds = np.sqrt(weights @ (np.array(variances) + (np.array(modes) - means) ** 2))
    return Posterior(means, sds, weights @ np.log(grid))
