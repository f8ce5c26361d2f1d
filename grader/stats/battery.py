"""The one battery: tests of whether a tally came from iid uniforms.

Draws of any law are first turned into uniforms, so the same tests serve every exercise:

- Smooth scores, such as the mean of the normal scores, see a small shift in the whole law.
- Counts in the tails and in bins see mass that is missing or added in one place.
- A count of far draws sees a few that are infinite or huge.
- Counts of pairs and triples see dependence, and a count of repeats sees draws used twice.
- Agreements of signs see dependence at any lag, and between any two coordinates.
- Counts that are too even show a grid in place of random draws.

Each test gives a valid p-value for its whole group of statistics, by Bonferroni's correction.
`tails.py` has the bounds, and `budget.py` gives each test its share of α.
"""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.polynomial import hermite_e, legendre
from scipy import special

from fairdraw.stats import tails
from fairdraw.stats.agreements import Agreement
from fairdraw.stats.budget import TEST_SHARES
from fairdraw.stats.draws import FloatArray
from fairdraw.stats.table import FAR_MASS
from fairdraw.stats.tally import DEEPEST_TAIL, LEVELS, PAIR_BINS, WIDTHS, Tally, position

Fault = Literal["margin", "far", "dependence", "lag", "joint", "repeats", "too even"]


class Test(NamedTuple):
    name: str
    #: What a rejection points to.
    fault: Fault
    value: float
    p_value: float
    #: Which of the tally's PAIRINGS a test of pairs found most telling.
    pairing: int | None = None
    votes: bool = True
    #: What a test of lags or of coordinates found.
    agreement: Agreement | None = None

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
        *_agreements(tally),
        _repeats(tally),
        _far_draws(tally, size),
    ]


def _standardised(scores: FloatArray, masses: FloatArray) -> FloatArray:
    centred: FloatArray = scores - scores @ masses
    return centred / float(np.sqrt(centred**2 @ masses))


def _hermite(degree: int, levels: FloatArray) -> FloatArray:
    """The mean over each cell of a Hermite polynomial of the normal score: ∫Heₖφ = -Heₖ₋₁φ."""
    z = special.ndtri(levels[1:-1])
    integral = -hermite_e.HermiteE.basis(degree - 1)(z) * np.exp(-(z**2) / 2)
    masses = np.diff(levels)
    return _standardised(np.diff(integral, prepend=0, append=0) / masses, masses)


def _pair_product(degree: int) -> FloatArray:
    score = _hermite(degree, np.linspace(0, 1, PAIR_BINS + 1))
    return np.outer(score, score).ravel()


_MIDDLES = (LEVELS[:-1] + LEVELS[1:]) / 2

#: Smooth scores, as step functions on cells, so that each has a finite, known distribution.
MARGINAL_SCORES: dict[str, FloatArray] = {
    "location": _hermite(1, LEVELS),
    "spread": _hermite(2, LEVELS),
    "skewness": _hermite(3, LEVELS),
    "kurtosis": _hermite(4, LEVELS),
    "log u": _standardised(np.log(_MIDDLES), WIDTHS),
    "log(1 - u)": _standardised(np.log1p(-_MIDDLES), WIDTHS),
} | {
    f"Legendre {degree}": _standardised(legendre.Legendre.basis(degree)(2 * _MIDDLES - 1), WIDTHS)
    for degree in range(1, 9)
}

PAIRED_SCORES: dict[str, FloatArray] = {
    "correlation": _pair_product(1),
    "correlation of squares": _pair_product(2),
}

_ZERO = np.zeros(1)
_SCORES = np.array(list(MARGINAL_SCORES.values()))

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
        MARGINAL_SCORES.items(), (_SCORES @ cells).tolist(), strict=True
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
    for name, score in PAIRED_SCORES.items():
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


def _agreements(tally: Tally) -> Iterator[Test]:
    if tally.lags:
        worst = tally.lags.worst()
        yield Test("lags", "lag", worst.z, worst.p_value, agreement=worst)
    if tally.joint:
        worst = tally.joint.worst()
        yield Test("coordinates together", "joint", worst.z, worst.p_value, agreement=worst)


def _far_draws(tally: Tally, size: int) -> Test:
    p_value = 0.0 if tally.absurd else tails.binomial_at_least(tally.far, size, FAR_MASS)
    return Test("far draws", "far", max(tally.far, tally.absurd), p_value)


def _repeats(tally: Tally) -> Test:
    p_value = tails.repeats_tail(tally.repeats, tally.compared, tally.point_mass)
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
