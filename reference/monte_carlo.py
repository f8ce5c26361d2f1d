"""Monte Carlo: an expectation is estimated by an average of independent terms.

The terms' own spread then tells how far off the average may be. Importance sampling and antithetic
pairs keep the terms' mean and shrink their spread.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from fairdraw.reference import continuous
from fairdraw.reference._arguments import (
    require_finite,
    require_integer,
    require_shape,
    require_that,
)
from fairdraw.reference.arrays import Elementwise, FloatArray, Sampler


class Estimate(NamedTuple):
    value: float
    standard_error: float


def average(terms: FloatArray) -> Estimate:
    """The mean of n independent terms, and s / √n, where s² = Σ(termᵢ − mean)² / (n − 1)."""
    terms, n = np.asarray(terms), len(terms)
    require_that(n > 1, "terms must hold at least two numbers")
    mean = terms.sum() / n
    deviations = terms - mean
    return Estimate(float(mean), math.sqrt(deviations @ deviations / (n - 1) / n))


def plain(h: Elementwise, sample: Sampler, n: int, rng: Generator) -> Estimate:
    """E h(X), from n draws of X."""
    require_integer(2, n=n)
    return average(h(sample(n, rng)))


def normal_tail(threshold: float, rate: float, n: int, rng: Generator) -> Estimate:
    """P(Z > threshold) for a standard normal Z, by importance sampling.

    Beyond 4, plain draws hit the tail once in 32,000 tries. The proposal threshold + Exp(rate)
    always does, and its weights average to the answer. A rate near the threshold works best.
    """
    require_finite(threshold=threshold)
    require_integer(2, n=n)
    x = threshold + continuous.exponential(rate, n, rng)
    return average(normal_tail_weights(x, threshold, rate))


def normal_tail_weights(x: FloatArray, threshold: float, rate: float) -> FloatArray:
    """φ(x) / g(x), where g(x) = rate·exp(−rate·(x − threshold)) is the proposal's density."""
    return np.exp(rate * (x - threshold) - x**2 / 2) / (rate * math.sqrt(2 * math.pi))


def antithetic(h: Elementwise, n_pairs: int, rng: Generator) -> Estimate:
    """The integral of h over (0, 1), from the pairs U and 1 − U.

    If h is monotone, a pair's errors partly cancel. Its two values are dependent, so the
    independent terms are the pairs' means.
    """
    require_integer(2, n_pairs=n_pairs)
    u = rng.random(n_pairs)
    return average((h(u) + h(1 - u)) / 2)


def normalised_weights(log_weights: FloatArray) -> FloatArray:
    """exp(log_weights), scaled to sum to 1. Subtracting the largest first avoids overflow."""
    largest = np.max(log_weights, initial=-np.inf)
    require_that(
        np.ndim(log_weights) == 1 and np.isfinite(largest),
        "log_weights must be a vector whose largest entry is finite",
    )
    weights = np.exp(log_weights - largest)
    return np.asarray(weights / weights.sum())


def self_normalised(values: FloatArray, log_weights: FloatArray) -> Estimate:
    """E h(X) under a target known up to a constant, from h and log(target / proposal) at draws.

    With normalised weights w, the estimate is μ = Σ wᵢ·hᵢ. It is a ratio of two averages, whose
    standard error by the delta method is √(Σ wᵢ²·(hᵢ − μ)²).
    """
    weights = normalised_weights(log_weights)
    require_shape((len(weights),), values=values)
    estimate = weights @ values
    return Estimate(float(estimate), float(np.linalg.norm(weights * (values - estimate))))
