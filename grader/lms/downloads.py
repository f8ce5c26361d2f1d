"""Reads a download, a folder or a zip, into the uploads that it holds.

Each platform in turn claims the files whose names it knows, and the rest are plain files. An
upload's files are then put together under the names that the student gave them. A file that
cannot be unpacked spoils only its own upload.
"""

import io
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from os.path import lexists, realpath
from pathlib import Path

from msgspec.structs import replace

from fairdraw.errors import InputError, did_you_mean
from fairdraw.lms.platforms import PLAIN_FILES, PLATFORMS
from fairdraw.lms.platforms.base import Claimed, DownloadedFile, UploadFiles, files_in
from fairdraw.lms.uploads import Found, Upload
from fairdraw.reports.records import Person
from fairdraw.submissions import archives, copying, limits
from fairdraw.submissions.archives import Member
from fairdraw.submissions.files import REFUSAL_SUFFIX
from fairdraw.submissions.litter import is_litter
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import spelt_out


@contextmanager
def read_download(
    path: Path, ignoring: Collection[Path] = (), known: Collection[str] = ()
) -> Iterator[list[Found]]:
    """Every upload, by id and then oldest first. The paths last as long as the context.

    `known` holds the ids of the students so far, which tell their folders from other folders.
    """
    shown = spelt_out(str(path))
    ignored = {other.resolve() for other in ignoring}
    with tempfile.TemporaryDirectory(prefix="fairdraw-class-") as scratch:
        try:
            files = _top_files(path, shown, Path(scratch))
            uploads = _uploads([f for f in files if Path(realpath(f.path)) not in ignored])
        except Unreadable as error:
            raise InputError(str(error)) from error
        except OSError as error:
            raise InputError(f"{shown}: {error.strerror}.") from error
        if not uploads:
            raise InputError(f"{shown} holds no submissions.")

        found = []
        senders: dict[str, tuple[str | None, str]] = {}
        source = spelt_out(str(path.resolve()))
        for number, (upload, own) in enumerate(uploads):
            # Another sender may have this id: on another platform, or once a byte is spelt out.
            id, sender = spelt_out(upload.id), (upload.platform, upload.id)
            while senders.setdefault(id, sender) != sender:
                id += "+"
            home = Path(scratch, f"upload-{number}")
            found.append(Found(_as_text(upload, id, source), _gathered(own, home)))
        yield sorted(found, key=lambda each: (each.upload.id, each.upload.order or 0))


def latest_uploads(found: list[Found]) -> dict[str, Found]:
    """The last upload of each id in a download."""
    return {each.upload.id: each for each in found}


def refusal(home: Path, reason: str) -> Path:
    """Write a file beside `home` that stands in for a submission, which is then ungraded."""
    path = home.with_suffix(REFUSAL_SUFFIX)
    path.write_text(reason, encoding="utf-8")
    return path


def _top_files(path: Path, shown: str, scratch: Path) -> list[DownloadedFile]:
    if path.is_dir():
        return files_in(path)
    if not path.exists():
        siblings = []
        with suppress(OSError):
            siblings = [entry.name for entry in path.parent.iterdir()]
        raise InputError(f"{shown}: no such folder or zip.{did_you_mean(path.name, siblings)}")
    if not path.is_file() or path.suffix.lower() != ".zip":
        raise InputError(f"{shown} is not a folder or a zip of submissions.")
    with io.FileIO(path) as stream, archives.open_zip(stream, shown) as archive:
        return _unzipped(archive, path, scratch)


def _uploads(files: list[DownloadedFile]) -> list[UploadFiles]:
    uploads, others = _claimed(files)
    if not uploads and len(files) == 1:
        # Unzipping often leaves a download inside one more folder.
        inner_uploads, inner_others = _claimed(files[0].children())
        if inner_uploads:
            uploads, others = inner_uploads, inner_others
    return uploads + PLAIN_FILES.claim(others)[0]


def _claimed(files: list[DownloadedFile]) -> Claimed:
    uploads, others = [], sorted(files)
    for platform in PLATFORMS:
        found, others = platform.claim(others)
        uploads += found
    return uploads, others


def _gathered(files: list[tuple[str, DownloadedFile]], home: Path) -> Path:
    """An upload's files in one place, under the names that the student gave them."""
    if [name for name, _ in files] == [""]:
        return files[0][1].path
    lone = _lone_file(files)
    folder = home if lone else home / "submission"
    folder.mkdir(parents=True)
    for name, file in files:
        if file.path.suffix == REFUSAL_SUFFIX:
            return file.path
        if name in (".", ".."):
            return refusal(home, f"{spelt_out(file.name)}: it points outside the download.")
        try:
            for item in copying.items(file.path, name or ("" if file.is_folder else file.name)):
                copying.write(item, folder)
        except Unreadable as error:
            return refusal(home, str(error))
        except OSError as error:
            return refusal(home, f"{spelt_out(name)}: {error.strerror}.")
    return folder / lone


def _lone_file(files: list[tuple[str, DownloadedFile]]) -> str:
    """The name of a file that was handed in by itself, and so needs no folder around it."""
    match files:
        case [(name, file)] if not file.is_folder and not is_litter(name):
            return name
    return ""


def _as_text(upload: Upload, id: str, source: str) -> Upload:
    """Spell out the bytes and control characters that file names have left in an upload."""
    people = [
        Person(id=spelt_out(person.id), name=spelt_out(person.name), email=spelt_out(person.email))
        for person in upload.people
    ]
    return replace(
        upload,
        id=id,
        source=source,
        people=tuple(people),
        platform_id=spelt_out(upload.platform_id),
        account=spelt_out(upload.account) + id.removeprefix(spelt_out(upload.id)),
        feedback_names=tuple(map(spelt_out, upload.feedback_names)),
    )


def _unzipped(archive: zipfile.ZipFile, path: Path, scratch: Path) -> list[DownloadedFile]:
    by_top = defaultdict(list)
    for member in _unwrapped(archives.members(archive), path.stem):
        by_top[member.parts[0]].append(member)

    sizes = [sum(member.info.file_size for member in own) for own in by_top.values()]
    if sum(size for size in sizes if size <= limits.EXPANDED_BYTES) > limits.CLASS_BYTES:
        most = limits.CLASS_BYTES // limits.MB
        raise InputError(f"{spelt_out(str(path))} expands to over {most:,} MB. Unzip it first.")

    files, shared = [], scratch / "class"
    for number, (name, own) in enumerate(by_top.items()):
        # Folders are slow to delete, but a disk may not tell `Ada.py` from `ada.py`.
        apart = scratch / str(number)
        home = apart if lexists(shared / name) else shared
        try:
            _check(own, spelt_out(name))
            _unpack(archive, own, home)
            unpacked = home / name
        except Unreadable as error:
            unpacked = refusal(apart, str(error))
        files.append(DownloadedFile(name, own[0].is_folder or len(own[0].parts) > 1, unpacked))
    return files


def _unwrapped(members: list[Member], zip_name: str) -> list[Member]:
    """The members, less a folder around them all that has the zip's name or holds several."""
    paths = [member.parts for member in members if not member.escapes]
    tops = {parts[0] for parts in paths}
    inner = {parts[1] for parts in paths if len(parts) > 1}
    if len(tops) != 1 or not inner or any("_assignsubmission_" in top for top in tops):
        return members
    if len(inner) == 1 and tops != {zip_name}:
        return members
    unwrapped = []
    for member in members:
        if len(member.parts) > 1:
            unwrapped.append(member._replace(parts=member.parts[1:]))
        elif not member.is_folder:
            unwrapped.append(member)
    return unwrapped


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
