"""How wrong draws differ from right ones, where no known mistake fits them.

A factor or an offset is named if the draws pass once it is undone. An argument has no effect if
the student's draws stay as they are when it takes values that plainly change the right law.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from fairdraw.checks.sampling.mistakes import LEAST_DRAWS, RecordedSlip, Slip, passes
from fairdraw.checks.sampling.ranges import Bins
from fairdraw.checks.sampling.readers import DrawSource
from fairdraw.reports.records import Difference, DifferenceKind
from fairdraw.sandbox.runner import Stopped
from fairdraw.stats.draws import Draws, FloatArray, Malformed
from fairdraw.stats.laws import Law, law_of_sample
from fairdraw.stats.sequential import OutOfTime
from fairdraw.stats.trial import Finding, Trial
from fairdraw.stats.views import DRAWS, coordinate

#: Undoing almost anything mends a fault that was only just seen, so a fit then says nothing.
_GLARING = 1e-16
_LEVELS = np.arange(1, 20) / 20
_PROBE_DRAWS = 1000
#: A probe must move the right distribution function by this much.
_FAR = 0.2


@np.errstate(all="ignore")
def general_differences(
    trial: Trial,
    findings: list[Finding],
    source: DrawSource | None = None,
    slips: Sequence[Slip | RecordedSlip] = (),
) -> list[Difference]:
    """What is found first, if anything. Without a `source`, no argument is tried."""
    glaring = {
        f.stream[1] for f in findings if f.test.fault == "margin" and f.test.p_value < _GLARING
    }
    if trial.size < LEAST_DRAWS or not (glaring or trial.impossible):
        return []
    plain = {name for law in trial.laws for name, _ in _plain_quantities(law)}
    draws = [trial.draws(case) for case in range(len(trial.laws))]
    are_numbers = all(batch.dtype.kind == "f" and np.isfinite(batch).all() for batch in draws)
    if are_numbers and (glaring & plain or trial.impossible):
        if _are_wrongly_whole(draws, trial.laws):
            return [Difference("whole numbers")]
        found = dict(_mending_changes(draws, trial))
        # Of a law that is centred at 0, a factor is a factor of the spread too.
        if "factor" in found:
            found.pop("spread factor", None)
        if len(found) == 1:
            return [Difference(kind, "", amount) for kind, amount in found.items()]
    return list(_idle_arguments(draws, source, slips)) if source else []


def _plain_quantities(law: Law) -> list[tuple[str, slice | tuple[slice, int]]]:
    """The quantities that are the draws themselves, each with its index into an array of them."""
    if law.shape == ():
        return [(DRAWS, slice(None))]
    columns = range(law.shape[0] if law.shape and isinstance(law.shape[0], int) else 0)
    return [(coordinate(i), (slice(None), i)) for i in columns if coordinate(i) in law.tables]


def _right_quantiles(law: Law, quantity: str) -> tuple[FloatArray, FloatArray]:
    """Values of the law, and levels at which the draws' own quantiles should equal them."""
    cuts = Bins.at(_LEVELS, law, quantity).cuts
    levels = np.array([cut.below for cut in cuts])
    table = law.tables[quantity]
    if table.likely is not None or table.support.lattice is not None:
        levels = levels - 0.02  # Well within each value's own share.
    return np.array([float(cut.text) for cut in cuts]), np.clip(levels, 0, 1)


def _are_wrongly_whole(draws: Sequence[Draws], laws: Sequence[Law]) -> bool:
    if any(np.any(batch % 1) for batch in draws) or all(not np.ptp(batch) for batch in draws):
        return False
    if any(abs(batch).max() > 2**40 for batch in draws):
        return False
    right = [_right_quantiles(law, name)[0] for law in laws for name, _ in _plain_quantities(law)]
    return any(np.sum(values % 1 != 0) > 3 for values in right)


