"""The files that an instructor's exercises import and read, as they load, compile and judge.

Only a rehearsal shows them all, so the list is remembered until the exercises, one of its files
or a folder that they list changes. A new file thus counts only if they go on to read it.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fairdraw.assignment.cache import remembered
from fairdraw.assignment.fingerprints import digest_of
from fairdraw.assignment.reads import files_read_by, folders_listed_by
from fairdraw.assignment.tasks import Assignment
from fairdraw.assignment.validation import try_solutions
from fairdraw.checks.seeds import PUBLIC_SEED


def needed_files(assignment: Assignment) -> dict[Path, str]:
    """Each with its digest. Exercises share them, since only the first to import a file shows."""
    own = [task for task in assignment.tasks if task.exercise.folder]
    if not own:
        return {}

    def read_so_far() -> dict[Path, str]:
        return _digests({path for source in assignment.sources for path in files_read_by(source)})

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
