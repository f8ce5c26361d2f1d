"""Reads an assignment file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from fairdraw.checks.exercise import Exercise
from fairdraw.course.catalogue import catalogue, exercises_in, find, import_exercise_file
from fairdraw.course.settings import convert, reading_toml, refuse_repeats
from fairdraw.errors import InputError, did_you_mean, require_file
from fairdraw.sandbox.limits import Limits

Points = Annotated[float, Meta(ge=0, le=1e6)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class _Options(Struct):
    points: Points
    cpu_seconds: Seconds | None = None


class _Sheet(Struct):
    exercises: dict[str, Any]
    manual: dict[str, Points] = {}
    title: str = ""
    exercise_files: list[str] = []
    data_files: list[str] = []
    cpu_seconds: Seconds = Limits().cpu_seconds
    memory_mb: Annotated[int, Meta(ge=64, le=2**20)] = Limits().memory_mb


@dataclass(frozen=True)
class Task:
    """An exercise as an assignment sets it."""

    exercise: Exercise
    points: float = 1.0
    limits: Limits = field(default_factory=Limits)
    #: A digest of all that decides this task's results, the seed and its points aside.
    fingerprint: str = ""


@dataclass(frozen=True)
class Assignment:
    title: str
    tasks: list[Task]
    #: Files that students' code may read, by the name that it opens them with.
    data_files: dict[str, Path] = field(default_factory=dict)
    #: The assignment file and its exercise files.
    sources: list[Path] = field(default_factory=list)
    #: The points for each item that the instructor marks by hand.
    manual: dict[str, float] = field(default_factory=dict)

    @property
    def exercises(self) -> dict[str, Exercise]:
        return {task.exercise.id: task.exercise for task in self.tasks}

    def only(self, ids: Iterable[str]) -> "Assignment":
        chosen = [find(id, self.exercises) for id in ids]
        tasks = [task for task in self.tasks if task.exercise in chosen]
        return replace(self, tasks=tasks)


def assignment_of(title: str, exercises: Iterable[Exercise]) -> Assignment:
    return Assignment(title, [Task(exercise) for exercise in exercises])


def assignment_from(source: Path | None) -> Assignment:
    """An assignment file's exercises, or all those of an exercise file, or the whole catalogue."""
    if source is None:
        return assignment_of("The catalogue", catalogue().values())
    if source.suffix.lower() == ".py":
        return assignment_of(source.stem, exercises_in(import_exercise_file(source)))
    return read_assignment(source)


def ready_made() -> dict[str, Path]:
    """The assignments that come with the catalogue, by name."""
    folder = Path(str(resources.files("fairdraw.exercises")), "assignments")
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def read_assignment(path: Path) -> Assignment:
    """Read a file, a folder's assignment.toml, or the ready-made assignment of that name."""
    if not path.is_file() and str(path) in ready_made():
        path = ready_made()[str(path)]
    elif path.is_dir():
        path /= "assignment.toml"
    elif not path.exists() and not path.suffix and (hint := did_you_mean(str(path), ready_made())):
        raise InputError(f"{path}: there is no such file or ready-made assignment.{hint}")
    with reading_toml(path) as document:
        return _assignment(path, document)


def _assignment(path: Path, document: dict[str, Any]) -> Assignment:
    sheet = convert(document, _Sheet)
    if not sheet.exercises:
        raise InputError("[exercises] is empty. Add a line such as sample_exponential = 2.")
    files = [path.parent / name for name in sheet.exercise_files]
    own = [exercise for file in files for exercise in exercises_in(import_exercise_file(file))]
    refuse_repeats([exercise.id for exercise in own], "the exercise files declare")
    known = catalogue() | {exercise.id: exercise for exercise in own}

    tasks = []
    for id, entry in sheet.exercises.items():
        if id.lower() in _Sheet.__struct_fields__:
            raise InputError(f"{id} must stand above the line [exercises].")
        exercise = find(id, known)
        options = convert(entry if isinstance(entry, dict) else {"points": entry}, _Options, id)
        limits = Limits(options.cpu_seconds or sheet.cpu_seconds, sheet.memory_mb)
        tasks.append(Task(exercise, options.points, limits))
    refuse_repeats([task.exercise.id for task in tasks], "[exercises] lists")
    data_files = dict(_data_files(path.parent, sheet.data_files))
    return Assignment(sheet.title or path.stem, tasks, data_files, [path, *files], sheet.manual)


def _data_files(folder: Path, names: list[str]) -> Iterator[tuple[str, Path]]:
    for name in map(Path, names):
        if name.is_absolute() or ".." in name.parts or not name.parts:
            raise InputError(
                f"the data file {str(name)!r} must lie inside the assignment's folder."
            )
        path = require_file(folder / name)
        for file in [path, *sorted(path.rglob("*"))]:
            if file.is_file():
                yield file.relative_to(folder).as_posix(), file
