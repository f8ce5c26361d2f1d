"""Programs that put an exercise's own variants in a student's place.

They run in workers, like any submission: a mutant may loop for ever, and `may_use` binds all.
"""

import inspect
import os
import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import cloudpickle
import msgspec

from fairdraw.assignment.catalogue import exercises_in
from fairdraw.assignment.instructor_code import exercise_file, import_exercise_file
from fairdraw.assignment.solutions.functions import LecturersAnswer
from fairdraw.assignment.tasks import Assignment, Task
from fairdraw.checks.brief import Brief
from fairdraw.checks.classes import class_of
from fairdraw.checks.exercise import Body, Exercise
from fairdraw.judge.audit.mutants import Mutant
from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.sandbox import unconfined_plan
from fairdraw.submissions.program import Program, Snippet


@contextmanager
def stand_in_plan(assignment: Assignment) -> Iterator[Plan]:
    """A plan whose server imports, once, what each of the assignment's stand-ins would."""
    exercises = [task.declared for task in assignment.tasks]
    exercises = [
        exercise for exercise in exercises if not isinstance(exercise.solution, LecturersAnswer)
    ]
    from_packs = [exercise for exercise in exercises if not exercise_file(exercise)]
    kinds = {type(exercise).__module__ for exercise in exercises}
    modules = {__name__, *kinds, *(e.solution.__module__ for e in from_packs)}
    if len(from_packs) < len(exercises):  # Each worker imports an instructor's file anew.
        modules.add("scipy.stats")
    with unconfined_plan(assignment.data_files) as bare:
        yield msgspec.structs.replace(bare, preload=sorted(modules) if exercises else [])


def under_its_own_rules(task: Task) -> Task:
    """The task with the author's own rules, which are all that the variants need keep to."""
    exercise = task.declared
    own = exercise.original.brief
    brief = replace(exercise.brief, may_use=own.may_use, from_scratch=own.from_scratch)
    # A variant that is a function converts its own arguments.
    is_converted = own.usage or isinstance(exercise.solution, LecturersAnswer)
    brief = replace(brief, conversions=own.conversions if is_converted else {})
    return replace(task, exercise=exercise.altered(brief=brief), show_hidden=True)


def _variants(exercise: Exercise) -> list[Body]:
    return [exercise.solution, *exercise.right_answers, *exercise.mistakes]


@dataclass(frozen=True)
class _StandIn:
    """All that a worker needs to put one variant of an exercise in the student's place."""

    id: str
    #: Its number among `_variants`, and the change to make first, if any.
    variant: int
    mutant: Mutant | None
    #: The brief, which says how the assignment has reshaped the exercise, and what it has fixed.
    brief: Brief
    fixed: Mapping[str, Any]


def program_of(exercise: Exercise, body: Body, mutant: Mutant | None = None) -> Program:
    """A program whose answer is this variant of the exercise, perhaps mutated."""
    if isinstance(body, LecturersAnswer):
        return body.as_submission(exercise.brief, exercise.fixed)
    origin = str(exercise_file(exercise) or exercise.solution.__module__)
    variant = _variants(exercise).index(body)
    brief = replace(exercise.brief, globals={})
    wanted = cloudpickle.dumps(
        _StandIn(exercise.original.id, variant, mutant, brief, exercise.fixed)
    )
    arguments = origin, str(exercise.folder or ""), wanted
    source = f"from {__name__} import stand_in\n{exercise.id} = stand_in{arguments!r}"
    return Program(exercise.id, [Snippet(source, "audit")])


def stand_in(origin: str, folder: str, pickled: bytes) -> Body:
    """In a worker: the function that `program_of` was asked for."""
    if folder:
        os.chdir(folder)
    module = import_exercise_file(Path(origin), Path()) if folder else import_module(origin)
    wanted: _StandIn = pickle.loads(pickled)  # It may refer to that module's functions.
    exercise = next(exercise for exercise in exercises_in(module) if exercise.id == wanted.id)
    if wanted.mutant:
        _apply(wanted.mutant)
    reshaped = copy(exercise)
    reshaped.brief, reshaped.fixed = wanted.brief, wanted.fixed
    body = _variants(exercise)[wanted.variant]
    return class_of(body) or reshaped.as_answer(body)


def _apply(mutant: Mutant) -> None:
    home = sys.modules[mutant.module]
    namespace = dict(vars(home))
    exec(mutant.source, namespace)
    name, _, method = mutant.function.partition(".")
    original = getattr(home, name)
    if isinstance(original, Exercise):
        original = class_of(original.solution) or original.solution
    target = inspect.unwrap(getattr(original, method) if method else original)
    # Swapping the code reaches every caller, however it imported the function.
    target.__code__ = namespace[method or name].__code__
