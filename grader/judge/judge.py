"""The judge grades a submission: it reads the code, finds each answer, and has it judged."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.judge.answers import Answers
from fairdraw.judge.running import ProgramJudge, ungraded
from fairdraw.reports.records import Confinement, ExerciseResult, Results, SubmissionResult
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.code import Code


class Judge(ProgramJudge):
    def attempt_file(
        self, path: Path, tasks: Sequence[Task], sandbox: Sandbox, calls: Mapping[str, str] = {}
    ) -> list[ExerciseResult]:
        """A result out of one point for each of these tasks.

        `calls` are the instructor's bindings, by exercise. An empty one means no answer.
        """
        try:
            answers = self.answers_in(path, sandbox, calls)
        except Exception as error:  # Whatever went wrong, the rest of the class is still graded.
            return [ungraded(task, error) for task in tasks]
        with sandbox.one_student():
            return answers.results(tasks)

    def answers_in(self, path: Path, sandbox: Sandbox, calls: Mapping[str, str] = {}) -> Answers:
        """Read a submission, whose tasks can then be judged one by one. May raise `Unreadable`."""
        return Answers(self, Code(self.assignment.read(path), sandbox.outline_r), sandbox, calls)

    def grade_file(self, id: str, path: Path, sandbox: Sandbox) -> SubmissionResult:
        tasks = self.assignment.tasks
        return total(id, tasks, self.attempt_file(path, tasks, sandbox))

    def grade(
        self, id: str, code: Code, sandbox: Sandbox, tasks: Sequence[Task] | None = None
    ) -> SubmissionResult:
        if tasks is None:
            tasks = self.assignment.tasks
        with sandbox.one_student():
            return total(id, tasks, Answers(self, code, sandbox, {}).results(tasks))


def results_of(
    assignment: Assignment,
    seed: int,
    submissions: list[SubmissionResult],
    confinement: Confinement | None = None,
) -> Results:
    return Results(
        title=assignment.title,
        seed=seed,
        confinement=confinement,
        statements={id: e.brief.statement for id, e in assignment.exercises.items()},
        submissions=submissions,
        at_grading=assignment.at_grading,
        imported=assignment.imported,
    )


def total(id: str, tasks: Sequence[Task], results: list[ExerciseResult]) -> SubmissionResult:
    """The results, each out of its task's points."""
    scaled = [
        replace(r, score=r.score and round(r.score * task.points, 6), max_score=task.points)
        for task, r in zip(tasks, results, strict=True)
    ]
    return SubmissionResult.total(id, scaled)
