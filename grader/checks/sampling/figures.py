"""Bins draws into the evidence that reports plot."""

import numpy as np

from fairdraw.reports.records import (
    EcdfDifference,
    Evidence,
    Histogram,
    MassFunction,
    Pairs,
    Statistic,
)
from fairdraw.stats.grid import FloatArray, position
from fairdraw.stats.laws import Law
from fairdraw.stats.tails import kolmogorov_band
from fairdraw.stats.tally import PAIR_BINS, PAIRINGS, Tally
from fairdraw.stats.trial import Finding

_BINS = 40
_MOST_VALUES = 60
_ECDF_LEVELS = np.linspace(0, 1, 65)
#: Courses teach these two, so they are shown whatever they found.
_ALWAYS_SHOWN = "Kolmogorov–Smirnov", "chi-square, 64 bins"


@np.errstate(all="ignore")  # Wrong draws may be as large as floats go.
def margins(
    subject: str, values: FloatArray, law: Law, tally: Tally, findings: list[Finding]
) -> list[Evidence]:
    """The draws against the target. `findings` are those of the stream that is plotted."""
    [kolmogorov] = [finding for finding in findings if finding.test.name == _ALWAYS_SHOWN[0]]
    below = np.concatenate([[0], np.cumsum(tally.cells)])[position(_ECDF_LEVELS)] / tally.size
    band = kolmogorov_band(kolmogorov.level, tally.size)
    quantity, differences = kolmogorov.stream[1], np.round(below - _ECDF_LEVELS, 5).tolist()
    ecdf = EcdfDifference(subject, differences, round(band, 5), quantity)
    likely = law.tables[quantity].likely
    if likely is not None and np.isin(np.round(values[:200], 4), np.round(likely, 4)).mean() > 0.2:
        return [_mass_function(subject, values.astype(float), law, quantity, likely), ecdf]
    return [_histogram(subject, values.astype(float), law, quantity), ecdf]


def pairs(subject: str, tally: Tally, pairing: int) -> Pairs:
    counts = tally.pairs[pairing].reshape(PAIR_BINS // 2, 2, PAIR_BINS // 2, 2).sum(axis=(1, 3))
    second = "the next" if "neighbours" in PAIRINGS[pairing] else "the one half a batch later"
    return Pairs(subject, counts.tolist(), ("a draw", second))


def statistics(shown: list[Finding], rejections: list[Finding]) -> list[Statistic]:
    """The taught tests among `shown`, after the strongest few of the rejections."""
    chosen = {f.test.name: f for f in shown if f.test.name in _ALWAYS_SHOWN}
    chosen |= {f.test.name: f for f in sorted(rejections, key=lambda f: f.strength)[-3:]}
    return [
        Statistic(name, _short(f.test.value), _short(f.test.p_value), _short(f.level))
        for name, f in reversed(chosen.items())
    ]


def _short(number: float) -> float:
    return float(f"{number:.4g}")


def _mass_function(
    subject: str, values: FloatArray, law: Law, quantity: str, likely: FloatArray
) -> MassFunction:
    cells = law.tables[quantity].double
    below, within = (
        law.corrected(quantity, cells.cumulative[cells.locate(likely) + k]) for k in (0, 1)
    )
    expected = dict(zip(np.round(likely, 4).tolist(), (within - below) * len(values), strict=True))
    drawn, counts = np.unique(np.round(values[np.isfinite(values)], 4), return_counts=True)
    common = np.argsort(counts)[-_MOST_VALUES:]
    observed = dict(zip(drawn[common].tolist(), counts[common].tolist(), strict=True))
    weight = {v: observed.get(v, 0) + expected.get(v, 0) for v in {*observed, *expected}}
    shown = sorted(
        v for v in sorted(weight, key=weight.__getitem__)[-_MOST_VALUES:] if weight[v] > 0.2
    )
    return MassFunction(
        subject,
        values=shown,
        observed=[observed.get(value, 0) for value in shown],
        expected=[round(float(expected.get(value, 0)), 2) for value in shown],
        outside=len(values) - sum(observed.get(value, 0) for value in shown),
    )


def _histogram(subject: str, values: FloatArray, law: Law, quantity: str) -> Histogram:
    table = law.tables[quantity]
    levels = np.array([0.002, 0.1, 0.9, 0.998])
    head = np.clip(values[:2000], -1e300, 1e300)
    ranges = [_bulk(np.clip(table.double.quantile(levels), -1e300, 1e300))]
    ranges.append(_bulk(np.quantile(head, levels, method="nearest")))
    low, high = min(low for low, _ in ranges), max(high for _, high in ranges)
    width = max((high - low) / _BINS, 1e-14 * abs(low), 1e-300)
    if table.support.lattice is not None:
        # Bins that held unequal numbers of whole values would draw a comb.
        low, width = np.floor(low) + table.support.lattice - 0.5, np.ceil(width)
    edges = low + width * np.arange(_BINS + 1)
    inside = values[(values >= edges[0]) & (values < edges[-1])]
    observed = np.bincount(((inside - low) / width).astype(int), minlength=_BINS)[:_BINS]
    expected = np.diff(law.corrected(quantity, table.double.cdf(edges))) * len(values)
    outside = len(values) - int(observed.sum())
    return Histogram(
        subject, edges.tolist(), observed.tolist(), expected.round(2).tolist(), outside
    )


def _bulk(quantiles: FloatArray) -> tuple[float, float]:
    """Nearly all of a law, but not so much of a heavy tail that the rest is one bar."""
    lowest, low, high, highest = quantiles
    return max(lowest, low - 1.5 * (high - low)), min(highest, high + 1.5 * (high - low))
