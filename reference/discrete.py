"""Discrete laws.

Cut (0, 1) into pieces as long as the probabilities, and see which piece a uniform draw falls in.
That serves any law. The classical ones can also be drawn by acting out the story behind them.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import (
    require_distribution,
    require_integer,
    require_positive,
    require_probability,
    require_shape,
    require_that,
)
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.continuous import exponential, uniform

MassFunction = Callable[[IntArray], FloatArray]

MAX_TERMS = 2**22
"""How far `countable` sums a mass function before it concludes that mass is missing."""


def categorical(probs: FloatArray, size: int, rng: Generator) -> IntArray:
    """Index i with probability probs[i]: the first whose cumulative sum exceeds U."""
    require_distribution(probs=probs)
    cumulative = np.cumsum(probs)
    # Rounding may leave the total just short of 1, and U must not fall beyond it.
    return np.searchsorted(cumulative / cumulative[-1], uniform(0, 1, size, rng), side="right")


def categorical_rows(probs: FloatArray, rng: Generator) -> IntArray:
    """One index for each row i, which is k with a probability proportional to probs[i, k]."""
    cumulative = np.cumsum(probs, axis=1)
    u = rng.random(len(probs)) * cumulative[:, -1]
    indices: IntArray = np.sum(cumulative[:, :-1] <= u[:, None], axis=1)
    return indices


def finite(values: FloatArray, probs: FloatArray, size: int, rng: Generator) -> FloatArray:
    """values[i] with probability probs[i]."""
    require_shape((len(probs),), values=values)
    return np.take(values, categorical(probs, size, rng))


def countable(pmf: MassFunction, size: int, rng: Generator) -> IntArray:
    """The law on 0, 1, 2, … with masses pmf(k): the first k whose cumulative sum exceeds U.

    The table of cumulative sums doubles in length until it covers the largest U.
    """
    u = uniform(0, 1, size, rng)
    cumulative = np.cumsum(pmf(np.arange(1)))
    while cumulative[-1] <= u.max(initial=0):
        require_that(len(cumulative) < MAX_TERMS, f"pmf must sum to 1 within {MAX_TERMS} terms")
        cumulative = np.cumsum(pmf(np.arange(2 * len(cumulative))))
    return np.searchsorted(cumulative, u, side="right")


def die(size: int, rng: Generator) -> IntArray:
    """Rolls of a fair die, as ⌊6U⌋ + 1."""
    return uniform(0, 6, size, rng).astype(np.int64) + 1


def dice_sum(size: int, rng: Generator) -> IntArray:
    """The sum of two fair dice."""
    return die(size, rng) + die(size, rng)


def bernoulli(p: float, size: int, rng: Generator) -> IntArray:
    """1 if U < p, and 0 otherwise."""
    require_probability(p=p)
    return (uniform(0, 1, size, rng) < p).astype(np.int64)


def binomial(n: int, p: float, size: int, rng: Generator) -> IntArray:
    """The number of successes in `n` Bernoulli(p) trials."""
    require_integer(0, n=n, size=size)
    require_probability(p=p)
    successes = np.zeros(size, dtype=np.int64)
    for _ in range(n):
        successes += bernoulli(p, size, rng)
    return successes


def geometric(p: float, size: int, rng: Generator) -> IntArray:
    """The number of trials up to and including the first success.

    P(X > k) = (1 − p)^k, so X is an exponential with rate −log(1 − p), rounded up.
    """
    require_probability(p=p)
    require_that(p > 1e-17, f"p must exceed 1e-17 for the count to fit in 64 bits, not {p}")
    rate = -np.log1p(-p) if p < 1 else np.inf
    failures = exponential(1, size, rng) / rate
    return failures.astype(np.int64) + 1


def negative_binomial(r: int, p: float, size: int, rng: Generator) -> IntArray:
    """The number of trials up to and including the r-th success: a sum of `r` geometrics."""
    require_integer(1, r=r)
    trials = geometric(p, size, rng)
    for _ in range(r - 1):
        trials += geometric(p, size, rng)
    return trials


def poisson(rate: float, size: int, rng: Generator) -> IntArray:
    """Poisson(rate): the number of arrivals in [0, 1] when the gaps between them are Exp(rate)."""
    require_positive(rate=rate)
    clocks = exponential(rate, size, rng)
    counts = np.zeros(size, dtype=np.int64)
    while (running := np.flatnonzero(clocks <= 1)).size:
        counts[running] += 1
        clocks[running] += exponential(rate, running.size, rng)
    return counts
