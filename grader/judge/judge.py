"""The judge holds the solutions and the seed, and never runs a student's code."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from fairdraw.assignment.instructor_code import compile_parts, working_in
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.checks.calls import fitted
from fairdraw.checks.compiled import Part
from fairdraw.checks.scoring import judge_parts
from fairdraw.checks.seeds import derive, stream
from fairdraw.judge.needs import allowed_packages, with_needs
from fairdraw.reports.records import Confinement, ExerciseResult, Results, SubmissionResult
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.program import Missing, Program, Unparsable, Unreadable
from fairdraw.submissions.submission import Submission

#: Grading cannot import these, so a self-check must not either.
_SOLUTIONS = "fairdraw.exercises", "fairdraw.reference"


class Judge:
    def __init__(self, assignment: Assignment, seed: int) -> None:
        self.assignment, self.seed = assignment, seed
        self.parts = {id: compile_parts(e, seed) for id, e in assignment.exercises.items()}
        # Judges that need not change folder need not take turns.
        exercises = assignment.exercises.items()
        self._folders = {id: e.folder for id, e in exercises if e.folder and e.folder != Path.cwd()}

    def attempt_file(
        self, path: Path, tasks: list[Task], sandbox: Sandbox, calls: Mapping[str, str] = {}
    ) -> list[ExerciseResult]:
        """A result out of one point for each of these tasks.

        `calls` are the instructor's bindings, by exercise. An empty one means no answer.
        """
        try:
            submission = self.assignment.read(path)
        except Exception as error:
            return [ungraded(task, error) for task in tasks]
        return [self._attempt(task, submission, sandbox) for task in tasks]

    def grade_file(self, id: str, path: Path, sandbox: Sandbox) -> SubmissionResult:
        tasks = self.assignment.tasks
        return total(id, tasks, self.attempt_file(path, tasks, sandbox))

    def grade(self, id: str, submission: Submission, sandbox: Sandbox) -> SubmissionResult:
        tasks = self.assignment.tasks
        return total(id, tasks, [self._attempt(task, submission, sandbox) for task in tasks])

    def run(
        self, task: Task, program: Program, sandbox: Sandbox, hidden: tuple[str, ...] = _SOLUTIONS
    ) -> ExerciseResult:
        """Judge one program, out of one point. Every student gets the same streams."""
        brief = task.exercise.brief
        # A mere folder of the student's does not hide a package of the assignment's.
        with_code = {name: code for name, code in program.modules.items() if code}
        program = replace(program, modules=program.modules | self.assignment.modules | with_code)
        allowed = allowed_packages(self.assignment.packages, program.language)

        def judge(part: Part) -> ExerciseResult:
            labels = (brief.id, part.name) if part.name else (brief.id,)
            job = brief.job(program, derive(self.seed, *labels, "worker"), hidden)
            job = replace(job, packages=allowed)
            with sandbox.runner(job, task.limits, stream(self.seed, *labels, "handles")) as runner:
                result = part.compiled.judge(runner, stream(self.seed, *labels, "judge"))
            is_python = program.language == "python"
            call = fitted(result.call, brief, program) if result.call and is_python else None
            notes = [*result.notes, *program.notes, *runner.notes]
            result = replace(result, notes=notes, output=runner.output, call=call)
            return with_needs(result, runner.needs, self.assignment.packages)

        with working_in(self._folders.get(brief.id)):
            return judge_parts(self.parts[brief.id], judge, task.show_hidden)

    def results(
        self, submissions: list[SubmissionResult], confinement: Confinement | None = None
    ) -> Results:
        return Results(
            title=self.assignment.title,
            seed=self.seed,
            confinement=confinement,
            statements={id: e.brief.statement for id, e in self.assignment.exercises.items()},
            submissions=submissions,
            at_grading=self.assignment.at_grading,
        )

    def _attempt(self, task: Task, submission: Submission, sandbox: Sandbox) -> ExerciseResult:
        """The best result on any reading of the submission. Of equals, the likeliest reading's."""
        brief, results = task.exercise.brief, []
        try:
            for offer in submission.programs(brief.id):
                if isinstance(offer, Unparsable):
                    result = brief.result("crashed", str(offer), location=offer.location)
                    if offer.needs:
                        return with_needs(result, [offer.needs])
                    results.append(result)
                elif (result := self.run(task, offer, sandbox)).outcome in ("passed", "ungraded"):
                    return result
                else:
                    results.append(result)
            return max(results, key=lambda result: result.score or 0.0)
        except Missing as error:
            return brief.result("missing", str(error))
        except Exception as error:  # Whatever went wrong, the rest of the class is still graded.
            return ungraded(task, error)


def ungraded(task: Task, error: Exception) -> ExerciseResult:
    if isinstance(error, Unreadable):
        return task.exercise.brief.result("ungraded", str(error))
    message = f"The grader failed, so this has no score yet ({type(error).__name__}: {error})."
    return task.exercise.brief.result("ungraded", message, grader_fault=True)


def total(id: str, tasks: list[Task], results: list[ExerciseResult]) -> SubmissionResult:
    scaled = [
        replace(r, score=r.score and round(r.score * task.points, 6), max_score=task.points)
        for task, r in zip(tasks, results, strict=True)
    ]
    return SubmissionResult.total(id, scaled)
