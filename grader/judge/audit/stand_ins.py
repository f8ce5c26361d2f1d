"""Programs that put an exercise's own variants in a student's place.

They run in workers, like any submission: a mutant may loop for ever, and `may_use` binds all.
"""

import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import msgspec

from fairdraw.assignment.catalogue import exercises_in
from fairdraw.assignment.instructor_code import exercise_file, import_exercise_file
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.checks.exercise import Body, Exercise
from fairdraw.judge.audit.mutants import Mutant
from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.sandbox import unconfined_plan
from fairdraw.submissions.program import Program, Statement


@contextmanager
def stand_in_plan(assignment: Assignment) -> Iterator[Plan]:
    """A plan whose server imports, once, what each of the assignment's stand-ins would."""
    exercises = [task.declared for task in assignment.tasks]
    packed = [exercise for exercise in exercises if not exercise_file(exercise)]
    kinds = {type(exercise).__module__ for exercise in exercises}
    modules = {"scipy.stats", __name__, *kinds, *(e.solution.__module__ for e in packed)}
    with unconfined_plan(assignment.data_files) as bare:
        yield msgspec.structs.replace(bare, preload=sorted(modules))


def under_its_own_rules(task: Task) -> Task:
    """The author's variants need keep only to the draws and the order that the author declared."""
    exercise = task.declared
    brief = replace(exercise.original.brief, id=exercise.id)
    return replace(task, exercise=exercise.altered(brief=brief), show_hidden=True)


def variants(exercise: Exercise) -> list[Body]:
    return [exercise.solution, *exercise.right_answers, *exercise.mistakes]


def program_of(exercise: Exercise, body: Body, mutant: Mutant | None = None) -> Program:
    origin = str(exercise_file(exercise) or exercise.solution.__module__)
    change = mutant and (mutant.module, mutant.function, mutant.source)
    arguments = (
        origin,
        str(exercise.folder or ""),
        exercise.original.id,
        variants(exercise).index(body),
        change,
    )
    source = f"from {__name__} import stand_in\n{exercise.id} = stand_in{arguments!r}"
    return Program(exercise.id, [Statement(source, "audit")])


def stand_in(
    origin: str, folder: str, id: str, variant: int, change: tuple[str, str, str] | None
) -> Body:
    """In a worker: one of an exercise's variants, after a mutant's change if there is one."""
    if folder:
        os.chdir(folder)
    module = import_exercise_file(Path(origin), Path()) if folder else import_module(origin)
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
