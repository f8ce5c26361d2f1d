"""Turns a finished trial into a result: the words, the figures and the statistics."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fairdraw.checks.brief import Brief
from fairdraw.checks.sampling import figures
from fairdraw.checks.sampling.observations import clearest, observe, telling_pairing
from fairdraw.reports.records import Evidence, ExerciseResult
from fairdraw.reports.text import counted
from fairdraw.stats.budget import TEST_SHARES, Stream, visible_shift
from fairdraw.stats.grid import FloatArray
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
        if finding.test.fault != "margin":
            pairing = telling_pairing(finding, findings)
    evidence = _margins(calls[case], trial, stream, findings, values)
    if pairing is not None:
        evidence.insert(0, figures.pairs(evidence[0].subject, trial.tallies[stream], pairing))
    rejections = [finding for finding in findings if finding.rejects]
    own = [finding for finding in findings if finding.stream == stream]
    return brief.result(
        "failed",
        f"{calls[case]}: {seen}.",
        draws=draws,
        diagnosis=diagnosis,
        statistics=figures.statistics(own, [f for f in own if f.rejects] or rejections),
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
        statistics=figures.statistics([f for f in findings if f.stream == stream], []),
        evidence=_margins(calls[0], trial, stream, findings, _values(trial, stream)),
        **details,
    )


def effect_seen(findings: list[Finding], draws: int) -> float:
    """The shift that one look alone would have caught, 95% of the time."""
    location = next(finding for finding in findings if finding.test.name == "location")
    return visible_shift(location.level / TEST_SHARES["location"], draws)


def ruled_out(trial: Trial, effect: float, mistakes: int = 0) -> str:
    law = trial.laws[0]
    if law.pools:
        # Ranks among a pool that the draws themselves have joined understate a fault by this much.
        effect *= 1 + len(trial.draws(0)) / len(law.pools[law.primary])
    resolution = _resolution(trial)
    known = ", or any known mistake," if mistakes else ""
    if resolution < 1e-3:
        return "The law has a single value, as far as rounding can tell, so no shift would show."
    if resolution < 0.95:
        # Atoms, or coarse rounding, hide some of any shift and may hide all of a scale error.
        faults = (
            f"A shift of {effect / resolution:.2g} sd in a normal variable behind {law.primary}"
        )
    else:
        percent = 100 * float(f"{effect:.2g}")
        faults = f"A shift of {effect:.2g} sd or a scale error of {percent:g}% in {law.primary}"
        faults += " (once transformed to a normal)"
    return f"{faults}{known} would have been caught at least 95% of the time."


def _resolution(trial: Trial) -> float:
    """The mean resolution of the cases' primary quantities, over their draws."""
    resolutions, sizes = [], []
    for law, batches in zip(trial.laws, trial.batches, strict=True):
        table = law.tables[law.primary]
        cells = table.cells_for(batches[-1]) if law.shape == () else table.double
        resolutions.append(cells.resolution)
        sizes.append(sum(map(len, batches)))
    return float(np.average(resolutions, weights=sizes))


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
    return figures.margins(subject, values, trial.laws[case or 0], trial.tallies[stream], own)
