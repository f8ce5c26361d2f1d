"""Finds exercises: in installed packs, through their entry points, and in an instructor's files."""

import ast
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

from fairdraw.assignment.folders import working_in
from fairdraw.assignment.reads import noting_reads
from fairdraw.checks.calls import show_call
from fairdraw.checks.compiled import Checkable, Part
from fairdraw.checks.exercise import Exercise
from fairdraw.errors import InputError, did_you_mean, require_file
from fairdraw.submissions.usage import callee

Kind = TypeVar("Kind", bound=Checkable)

_GROUP = "fairdraw.exercises"
_FILE_PREFIX = "fairdraw_exercise_file_"
_KINDS = "deterministic", "kernel", "resampler", "sampler"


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


def import_exercise_file(path: Path, folder: Path) -> ModuleType:
    """Import an instructor's file, which may import its neighbours, and works in `folder`."""
    spec = spec_from_file_location(_FILE_PREFIX + path.stem, require_file(path).resolve())
    if not spec or not spec.loader:
        raise InputError(f"{path}: an exercise file must be a .py file.")
    module = sys.modules[spec.name] = module_from_spec(spec)
    if (beside := str(path.resolve().parent)) not in sys.path:
        sys.path.append(beside)
    folder = folder.resolve()
    with blaming(path), noting_reads(path), working_in(folder):
        spec.loader.exec_module(module)
    _refuse_reused_names(path)
    for exercise in exercises_in(module):
        exercise.folder = folder
    if not exercises_in(module):
        raise InputError(f"{path}: it declares no exercise, as @sampler and the like do.")
    return module


def _refuse_reused_names(path: Path) -> None:
    """A later function of an exercise's name would take its place unseen."""
    lines: dict[str, int] = {}
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.FunctionDef):
            if node.name in lines:
                raise InputError(
                    f"{path}, line {node.lineno}: {node.name} is already the name of the exercise"
                    f" on line {lines[node.name]}. Give this function another."
                )
            if any(callee(decorator) in _KINDS for decorator in node.decorator_list):
                lines[node.name] = node.lineno


def exercise_file(exercise: Exercise) -> Path | None:
    """The instructor's file that declares the exercise, or None if it comes from a pack."""
    solution = exercise.solution
    own = solution.__module__.startswith(_FILE_PREFIX)
    return Path(solution.__code__.co_filename) if own else None


def compile_parts(exercise: Checkable, seed: int) -> list[Part]:
    if not isinstance(exercise, Exercise):
        return exercise.parts(seed)
    failure = f"{exercise.id} cannot be compiled"
    failure += " as the assignment sets it" if exercise.altered_by else ""
    try:
        with running(exercise, failure):
            return exercise.parts(seed)
    except InputError:
        # If one case alone is enough to cause it, that makes the better message.
        for case in *exercise.cases, *exercise.hidden, *getattr(exercise, "extreme", ()):
            call = "" if callable(case) else f", in the case {show_call(exercise.id, case)}"
            with running(exercise, failure + call):
                exercise.with_cases([case]).compile(seed)
        raise


@contextmanager
def running(exercise: Exercise, failure: str) -> Iterator[None]:
    """Where an exercise's code runs: in its folder, with any error laid on the file at fault."""
    if file := exercise_file(exercise):
        line = exercise.solution.__code__.co_firstlineno
        with blaming(file, f"{failure}: ", line), noting_reads(file), working_in(exercise.folder):
            yield
    elif exercise.altered_by:
        with blaming(exercise.altered_by, f"{failure}: "):
            yield
    else:
        yield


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
