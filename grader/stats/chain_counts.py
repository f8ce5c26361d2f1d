"""Exact tests of how often things happen in independent steps, or chains, from exact starts."""

import numpy as np
from scipy import special

from fairdraw.stats.draws import FloatArray, IntArray
from fairdraw.stats.tails import binomial_at_most, binomial_two_sided


def balance_p_values(entries: IntArray, exits: IntArray) -> FloatArray:
    """McNemar's test: a step of any valid kernel enters a region as often as it leaves it."""
    fewer, more = np.minimum(entries, exits), np.maximum(entries, exits)
    return np.asarray(np.minimum(1.0, 2 * special.betainc(np.maximum(more, 1e-9), fewer + 1, 0.5)))


def rate_bounds(counts: IntArray, size: int, level: float) -> tuple[FloatArray, FloatArray]:
    """Clopper and Pearson's bounds on each rate. All hold at once, but for a chance of `level`."""
    tail = level / (2 * len(counts))
    low = special.betaincinv(np.maximum(counts, 1), size - counts + 1, tail)
    high = 1 - special.betaincinv(np.maximum(size - counts, 1), counts + 1, tail)
    return np.where(counts == 0, 0.0, low), np.where(counts == size, 1.0, high)


def rate_p_values(counts: IntArray, size: int, low: FloatArray, high: FloatArray) -> FloatArray:
    """The binomial test of each count, against the nearest rate within its bounds."""
    p_values = np.ones(len(counts))
    nearest = np.clip(counts / size, low, high)
    beyond = nearest != counts / size
    p_values[beyond] = binomial_two_sided(counts[beyond].astype(float), size, nearest[beyond])
    return p_values


def differences(counts: IntArray, size: int, others: IntArray, other_size: int) -> FloatArray:
    """How far two samples' rates differ, in standard errors. It guides, and never rejects."""
    # On this scale a rate's variance is 1 / size, however rare the event is.
    first, second = (
        2 * np.arcsin(np.sqrt((count + 3 / 8) / (total + 3 / 4)))
        for count, total in ((counts, size), (others, other_size))
    )
    return np.asarray((first - second) / np.sqrt(1 / size + 1 / other_size))


def crossing_test(
    paths: FloatArray, exact: FloatArray, rate: float, level: float
) -> tuple[int, float]:
    """How many paths cross the median, and the p-value if each does with probability `rate`.

    The median is known only from `exact` draws. So, as Berger and Boos do, this takes the most
    favourable value within a confidence interval for it, and adds the chance that the interval
    misses, which is half of `level`.
    """
    ordered = np.sort(exact)
    # By Hoeffding's inequality, this many ranks to either side of the middle hold the median.
    reach = np.sqrt(len(ordered) * np.log(4 / level) / 2)
    padded = np.concatenate([[-np.inf], ordered, [np.inf]])
    ranks = np.array([np.floor(len(ordered) / 2 - reach), np.ceil(len(ordered) / 2 + reach) + 1])
    low, high = padded[ranks.clip(0, len(padded) - 1).astype(int)]
    low = np.nextafter(low, -np.inf)  # A median that is an atom may be crossed on either side.
    least, most = np.sort(paths.min(axis=1)), np.sort(paths.max(axis=1))
    medians = np.append(least[(low < least) & (least <= high)], low)
    crossed = int(
        np.max(least.searchsorted(medians, "right") - most.searchsorted(medians, "right"))
    )
    return crossed, min(1.0, binomial_at_most(crossed, len(paths), rate) + level / 2)


def largest_gap(first: FloatArray, second: FloatArray, tolerance: float) -> float:
    """The Kolmogorov–Smirnov distance between two samples, blind to rounding errors."""
    first, second = np.sort(first), np.sort(second)
    cuts = first + tolerance
    below = [sample.searchsorted(cuts, "right") / len(sample) for sample in (first, second)]
    return float(abs(below[0] - below[1]).max())
