"""Looks for one edit that mends a failed answer.

The drafts are tried in order of promise. One that gets through a screen is put to the real check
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
from fairdraw.judge.lines.screens import Screen, screen_for
from fairdraw.judge.lines.twins import Twins, TwinScreen
from fairdraw.reports.records import Location, Outcome
from fairdraw.sandbox.runner import Stopped, TimedOut

#: The least work that the check of a draft may do, and the judge's own to describe a failure.
_CONFIRMING = 100_000.0
_DESCRIBING = 40_000.0
_RARE = 4

Verdict = Literal["passed", "failed", "cut short"]


@dataclass
class Finding:
    draft: Draft | None = None
    #: Whether the draft passed every part in full.
    passes: bool = False
    #: Where the original stopped, or was running when it was given up.
    stopped_at: Location | None = None


class LineSearch:
    """The search on the part that has failed. No other part has a say in which line is found."""

    def __init__(
        self, bench: Bench, drafts: Drafts, part: Part, outcome: Outcome, seed: int
    ) -> None:
        self._bench, self._drafts, self._seed = bench, drafts, seed
        self._part, self._outcome = part, outcome
        self._streams = count()
        self._finding = Finding()
        self._refuted: set[Draft] = set()

    def run(self, first: Sequence[Draft], twins: Twins | None, parts: Sequence[Part]) -> Finding:
        """The `first` drafts are tried before all others. `parts` are all the exercise's."""
        finding = self._finding
        with suppress(OutOfWork):
            self._search(first, twins)
            if finding.passes:
                finding.passes = False
                others = (part for part in parts if part is not self._part)
                finding.passes = all(self._fresh(p, _CONFIRMING) == "passed" for p in others)
        return finding

    def _search(self, first: Sequence[Draft], twins: Twins | None) -> None:
        bench, drafts = self._bench, self._drafts
        paired = twins and TwinScreen(twins, bench, self._seed, self._outcome != "failed")
        if not (paired and self._shows_fault(paired)):
            self._without_twins(chain(first, drafts.common(), drafts.rare()), 0)
            return
        # Twins are cheap, but an answer may go with one and yet not be one edit from it.
        if self._try(chain(first, drafts.common()), paired, _CONFIRMING, WORK / 2):
            return
        if not self._without_twins(chain(first, drafts.common()), bench.work_left / 3):
            self._try(drafts.rare(), paired, _CONFIRMING, 0)

    def _without_twins(self, drafts: Iterable[Draft], reserve: float) -> bool:
        bench = self._bench
        bench.put(None)
        start = bench.work
        screen = screen_for(self._part.compiled, bench, self._seed)
        if screen and self._shows_fault(screen):
            return self._try(drafts, screen, max(_CONFIRMING, bench.work - start), reserve)
        if reserve and self._outcome != "failed":
            return False

        # No cheap test shows the fault, so the check itself must, on fixed random numbers.
        start, is_slow = bench.work, self._outcome == "timeout"
        verdict = self._judged(self._part, _CONFIRMING if is_slow else WORK / 6, -1)
        self._finding.stopped_at = self._finding.stopped_at or bench.stopped_at
        if verdict != "failed" or is_slow:
            return False
        allowance = 2 * (bench.work - start)
        for draft in drafts:
            if bench.work_left < reserve:
                break
            bench.put(draft)
            may_pass = not screen or screen.passes()
            may_pass = may_pass and self._judged(self._part, allowance, -1) != "failed"
            if may_pass and self._confirm(draft, max(_CONFIRMING, 2 * allowance)):
                return True
        return False

    def _shows_fault(self, screen: Screen) -> bool:
        if isinstance(screen.stop, TimedOut) and self._outcome != "timeout":
            return False  # It is only too slow for the bench.
        if screen.stop and screen.shows_fault:
            self._finding.stopped_at = screen.stop.location
        return screen.shows_fault

    def _try(
        self, drafts: Iterable[Draft], screen: Screen, allowance: float, reserve: float
    ) -> bool:
        """Whether one is confirmed, before only the `reserve` of work is left."""
        for draft in drafts:
            if self._bench.work_left < reserve:
                break
            self._bench.put(draft)
            if draft in self._refuted or not screen.passes():
                continue
            # Of the many rare edits, some come near the right law by chance.
            is_doubtful = draft.edit.rarity > _RARE and not isinstance(screen, TwinScreen)
            if self._confirm(draft, allowance * (4 if is_doubtful else 1)):
                return True
        return False

    def _confirm(self, draft: Draft, allowance: float) -> bool:
        verdict = self._fresh(self._part, allowance)
        if verdict == "failed":
            self._refuted.add(draft)
            return False
        self._finding.draft, self._finding.passes = draft, verdict == "passed"
        return True

    def _fresh(self, part: Part, allowance: float) -> Verdict:
        if self._bench.work_left < min(allowance / 2, 2 * _CONFIRMING):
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
        bench.work += _DESCRIBING if result.draws else _DESCRIBING / 10
        return "failed"
