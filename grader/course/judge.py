"""The judge holds the solutions and the seed, and never runs a student's code."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from fairdraw.checks.exercise import Compiled, Exercise
from fairdraw.checks.seeds import derive, stream
from fairdraw.course.assignment import Assignment, Task
from fairdraw.course.catalogue import blaming, exercise_file
from fairdraw.reports.records import Confinement, ExerciseResult, Results, SubmissionResult
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.program import Missing, Program, Unparsable, Unreadable
from fairdraw.submissions.submission import Submission, read_submission

#: Grading cannot import these, so a self-check must not either.
_SOLUTIONS = "fairdraw.exercises", "fairdraw.reference"


class Judge:
    def __init__(self, assignment: Assignment, seed: int) -> None:
        self.assignment, self.seed = assignment, seed
        self.compiled = {id: _compile(e, seed) for id, e in assignment.exercises.items()}

    def grade_file(self, id: str, path: Path, sandbox: Sandbox) -> SubmissionResult:
        try:
            submission = read_submission(path)
        except Exception as error:
            return self.ungraded(id, error)
        return self.grade(id, submission, sandbox)

    def grade(self, id: str, submission: Submission, sandbox: Sandbox) -> SubmissionResult:
        tasks = self.assignment.tasks
        return _total(id, tasks, [self._attempt(task, submission, sandbox) for task in tasks])

    def ungraded(self, id: str, error: Exception) -> SubmissionResult:
        tasks = self.assignment.tasks
        return _total(id, tasks, [_ungraded(task, error) for task in tasks])

    def run(
        self, task: Task, program: Program, sandbox: Sandbox, hidden: tuple[str, ...] = _SOLUTIONS
    ) -> ExerciseResult:
        """Judge one program, out of one point. Every student gets the same streams."""
        brief = task.exercise.brief
        seed = derive(self.seed, brief.id, "worker")
        job = brief.job(program, seed, hidden)
        with sandbox.runner(job, task.limits, stream(self.seed, brief.id, "handles")) as runner:
            result = self.compiled[brief.id].judge(runner, stream(self.seed, brief.id, "judge"))
        return replace(result, notes=[*program.notes, *runner.notes], output=runner.output)

    def results(
        self, submissions: list[SubmissionResult], confinement: Confinement | None = None
    ) -> Results:
        return Results(
            title=self.assignment.title,
            seed=self.seed,
            confinement=confinement,
            statements={id: e.brief.statement for id, e in self.assignment.exercises.items()},
            submissions=submissions,
        )

    def _attempt(self, task: Task, submission: Submission, sandbox: Sandbox) -> ExerciseResult:
        brief = task.exercise.brief
        try:
            return self.run(task, submission.program(brief.id), sandbox)
        except Missing as error:
            return brief.result("missing", str(error))
        except Unparsable as error:
            return brief.result("crashed", str(error), location=error.location)
        except Exception as error:  # Whatever went wrong, the rest of the class is still graded.
            return _ungraded(task, error)


def _compile(exercise: Exercise, seed: int) -> Compiled[Any]:
    file = exercise_file(exercise)
    with blaming(file, f"{exercise.id} cannot be compiled: ") if file else nullcontext():
        return exercise.compile(seed)


def _ungraded(task: Task, error: Exception) -> ExerciseResult:
    if isinstance(error, Unreadable):
        return task.exercise.brief.result("ungraded", str(error))
    message = f"The grader failed, so this has no score yet ({type(error).__name__}: {error})."
    return task.exercise.brief.result("ungraded", message, grader_fault=True)


def _total(id: str, tasks: list[Task], results: list[ExerciseResult]) -> SubmissionResult:
    scaled = [
        replace(r, score=r.score and round(r.score * task.points, 6), max_score=task.points)
        for task, r in zip(tasks, results, strict=True)
    ]
    return SubmissionResult.total(id, scaled)
