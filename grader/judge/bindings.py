"""Judges one of a student's functions by one call, with each program that may define it rightly."""

from collections.abc import Hashable, Iterable, Iterator

from msgspec.structs import replace

from fairdraw.assignment.tasks import Task
from fairdraw.checks.classes import Usage
from fairdraw.judge.missing_packages import with_needs
from fairdraw.judge.running import FailedPart, LoadingPolicy, ProgramJudge
from fairdraw.reports.records import Binding, ExerciseResult, FoundBy
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.code import Code, Definition
from fairdraw.submissions.program import Program, Unparsable
from fairdraw.submissions.programs import Programs
from fairdraw.submissions.project import words_in
from fairdraw.submissions.scripts import Scripts
from fairdraw.submissions.selector import Document

#: The CPU seconds for each top-level statement in the first whole run of a document.
_HASTE = 1.0


class BindingJudge:
    """Judges the bindings of one submission, whose whole runs share a budget of time."""

    def __init__(self, judge: ProgramJudge, code: Code, sandbox: Sandbox) -> None:
        self.judge, self.code, self.sandbox = judge, code, sandbox
        #: The documents whose whole run did not finish. Once is enough.
        self._too_slow: set[Document] = set()
        #: A hasty and a patient way to run each document, for each limit of time.
        self._loadings: dict[tuple[Document, float], tuple[LoadingPolicy, LoadingPolicy]] = {}
        self._failures: dict[Hashable, FailedPart] = {}

    def failure_behind(self, result: ExerciseResult) -> FailedPart | None:
        """The first part that a result did not pass, if a program ran."""
        return self._failures.get(_identity(result))

    def result(
        self, task: Task, definition: Definition, call: str | None, found_by: FoundBy
    ) -> ExerciseResult:
        """The best result with any of the programs. Of equals, that with the likeliest."""
        brief = task.exercise.brief
        names = words_in([call or ""], definition.document.language) - set(brief.parameters)
        if brief.usage:
            names = (names - brief.usage.variables) | _r_methods(brief.usage, definition.document)
        programs = Programs(self.code, definition, names, brief.globals)
        results: list[ExerciseResult] = []
        for program in programs.selections():
            results.append(self._judged(task, definition, program, call, found_by))
            if results[-1].outcome in ("passed", "ungraded", "missing"):
                return results[-1]
        has_crashed = any(result.outcome == "crashed" for result in results)
        for program in self.whole_runs(programs, definition, has_crashed):
            result = self._judged_whole(task, definition, program, call, found_by)
            if result.outcome == "timeout":
                self._too_slow.add(definition.document)
            # A crash there, or a package that is absent, may lie in code that has no bearing.
            if result.outcome in ("passed", "failed"):
                results.insert(0 if has_crashed else len(results), result)
                if result.outcome == "passed":
                    break
        return best(results)

    def result_of_scripts(
        self, task: Task, definition: Definition, scripts: Scripts, call: str, found_by: FoundBy
    ) -> ExerciseResult:
        """The same for a variable. A run of the whole document counts only if it passes."""
        results = []
        for program in scripts.selections():
            results.append(self._judged(task, definition, program, call, found_by))
            if results[-1].outcome == "passed":
                return results[-1]
        first = results[0]
        if found_by != "search" and first.outcome != "timeout":
            # Wrong draws should not get another chance for nothing.
            for program in scripts.whole_run(only_for_own_calls=first.draws > 0):
                if definition.document not in self._too_slow:
                    result = self._judged(task, definition, program, call, found_by)
                    if result.outcome == "passed":
                        return result
                    if result.outcome == "timeout":
                        self._too_slow.add(definition.document)
        return first if first.outcome == "ungraded" else best(results)

    def whole_runs(
        self, programs: Programs, definition: Definition, has_crashed: bool
    ) -> Iterator[Program]:
        for program in programs.whole_runs(has_crashed):
            if isinstance(program, Program) and definition.document not in self._too_slow:
                yield program

    def _judged_whole(
        self,
        task: Task,
        definition: Definition,
        program: Program,
        call: str | None,
        found_by: FoundBy,
    ) -> ExerciseResult:
        """Slow code seldom bears on an answer, so it gets its time only if that does not pass."""
        hasty, patient = self._loadings.setdefault(
            (definition.document, task.limits.cpu_seconds), (LoadingPolicy(_HASTE), LoadingPolicy())
        )
        result = self._judged(task, definition, program, call, found_by, hasty)
        if result.outcome == "passed" or not hasty.too_slow:
            return result
        return self._judged(task, definition, program, call, found_by, patient)

    def _judged(
        self,
        task: Task,
        definition: Definition,
        program: Program | Unparsable,
        call: str | None,
        found_by: FoundBy,
        loading: LoadingPolicy | None = None,
    ) -> ExerciseResult:
        if isinstance(program, Unparsable):
            result = task.exercise.brief.result("crashed", str(program), location=program.location)
            result = with_needs(result, [program.needs] if program.needs else [])
            return _bound(result, definition, call, found_by)
        failures: list[FailedPart] = []
        result = self.judge.run(
            task,
            program,
            self.sandbox,
            call=call,
            is_instructors=found_by == "instructor",
            loading=loading,
            failures=failures,
        )
        result = _bound(result, definition, call, found_by)
        if failures:
            self._failures.setdefault(_identity(result), failures[0])
        return result


def _identity(result: ExerciseResult) -> Hashable:
    """What tells one run's result from another's, and stays when notes and doubts are added."""
    return result.id, result.binding, result.message


def _r_methods(usage: Usage, document: Document) -> set[str]:
    """The functions that may be an R object's methods: `update`, and `update.any_class`."""
    methods = {method.name for method in usage.methods} if document.language == "r" else ()
    named = [name for name in document.writers if name.partition(".")[0] in methods]
    return {name for name in named if document.writers[name][-1].kind == "function"}


def best(results: Iterable[ExerciseResult]) -> ExerciseResult:
    """The one that earns most. Of equals, the first."""
    return max(results, key=lambda result: result.score or 0.0)


def _bound(
    result: ExerciseResult, definition: Definition, call: str | None, found_by: FoundBy
) -> ExerciseResult:
    call = call or (result.binding.call if result.binding else "")
    return replace(result, binding=Binding(call, definition.statement.location, found_by))
