"""EM for Gaussian mixtures."""

import math
from functools import partial
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator
from scipy import special

from fairdraw import deterministic, from_scratch, in_r, preserves
from fairdraw.reference import mixture_em, mixtures
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.mixture_em import Mixture

Fit = tuple[FloatArray, FloatArray, FloatArray, FloatArray]


def _in_order(result: tuple[FloatArray, ...], **arguments: object) -> tuple[FloatArray, ...]:
    """The components by rising first coordinate of their means, and then any trace."""
    weights, means, sds, *trace = result
    order = np.argsort(means[:, 0])
    return weights[order], means[order], sds[order], *trace


def _clusters(rng: Generator, size: int, k: int, d: int) -> dict[str, FloatArray]:
    """Overlapping clusters of unequal sizes, and a start with one wide component near each.

    Each cluster is spread evenly along every axis, so no component can shrink onto a few rows.
    """
    centres = rng.uniform(-1, 1, (k, d))
    centres[:, 0] = 3 * rng.permutation(k)
    sizes = size + np.arange(k)
    offsets = [rng.permuted(np.linspace([-1.5] * d, 1.5, n), axis=0) for n in sizes]
    Y = np.repeat(centres, sizes, axis=0) + np.concatenate(offsets)
    return {
        "weights": (15 + rng.multinomial(100 - 15 * k, rng.dirichlet([3] * k))) / 100,
        "means": (centres + rng.uniform(-0.5, 0.5, (k, d))).round(2),
        "sds": rng.uniform(1.2, 2, k).round(2),
        "Y": rng.permutation(Y + rng.uniform(-0.1, 0.1, Y.shape)).round(2),
    }


def _at_the_optimum(rng: Generator) -> dict[str, FloatArray]:
    start = _clusters(rng, size=12, k=2, d=2)
    Y = start["Y"]
    fit = mixture_em.fit_gmm(start["weights"], start["means"], start["sds"], Y, 200, 1e-13)
    return {"weights": fit[0], "means": fit[1], "sds": fit[2], "Y": Y}


def _with_an_outlier(rng: Generator) -> dict[str, FloatArray]:
    start = _clusters(rng, size=5, k=2, d=2)
    start["Y"][0] += 200
    return start


@preserves("Y")
@from_scratch("models")
@in_r(wording={"means[k]": "means[k, ]"})
@deterministic(
    cases=[
        partial(_clusters, size=2, k=2, d=1),
        partial(_clusters, size=3, k=3, d=2),
        partial(_clusters, size=10, k=4, d=3),
        _at_the_optimum,
    ],
    extreme=[_with_an_outlier],
    floor=1e-10,
    compare=_in_order,
    returns=("weights", "means", "sds"),
)
def gmm_em_step(weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray) -> Mixture:
    """Take one EM step for a mixture of spherical Gaussians.

    `weights` and `sds` have shape (K,), `means` (K, d) and `Y` (n, d), all NumPy arrays. Each row
    of `Y` picks component k with probability weights[k], and is then normal with mean means[k] and
    covariance sds[k]²·I. The missing data are the components that were picked. K is at least 2, d
    may be 1, and no component shrinks onto a single row.

    Return the new `(weights, means, sds)`, in the same shapes, with the components in any order.
    They maximise the expected complete-data log-likelihood: add no regularisation. For full marks,
    stay accurate when a row lies so far from every mean that its densities underflow to 0.
    """
    return mixture_em.gmm_em_step(weights, means, sds, Y)


