"""Two classic problems of Monte Carlo estimation: a normal tail, and the linkage posterior.

Beyond t, the density g(x) = x·exp((t² − x²)/2) is shaped much like the normal's tail, and can be
drawn from by inversion. So its importance weights φ(x) / g(x) hardly vary. They are also monotone
in the uniform behind each draw, which is what antithetic pairs need.

In the genetic linkage model, four counts have the probabilities ½ + θ/4, (1 − θ)/4, (1 − θ)/4 and
θ/4. The posterior of θ has one dimension, so quadrature gives the answers that its samplers seek.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.reference import monte_carlo, rejection
from fairdraw.reference._arguments import require_integer, require_positive, require_shape
from fairdraw.reference.arrays import FloatArray, IntArray

_Z_95 = 1.959963984540054
_GRID = (np.arange(20_000) + 0.5) / 20_000


class Interval(NamedTuple):
    estimate: float
    lower: float
    upper: float


def interval(terms: FloatArray) -> Interval:
    """The mean of independent terms, with its 95% confidence interval."""
    mean, error = monte_carlo.average(terms)
    return Interval(mean, mean - _Z_95 * error, mean + _Z_95 * error)


def tail_by_counting(threshold: float, n: int, rng: Generator) -> Interval:
    """P(Z > threshold), as the share of n normal draws that lie beyond it."""
    require_integer(2, n=n)
    return interval((rng.standard_normal(n) > threshold).astype(float))


def tail_weights(threshold: float, u: FloatArray) -> FloatArray:
    """φ(x) / g(x), at the draw x from g that each uniform gives."""
    require_positive(threshold=threshold)
    x = np.sqrt(threshold**2 - 2 * np.log1p(-u))
    return np.asarray(math.exp(-(threshold**2) / 2) / math.sqrt(2 * math.pi) / x)


def tail_by_weighting(threshold: float, n: int, rng: Generator) -> Interval:
    """P(Z > threshold), by importance sampling with n draws from g."""
    require_integer(2, n=n)
    return interval(tail_weights(threshold, rng.random(n)))


def tail_by_pairing(threshold: float, n: int, rng: Generator) -> Interval:
    """The same from n antithetic pairs. The independent terms are the pairs' means."""
    require_integer(2, n=n)
    u = rng.random(n)
    return interval((tail_weights(threshold, u) + tail_weights(threshold, 1 - u)) / 2)


def normal_from_laplace(size: int, rng: Generator) -> FloatArray:
    """Standard normals by rejection from a Laplace, whose density touches φ·√(π / 2e) at ±1."""

    def survivors(n: int) -> FloatArray:
        x = rng.laplace(size=n)
        return np.asarray(x[rng.random(n) < np.exp(-((abs(x) - 1) ** 2) / 2)])

    return rejection.collect(survivors, size)


def linkage_log_likelihood(theta: FloatArray | float, counts: IntArray) -> FloatArray:
    """Up to a constant."""
    require_shape((4,), counts=counts)
    common = counts[0] * np.log(2 + theta) + special.xlog1py(counts[1] + counts[2], -theta)
    return np.asarray(common + special.xlogy(counts[3], theta))


def linkage_mle(counts: IntArray) -> float:
    """The score is zero where n·θ² − b·θ − 2·y₄ is, with b = y₁ − 2·(y₂ + y₃) − y₄."""
    require_shape((4,), counts=counts)
    n, b = sum(counts), counts[0] - 2 * (counts[1] + counts[2]) - counts[3]
    return float((b + math.sqrt(b**2 + 8 * n * counts[3])) / (2 * n))


def linkage_moments(counts: IntArray, prior: Sequence[float] = (1, 1)) -> tuple[float, float]:
    """The posterior mean and standard deviation of θ under a beta prior, by the midpoint rule."""
    log_posterior = linkage_log_likelihood(_GRID, counts) + _log_prior(_GRID, prior)
    weights = monte_carlo.normalised_weights(log_posterior)
    mean = float(weights @ _GRID)
    return mean, math.sqrt(weights @ (_GRID - mean) ** 2)


def sample_linkage(counts: IntArray, size: int, rng: Generator) -> FloatArray:
    """The posterior under a uniform prior, by rejection from that prior."""
    highest = linkage_log_likelihood(_GRID, counts).max()

    def survivors(n: int) -> FloatArray:
        theta = rng.random(n)
        chances = np.exp(linkage_log_likelihood(theta, counts) - highest)
        return np.asarray(theta[rng.random(n) < chances])

    return rejection.collect(survivors, size)


def linkage_mean(counts: IntArray, prior: Sequence[float], n: int, rng: Generator) -> float:
    """The posterior mean under a beta prior, from draws under the uniform one, reweighted."""
    theta = sample_linkage(counts, n, rng)
    return monte_carlo.self_normalised(theta, _log_prior(theta, prior)).value


def linkage_chain(counts: IntArray, n_iter: int, rng: Generator) -> FloatArray:
    """A Gibbs sampler under a uniform prior, which imputes the θ/4 share of the first count."""
    require_integer(1, n_iter=n_iter)
    require_shape((4,), counts=counts)
    chain, theta = np.empty(n_iter), 0.5
    for step in range(n_iter):
        hidden = rng.binomial(counts[0], theta / (2 + theta))
        chain[step] = theta = rng.beta(hidden + counts[3] + 1, counts[1] + counts[2] + 1)
    return chain


def _log_prior(theta: FloatArray, prior: Sequence[float]) -> FloatArray:
    a, b = prior
    require_positive(a=a, b=b)
    return np.asarray(special.xlogy(a - 1, theta) + special.xlog1py(b - 1, -theta))