def _mending_changes(
    draws: Sequence[Draws], trial: Trial
) -> Iterator[tuple[DifferenceKind, float]]:
    """Each simple change that makes the right draws into these, with its roundest amount."""
    theirs, right, centres, weights = [], [], [], []
    for batch, law in zip(draws, trial.laws, strict=True):
        for name, index in _plain_quantities(law):
            values, levels = _right_quantiles(law, name)
            if len(values):
                theirs.append(np.quantile(batch[index], levels, method="inverted_cdf"))
                right.append(values)
                centres.append(np.full(len(values), np.interp(0.5, levels, values)))
                weights.append(np.full(len(values), len(batch) / (np.ptp(values) or 1) ** 2))
    if not right:
        return
    y, x, centre, weight = map(np.concatenate, (theirs, right, centres, weights))

    def slope(rise: FloatArray, run: FloatArray) -> float:
        return float(np.sum(weight * rise * run) / np.sum(weight * run * run))

    for offset in _roundest_first(slope(y - x, np.ones(len(x))), float(np.median(y - x)), 0):
        if passes([batch - offset for batch in draws], trial.laws, trial.rng):
            yield "offset", offset
            break
    for factor in _roundest_first(slope(y, x), float(np.nanmedian(y / x)), 1):
        if passes([batch / factor for batch in draws], trial.laws, trial.rng):
            yield "factor", factor
            break
    if all(law.shape == () for law in trial.laws) and len(centres) == len(draws):
        for factor in _roundest_first(slope(y - centre, x - centre), np.nan, 1):
            pairs = zip(draws, centres, strict=True)
            undone = [middle[0] + (batch - middle[0]) / factor for batch, middle in pairs]
            if passes(undone, trial.laws, trial.rng):
                yield "spread factor", factor
                break


def _roundest_first(fitted: float, median: float, neutral: float) -> list[float]:
    """Amounts to try. Only the median of a discrete law's quantiles gives the exact one."""
    amounts = [float(f"{fitted:.{digits}g}") for digits in (1, 2, 3, 6)]
    near = [each for each in amounts if abs(each - fitted) <= 0.1 * abs(fitted - neutral)]
    tried = dict.fromkeys([*near[:2], float(f"{median:.12g}")])
    return [each for each in tried if np.isfinite(each) and each not in (0, neutral)]


def _idle_arguments(
    draws: Sequence[Draws], source: DrawSource, slips: Sequence[Slip | RecordedSlip]
) -> Iterator[Difference]:
    for name in dict.fromkeys(slip.argument for slip in slips if slip.argument):
        own = [slip for slip in slips if slip.argument == name]
        probes = list(islice(_far_cases(own, source), 2))
        with suppress(Stopped, Malformed, OutOfTime):
            if len(probes) == 2 and all(_is_unmoved(draws, source, *each) for each in probes):
                yield Difference("no effect", name)


def _far_cases(
    slips: Sequence[Slip | RecordedSlip], source: DrawSource
) -> Iterator[tuple[Slip | RecordedSlip, int]]:
    """Each slip that plainly changes the right law of some case, with that case."""
    for slip in slips:
        usual = [case[slip.argument] for case in source.cases]
        pairs = zip(source.laws, slip.laws(256) or [], strict=False)
        for case, (law, slipped) in enumerate(pairs):
            name = next((name for name, _ in _plain_quantities(law)), law.primary)
            if name in slipped.tables and _is_like(slip.cases[case][slip.argument], usual):
                ours, other = law.tables[name].double, slipped.tables[name].double
                edges = np.concatenate([ours.quantile(_LEVELS), other.quantile(_LEVELS)])
                if np.max(abs(ours.cdf(edges) - other.cdf(edges))) > _FAR:
                    yield slip, case
                    break


def _is_like(value: float, usual: Sequence[float]) -> bool:
    """Whether code that takes the usual values can be expected to take this one, and to finish."""
    if isinstance(value, float) and not any(isinstance(each, float) for each in usual):
        return False
    if value < 0 <= min(usual):
        return False
    return any(each and 1 / 4 <= abs(value / each) <= 4 for each in usual)


def _is_unmoved(
    draws: Sequence[Draws], source: DrawSource, slip: Slip | RecordedSlip, case: int
) -> bool:
    """Whether the student's draws for a slip's arguments follow their own law for the case's."""
    own = law_of_sample(draws[case], source.rng)
    probed = replace(source, cases=slip.cases, twins={})(case, _PROBE_DRAWS, look=2)
    return passes([probed], [own], source.rng)
