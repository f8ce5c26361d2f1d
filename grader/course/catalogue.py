"""Finds exercises: in installed packs, through their entry points, and in an instructor's files."""

import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoints, entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from fairdraw.checks.compiled import Checkable, Part
from fairdraw.checks.exercise import Exercise
from fairdraw.course.reads import noting_reads
from fairdraw.errors import InputError, did_you_mean, require_file

Kind = TypeVar("Kind", bound=Checkable)

_GROUP = "fairdraw.exercises"
_FILE_PREFIX = "fairdraw_exercise_file_"


@dataclass(frozen=True)
class Topic:
    name: str
    title: str
    exercises: list[Exercise]


@cache
def packs() -> EntryPoints:
    return entry_points(group=_GROUP)


@cache
def topics() -> list[Topic]:
    """An entry point names a module of exercises, or a package whose TOPICS lists such modules."""
    if not packs():
        raise InputError(
            "this fairdraw came with a starter repository. It checks work in that folder, and has"
            " no catalogue."
        )
    modules: list[ModuleType] = []
    for entry in packs():
        pack = entry.load()
        names = getattr(pack, "TOPICS", [])
        modules += [import_module(f"{pack.__name__}.{name}") for name in names] or [pack]
    return [
        Topic(module.__name__.rpartition(".")[2], _title(module), exercises_in(module))
        for module in modules
    ]


def catalogue() -> dict[str, Exercise]:
    return {exercise.id: exercise for topic in topics() for exercise in topic.exercises}


def pack_folders() -> list[Path]:
    """Where the installed packs, and so their solutions, lie."""
    roots = [import_module(entry.module.partition(".")[0]) for entry in packs()]
    return [Path(path) for root in roots for path in getattr(root, "__path__", [root.__file__])]


def find(id: str, exercises: Mapping[str, Kind]) -> Kind:
    by_lower_case = {name.lower(): exercise for name, exercise in exercises.items()}
    if exercise := exercises.get(id) or by_lower_case.get(id.strip().lower()):
        return exercise
    if not packs() or id in catalogue():
        raise InputError(f"{id} is not in this assignment, which has {', '.join(exercises)}.")
    hint = did_you_mean(id, exercises) or " `fairdraw list` shows the catalogue."
    raise InputError(f"there is no exercise {id!r}.{hint}")


def exercises_in(module: ModuleType) -> list[Exercise]:
    return [
        value
        for value in vars(module).values()
        if isinstance(value, Exercise) and value.solution.__module__ == module.__name__
    ]


def import_exercise_file(path: Path) -> ModuleType:
    """Import an instructor's file, which may import its neighbours."""
    spec = spec_from_file_location(_FILE_PREFIX + path.stem, require_file(path).resolve())
    if not spec or not spec.loader:
        raise InputError(f"{path}: an exercise file must be a .py file.")
    module = sys.modules[spec.name] = module_from_spec(spec)
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    with blaming(path), noting_reads(path):
        spec.loader.exec_module(module)
    if not exercises_in(module):
        raise InputError(f"{path}: it declares no exercise, as @sampler and the like do.")
    return module


def exercise_file(exercise: Exercise) -> Path | None:
    """The instructor's file that declares the exercise, or None if it comes from a pack."""
    solution = exercise.solution
    own = solution.__module__.startswith(_FILE_PREFIX)
    return Path(solution.__code__.co_filename) if own else None


def compile_parts(exercise: Checkable, seed: int) -> list[Part]:
    if not isinstance(exercise, Exercise):
        return exercise.parts(seed)
    context = f"{exercise.id} cannot be compiled"
    if file := exercise_file(exercise):
        with blaming(file, f"{context}: ", exercise.solution.__code__.co_firstlineno):
            return exercise.parts(seed)
    try:
        return exercise.parts(seed)
    except Exception as error:
        if exercise is exercise.original:
            raise
        raise InputError(f"{context} as the assignment sets it: {error}") from error


@contextmanager
def blaming(path: Path, context: str = "", line: int | None = None) -> Iterator[None]:
    """Report an error in an instructor's file as bad input, by its line, or else this `line`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if Path(frame.filename) == path.resolve()]
        cause = str(error)
        if isinstance(error, SyntaxError) and error.filename == str(path.resolve()):
            lines, cause = [error.lineno], error.msg
        line = lines[-1] if lines else line
        where = f"{path}, line {line}" if line else path
        raise InputError(f"{where}: {context}{type(error).__name__}: {cause}") from error


def _title(module: ModuleType) -> str:
    return (module.__doc__ or module.__name__).splitlines()[0].removesuffix(".")
