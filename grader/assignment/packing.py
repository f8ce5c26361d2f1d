"""What an assignment needs in order to grade on another machine."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from fairdraw.assignment.fingerprints import named_neighbours
from fairdraw.assignment.needs import needed_files
from fairdraw.assignment.sources import is_library
from fairdraw.assignment.tasks import Assignment
from fairdraw.submissions.given import imports_of

#: Another version of one of these may turn the same seed into other draws, or round otherwise.
PINNED = "numpy", "pandas", "scipy"


def files_of(assignment: Assignment, extra: Iterable[Path] = ()) -> dict[str, Path]:
    """Each by its path from a folder that holds them all. The assignment file is the first."""
    sheet, *sources = assignment.sources
    neighbours = [path for source in sources for path in named_neighbours(source)]
    neighbours += needed_files(assignment)
    needed = [sheet, *sources, *neighbours, *assignment.data_files.values(), *extra]
    paths = [Path(os.path.normpath(path.absolute())) for path in needed if path.is_file()]
    top = os.path.commonpath([path.parent for path in paths])
    return {path.relative_to(top).as_posix(): path for path in paths}


def absent_libraries(assignment: Assignment, packages: Iterable[str] = ()) -> Iterator[str]:
    """A clause for each that a handed-out module imports, and fairdraw and `packages` lack."""
    files = assignment.python_files
    present = {part for name in files for part in name.removesuffix(".py").split("/")}
    present |= {re.split(r"\W", package.lower().replace("-", "_"))[0] for package in packages}
    for name, text in files.items():
        for library in sorted(imports_of(name, text) - present):
            if not is_library(library):
                yield f"{name} imports {library}, which will not be installed"
