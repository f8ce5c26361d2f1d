"""Looks for one edit that mends a failed answer.

The drafts go through a screen in batches, the likeliest first. One that gets through is put
to the real check on fresh random numbers, and the first not to fail that is the finding. Every
screen is one that the original has failed in this worker, so an edit that does nothing is never
taken. A random answer may have two screens, which take turns: its twins, and its law.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Any, Literal

import numpy as np

from fairdraw.checks.compiled import Check, Part
from fairdraw.checks.estimators.check import EstimatorCheck
from fairdraw.checks.kernels.check import KernelCheck
from fairdraw.checks.preserving import with_overwritten
from fairdraw.checks.sampling.check import SamplerCheck
from fairdraw.checks.seeds import derive, stream
from fairdraw.checks.values.check import ValueCheck
from fairdraw.checks.variables.checks import StoredEstimate
from fairdraw.judge.lines.draft_queue import DraftQueue
from fairdraw.judge.lines.draft_runner import DraftRunner, OutOfWork, numbers_in
from fairdraw.judge.lines.drafts import Draft, Drafts
from fairdraw.judge.lines.findings import LineFinding
from fairdraw.judge.lines.law_screen import law_screen
from fairdraw.judge.lines.recorded_twins import recorded_screen
from fairdraw.judge.lines.screens import (
    FIRST_ALLOWANCE,
    RAREST_BY_CHECK,
    MendCriteria,
    Screen,
    Stage,
    TooSlow,
    estimate_screen,
    value_screen,
)
from fairdraw.judge.lines.twins import Twins
from fairdraw.reports.records import Location, Outcome
from fairdraw.sandbox.runner import Runner, Stopped

#: The judge's own work to describe a failure.
_DESCRIBING = 30_000.0
#: Twins are cheap and sure, so they get this many times the work that the law gets.
_TWINS_SHARE = 4.0
#: The drafts of a batch.
_FEWEST, _MOST = 4, 200
#: An answer that sets a seed is called this many times, to see whether that is its fault.
_REPEATS = 12

Verdict = Literal["passed", "failed", "cut short"]


class LineSearch:
    """The search on the part that has failed. No other part has a say in which line is found."""

    def __init__(
        self, runner: DraftRunner, drafts: Drafts, part: Part, outcome: Outcome, seed: int
    ) -> None:
        self._runner, self._drafts, self._seed = runner, drafts, seed
        self._part, self._check, self._outcome = part, part.compiled.public, outcome
        self._is_endless = outcome == "timeout"
        self._streams = count()
        self._finding = LineFinding()
        self._refuted: set[Draft] = set()

    def run(
        self, first: Sequence[Draft], twins: Callable[[], Twins | None], parts: Sequence[Part]
    ) -> LineFinding:
        """Search until a line is found, or the work runs out.

        The `first` drafts are tried before all others. `parts` are all the exercise's.
        """
        finding = self._finding
        with suppress(OutOfWork):
            finding.line = self._fixed_seed()
            if not finding.line:
                self._search(first, twins())
            if finding.passes:
                finding.passes = False
                others = (part for part in parts if part is not self._part)
                verdicts = (
                    self._fresh_verdict(finding.draft, part, FIRST_ALLOWANCE) for part in others
                )
                finding.passes = all(verdict == "passed" for verdict in verdicts)
        finding.stopped_at = self._runner.stopped_at
        return finding

    def _fixed_seed(self) -> Location | None:
        """The line that sets a seed within a function, if every call then gives the same draws."""
        line = self._drafts.seeding()
        if not (line and isinstance(self._check, SamplerCheck | KernelCheck)):
            return None
        arguments = self._check.small_calls(stream(self._seed, "seeding"))[0].arguments
        with suppress(Stopped, TypeError):
            self._runner.begin(None, FIRST_ALLOWANCE)
            first, *others = map(numbers_in, self._runner.call(arguments, repeat=_REPEATS))
            if all(np.array_equal(first, other) for other in others):
                return line
        return None

    def _search(self, first: Sequence[Draft], twins: Twins | None) -> None:
        """Let the screens take turns, until a line is found or neither has drafts left."""
        runner, paired = self._runner, self._paired_screen(twins)
        alone = self._batches(first, lambda: self._own_screen(may_use_check=not paired))
        #: Each screen's batches, with the work that they have had, for their share.
        spent = {alone: 0.0}
        if paired:
            spent[self._batches(first, lambda: paired)] = -paired.head_start / _TWINS_SHARE
        while spent and not self._finding.line:
            batches, before = min(spent, key=spent.__getitem__), runner.work
            if next(batches, None) is None:
                del spent[batches]
            else:
                spent[batches] += (runner.work - before) / (1 if batches is alone else _TWINS_SHARE)

    def _paired_screen(self, twins: Twins | None) -> Screen | None:
        check, runner = self._check, self._runner
        with suppress(TooSlow):
            if twins:
                return twins.screen(runner, self._is_endless, self._outcome != "failed")
            if isinstance(check, SamplerCheck | KernelCheck) and check.pairing:
                return recorded_screen(check.pairing, runner, self._is_endless)
        return None

    def _own_screen(self, may_use_check: bool) -> Screen | None:
        """The screen of this kind of check, if that shows the fault, or else the check itself."""
        try:
            screen = _screen_for(self._check, self._runner, self._is_endless, self._seed)
            return screen or (self._check_as_screen() if may_use_check else None)
        except TooSlow:
            return None

    def _check_as_screen(self) -> Screen | None:
        def may_pass(_: Runner) -> bool:
            return self._verdict(self._part, -1) != "failed"

        stage, before = Stage(may_pass, self._seed % 2**31, is_batched=False), self._runner.work
        if stage.try_original(self._runner, self._is_endless) or self._is_endless:
            return None
        stage.ticks = self._runner.work - before
        return Screen(
            [stage], MendCriteria.of(None), 3 * FIRST_ALLOWANCE, RAREST_BY_CHECK, is_blunt=True
        )

    def _batches(
        self, first: Sequence[Draft], make: Callable[[], Screen | None]
    ) -> Iterator[list[Draft]]:
        """Try the drafts on a screen, which is made when first needed, and pause at each batch."""
        runner, size = self._runner, 4 * _FEWEST
        if not (screen := make()):
            return
        queue = DraftQueue(self._drafts, first, screen.rarest)
        while batch := queue.take(size if screen.stages[0].is_batched else 1):
            before = runner.work
            runner.work += self._drafts.new_work()
            passed, results = screen.stages[0].sift(runner, batch, is_first=True)
            for draft in batch:
                if draft in results and not queue.is_hopeful(draft.line):
                    queue.note(draft, screen.criteria.is_met_by(results[draft].value))
            fitting = runner.batch_work * len(batch) / (runner.work - before)
            size = int(np.clip(max(fitting, size / 2), _FEWEST, _MOST))
            for stage in screen.stages[1:]:
                passed = passed and stage.sift(runner, passed, is_first=False)[0]
            for draft in passed:
                if draft not in self._refuted and self._confirm(draft, screen):
                    return
            yield batch

    def _confirm(self, draft: Draft, screen: Screen) -> bool:
        """Put a draft that got through a screen to the real check, and note the finding."""
        allowance = screen.confirming
        verdict = self._fresh_verdict(draft, self._part, allowance) if allowance else "cut short"
        if verdict == "failed" or (screen.is_blunt and verdict == "cut short"):
            self._refuted.add(draft)
            return False
        finding = self._finding
        finding.line, finding.draft = self._drafts.location(draft.line), draft
        finding.edited = Location(draft.snippet.file, draft.snippet.cell, draft.snippet.line)
        finding.passes = verdict == "passed"
        return True

    def _fresh_verdict(self, draft: Draft | None, part: Part, allowance: float) -> Verdict:
        """Load a draft, and have it checked on random numbers not used before."""
        number = next(self._streams)
        try:
            self._runner.begin(draft, allowance, derive(self._seed, number, "worker") % 2**31)
        except Stopped:
            return "failed"
        return self._verdict(part, number)

    def _verdict(self, part: Part, number: int) -> Verdict:
        """The real check's verdict on the runner's draft, as far as its allowance goes."""
        runner = self._runner
        result = part.compiled.judge(runner, stream(self._seed, "check", number))
        result = with_overwritten(result, part.compiled.public, runner.overwritten)
        if result.outcome == "passed" and not result.cut_short:
            return "passed"
        if runner.is_cut_short and result.outcome in ("passed", "timeout"):
            return "cut short"
        runner.work += _DESCRIBING if result.draws else _DESCRIBING / 10
        return "failed"


def _screen_for(
    check: Check[Any], runner: DraftRunner, is_endless: bool, seed: int
) -> Screen | None:
    if isinstance(check, ValueCheck):
        return value_screen(check, runner, is_endless)
    if isinstance(check, SamplerCheck | KernelCheck):
        return law_screen(check, runner, is_endless, seed)
    if isinstance(check, EstimatorCheck | StoredEstimate):
        return estimate_screen(check, runner, is_endless, seed % 2**30)
    return None
