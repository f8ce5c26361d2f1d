"""Looks for one edit that mends a failed answer.

The drafts are tried in order of promise. One that gets through the screen is put to the real check
on fresh random numbers, and the first to pass that is the finding. Whatever test a draft passes is
one that the original has failed on this same bench, so an edit that does nothing is never taken.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from typing import Literal

from fairdraw.checks.compiled import Part
from fairdraw.checks.preserving import with_overwritten
from fairdraw.checks.seeds import derive, stream
from fairdraw.judge.lines.bench import WORK, Bench, OutOfWork
from fairdraw.judge.lines.drafts import Draft, Drafts
from fairdraw.judge.lines.screens import screen_for
from fairdraw.reports.records import Location, Outcome
from fairdraw.sandbox.runner import Stopped, TimedOut

#: The least work that the check of a draft may do, and the judge's own to describe a failure.
_CONFIRMING = 150_000.0
_DESCRIBING = 15_000.0

Verdict = Literal["passed", "failed", "cut short"]


@dataclass
class Finding:
    draft: Draft | None = None
    #: Whether the draft passed every part in full.
    passes: bool = False
    #: Where the original stopped, or was running when it was given up.
    stopped_at: Location | None = None


class LineSearch:
    def __init__(self, bench: Bench, drafts: Drafts, seed: int) -> None:
        self._bench, self._drafts, self._seed = bench, drafts, seed
        self._streams = count()

    def run(
        self, failed: Part, outcome: Outcome, parts: Sequence[Part], first: Iterable[Draft]
    ) -> Finding:
        """The `first` drafts are tried before all others. Only the `failed` part picks the line."""
        finding = Finding()
        with suppress(OutOfWork):
            self._search(finding, failed, outcome, first)
            if finding.passes:
                finding.passes = False
                others = (part for part in parts if part is not failed)
                finding.passes = all(self._fresh(p, _CONFIRMING) == "passed" for p in others)
        return finding

    def _search(
        self, finding: Finding, part: Part, outcome: Outcome, first: Iterable[Draft]
    ) -> None:
        bench = self._bench
        screen = screen_for(part.compiled, bench, self._seed)
        study = bench.work
        if screen and screen.shows_fault:
            finding.stopped_at = screen.stop.location if screen.stop else None
            if isinstance(screen.stop, TimedOut) and outcome != "timeout":
                return  # It is only too slow for the bench.
            fixed = None
        else:
            # No cheap test shows the fault, so the check itself must, on fixed random numbers.
            verdict = self._judged(part, WORK / 4 if outcome != "timeout" else _CONFIRMING, -1)
            finding.stopped_at = bench.stopped_at
            if verdict != "failed" or outcome == "timeout":
                return
            fixed = 2 * (bench.work - study)

        for draft in chain(first, self._drafts.common(), self._rare()):
            bench.put(draft)
            if screen and not screen.passes():
                continue
            if fixed and self._judged(part, fixed, -1) == "failed":
                continue
            verdict = self._fresh(part, max(_CONFIRMING, 3 * study, 2 * (fixed or 0)))
            if verdict != "failed":
                finding.draft, finding.passes = draft, verdict == "passed"
                return

    def _rare(self) -> Iterable[Draft]:
        yield from self._drafts.rare()

    def _fresh(self, part: Part, allowance: float) -> Verdict:
        if self._bench.work_left < allowance / 2:
            raise OutOfWork
        return self._judged(part, allowance, next(self._streams))

    def _judged(self, part: Part, allowance: float, number: int) -> Verdict:
        """The verdict of the real check, as far as this much work takes it."""
        bench = self._bench
        try:
            bench.begin(allowance, derive(self._seed, "check", number, "worker") % 2**31)
        except Stopped:
            return "failed"
        result = part.compiled.judge(bench, stream(self._seed, "check", number))
        result = with_overwritten(result, part.compiled.public, bench.overwritten)
        if result.outcome == "passed" and not result.cut_short:
            return "passed"
        if bench.is_cut_short and result.outcome in ("passed", "timeout"):
            return "cut short"
        bench.work += _DESCRIBING if result.draws else 0.0
        return "failed"
