"""Rejection samplers that count their tries.

Each try is accepted with the same chance: the area under the target's core, over the area that is
proposed from. So the tries for one draw are geometric, and their mean is the inverse of that ratio.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.reference._arguments import require_integer, require_positive, require_that
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.continuous import power_exponential
from fairdraw.reference.estimation import linkage_log_likelihood, linkage_mle
from fairdraw.reference.rejection import MAX_REJECTIONS, MIN_BATCH

#: Makes so many proposals, and gives them with the logarithm of each one's chance of acceptance.
Proposer = Callable[[int], tuple[FloatArray, FloatArray]]


class Counted(NamedTuple):
    draws: FloatArray
    tries: int


def accept_until(n: int, propose: Proposer, rng: Generator) -> Counted:
    """The first n proposals that are accepted, and the number made up to the last of those."""
    require_integer(1, n=n)
    batches, tries, last_accepted = [], 0, 0
    while n > 0:
        x, log_chances = propose(max(2 * n, 16 * MIN_BATCH))
        places = np.flatnonzero(rng.random(len(x)) < np.exp(log_chances))[:n]
        if len(places):
            last_accepted = tries + int(places[-1]) + 1
        batches.append(x[places])
        n, tries = n - len(places), tries + len(x)
        require_that(tries - last_accepted < MAX_REJECTIONS, "almost no proposal is accepted")
    return Counted(np.concatenate(batches), last_accepted)


def gamma_by_rejection(shape: float, n: int, rng: Generator) -> Counted:
    """Gamma(shape, 1), under the envelope x^(shape−1) below 1 and e^(−x) above."""
    require_that(0 < shape <= 1, f"shape must be above 0 and at most 1, not {shape}")

    def propose(size: int) -> tuple[FloatArray, FloatArray]:
        x = power_exponential(shape, size, rng)
        return x, np.where(x < 1, -x, (shape - 1) * np.log(np.maximum(x, 1)))

    return accept_until(n, propose, rng)


def mean_tries_by_rejection(shape: float) -> float:
    require_positive(shape=shape)
    return (1 / shape + 1 / math.e) / math.gamma(shape)


def log_box(shape: float) -> tuple[float, float]:
    """The logarithms of the largest √f(x) and x·√f(x), for f(x) = x^(shape−1)·e^(−x)."""
    require_that(shape > 1, f"shape must exceed 1, not {shape}")
    below, above = shape - 1, shape + 1
    return below * (math.log(below) - 1) / 2, above * (math.log(above) - 1) / 2


def gamma_by_ratio(shape: float, n: int, rng: Generator) -> Counted:
    """Gamma(shape, 1), as v/u for points (u, v) of the box that have u² ≤ f(v/u)."""
    log_a, log_b = log_box(shape)

    def propose(size: int) -> tuple[FloatArray, FloatArray]:
        log_u = log_a + np.log1p(-rng.random(size))
        log_x = log_b + np.log1p(-rng.random(size)) - log_u
        is_inside = 2 * log_u <= (shape - 1) * log_x - np.exp(log_x)
        return np.exp(log_x), np.where(is_inside, 0.0, -np.inf)

    return accept_until(n, propose, rng)


def mean_tries_by_ratio(shape: float) -> float:
    """The region in the box has the area Γ(shape) / 2."""
    return 2 * math.exp(sum(log_box(shape)) - special.gammaln(shape))


def linkage_by_rejection(counts: IntArray, n: int, rng: Generator) -> Counted:
    """The linkage posterior under a uniform prior, from uniform proposals and the least bound."""
    highest = linkage_log_likelihood(linkage_mle(counts), counts)

    def propose(size: int) -> tuple[FloatArray, FloatArray]:
        theta = rng.random(size)
        return theta, linkage_log_likelihood(theta, counts) - highest

    return accept_until(n, propose, rng)


def mean_tries_for_linkage(counts: IntArray) -> float:
    """The likelihood's maximum over its integral, which the midpoint rule gives."""
    logs = linkage_log_likelihood((np.arange(2000) + 0.5) / 2000, counts)
    return float(1 / np.exp(logs - linkage_log_likelihood(linkage_mle(counts), counts)).mean())
