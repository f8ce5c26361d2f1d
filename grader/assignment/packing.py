"""What an assignment needs in order to grade on another machine."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from fairdraw.assignment.cache import remembered
from fairdraw.assignment.compiling import compile_all
from fairdraw.assignment.dependencies import imports_in, is_library
from fairdraw.assignment.needs import known_needs
from fairdraw.assignment.packages import modules_of
from fairdraw.assignment.tasks import Assignment
from fairdraw.checks.seeds import PUBLIC_SEED

#: Another version of one of these may turn the same seed into other draws, or round otherwise.
PINNED = "numpy", "pandas", "scipy"


def files_of(assignment: Assignment, extra: Iterable[Path] = ()) -> dict[str, Path]:
    """All the files of an assignment, by their paths from a folder that holds them all.

    The assignment file is the first.
    """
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
    """A clause for each library that a handed-out module imports, and that would be absent."""
    files = assignment.python_files
    present = {part for name in files for part in name.removesuffix(".py").split("/")}
    for package in *assignment.requirements, *packages:
        present |= modules_of(package)
    for name, text in files.items():
        for library in sorted(imports_in(text) - present):
            if not is_library(library):
                yield f"{name} imports {library}, which will not be installed"


def needed_files(
    assignment: Assignment, seed: int = PUBLIC_SEED, cores: int = 1
) -> dict[Path, str]:
    """The files that the instructor's own exercises import and read, each with its digest.

    Only trying the solutions shows them all, so the list is remembered until the exercises, one of
    its files or a folder that they list changes. A new file thus counts only if they go on to read
    it. With a run's own `seed`, what is compiled on the way serves that run too.
    """
    own = {task.exercise.id: task.fingerprint for task in assignment.tasks if task.exercise.folder}
    if not own:
        return {}
    known = known_needs(assignment)
    state = ascii((assignment.sources, own))
    return remembered(
        f"needs-{hashlib.sha256(state.encode()).hexdigest()}",
        lambda: compile_all(assignment, own, seed, cores).needs,
        is_current=lambda needs: needs.is_current(known),
    ).files
