"""Judges one program on one exercise, in workers. The student's code never runs here."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from fairdraw.assignment.instructor_code import compile_parts, judging
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.checks.compiled import Part, judge_parts
from fairdraw.checks.preserving import with_overwritten
from fairdraw.checks.seeds import derive, stream
from fairdraw.checks.snippets import adapted
from fairdraw.errors import InputError
from fairdraw.judge.missing_packages import allowed_packages, with_needs
from fairdraw.judge.precedents import Precedents
from fairdraw.reports.records import Binding, ExerciseResult, Location
from fairdraw.sandbox.messages import Load
from fairdraw.sandbox.remote import RemoteRunner
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.program import Program, Unreadable

#: Grading cannot import these, so a self-check must not either.
SOLUTIONS = "fairdraw.exercises", "fairdraw.reference"


@dataclass
class LoadingPolicy:
    """How top-level code is run. Workers that share this wait for a slow statement only once."""

    #: The CPU seconds for each statement, if fewer than the task's limits allow.
    statement_seconds: float | None = None
    #: The statements that have run out of time, each with its note for the student.
    too_slow: dict[Location, str] = field(default_factory=dict)


class FailedPart(NamedTuple):
    """A part that a program did not pass, with what it takes to run that again."""

    part: Part
    job: Load
    loading_seconds: float


class ProgramJudge:
    """Holds an assignment's compiled checks and its seed. Every student gets the same streams."""

    def __init__(
        self, assignment: Assignment, seed: int, prepare: Iterable[str] | None = None
    ) -> None:
        """The exercises to `prepare`, by default all, compile now, and the rest when needed."""
        self.assignment, self.seed = assignment, seed
        #: Whether the user's cache may stand in for a search for the faulty line.
        self.remembers_lines = False
        exercises = assignment.exercises
        ids = exercises if prepare is None else prepare
        self.parts = {id: compile_parts(exercises[id], seed) for id in ids}
        #: By the id of each compiled part, which they keep alive.
        self._precedents: dict[int, Precedents] = {}
        #: For each imported notebook that has been tried: the questions that its solution fails.
        self.solution_faults: dict[str, dict[str, str]] = {}
        # Judges that need not change folder need not take turns.
        self._folders = {
            id: exercise.folder
            for id, exercise in exercises.items()
            if exercise.folder and exercise.folder != Path.cwd()
        }

    def parts_of(self, task: Task) -> list[Part]:
        id = task.exercise.id
        if id not in self.parts:
            self.parts[id] = compile_parts(self.assignment.exercises[id], self.seed)
        return self.parts[id]

    def run(
        self,
        task: Task,
        program: Program,
        sandbox: Sandbox,
        hidden: tuple[str, ...] = SOLUTIONS,
        call: str | None = None,
        is_instructors: bool = False,
        loading: LoadingPolicy | None = None,
        failures: list[FailedPart] | None = None,
    ) -> ExerciseResult:
        """Judge a program, out of one point. Without a `call`, its function is called as usual.

        Each part that does not pass is added to `failures`.
        """
        brief = task.exercise.brief
        allowed = allowed_packages(self.assignment.packages, program.language)
        bindings = []
        loading = loading or LoadingPolicy()

        def judge(part: Part) -> ExerciseResult:
            labels = (brief.id, part.name) if part.name else (brief.id,)
            job = brief.job(program, derive(self.seed, *labels, "worker"), hidden)
            job = replace(
                job, packages=allowed, call=call or job.call, is_instructors=is_instructors
            )
            job = replace(job, skip=[*loading.too_slow], is_hidden=part.hidden)
            handles = stream(self.seed, *labels, "handles")
            precedents = self._precedents.setdefault(id(part.compiled), Precedents(part.compiled))
            with sandbox.runner(job, task.limits, handles, brief.globals) as runner:
                runner.statement_seconds = loading.statement_seconds
                result = precedents.judge(runner, stream(self.seed, *labels, "judge"))
            result = with_overwritten(result, part.compiled.public, runner.overwritten)
            bindings.append(runner.binding)
            if failures is not None and result.outcome != "passed":
                again = replace(job, call=runner.binding, skip=runner.skipped)
                failures.append(FailedPart(part, again, runner.loading_seconds))
            shown = result.call and adapted(result.call, brief, runner.binding, program.language)
            notes = [*result.notes, *program.notes, *loading.too_slow.values(), *runner.notes]
            loading.too_slow |= runner.too_slow
            result = replace(result, notes=notes, output=runner.output, call=shown)
            return with_needs(result, runner.needs, self.assignment.packages)

        with self.in_folder_of(task):
            result = judge_parts(self.parts_of(task), judge, task.show_hidden)
        return replace(result, binding=Binding(bindings[0], None, "name") if bindings[0] else None)

    @contextmanager
    def screening_runner(
        self, task: Task, program: Program, sandbox: Sandbox, skip: list[Location]
    ) -> Iterator[RemoteRunner]:
        """A runner with which to try a function out, on streams that no verdict uses.

        It has this task's globals. It refuses nothing, so that it finds what a verdict refuses.
        """
        brief = task.exercise.brief
        job = brief.job(program, derive(self.seed, "search", "worker"), SOLUTIONS)
        allowed = allowed_packages(self.assignment.packages, program.language)
        job = replace(job, packages=allowed, is_screening=True, skip=skip)
        job = replace(job, may_use=None, methods=[])
        handles = stream(self.seed, "search", "handles")
        with sandbox.runner(job, task.limits, handles, brief.globals) as runner:
            yield runner

    def in_folder_of(self, task: Task) -> AbstractContextManager[None]:
        return judging(task.exercise, self._folders.get(task.exercise.id))


def ungraded(task: Task, error: Exception) -> ExerciseResult:
    if isinstance(error, Unreadable):
        return task.exercise.brief.result("ungraded", str(error))
    if isinstance(error, InputError):
        message = f"The exercise itself needs mending, so this has no score yet ({error})."
        return task.exercise.brief.result("ungraded", message, grader_fault=True)
    message = f"The grader failed, so this has no score yet ({type(error).__name__}: {error})."
    return task.exercise.brief.result("ungraded", message, grader_fault=True)
