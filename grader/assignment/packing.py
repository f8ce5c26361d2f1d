"""What an assignment needs in order to grade on another machine."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fairdraw.assignment.cache import remembered
from fairdraw.assignment.dependencies import (
    digest_of,
    files_of_code,
    files_read_by,
    folders_listed_by,
    imports_in,
    is_library,
)
from fairdraw.assignment.instructor_code import exercise_file, running, try_solutions
from fairdraw.assignment.packages import modules_of
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.seeds import PUBLIC_SEED

#: Another version of one of these may turn the same seed into other draws, or round otherwise.
PINNED = "numpy", "pandas", "scipy"


def files_of(assignment: Assignment, extra: Iterable[Path] = ()) -> dict[str, Path]:
    """Each by its path from a folder that holds them all. The assignment file is the first."""
    needed = [
        *assignment.sources,
        *needed_files(assignment),
        *assignment.data_files.values(),
        *extra,
    ]
    paths = [Path(os.path.normpath(path.absolute())) for path in needed if path.is_file()]
    top = os.path.commonpath([path.parent for path in paths])
    return {path.relative_to(top).as_posix(): path for path in paths}


def absent_libraries(assignment: Assignment, packages: Iterable[str] = ()) -> Iterator[str]:
    """A clause for each that a handed-out module imports, and fairdraw and `packages` lack."""
    files = assignment.python_files
    present = {part for name in files for part in name.removesuffix(".py").split("/")}
    for package in *assignment.requirements, *packages:
        present |= modules_of(package)
    for name, text in files.items():
        for library in sorted(imports_in(text) - present):
            if not is_library(library):
                yield f"{name} imports {library}, which will not be installed"


def needed_files(assignment: Assignment) -> dict[Path, str]:
    """The files that the instructor's own exercises import and read, each with its digest.

    Only trying the solutions shows them all, so the list is remembered until the exercises, one of
    its files or a folder that they list changes. A new file thus counts only if they go on to read
    it. Exercises share the list, since only the first to import a file shows.
    """
    own = [task for task in assignment.tasks if task.exercise.folder]
    if not own:
        return {}

    named: set[Path] = set()
    for task in own:
        if file := exercise_file(task.declared):
            with running(task.declared, f"{task.exercise.id} cannot be loaded"):
                named |= files_of_code(task.declared, file)
    # Each task's fingerprint covers its own part of these.
    named -= {source.resolve() for source in assignment.sources}

    def read_so_far() -> dict[Path, str]:
        read = {path for source in assignment.sources for path in files_read_by(source)}
        return _digests(named | read)

    def discover() -> _Needs:
        try_solutions([task.exercise for task in own], PUBLIC_SEED)
        folders = {folder for source in assignment.sources for folder in folders_listed_by(source)}
        return _Needs(read_so_far(), _listings(folders))

    state = ascii((assignment.sources, [task.fingerprint for task in own], read_so_far()))
    name = f"needs-{hashlib.sha256(state.encode()).hexdigest()}"
    return remembered(name, discover, is_current=_Needs.is_current).files


class _Needs(NamedTuple):
    files: dict[Path, str]
    folders: dict[Path, set[Path]]

    def is_current(self) -> bool:
        return self == (_digests(self.files), _listings(self.folders))


def _listings(folders: Iterable[Path]) -> dict[Path, set[Path]]:
    return {folder: set(folder.glob("*")) for folder in folders}


def _digests(paths: Iterable[Path]) -> dict[Path, str]:
    return {path: digest_of(path).hex() for path in sorted(filter(Path.is_file, paths))}
