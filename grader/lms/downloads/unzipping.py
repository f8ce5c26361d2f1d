"""Unpacks the zip of a class, so that a bad member spoils only its own submission."""

import zipfile
from collections import defaultdict
from os.path import lexists
from pathlib import Path

from fairdraw.errors import InputError
from fairdraw.lms.downloads import moodle
from fairdraw.lms.downloads.parcels import Entry
from fairdraw.submissions import archives, limits
from fairdraw.submissions.archives import Member
from fairdraw.submissions.files import REFUSAL_SUFFIX
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import spelt_out


def unpack_class(archive: zipfile.ZipFile, path: Path, scratch: Path) -> list[Entry]:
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
        raise InputError(f"{spelt_out(str(path))} expands to over {most:,} MB. Unzip it first.")

    entries, shared = [], scratch / "class"
    for number, (name, own) in enumerate(submissions.items()):
        # Folders are slow to delete, but a disk may not tell `Ada.py` from `ada.py`.
        apart = scratch / str(number)
        home = apart if lexists(shared / name) else shared
        try:
            _check(own, spelt_out(name))
            _unpack(archive, own, home)
            unpacked = home / name
        except Unreadable as error:
            unpacked = refusal(apart, str(error))
        entries.append(Entry(name, own[0].is_folder or len(own[0].parts) > 1, unpacked))
    return entries


def _is_wrapped(members: list[Member], zip_name: str) -> bool:
    """Whether all is in one folder, which is named as the zip is or holds several entries."""
    paths = [member.parts for member in members if not member.escapes]
    tops = {parts[0] for parts in paths}
    inner = {parts[1] for parts in paths if len(parts) > 1}
    if any(map(moodle.PATTERN.fullmatch, tops)):
        return False
    return len(tops) == 1 and (len(inner) > 1 or (bool(inner) and tops == {zip_name}))


def _check(members: list[Member], name: str) -> None:
    allowance = limits.Allowance()
    allowance.files.spend(len(members), name)
    allowance.expanded.spend(sum(member.info.file_size for member in members), name)
    for member in members:
        member.check(name)


def _unpack(archive: zipfile.ZipFile, members: list[Member], home: Path) -> None:
    for member in members:
        name = spelt_out("/".join(member.parts))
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


def refusal(home: Path, reason: str) -> Path:
    """A file beside `home` that stands in for a submission, which is then ungraded."""
    path = home.with_suffix(REFUSAL_SUFFIX)
    path.write_text(reason, encoding="utf-8")
    return path
