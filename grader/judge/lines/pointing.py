"""Adds to a verdict the line that the student should look at. It never changes a verdict."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress

from msgspec import msgpack
from msgspec.structs import replace

from fairdraw.assignment.cache import remembered
from fairdraw.assignment.tasks import Task
from fairdraw.judge.bindings import BindingJudge
from fairdraw.judge.lines.findings import LineFinding
from fairdraw.judge.lines.listings import listing_at
from fairdraw.judge.running import FailedPart
from fairdraw.reports.records import ExerciseResult
from fairdraw.submissions.program import Program
from fairdraw.submissions.statements import Statement

#: No search starts for a program whose top-level code takes more CPU seconds than this.
SLOWEST_LOADING = 2.0
#: The verdict stands, whatever goes wrong in explaining it.
EXCUSED: type[Exception] = Exception
_WRONG = "failed", "crashed", "timeout"

Answered = tuple[Task, ExerciseResult]


class LineFinder:
    """Finds the faulty lines of one submission's failed answers."""

    def __init__(
        self, bindings: BindingJudge, answered_by: Callable[[Statement], Iterable[Answered]]
    ) -> None:
        """`answered_by` gives the tasks for which a statement's function was graded."""
        self._bindings, self._answered_by = bindings, answered_by
        self._findings: dict[Hashable, LineFinding] = {}

    def with_line(self, task: Task, result: ExerciseResult) -> ExerciseResult:
        failure = self._bindings.failure_behind(result)
        if not failure or result.outcome not in _WRONG:
            return result
        with suppress(EXCUSED):
            # Which line is shown depends on the inputs, so a hidden check's line is hidden with it.
            if result.withheld and _is_hidden(result, failure):
                withheld = self._with_finding(task, result, result.withheld, failure)
                return replace(result, withheld=withheld)
            return self._with_finding(task, result, result, failure)
        return result

    def _with_finding(
        self, task: Task, whole: ExerciseResult, result: ExerciseResult, failure: FailedPart
    ) -> ExerciseResult:
        """The result with its faulty line, its edit and a listing.

        `result` is that of the part which failed, or the `whole` exercise's.
        """
        finding = LineFinding()
        with suppress(EXCUSED):  # The line at which it stopped is still shown.
            finding = self._remembered(task, whole, failure)
        is_placed = result.location and not self._bindings.code.submission.sources
        if result.outcome != "failed" and finding.stopped_at and not is_placed:
            result = replace(result, location=finding.stopped_at)
        if finding.line:
            notes = result.notes
            if result.location and result.location != finding.line:
                notes = [f"It stopped at {result.location}: {result.location.code}", *notes]
            result = replace(result, location=finding.line, line_is_faulty=True, notes=notes)
        if finding.draft:
            result = replace(result, repair=finding.draft.repair(finding.passes))
        result = self._with_cause(result, list(self._failed_helpers(whole)), finding)
        program = self._program(failure)
        return replace(result, listing=result.location and listing_at(program, result.location))

    def _with_cause(
        self, result: ExerciseResult, helpers: list[Answered], finding: LineFinding
    ) -> ExerciseResult:
        """The result, saying whether the fault lies in another exercise's answer."""
        for _, helper in helpers:
            assert helper.binding
            if finding.edited and finding.edited == helper.binding.location:
                return replace(result, caused_by=helper.id)
        if helpers and not finding.edited:
            id = helpers[0][1].id
            note = f"This calls your answer to `{id}`, which does not pass either. Mend that first."
            return replace(result, notes=[note, *result.notes])
        return result

    def _failed_helpers(self, result: ExerciseResult) -> Iterator[Answered]:
        """The other exercises' answers that this one calls, and that are wrong in themselves."""
        for definition in self._bindings.code.functions:
            if result.binding and definition.statement.location == result.binding.location:
                for statement in sorted(definition.reached, key=lambda each: str(each.location)):
                    for task, other in self._answered_by(statement):
                        failure = self._bindings.failure_behind(other)
                        if failure and other.outcome in _WRONG and not _is_hidden(other, failure):
                            yield task, other

    def _remembered(self, task: Task, result: ExerciseResult, failure: FailedPart) -> LineFinding:
        """The finding, from the cache if this is a self-check and the answer is unchanged."""
        if not (self._bindings.judge.remembers_lines and _should_search(task, result, failure)):
            return self._finding(task, result, failure)
        brief, program = task.exercise.brief, self._program(failure)
        asked = task.fingerprint, brief.statement, failure.part.name
        key = asked, result.outcome, failure.job.call, program
        digest = hashlib.sha256(msgpack.encode(key)).digest()

        def search() -> tuple[bytes, LineFinding]:
            # The cache is the student's to read.
            return digest, self._finding(task, result, failure).without_edit()

        return remembered(f"the line of {brief.id}", search, lambda kept: kept[0] == digest)[1]

    def _finding(self, task: Task, result: ExerciseResult, failure: FailedPart) -> LineFinding:
        key = result.id, result.binding
        if key not in self._findings:
            self._findings[key] = LineFinding()  # Two answers may call each other.
            if _should_search(task, result, failure):
                self._findings[key] = self._search(task, result, failure)
        return self._findings[key]

    def _search(self, task: Task, result: ExerciseResult, failure: FailedPart) -> LineFinding:
        # This imports every kind of check, for which an answer that passes should not wait.
        from fairdraw.judge.lines.starting import find_line

        helpers = []
        for other, failed in self._failed_helpers(result):
            if behind := self._bindings.failure_behind(failed):
                with suppress(EXCUSED):
                    helpers.append(self._finding(other, failed, behind))
        outcome = (result.withheld if failure.part.hidden and result.withheld else result).outcome
        return find_line(self._bindings, task, self._program(failure), failure, outcome, helpers)

    def _program(self, failure: FailedPart) -> Program:
        program, sources = failure.job.program, self._bindings.code.submission.sources
        return replace(program, snippets=[*program.snippets, *sources])


def _should_search(task: Task, result: ExerciseResult, failure: FailedPart) -> bool:
    """Whether to search. A call that the exercise forbids fails, and has its line already."""
    if not task.find_lines or (result.outcome == "failed" and result.location):
        return False
    return failure.job.call is not None and failure.loading_seconds < SLOWEST_LOADING


def _is_hidden(result: ExerciseResult, failure: FailedPart) -> bool:
    return failure.part.hidden and result.withheld is not None
