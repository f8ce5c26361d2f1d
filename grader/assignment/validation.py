"""Tries the solution of each exercise that an instructor wrote or altered, before any student's."""

from collections.abc import Iterable
from typing import Any

from fairdraw.assignment.catalogue import compile_parts, exercise_file, running
from fairdraw.assignment.folders import working_in
from fairdraw.checks.compiled import Checkable, Compiled, Part
from fairdraw.checks.exercise import Exercise
from fairdraw.checks.seeds import stream
from fairdraw.errors import InputError
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.runner import Arguments, LocalRunner
from fairdraw.sandbox.worker.plain import plain


def try_solutions(exercises: Iterable[Checkable], seed: int) -> None:
    for exercise in exercises:
        try_solution(exercise, seed)


def try_solution(exercise: Checkable, seed: int, parts: list[Part] | None = None) -> None:
    """Refuse an exercise that its own solution fails. `parts` spares compiling it."""
    if not isinstance(exercise, Exercise):
        return
    if not (file := exercise.altered_by or exercise_file(exercise)):
        return
    for part in parts or compile_parts(exercise, seed):
        failure = f"the solution of {exercise.id} does not pass {part.name or 'its own check'}"
        with running(exercise, failure):
            result = judge_solution(exercise, part.compiled, seed)
        if result.outcome != "passed":
            raise InputError(f"{file}: {failure}. {result.message}")


def judge_solution(exercise: Exercise, check: Compiled[Any], seed: int) -> ExerciseResult:
    """In this process, since a worker takes longer to start than most checks take."""

    class Solution(LocalRunner):
        def call(self, arguments: Arguments, **options: Any) -> Any:
            with working_in(exercise.folder):
                return plain(super().call(arguments, **options))

    own = stream(seed, exercise.id, "solution") if "rng" in exercise.brief.parameters else None
    return check.judge(Solution(exercise.solution, own), stream(seed, exercise.id, "rehearsal"))
