"""A release's checks, or as many of them as Classroom 50 can fetch."""

import tempfile
from dataclasses import replace
from pathlib import Path

from fairdraw.assignment.file import read_assignment
from fairdraw.assignment.released import checks_file
from fairdraw.assignment.tasks import Assignment
from fairdraw.errors import InputError
from fairdraw.publish.platforms.contents import Files, read_files
from fairdraw.publish.release.bundle import write_bundle
from fairdraw.publish.wheel import zipped

#: Its runner fetches at most 10 MiB, of which the settings and the script need a little.
_ROOM = 10_000_000


def public_bundle(assignment: Assignment) -> tuple[Assignment, Files, list[str]]:
    """What students may be checked on, its files, and the exercises that were too large for it."""
    public, files = _bundled(assignment)
    if not public.tasks:
        raise InputError("no exercise has a public check, so Classroom 50 could grade nothing.")
    sizes = {id: len(files[checks_file(Path(), id).as_posix()]) for id in public.exercises}
    size, too_large = len(zipped(files)), []
    while size > _ROOM and sizes:
        too_large.append(max(sizes, key=sizes.__getitem__))
        size -= sizes.pop(too_large[-1])
    if not sizes:
        raise InputError(
            "Classroom 50 fetches at most 10 MB, and no exercise's checks fit in that together"
            " with the data files."
        )
    if too_large:
        public, files = _bundled(assignment.only(assignment.exercises.keys() - too_large))
        left = (public.at_grading or {}) | dict.fromkeys(too_large, "everything")
        public = replace(public, at_grading=left)
    return public, files, too_large


def _bundled(assignment: Assignment) -> tuple[Assignment, Files]:
    with tempfile.TemporaryDirectory() as folder:
        write_bundle(assignment, Path(folder))
        return read_assignment(Path(folder)), read_files(Path(folder))
