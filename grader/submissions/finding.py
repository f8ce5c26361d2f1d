"""The submissions of a class, from a folder or a zip."""

import io
import tempfile
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import NamedTuple

from fairdraw.errors import InputError, did_you_mean
from fairdraw.submissions import archives, limits
from fairdraw.submissions.archives import Member
from fairdraw.submissions.files import REFUSAL_SUFFIX, is_folder
from fairdraw.submissions.litter import is_litter
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import printable


class _Entry(NamedTuple):
    name: str
    is_folder: bool
    path: Path


@contextmanager
def find_submissions(path: Path) -> Iterator[dict[str, Path]]:
    """Each submission's path by its id, in order of id. The paths last as long as the context."""
    shown = printable(str(path))
    with tempfile.TemporaryDirectory(prefix="fairdraw-class-") as scratch:
        try:
            entries = _entries(path, shown, Path(scratch))
        except Unreadable as refusal:
            raise InputError(str(refusal)) from refusal
        except OSError as error:
            raise InputError(f"{shown}: {error.strerror}.") from error
        if not entries:
            raise InputError(f"{shown} holds no submissions.")
        yield _by_id(entries)


def _entries(path: Path, shown: str, scratch: Path) -> list[_Entry]:
    if path.is_dir():
        return [_Entry(e.name, is_folder(e), e) for e in path.iterdir() if not is_litter(e.name)]
    if not path.exists():
        siblings = []
        with suppress(OSError):
            siblings = [entry.name for entry in path.parent.iterdir()]
        raise InputError(f"{shown}: no such folder or zip.{did_you_mean(path.name, siblings)}")
    if not path.is_file() or path.suffix.lower() != ".zip":
        raise InputError(f"{shown} is not a folder or a zip of submissions.")
    with io.FileIO(path) as stream, archives.open_zip(stream, shown) as archive:
        return _unpack_class(archive, path, scratch)


def _by_id(entries: list[_Entry]) -> dict[str, Path]:
    stems = {e: e.name if e.is_folder else PurePath(e.name).stem for e in sorted(entries)}
    claims = Counter(claim for entry, stem in stems.items() for claim in {entry.name, stem})
    found: dict[str, Path] = {}
    for entry, stem in stems.items():
        identifier = printable(stem if claims[stem] == 1 else entry.name)
        while identifier in found:  # Spelling out a stray byte can imitate another name.
            identifier += "+"
        found[identifier] = entry.path
    return dict(sorted(found.items()))


def _unpack_class(archive: zipfile.ZipFile, path: Path, scratch: Path) -> list[_Entry]:
    members = archives.members(archive)
    if _is_wrapped(members, path.stem):
        members = [
            member._replace(parts=member.parts[1:]) if len(member.parts) > 1 else member
            for member in members
            if len(member.parts) > 1 or not member.is_folder
        ]
    submissions = defaultdict(list)
    for member in members:
        submissions[member.parts[0]].append(member)

    sizes = [sum(member.info.file_size for member in own) for own in submissions.values()]
    if sum(size for size in sizes if size <= limits.EXPANDED_BYTES) > limits.CLASS_BYTES:
        most = limits.CLASS_BYTES // limits.MB
        raise InputError(f"{printable(str(path))} expands to over {most:,} MB. Unzip it first.")

    entries = []
    for number, (name, own) in enumerate(submissions.items()):
        # A folder each, since a disk may not tell `Ada.py` from `ada.py`.
        home = scratch / str(number)
        try:
            _check(own, printable(name))
            _unpack(archive, own, home)
            unpacked = home / name
        except Unreadable as refusal:
            unpacked = home.with_suffix(REFUSAL_SUFFIX)
            unpacked.write_text(str(refusal), encoding="utf-8")
        entries.append(_Entry(name, own[0].is_folder or len(own[0].parts) > 1, unpacked))
    return entries


def _is_wrapped(members: list[Member], zip_name: str) -> bool:
    """Whether all is in one folder, which is named as the zip is or holds several entries."""
    paths = [member.parts for member in members if not member.escapes]
    tops = {parts[0] for parts in paths}
    inner = {parts[1] for parts in paths if len(parts) > 1}
    return len(tops) == 1 and (len(inner) > 1 or (bool(inner) and tops == {zip_name}))


def _check(members: list[Member], name: str) -> None:
    allowance = limits.Allowance()
    allowance.files.spend(len(members), name)
    allowance.expanded.spend(sum(member.info.file_size for member in members), name)
    for member in members:
        member.check(name)


def _unpack(archive: zipfile.ZipFile, members: list[Member], home: Path) -> None:
    for member in members:
        name = printable("/".join(member.parts))
        target = home.joinpath(*member.parts)
        if not target.is_relative_to(home):  # On Windows, a part such as `C:` starts afresh.
            raise Unreadable(f"{name}: it points outside the zip.")
        try:
            (target if member.is_folder else target.parent).mkdir(parents=True, exist_ok=True)
            if not member.is_folder:
                with target.open("wb") as stream:
                    archives.extract(archive, member, stream, name)
        except OSError as error:
            raise Unreadable(f"{name}: it could not be unpacked ({error.strerror}).") from error
