"""Turns a finished trial into a result: what was seen, in words, figures and statistics.

The words describe the draws, and never guess at a cause: that is for `mistakes.py`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from fairdraw.checks.brief import Brief
from fairdraw.reports.records import (
    EcdfDifference,
    Evidence,
    ExerciseResult,
    Histogram,
    MassFunction,
    Pairs,
    Statistic,
)
from fairdraw.reports.text import counted
from fairdraw.stats.agreements import Agreement
from fairdraw.stats.battery import Fault
from fairdraw.stats.budget import TEST_SHARES, Stream, visible_shift
from fairdraw.stats.draws import FloatArray
from fairdraw.stats.laws import Law
from fairdraw.stats.sensitivity import dilution, sensitivity
from fairdraw.stats.tails import kolmogorov_band
from fairdraw.stats.tally import PAIR_BINS, PAIRINGS, Tally, position
from fairdraw.stats.trial import Finding, Trial
from fairdraw.stats.views import DRAWS


def failure(
    brief: Brief,
    calls: Sequence[str],
    trial: Trial,
    findings: list[Finding],
    draws: int,
    diagnosis: str | None,
) -> ExerciseResult:
    stream: Stream
    pairing = None
    case = case_at_fault(trial, findings)
    if trial.impossible:
        seen = trial.impossible.reason
        stream = case, _plainest(trial, case)
        values = _values(trial, stream)
    else:
        finding = clearest(findings)
        stream = finding.stream
        values = _values(trial, stream)
        seen = observe(finding, findings, trial, values)
        if finding.test.fault in ("repeats", "too even", "dependence"):
            pairing = telling_pairing(finding, findings)
    evidence = _margins(calls[case], trial, stream, findings, values)
    if pairing is not None:
        evidence.insert(0, pairs(evidence[0].subject, trial.tallies[stream], pairing))
    rejections = [finding for finding in findings if finding.rejects]
    own = [finding for finding in findings if finding.stream == stream]
    return brief.result(
        "failed",
        f"{calls[case]}: {seen}.",
        subject=calls[case],
        draws=draws,
        diagnosis=diagnosis,
        statistics=statistics(own, [f for f in own if f.rejects] or rejections),
        evidence=evidence,
    )


def case_at_fault(trial: Trial, findings: list[Finding]) -> int:
    return trial.impossible.case if trial.impossible else clearest(findings).stream[0] or 0


def success(
    brief: Brief, calls: Sequence[str], trial: Trial, findings: list[Finding], **details: Any
) -> ExerciseResult:
    stream: Stream = 0, _plainest(trial, 0)
    cases = f" over {len(calls)} cases" if len(calls) > 1 else ""
    return brief.result(
        "passed",
        f"No test found a fault in {counted(details['draws'], 'draw')}{cases}.",
        statistics=statistics([f for f in findings if f.stream == stream], []),
        evidence=_margins(calls[0], trial, stream, findings, _values(trial, stream)),
        **details,
    )


def effect_seen(findings: list[Finding], draws: int) -> float:
    """The shift that one look alone would have caught, 95% of the time."""
    location = next(finding for finding in findings if finding.test.name == "location")
    return visible_shift(location.level / TEST_SHARES["location"], draws)


def ruled_out(trial: Trial, effect: float, mistakes: bool = False, most_draws: int = 0) -> str:
    """What a pass says. A wrong answer would have been drawn from up to `most_draws` times."""
    primary = trial.laws[0].primary
    if pool := sum(len(law.pools.get(law.primary, ())) for law in trial.laws):
        effect *= dilution(most_draws or trial.size, pool)
    cells, weights = [], []
    for law, batches in zip(trial.laws, trial.batches, strict=True):
        if law.primary == primary:
            table = law.tables[primary]
            cells.append(table.cells_for(batches[-1]) if law.shape == () else table.double)
            weights.append(sum(map(len, batches)) / trial.size)
    least = sensitivity(cells, weights, effect)

    behind = f"in a normal variable behind {primary}"
    if least.shift_up and least.shift_down:
        faults = f"A shift of {max(least.shift_up, least.shift_down):.2g} sd"
        if least.scale_error:
            percent = 100 * float(f"{least.scale_error:.2g}")
            faults += f" or a scale error of {percent:g}%"
            behind = f"in {primary} (once transformed to a normal)"
        caveat = ""
    elif shift := least.shift_up or least.shift_down:
        faults = f"{'An upward' if least.shift_up else 'A downward'} shift of {shift:.2g} sd"
        caveat = "One value is so likely that a shift towards it may not show. "
    else:
        return "The draws are too few, or their law too near a single value, to rule out any shift."
    known = ", or any known mistake," if mistakes else ""
    return f"{caveat}{faults} {behind}{known} would have been caught at least 95% of the time."


def _plainest(trial: Trial, case: int) -> str:
    law = trial.laws[case]
    return next((name for name in law.tables if name.startswith("x[")), law.primary)


def _values(trial: Trial, stream: Stream) -> FloatArray:
    case, quantity = stream
    assert case is not None
    with np.errstate(all="ignore"):
        return trial.laws[case].view.quantities(trial.draws(case), trial.rng)[quantity]


def _margins(
    call: str, trial: Trial, stream: Stream, findings: list[Finding], values: FloatArray
) -> list[Evidence]:
    case, quantity = stream
    subject = call if quantity == DRAWS else f"{call}: {quantity}"
    own = [finding for finding in findings if finding.stream == stream]
    return margins(subject, values, trial.laws[case or 0], trial.tallies[stream], own)


_TAIL = 2.0 ** -np.arange(20, 4, -1)
_LEVELS = np.concatenate([_TAIL, np.arange(1, 16) / 16, 1 - _TAIL[::-1]])

# One fault trips other tests too: wrong margins make pairs look uneven. The root cause comes first.
_ROOTS_FIRST: tuple[Fault, ...] = (
    "repeats",
    "margin",
    "far",
    "too even",
    "dependence",
    "lag",
    "joint",
)


def clearest(findings: list[Finding]) -> Finding:
    """The single case's finding that best shows why these findings reject."""
    rejections = [finding for finding in findings if finding.rejects]
    fault = min((finding.test.fault for finding in rejections), key=_ROOTS_FIRST.index)
    rejections = [finding for finding in rejections if finding.test.fault == fault]
    # A plain coordinate is easier to reason about than a quantity derived from several.
    plain = [finding for finding in rejections if finding.stream[1].startswith(("x[", DRAWS))]
    quantity = max(plain or rejections, key=lambda finding: finding.strength).stream[1]
    return max(
        (f for f in findings if f.stream[0] is not None and f.stream[1] == quantity),
        key=lambda f: (f.test.fault == fault, f.strength),
    )


