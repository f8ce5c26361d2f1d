"""Programs that put an exercise's own variants in a student's place.

They run in workers, like any submission: a mutant may loop for ever, and `may_use` binds all.
"""

import inspect
import sys
from importlib import import_module
from pathlib import Path

from fairdraw.checks.exercise import Body, Exercise
from fairdraw.course.audit.mutants import Mutant
from fairdraw.course.catalogue import exercise_file, exercises_in, import_exercise_file
from fairdraw.submissions.program import Program, Statement


def variants(exercise: Exercise) -> list[Body]:
    return [exercise.solution, *exercise.right_answers, *exercise.mistakes]


def program_of(exercise: Exercise, body: Body, mutant: Mutant | None = None) -> Program:
    origin = str(exercise_file(exercise) or exercise.solution.__module__)
    change = mutant and (mutant.module, mutant.function, mutant.source)
    arguments = origin, exercise.id, variants(exercise).index(body), change
    source = f"from {__name__} import stand_in\n{exercise.id} = stand_in{arguments!r}"
    return Program(exercise.id, [Statement(source, "audit")])


def stand_in(origin: str, id: str, variant: int, change: tuple[str, str, str] | None) -> Body:
    """In a worker: one of an exercise's variants, after a mutant's change if there is one."""
    module = import_exercise_file(Path(origin)) if origin.endswith(".py") else import_module(origin)
    exercise = next(exercise for exercise in exercises_in(module) if exercise.id == id)
    if change:
        home, name, source = change
        original = getattr(sys.modules[home], name)
        namespace = dict(vars(sys.modules[home]))
        exec(source, namespace)
        # Swapping the code reaches every caller, however it imported the function.
        target = original.solution if isinstance(original, Exercise) else inspect.unwrap(original)
        target.__code__ = namespace[name].__code__
    return variants(exercise)[variant]
