"""The files that an instructor's exercises import and read, as they load, compile and judge.

Only a rehearsal shows them all, so the list is remembered until the exercises or one of its files
change.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from fairdraw.checks.seeds import PUBLIC_SEED
from fairdraw.course.cache import remembered
from fairdraw.course.reads import files_read_by
from fairdraw.course.rehearsal import try_solutions
from fairdraw.course.tasks import Assignment


def needed_files(assignment: Assignment) -> dict[Path, str]:
    """Each with its digest. Exercises share them, since only the first to import a file shows."""
    own = [task for task in assignment.tasks if task.exercise.folder]
    if not own:
        return {}

    def read_so_far() -> dict[Path, str]:
        return _digests({path for source in assignment.sources for path in files_read_by(source)})

    def discover() -> dict[Path, str]:
        try_solutions([task.exercise for task in own], PUBLIC_SEED)
        return read_so_far()

    state = ascii((assignment.sources, [task.fingerprint for task in own], read_so_far()))
    name = f"needs-{hashlib.sha256(state.encode()).hexdigest()}"
    return remembered(name, discover, is_current=lambda kept: kept == _digests(kept))


def _digests(paths: Iterable[Path]) -> dict[Path, str]:
    digests = {}
    for path in sorted(filter(Path.is_file, paths)):
        with path.open("rb") as file:
            digests[path] = hashlib.file_digest(file, "sha256").hexdigest()
    return digests