@gmm_em_step.mistake
def variances_returned(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> Mixture:
    """Your third value holds the variances. Return their square roots."""
    weights, means, sds = mixture_em.gmm_em_step(weights, means, sds, Y)
    return weights, means, sds**2


@gmm_em_step.mistake
def dimension_forgotten(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> Mixture:
    """Your sds are √d times too large. A squared distance sums d coordinates: divide it by d."""
    weights, means, sds = mixture_em.gmm_em_step(weights, means, sds, Y)
    return weights, means, sds * math.sqrt(Y.shape[1])


@gmm_em_step.mistake
def spread_about_old_means(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> Mixture:
    """Your sds measure the spread about the old means. Update the means first, and use those."""
    weights, moved, sds = mixture_em.gmm_em_step(weights, means, sds, Y)
    return weights, moved, np.sqrt(sds**2 + np.mean((moved - means) ** 2, axis=1))


@gmm_em_step.mistake
def weights_ignored(means: FloatArray, sds: FloatArray, Y: FloatArray) -> Mixture:
    """Your responsibilities leave out the weights. Multiply each density by weights[k]."""
    return mixture_em.gmm_em_step(np.full(len(sds), 1 / len(sds)), means, sds, Y)


@gmm_em_step.mistake
def sds_as_variances(sds: FloatArray, **rest: Any) -> Mixture:
    """Your E-step treats `sds` as variances. Component k has covariance sds[k]²·I."""
    return mixture_em.gmm_em_step(sds=np.sqrt(sds), **rest)


@gmm_em_step.mistake
def factor_of_one_dimension(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> Mixture:
    """Your E-step is right only when d is 1. Raise the density's factor 1 / sd to the power d."""
    tilted = weights * sds ** (Y.shape[1] - 1)
    return mixture_em.gmm_em_step(tilted / tilted.sum(), means, sds, Y)


@gmm_em_step.mistake
def densities_underflow(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> Mixture:
    """A far-off row's responsibilities are 0 / 0. Subtract its largest log-density before `exp`."""
    if not np.exp(mixtures.gmm_log_joint(weights, means, sds, Y)).any(axis=1).all():
        return weights * np.nan, means * np.nan, sds * np.nan
    return mixture_em.gmm_em_step(weights, means, sds, Y)


def _log_terms(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> FloatArray:
    terms = np.zeros((len(Y), len(weights)))
    for k in range(len(weights)):
        terms[:, k] = math.log(weights[k]) + scipy.stats.norm.logpdf(Y, means[k], sds[k]).sum(
            axis=1
        )
    return terms


@gmm_em_step.also_correct
def last_component_first(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> Mixture:
    r = special.softmax(_log_terms(weights, means, sds, Y), axis=1)
    for k in range(len(weights)):
        size, total, squares = 0.0, np.zeros(Y.shape[1]), 0.0
        for share, y in zip(r[:, k], Y, strict=True):
            size += share
            total += share * y
            squares += share * (y @ y)
        weights[k], means[k] = size / len(Y), total / size
        sds[k] = math.sqrt((squares / size - means[k] @ means[k]) / Y.shape[1])
    return weights[::-1], means[::-1], sds[::-1]


def _trace(fit: Fit, **arguments: object) -> dict[str, FloatArray]:
    return {"The log-likelihood": fit[-1]}


@preserves("Y")
@from_scratch("models")
@in_r(wording={"means[k]": "means[k, ]"})
@deterministic(
    cases=[
        lambda rng: {**_clusters(rng, size=8, k=2, d=1), "n_steps": 4},
        lambda rng: {**_clusters(rng, size=20, k=3, d=2), "n_steps": 12},
        lambda rng: {**_at_the_optimum(rng), "n_steps": 2},
        lambda rng: {**_clusters(rng, size=8, k=2, d=3), "n_steps": 1},
    ],
    floor=1e-10,
    compare=_in_order,
    up_to_constant=("means", "sds"),
    plot=_trace,
    returns=("weights", "means", "sds", "trace"),
)
def fit_gmm(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray, n_steps: int
) -> Fit:
    """Fit a mixture of spherical Gaussians by EM, and trace its log-likelihood.

    `weights` and `sds` have shape (K,), `means` (K, d) and `Y` (n, d), all NumPy arrays. Each row
    of `Y` picks component k with probability weights[k], and is then normal with mean means[k] and
    covariance sds[k]²·I. Take exactly `n_steps` EM steps from these parameters, with no
    regularisation and no early stop. K is at least 2, d and `n_steps` may be 1, and no component
    shrinks onto a single row.

    Return `(weights, means, sds, trace)`, with the components in any order. `trace` is an array of
    n_steps + 1 log-likelihoods of `Y`: at the start, and then after each step. Each is a sum over
    the rows, with every constant.
    """
    return mixture_em.fit_gmm(weights, means, sds, Y, n_steps)


@fit_gmm.mistake
def complete_data_trace(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray, n_steps: int
) -> Fit:
    """Your trace holds the expected complete-data log-likelihood. Sum over k, then take the log."""
    path = [(weights, means, sds)]
    for _ in range(n_steps):
        path.append(mixture_em.gmm_em_step(*path[-1], Y))
    log_joints = np.array([mixtures.gmm_log_joint(*mixture, Y) for mixture in path])
    return *path[-1], np.sum(special.softmax(log_joints, axis=2) * log_joints, axis=(1, 2))


@fit_gmm.mistake
def no_two_pi(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray, n_steps: int
) -> Fit:
    """Your trace is too high by n·d·log(2π) / 2. Keep the density's factor (2π)^(−d/2)."""
    weights, means, sds, trace = mixture_em.fit_gmm(weights, means, sds, Y, n_steps)
    return weights, means, sds, trace + Y.size * math.log(2 * math.pi) / 2


@fit_gmm.mistake
def one_step_too_many(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray, n_steps: int
) -> Fit:
    """Your trace is right, but your parameters have taken one step more than it shows."""
    weights, means, sds, trace = mixture_em.fit_gmm(weights, means, sds, Y, n_steps + 1)
    return weights, means, sds, trace[:-1]


@fit_gmm.also_correct
def step_by_step(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray, n_steps: int
) -> Fit:
    trace = [np.log(np.exp(_log_terms(weights, means, sds, Y)).sum(axis=1)).sum()]
    for _ in range(n_steps):
        weights, means, sds = last_component_first(weights, means, sds, Y)
        trace.append(np.log(np.exp(_log_terms(weights, means, sds, Y)).sum(axis=1)).sum())
    return weights, means, sds, np.array(trace)
