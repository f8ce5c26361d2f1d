"""The one battery: tests of whether a tally came from iid uniforms.

Each test gives a valid p-value for its whole group of statistics, by Bonferroni's correction.
"""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from fairdraw.stats import scores, tails
from fairdraw.stats.budget import TEST_SHARES
from fairdraw.stats.grid import DEEPEST_TAIL, LEVELS, WIDTHS, FloatArray, position
from fairdraw.stats.table import LARGEST_POINT_MASS
from fairdraw.stats.tally import PAIR_BINS, Tally

Fault = Literal["margin", "dependence", "repeats", "too even"]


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


def run_battery(tally: Tally, alpha: float) -> list[Test]:
    """Every test. A statistic too ordinary to reject at `alpha` gets p = 1, which costs nothing."""
    ordinary = 0.7 * math.sqrt(-2 * math.log(alpha))
    cells = tally.cells.astype(float)
    below = np.concatenate([_ZERO, cells.cumsum()])
    size = int(below[-1])
    bins = below[_BIN_ENDS] - below[_BIN_STARTS]
    return [
        *_smooth_scores(cells, size, ordinary),
        _counts("tail counts", _tail_counts(below), size, _TAIL_MASSES, ordinary),
        _counts("bin counts", bins, size, _BIN_MASSES, ordinary),
        _kolmogorov_smirnov(below, size),
        *_equal_bins(below, size, ordinary),
        *_dependence(tally, ordinary),
        _repeats(tally),
    ]


_ZERO = np.zeros(1)
_SCORES = np.array(list(scores.MARGINAL.values()))

_DEPTHS = 2.0 ** -np.arange(3, DEEPEST_TAIL + 1)
_LOWER_TAILS, _UPPER_TAILS = position(_DEPTHS), position(1 - _DEPTHS)
_TAIL_MASSES = np.concatenate([_DEPTHS, _DEPTHS, 2 * _DEPTHS])

# From 4 to 64 bins, each overlapping its neighbours by half.
_BINS = np.array([(i / 2, i / 2 + 1, k) for k in (4, 8, 16, 32, 64) for i in range(2 * k - 1)])
_BIN_STARTS, _BIN_ENDS = position(_BINS[:, 0] / _BINS[:, 2]), position(_BINS[:, 1] / _BINS[:, 2])
_BIN_MASSES = 1 / _BINS[:, 2]

_EQUAL_BINS = {bins: position(np.linspace(0, 1, bins + 1)) for bins in (16, 64, 256)}

_PAIR_MASSES = np.full(PAIR_BINS**2, PAIR_BINS**-2)
_COARSER = np.repeat(np.eye(8), PAIR_BINS // 8, axis=0)


def _smooth_scores(cells: FloatArray, size: int, ordinary: float) -> Iterator[Test]:
    for (name, score), total in zip(
        scores.MARGINAL.items(), (_SCORES @ cells).tolist(), strict=True
    ):
        yield Test(name, "margin", *_score_test(score, WIDTHS, size, total, ordinary))


def _score_test(
    score: FloatArray, masses: FloatArray, size: int, total: float, ordinary: float
) -> tuple[float, float]:
    """The z-value of a score's total, and its two-sided p-value."""
    z = total / math.sqrt(size or 1)
    if abs(z) <= ordinary:
        return z, 1.0
    return z, min(1.0, 2 * tails.mean_tail(np.sign(z) * score, masses, size, abs(total) / size))


def _tail_counts(below: FloatArray) -> FloatArray:
    lower, upper = below[_LOWER_TAILS], below[-1] - below[_UPPER_TAILS]
    return np.concatenate([lower, upper, lower + upper])


def _counts(name: str, counts: FloatArray, size: int, masses: FloatArray, ordinary: float) -> Test:
    expected = size * masses
    z = (counts - expected) / np.sqrt(expected * (1 - masses))
    striking = np.flatnonzero(abs(z) > ordinary)
    if not len(striking):
        return Test(name, "margin", 0.0, 1.0)
    p_values = tails.binomial_two_sided(counts[striking], size, masses[striking])
    best = p_values.argmin()
    return Test(name, "margin", float(z[striking[best]]), min(1.0, len(z) * float(p_values[best])))


def _kolmogorov_smirnov(below: FloatArray, size: int) -> Test:
    distance = float(abs(below / size - LEVELS).max())
    return Test("Kolmogorov–Smirnov", "margin", distance, tails.kolmogorov_tail(distance, size))


def _equal_bins(below: FloatArray, size: int, ordinary: float) -> Iterator[Test]:
    unevenness = []
    for bins, edges in _EQUAL_BINS.items():
        counts = below[edges[1:]] - below[edges[:-1]]
        unevenness.append(_unevenness(counts, size, ordinary))
        statistic = _pearson(counts, size)
        p_value = tails.chi_square_tail(statistic, bins)
        votes = size >= tails.CHI_SQUARE_LEAST_DRAWS
        yield Test(f"chi-square, {bins} bins", "margin", statistic, p_value, votes=votes)
        if bins == 64:
            p_value = tails.chi_square_tail(statistic, bins, lower=True)
            yield Test(
                "too even", "too even", statistic, p_value, votes=size >= tails.TOO_EVEN_LEAST_DRAWS
            )
    yield _best("Bayes factor", "margin", unevenness)


def _dependence(tally: Tally, ordinary: float) -> Iterator[Test]:
    pairs, sizes = tally.pairs.astype(float), tally.pairs.sum(axis=1).tolist()
    for name, score in scores.PAIRED.items():
        totals = zip(sizes, (pairs @ score).tolist(), strict=True)
        results = [_score_test(score, _PAIR_MASSES, n, total, ordinary) for n, total in totals]
        yield _best(name, "dependence", results, pairings=len(sizes))
    coarse = (_COARSER.T @ pairs.reshape(-1, PAIR_BINS, PAIR_BINS) @ _COARSER).reshape(
        len(sizes), -1
    )
    tables = zip([*pairs, *coarse], 2 * sizes, strict=True)
    results = [_unevenness(counts, n, ordinary) for counts, n in tables]
    yield _best("pair counts", "dependence", results, pairings=len(sizes))
    triples = _unevenness(tally.triples.astype(float), int(tally.triples.sum()), ordinary)
    yield Test("triple counts", "dependence", *triples)


def _repeats(tally: Tally) -> Test:
    p_value = tails.repeats_tail(tally.repeats, tally.compared, LARGEST_POINT_MASS)
    return Test("repeats", "repeats", tally.repeats, p_value)


def _pearson(counts: FloatArray, size: int) -> float:
    return len(counts) * float(counts.dot(counts)) / size - size if size else 0.0


def _unevenness(counts: FloatArray, size: int, ordinary: float) -> tuple[float, float]:
    """Pearson's statistic as a z-value, and the p-value of the Bayes factor."""
    freedom = len(counts) - 1
    z = (_pearson(counts, size) - freedom) / math.sqrt(2 * freedom)
    return z, tails.bayes_factor_tail(counts) if z > ordinary else 1.0


def _best(name: str, fault: Fault, results: list[tuple[float, float]], pairings: int = 0) -> Test:
    """The most telling of several (z, p-value) pairs, with Bonferroni's correction."""
    p_value, _, best = min((p_value, -abs(z), i) for i, (z, p_value) in enumerate(results))
    pairing = best % pairings if pairings else None
    return Test(name, fault, results[best][0], min(1.0, len(results) * p_value), pairing)
