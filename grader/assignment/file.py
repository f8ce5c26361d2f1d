"""Reads an assignment file."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from fairdraw.assignment.cache import indexed_catalogue
from fairdraw.assignment.catalogue import catalogue, exercises_in, find
from fairdraw.assignment.dependencies import files_read_by, imports_in
from fairdraw.assignment.imported.reading import ImportedQuestions
from fairdraw.assignment.instructor_code import import_exercise_file, judging
from fairdraw.assignment.overrides import Overrides, as_global, overridden
from fairdraw.assignment.packages import declared_packages
from fairdraw.assignment.released import read_release
from fairdraw.assignment.tasks import BUNDLE, Assignment, Task, assignment_of, with_packages_of
from fairdraw.assignment.toml import convert, reading_toml, refuse_repeats
from fairdraw.checks.compiled import Checkable
from fairdraw.checks.exercise import Exercise
from fairdraw.errors import InputError, did_you_mean, require_file
from fairdraw.sandbox.limits import Limits
from fairdraw.submissions.documents import extension

Points = Annotated[float, Meta(ge=0, le=1e6)]
Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Catalogue = Callable[[], Mapping[str, Checkable]]

_DOCUMENTS = ".r", ".rmd", ".qmd", ".ipynb"


class _Options(Overrides, kw_only=True):
    points: Points
    #: The exercise that this one is, if the table's key is a new name for it.
    exercise: str | None = None
    cpu_seconds: Seconds | None = None
    show_hidden: bool | None = None
    find_lines: bool | None = None


class _Imported(Struct, forbid_unknown_fields=True):
    points: Points
    #: The Otter or nbgrader notebook that has a question of this name.
    tests: str
    show_hidden: bool | None = None


class _ManualItem(Struct, forbid_unknown_fields=True):
    points: Points
    prompt: str = ""


class _Sheet(Struct):
    exercises: dict[str, Any]
    manual: dict[str, Points | _ManualItem] = {}
    title: str = ""
    document: str | None = None
    seen: list[str] | None = None
    exercise_files: list[str] = []
    data_files: list[str] = []
    grading_files: list[str] = []
    cpu_seconds: Seconds = Limits().cpu_seconds
    memory_mb: Annotated[int, Meta(ge=64, le=2**20)] = Limits().memory_mb
    show_hidden: bool = False
    find_lines: bool = True
    exact_names: bool = False
    from_scratch: bool = True
    globals: dict[str, Any] = {}
    packages: list[str] | None = None
    r_packages: list[str] | None = None

    @property
    def limits(self) -> Limits:
        return Limits(self.cpu_seconds, self.memory_mb)

    @property
    def rules(self) -> tuple[object, ...]:
        """The settings that bear on the verdict of every exercise."""
        return self.globals, self.exact_names, self.packages, self.r_packages


def assignment_from(source: Path | None) -> Assignment:
    """An assignment file's exercises, or all those of an exercise file, or the whole catalogue."""
    if source is None:
        return assignment_of("The catalogue", catalogue().values())
    if source.suffix.lower() == ".py":
        return assignment_of(source.stem, exercises_in(import_exercise_file(source, source.parent)))
    return read_assignment(source)


def ready_made() -> dict[str, Path]:
    """The assignments that come with the catalogue, by name."""
    try:
        folder = Path(str(resources.files("fairdraw.exercises")), "assignments")
    except ModuleNotFoundError:  # A release's fairdraw has no catalogue.
        return {}
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def read_assignment(path: Path, built_in: Catalogue = indexed_catalogue) -> Assignment:
    """Read a file, a release, a folder's assignment.toml, or the ready-made one of that name."""
    if not path.is_file() and str(path) in ready_made():
        path = ready_made()[str(path)]
    elif (path / BUNDLE).is_dir():
        return read_release(path)
    elif path.is_dir():
        path /= "assignment.toml"
    elif not path.exists() and not path.suffix and (hint := did_you_mean(str(path), ready_made())):
        raise InputError(f"{path}: there is no such file or ready-made assignment.{hint}")
    read_at = time.time()
    with reading_toml(path) as document:
        return replace(_assignment(path, convert(document, _Sheet), built_in), read_at=read_at)


