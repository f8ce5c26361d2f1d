"""What an assignment needs in order to grade on another machine."""

import os
from collections.abc import Iterable
from pathlib import Path

from fairdraw.course.fingerprints import named_neighbours
from fairdraw.course.needs import needed_files
from fairdraw.course.tasks import Assignment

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
