"""Zip files, whose names, sizes and kinds of member are all taken on distrust."""

import io
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from fairdraw.submissions import limits
from fairdraw.submissions.ignored import ENVIRONMENT_MARKS, is_ignored
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import spelt_out


class Member(NamedTuple):
    """An entry of a zip. Its `parts` stay inside the zip's folder even when its name does not."""

    parts: tuple[str, ...]
    info: zipfile.ZipInfo
    escapes: bool

    @property
    def is_folder(self) -> bool:
        return self.info.filename.endswith(("/", "\\"))

    def check(self, archive_name: str) -> None:
        """Refuse a member that has no place in coursework."""
        if self.escapes:
            fault = "points outside the zip"
        elif stat.S_ISLNK(self.info.external_attr >> 16):
            fault = "is a link, and links are never followed"
        elif len(self.parts) > limits.FOLDER_DEPTH:
            fault = f"is more than {limits.FOLDER_DEPTH} folders deep"
        else:
            return
        raise Unreadable(f"{archive_name}: {spelt_out(self.info.filename[:100])} {fault}.")


class _ShortReads(io.BufferedReader):
    """A reader that refuses a huge index.

    zipfile reads an index in one call, then spends seconds on each million entries in it.
    """

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > limits.ZIP_INDEX_BYTES:
            raise zipfile.BadZipFile(f"its index is over {limits.ZIP_INDEX_BYTES // limits.MB} MB")
        return super().read(size)


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OverflowError,
        RuntimeError,
        ValueError,
    ) as error:
        cause = spelt_out(str(error)[:100]) or "it ends early"
        raise Unreadable(f"{name}: the zip is damaged or cut short ({cause}).") from error


def open_zip(stream: io.BytesIO | io.FileIO, name: str) -> zipfile.ZipFile:
    with _refusing_damage(name):
        return zipfile.ZipFile(_ShortReads(stream))


def members(archive: zipfile.ZipFile) -> list[Member]:
    """The files and folders of a zip, less those that are ignored."""
    found = [_member(info) for info in archive.infolist()]
    environments = set()
    for member in found:
        for depth, part in enumerate(member.parts):
            if part in ENVIRONMENT_MARKS:
                environments.add(member.parts[:depth])

    def is_kept(member: Member) -> bool:
        for depth, part in enumerate(member.parts):
            if is_ignored(part, in_environment=member.parts[:depth] in environments):
                return member.escapes  # So that it is refused, and not passed over.
        return bool(member.parts)

    return [member for member in found if is_kept(member)]


def _member(info: zipfile.ZipInfo) -> Member:
    # Some Windows tools separate folders with backslashes.
    name = info.filename.replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    escapes = ".." in parts or re.match(r"/|[A-Za-z]:", name) is not None
    inside = [part for part in parts if part != ".."][: limits.FOLDER_DEPTH + 1]
    if not info.flag_bits & 0x800:
        # macOS writes UTF-8 names without setting the flag that says so.
        inside = [_as_utf8(part) for part in inside]
    return Member(tuple(inside), info, escapes)


def _as_utf8(name: str) -> str:
    try:
        return name.encode("cp437").decode()
    except UnicodeError:
        return name


def extract(archive: zipfile.ZipFile, member: Member, target: IO[bytes], name: str) -> None:
    """Copy a member in small steps, so that it cannot expand past the size that it declares."""
    if member.info.flag_bits & 1:
        raise Unreadable(f"{name}: it is protected by a password.")
    # zipfile puts no bound on one step of the other methods.
    if member.info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unreadable(f"{name}: it is compressed by an unusual method. Make an ordinary zip.")
    with _refusing_damage(name), archive.open(member.info) as source:
        shutil.copyfileobj(source, target)