def _assignment(path: Path, sheet: _Sheet, built_in: Catalogue) -> Assignment:
    if not sheet.exercises:
        raise InputError("[exercises] is empty. Add a line such as sample_exponential = 2.")
    known, entries, files = _own_exercises(path, sheet)
    values = {name: as_global(name, value) for name, value in sheet.globals.items()}
    for_grading = dict(_data_files(path.parent, sheet.grading_files, [path], "grading_files"))
    imported = ImportedQuestions(for_grading)
    tasks = []
    for id, entry in entries.items():
        if id.lower() in _Sheet.__struct_fields__:
            raise InputError(f"{id} must stand above the line [exercises].")
        if isinstance(entry, dict) and "tests" in entry:
            tests = convert(entry, _Imported, id)
            question = imported.find(id, path.parent / tests.tests)
            shown = sheet.show_hidden if tests.show_hidden is None else tests.show_hidden
            tasks.append(Task(question, tests.points, sheet.limits, shown, repr(sheet.rules)))
            continue
        options = convert(_as_table(entry), _Options, id)
        if (options.exercise or id) not in known:
            known = {**built_in(), **known}
        exercise = find(options.exercise or id, known)
        tasks.append(_task(id, exercise, options, sheet, values, path))
    refuse_repeats([task.exercise.id for task in tasks], "[exercises] lists")

    files += imported.sources
    document = None
    if sheet.document is not None:
        document = require_file(path.parent / sheet.document).absolute()
        files.append(document)
    data_files = dict(_data_files(path.parent, sheet.data_files, secret=[path, *files]))
    sources = list(dict.fromkeys(source.absolute() for source in (path, *files)))
    packages = None if sheet.packages is None else with_packages_of(tasks, sheet.packages)
    manual, prompts = _manual_items(sheet)
    return Assignment(
        sheet.title or path.stem,
        tasks,
        data_files,
        sources,
        manual,
        prompts=prompts,
        exact_names=sheet.exact_names,
        document=document,
        seen=sheet.seen,
        packages=declared_packages(packages, sheet.r_packages),
    )


def _own_exercises(
    path: Path, sheet: _Sheet
) -> tuple[dict[str, Checkable], dict[str, Any], list[Path]]:
    """The instructor's own exercises, what is left of each entry, and the files they come from."""
    # A file in R, or a notebook, declares nothing. It holds solutions under the entries' names.
    documents = [name for name in sheet.exercise_files if extension(name) in _DOCUMENTS]
    files = [path.parent / name for name in sheet.exercise_files if name not in documents]
    own: list[Exercise] = []
    for file in files:
        own += exercises_in(import_exercise_file(file, path.parent, sheet.limits))
    _refuse_namesakes(files)
    refuse_repeats([exercise.id for exercise in own], "the exercise files declare")
    known: dict[str, Checkable] = {exercise.id: exercise for exercise in own}

    entries = dict(sheet.exercises)
    tables = {id: _as_table(entry) for id, entry in entries.items()}
    if documents or any("solution" in map(str.lower, table) for table in tables.values()):
        from fairdraw.assignment.solutions.entries import solved_entries

        solved = solved_entries(
            path,
            tables,
            other_keys=_Options.__struct_fields__,
            documents=documents,
            data_files=dict(_data_files(path.parent, sheet.data_files, secret=[])),
            limits=sheet.limits,
            exact_names=sheet.exact_names,
        )
        known |= solved.exercises
        entries |= solved.rest
        files += solved.files
    return known, entries, files