@np.errstate(all="ignore")  # Wrong draws may be as large as floats go.
def observe(finding: Finding, findings: list[Finding], trial: Trial, values: FloatArray) -> str:
    case, quantity = finding.stream
    assert case is not None
    test, tally = finding.test, trial.tallies[finding.stream]
    subject = DRAWS if quantity == DRAWS else f"the values of {quantity}"
    if test.fault == "repeats":
        return (
            f"{subject} repeat: {tally.repeats:,} of {tally.compared:,} exactly equal an earlier"
            " one, far more than chance gives, as if they were rounded or had too few random bits"
        )
    if test.fault == "far":
        farthest = values[np.argmax(np.abs(values - np.median(values)))]
        return f"{subject} reach too far: {farthest:.10g} was drawn, which should never happen"
    if test.agreement:
        return _agreement(subject, test.fault, test.agreement)
    if test.fault == "too even":
        return (
            f"{subject} are too evenly spread to be random: chi-square on 64 bins is"
            f" {test.value:.1f}, where chance gives about 63"
        )
    if test.fault == "dependence":
        return f"{subject} are not independent: {_dependence(finding, findings, trial)}"
    z = {f.test.name: f.test.value for f in findings if f.stream == finding.stream}
    return f"{subject} {_trend(z)}: {_worst_range(values, trial.laws[case], quantity)}"


def _agreement(subject: str, fault: Fault, agreement: Agreement) -> str:
    between, seen, due = agreement.between, agreement.seen, agreement.due
    rates = f"in {seen:.1%} of {'pairs' if fault == 'lag' else 'draws'}, where {due:.1%} should"
    if fault == "joint" and len(between) == 1:
        return f"the values of {between[0]} do not follow their law"
    how = "are alike in being far out or not" if agreement.of_spread else "fall on the same side"
    if fault == "joint":
        pair = f"{between[0]} and {between[1]}"
        return f"{pair} do not depend on each other as they must: the two {how} {rates}"
    pairs = f"draws {between[0]} apart" if between else "a call's draws and the same in reverse"
    return f"{subject} are not independent: {pairs} {how} {rates}"


