"""The files of one submission, be it a file, a folder or a zip.

The judge reads with the instructor's rights, so nothing but a regular file is ever opened.
"""

import io
import os
import stat
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fairdraw.submissions import archives, limits
from fairdraw.submissions.ignored import kept_entries
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import spelt_out

#: Stands in for a submission that could not be unpacked from the class's zip, and holds the reason.
REFUSAL_SUFFIX = ".fairdraw-refusal"
_PROJECT_FOLDERS = {"r", "code", "data", "functions", "scripts", "src"}


class File(NamedTuple):
    """A file by its POSIX path within the submission. Reading it may raise `Unreadable`."""

    name: str
    size: int
    read: Callable[[], bytes]


class RefusedFile(File):
    """An entry that may hold code, but that must not or cannot be opened."""


def list_files(path: Path) -> list[File]:
    """The files of a submission, shallowest first, with zips opened as if they were folders."""
    name = spelt_out(path.name or path.absolute().name)
    if path.suffix == REFUSAL_SUFFIX:
        raise Unreadable(spelt_out(_read(path, name)[:1000].decode(errors="replace")))
    lister = _Lister(name)
    files = list(lister.submission(path))
    return sorted(files, key=lambda file: (file.name.count("/"), file.name))


def neighbours(path: Path) -> list[File]:
    """The files beside a file, and in the folders where R projects keep theirs. None is opened."""
    entries = sorted(path.parent.iterdir())
    folders = [entry for entry in entries if entry.name.lower() in _PROJECT_FOLDERS]
    entries += [entry for folder in folders for entry in sorted(folder.glob("*"))]
    return [
        _on_disk(entry, spelt_out(entry.relative_to(path.parent).as_posix()))
        for entry in entries
        if entry != path and entry.is_file()
    ]


def is_folder(path: Path) -> bool:
    """Whether a path is a folder itself, and not a link to one."""
    return os.path.isdir(path) and not os.path.islink(path)  # noqa: PTH112, PTH114 (never raise)


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


class _Lister:
    def __init__(self, name: str) -> None:
        self._name = name
        self._allowance = limits.Allowance()

    def submission(self, path: Path) -> Iterator[File]:
        if is_folder(path):
            return self._folder(path, "")
        file = _on_disk(path, self._name)
        return self._zip(file, "", 1) if _is_zip(file.name) else iter([file])

    def _folder(self, path: Path, prefix: str) -> Iterator[File]:
        name = prefix.rstrip("/") or self._name
        if prefix.count("/") >= limits.FOLDER_DEPTH:
            raise Unreadable(f"{self._name}: it is more than {limits.FOLDER_DEPTH} folders deep.")
        try:
            entries = kept_entries(path)
        except OSError as error:
            yield _refused(name, Unreadable(f"{name}: {error.strerror}."))
            return
        for entry in entries:
            self._allowance.files.spend(1, self._name)
            name = prefix + spelt_out(entry.name)
            if is_folder(entry):
                yield from self._folder(entry, f"{name}/")
            else:
                yield from self._with_contents(_on_disk(entry, name), 0)

    def _zip(self, file: File, prefix: str, depth: int) -> Iterator[File]:
        if depth > limits.ZIP_DEPTH:
            raise Unreadable(f"{file.name}: zips are nested more than {limits.ZIP_DEPTH} deep.")
        archive = archives.open_zip(io.BytesIO(file.read()), file.name)
        members = archives.members(archive)
        self._allowance.files.spend(len(members), file.name)
        self._allowance.expanded.spend(sum(member.info.file_size for member in members), file.name)
        for member in members:
            member.check(file.name)
            if not member.is_folder:
                name = prefix + spelt_out("/".join(member.parts))
                read = partial(_unzip, archive, member, name)
                yield from self._with_contents(File(name, member.info.file_size, read), depth)

    def _with_contents(self, file: File, depth: int) -> list[File]:
        """A file and, if it is a zip, what it holds. A bad zip spoils nothing beside it."""
        if not _is_zip(file.name):
            return [file]
        try:
            self._allowance.expanded.spend(file.size, file.name)
            return [file, *self._zip(file, f"{file.name}/", depth + 1)]
        except Unreadable as refusal:
            return [_refused(file.name, refusal)]


def _refused(name: str, refusal: Unreadable) -> File:
    def refuse() -> bytes:
        raise Unreadable(*refusal.args)

    return RefusedFile(name, 0, refuse)


def _on_disk(path: Path, name: str) -> File:
    try:
        status = path.lstat()
    except OSError as error:
        return _refused(name, Unreadable(f"{name}: {error.strerror}."))
    if stat.S_ISLNK(status.st_mode):
        return _refused(name, Unreadable(f"{name}: it is a link, and links are never followed."))
    if not stat.S_ISREG(status.st_mode):
        return _refused(name, Unreadable(f"{name}: it is not a regular file."))
    return File(name, status.st_size, partial(_read, path, name))


def _read(path: Path, name: str) -> bytes:
    # The flags hold even if the file was swapped after it was listed. Windows has neither.
    guards = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    try:
        with open(path, "rb", opener=lambda file, flags: os.open(file, flags | guards)) as stream:
            status = os.fstat(stream.fileno())
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable(f"{name}: it is not a regular file.")
            _check_size(status.st_size, name)
            return stream.read(status.st_size)
    except OSError as error:
        raise Unreadable(f"{name}: {error.strerror}.") from error


def _unzip(archive: zipfile.ZipFile, member: archives.Member, name: str) -> bytes:
    _check_size(member.info.file_size, name)
    content = io.BytesIO()
    archives.extract(archive, member, content, name)
    return content.getvalue()


def _check_size(size: int, name: str) -> None:
    if size > limits.FILE_BYTES:
        raise Unreadable(f"{name}: it is larger than {limits.FILE_BYTES // limits.MB} MB.")