def _task(
    id: str,
    exercise: Checkable,
    options: _Options,
    sheet: _Sheet,
    values: dict[str, Any],
    path: Path,
) -> Task:
    """An exercise as its entry and the sheet set it. `values` are the sheet's globals."""
    if options.exercise:
        options.function = options.function or id
    if not sheet.from_scratch and exercise.brief.from_scratch and options.from_scratch is None:
        options.from_scratch = False
    if values and options.passed_as:  # It may name one of them.
        exercise = _with_globals(exercise, values)
    if overrides := options.given():
        with judging(exercise, exercise.folder):  # It makes cases, and draws from targets.
            exercise = overridden(Task(exercise).declared, options)
        is_narrowed = exercise.is_narrowed or bool(options.exercise and options.cases)
        exercise = exercise.altered(altered_by=path, is_narrowed=is_narrowed)
    if options.exercise:
        overrides["exercise"] = options.exercise
    if values:
        exercise = _with_globals(exercise, values)
    limits = Limits(options.cpu_seconds or sheet.cpu_seconds, sheet.memory_mb)
    if isinstance(exercise, Exercise) and (exercise.folder or exercise.altered_by):
        exercise.limits = limits
    show_hidden = sheet.show_hidden if options.show_hidden is None else options.show_hidden
    find_lines = sheet.find_lines if options.find_lines is None else options.find_lines
    settings = repr((overrides, sheet.rules))
    return Task(exercise, options.points, limits, show_hidden, settings, find_lines)


def _manual_items(sheet: _Sheet) -> tuple[dict[str, float], dict[str, str]]:
    """The points of each item that is marked by hand, and the prompts of those that have one."""
    points, prompts = {}, {}
    for name, entry in sheet.manual.items():
        item = entry if isinstance(entry, _ManualItem) else _ManualItem(entry)
        points[name] = item.points
        if prompt := item.prompt.strip():
            prompts[name] = prompt
    return points, prompts


def _as_table(entry: Any) -> dict[str, Any]:
    return entry if isinstance(entry, dict) else {"points": entry}


def _with_globals(exercise: Checkable, values: dict[str, Any]) -> Checkable:
    """The exercise with the sheet's globals, below any of its own of the same name."""
    declared = Task(exercise).declared
    brief = replace(declared.brief, globals={**values, **declared.brief.globals})
    try:
        return declared.altered(brief=brief)
    except (TypeError, ValueError) as error:
        raise InputError(f"[globals]: {str(error).removesuffix('.')}.") from None


def _refuse_namesakes(files: list[Path]) -> None:
    """Refuse modules of one name in different folders.

    Python holds one module of a name, so an exercise file could get another folder's.
    """
    folders = {file.resolve().parent for file in files}
    if len(folders) < 2:
        return
    for file in map(Path.resolve, files):
        modules = [file, *(path for path in files_read_by(file) if path.suffix == ".py")]
        imported = {name for path in modules for name in imports_in(path.read_bytes())}
        for name in sorted(imported):
            for own in filter(Path.exists, [file.parent / f"{name}.py", file.parent / name]):
                spec = find_spec(name)
                origin = Path(spec.origin if spec and spec.origin else "")
                if any(origin.is_relative_to(f / own.name) for f in folders - {file.parent}):
                    raise InputError(f"{own} and {origin} are both the module {name}. Rename one.")


def _data_files(
    folder: Path, names: list[str], secret: list[Path], key: str = "data_files"
) -> Iterator[tuple[str, Path]]:
    """Each file under these names, by its relative path. None may be one of the `secret`."""
    secret = [path.resolve() for path in secret]
    for name in map(Path, names):
        if name.is_absolute() or ".." in name.parts or not name.parts:
            raise InputError(
                f"the data file {str(name)!r} must lie inside the assignment's folder."
            )
        path = require_file(folder / name)
        for file in [path, *sorted(path.rglob("*"))]:
            relative = file.relative_to(folder)
            if file.resolve() in secret:
                raise InputError(f"{key} would let students read {relative.as_posix()}.")
            if file.is_file() and "__pycache__" not in relative.parts:
                yield relative.as_posix(), file.absolute()