def telling_pairing(finding: Finding, findings: list[Finding]) -> int | None:
    """Which pairs of the finding's stream are worth plotting, if any."""
    paired = [f for f in findings if f.stream == finding.stream and f.test.pairing is not None]
    best = max(paired, key=lambda f: f.strength)
    return best.test.pairing if best.rejects else finding.test.pairing


def _dependence(finding: Finding, findings: list[Finding], trial: Trial) -> str:
    same = {f.test.name: f.test for f in findings if f.stream == finding.stream}
    test = same["correlation"] if same["correlation"].p_value < 1e-4 else finding.test
    if test.pairing is None:
        return "consecutive triples fill the cube unevenly"
    pairs = PAIRINGS[test.pairing]
    if test.name == "pair counts":
        return f"pairs of {pairs} fill the square unevenly"
    size = trial.tallies[finding.stream].pairs[test.pairing].sum()
    correlation = np.clip(test.value / np.sqrt(size), -1, 1)
    return f"the {test.name} between {pairs} is {correlation:.2f}, where it should be 0"


def _trend(z: dict[str, float]) -> str:
    """Read from the scores of ranks, which a few wild draws cannot sway."""
    location, spread, *finer = (z[f"Legendre {degree}"] for degree in range(1, 9))
    if max(abs(location), abs(spread)) < max(3.5, 0.5 * max(map(abs, finer))):
        return "have the wrong shape"
    if abs(location) > 0.7 * abs(spread):
        return "are too large" if location > 0 else "are too small"
    return "are too spread out" if spread > 0 else "are not spread out enough"


def _worst_range(values: FloatArray, law: Law, quantity: str) -> str:
    """The range of values whose count is least likely."""
    table = law.tables[quantity]
    cells = table.cells_for(values)
    edges = np.unique(cells.quantile(_LEVELS))
    expected = law.corrected(quantity, cells.cumulative[cells.locate(edges) + 1])
    counted = np.searchsorted(np.sort(values), edges, side="right") / len(values)
    expected, counted = (np.concatenate([[0], below, [1]]) for below in (expected, counted))

    starts, ends = np.triu_indices(len(expected), k=1)
    seen, due = counted[ends] - counted[starts], expected[ends] - expected[starts]
    clipped = np.clip(due, 1e-9, 1 - 1e-9)
    surprise = special.rel_entr(seen, clipped) + special.rel_entr(1 - seen, 1 - clipped)
    one_sided = (starts == 0) | (ends == len(expected) - 1)
    # Of a range and its complement, prefer the smaller, and a simple range to a bounded one.
    best = np.argmax(surprise * np.where(one_sided, 1.3, 1) * np.where(due <= 0.5, 1.01, 1))

    def bound(index: int) -> str:
        edge = edges[index - 1]
        if table.likely is not None and edge > table.likely[0]:
            return f"{table.likely[table.likely <= edge][-1]:.12g}"
        return f"{np.floor(edge):.0f}" if table.support.lattice == 0 else _rounded(edge, edges)

    start, end, share, target = starts[best], ends[best], seen[best], due[best]
    if not start:
        lowest = table.likely is not None and bound(end) == f"{table.support.low:.12g}"
        where = bound(end) if lowest else f"at most {bound(end)}"
    elif one_sided[best]:
        where = f"above {bound(start)}"
    elif target <= 0.5:
        where = f"above {bound(start)} but at most {bound(end)}"
    else:
        where, share, target = (
            f"at most {bound(start)} or above {bound(end)}",
            1 - share,
            1 - target,
        )
    size = len(values)
    return (
        f"{round(share * size):,} of {size:,} were {where}, where {_count(target * size)} should be"
    )


def _rounded(value: float, among: FloatArray) -> str:
    """With four significant digits, or as many more as a narrow law far from zero needs."""
    finite = among[np.isfinite(among)]
    spread = float(np.ptp(finite)) if len(finite) > 1 else 0.0
    more = np.log10(abs(value) / spread) if 0 < spread < abs(value) < np.inf else 0
    return f"{value:.{4 + int(more)}g}"


def _count(expected: float) -> str:
    return "almost none" if expected < 0.5 else f"about {expected:,.0f}"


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
