"""The one battery: tests of whether a tally came from iid uniforms.

Each test gives a valid p-value for its whole group of statistics, by Bonferroni's correction.
"""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from fairdraw.stats import scores, tails
from fairdraw.stats.budget import TEST_SHARES
from fairdraw.stats.grid import DEEPEST_TAIL, LEVELS, WIDTHS, FloatArray, IntArray, position
from fairdraw.stats.table import LARGEST_POINT_MASS
from fairdraw.stats.tally import PAIR_BINS, Tally

Fault = Literal["margin", "dependence", "repeats", "too even"]

#: A statistic within this many standard deviations gets p = 1, which is valid and costs nothing.
_UNREMARKABLE = 2.5


class Test(NamedTuple):
    name: str
    #: What a rejection points to.
    fault: Fault
    value: float
    p_value: float
    #: Which of the tally's PAIRINGS a test of pairs found most telling.
    pairing: int | None = None
    votes: bool = True

    @property
    def share(self) -> float:
        return TEST_SHARES[self.name] if self.votes else 0.0


def run_battery(tally: Tally) -> list[Test]:
    below = np.concatenate([[0], np.cumsum(tally.cells)])
    return [
        *_smooth_scores(tally),
        _counts("tail counts", _tail_counts(below), tally.size, _TAIL_MASSES),
        _counts("bin counts", below[_BIN_ENDS] - below[_BIN_STARTS], tally.size, _BIN_MASSES),
        _kolmogorov_smirnov(below),
        *_equal_bins(np.diff(below[_FINEST_BINS])),
        *_dependence(tally),
        _repeats(tally),
    ]


_SCORES = np.array(list(scores.MARGINAL.values()))

_DEPTHS = 2.0 ** -np.arange(3, DEEPEST_TAIL + 1)
_LOWER_TAILS, _UPPER_TAILS = position(_DEPTHS), position(1 - _DEPTHS)
_TAIL_MASSES = np.concatenate([_DEPTHS, _DEPTHS, 2 * _DEPTHS])

# From 4 to 64 bins, each overlapping its neighbours by half.
_BINS = np.array([(i / 2, i / 2 + 1, k) for k in (4, 8, 16, 32, 64) for i in range(2 * k - 1)])
_BIN_STARTS, _BIN_ENDS = position(_BINS[:, 0] / _BINS[:, 2]), position(_BINS[:, 1] / _BINS[:, 2])
_BIN_MASSES = 1 / _BINS[:, 2]

_FINEST_BINS = position(np.linspace(0, 1, 257))
_PAIR_MASSES = np.full(PAIR_BINS**2, PAIR_BINS**-2)


def _smooth_scores(tally: Tally) -> Iterator[Test]:
    size = tally.size
    for (name, score), total in zip(scores.MARGINAL.items(), _SCORES @ tally.cells, strict=True):
        yield Test(name, "margin", *_score_test(score, WIDTHS, size, float(total)))


def _score_test(
    score: FloatArray, masses: FloatArray, size: int, total: float
) -> tuple[float, float]:
    """The z-value of a score's total, and its two-sided p-value."""
    z = total / math.sqrt(max(size, 1))
    if abs(z) < _UNREMARKABLE:
        return z, 1.0
    return z, min(1.0, 2 * tails.mean_tail(np.sign(z) * score, masses, size, abs(total) / size))


def _tail_counts(below: IntArray) -> IntArray:
    lower, upper = below[_LOWER_TAILS], below[-1] - below[_UPPER_TAILS]
    return np.concatenate([lower, upper, lower + upper])


def _counts(name: str, counts: IntArray, size: int, masses: FloatArray) -> Test:
    z = (counts - size * masses) / np.sqrt(size * masses * (1 - masses))
    striking = np.abs(z) >= _UNREMARKABLE
    p_values = np.ones(len(counts))
    p_values[striking] = tails.binomial_two_sided(counts[striking], size, masses[striking])
    best = p_values.argmin() if striking.any() else np.abs(z).argmax()
    return Test(name, "margin", float(z[best]), min(1.0, len(counts) * float(p_values[best])))


def _kolmogorov_smirnov(below: IntArray) -> Test:
    size = int(below[-1])
    distance = float(np.abs(below / size - LEVELS).max())
    return Test("Kolmogorov–Smirnov", "margin", distance, tails.kolmogorov_tail(distance, size))


def _equal_bins(finest: IntArray) -> Iterator[Test]:
    size = int(finest.sum())
    binned = {bins: finest.reshape(bins, -1).sum(axis=1) for bins in (16, 64, 256)}
    pearson = {bins: _pearson(counts) for bins, counts in binned.items()}
    for bins, statistic in pearson.items():
        p_value = tails.chi_square_tail(statistic, bins)
        votes = size >= tails.CHI_SQUARE_LEAST_DRAWS
        yield Test(f"chi-square, {bins} bins", "margin", statistic, p_value, votes=votes)
    p_value = tails.chi_square_tail(pearson[64], 64, lower=True)
    yield Test(
        "too even", "too even", pearson[64], p_value, votes=size >= tails.TOO_EVEN_LEAST_DRAWS
    )
    yield _best("Bayes factor", "margin", [_unevenness(counts) for counts in binned.values()])


def _dependence(tally: Tally) -> Iterator[Test]:
    sizes = tally.pairs.sum(axis=1).tolist()
    for name, score in scores.PAIRED.items():
        totals = zip(sizes, (tally.pairs @ score).tolist(), strict=True)
        results = [_score_test(score, _PAIR_MASSES, size, total) for size, total in totals]
        yield _best(name, "dependence", results, pairings=len(sizes))
    coarse = tally.pairs.reshape(len(sizes), 8, PAIR_BINS // 8, 8, -1).sum(axis=2).sum(axis=3)
    results = [_unevenness(counts.ravel()) for counts in (*tally.pairs, *coarse)]
    yield _best("pair counts", "dependence", results, pairings=len(sizes))
    yield Test("triple counts", "dependence", *_unevenness(tally.triples))


def _repeats(tally: Tally) -> Test:
    p_value = tails.repeats_tail(tally.repeats, tally.compared, LARGEST_POINT_MASS)
    return Test("repeats", "repeats", tally.repeats, p_value)


def _pearson(counts: IntArray) -> float:
    size = int(counts.sum())
    return len(counts) * int(counts @ counts) / size - size if size else 0.0


def _unevenness(counts: IntArray) -> tuple[float, float]:
    """Pearson's statistic as a z-value, and the p-value of the Bayes factor."""
    freedom = len(counts) - 1
    z = (_pearson(counts) - freedom) / math.sqrt(2 * freedom)
    return z, 1.0 if z < _UNREMARKABLE else tails.bayes_factor_tail(counts)


def _best(name: str, fault: Fault, results: list[tuple[float, float]], pairings: int = 0) -> Test:
    best = min(range(len(results)), key=lambda i: (results[i][1], -abs(results[i][0])))
    value, p_value = results[best]
    pairing = best % pairings if pairings else None
    return Test(name, fault, value, min(1.0, len(results) * p_value), pairing)
