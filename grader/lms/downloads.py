"""Reads a download, a folder or a zip, into the uploads that it holds.

Each platform in turn claims the files whose names it knows, and the rest are plain files. An
upload's files are then put together under the names that the student gave them. A file that
cannot be unpacked spoils only its own upload.
"""

import io
import os
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from os.path import lexists, realpath
from pathlib import Path

from msgspec.structs import replace

from fairdraw.errors import InputError, did_you_mean
from fairdraw.lms.folders import KnownStudents, is_batch_name
from fairdraw.lms.platforms import PLAIN_FILES, PLATFORMS
from fairdraw.lms.platforms.base import Claimed, DownloadedFile, UploadFiles, files_in
from fairdraw.lms.platforms.plain import stem
from fairdraw.lms.roster import Roster, letters
from fairdraw.lms.uploads import LocatedUpload, Upload
from fairdraw.reports.records import Person
from fairdraw.submissions import archives, copying, limits
from fairdraw.submissions.archives import Member
from fairdraw.submissions.disk import storable, with_long_paths
from fairdraw.submissions.files import REFUSAL_SUFFIX, is_folder
from fairdraw.submissions.ignored import is_ignored
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import spelt_out


@contextmanager
def read_download(
    path: Path,
    ignoring: Collection[Path] = (),
    known: Collection[str] = (),
    *,
    roster: Roster | None = None,
    titles: Collection[str] = (),
) -> Iterator[list[LocatedUpload]]:
    """Every upload, by id and then oldest first. The paths last as long as the context.

    The `roster` and the ids that are `known` so far tell a student's folder from a folder of
    students. The `titles` of the assignment pick it out, if the download holds several.
    """
    shown = spelt_out(str(path))
    temporary = with_long_paths(Path(tempfile.gettempdir()))
    with tempfile.TemporaryDirectory(prefix="fairdraw-class-", dir=temporary) as scratch:
        try:
            reader = _DownloadReader(Path(scratch), ignoring, KnownStudents(known, roster))
            uploads = _of_one_assignment(reader, path, titles)
        except Unreadable as error:
            raise InputError(str(error)) from error
        except OSError as error:
            raise InputError(f"{shown}: {error.strerror}.") from error
        if not uploads:
            raise InputError(f"{shown} holds no submissions.")

        found = []
        senders: dict[str, tuple[str | None, str]] = {}
        source = spelt_out(str(path.resolve()))
        for number, (upload, own, _) in enumerate(uploads):
            # Another sender may have this id: on another platform, or once a byte is spelt out.
            id, sender = spelt_out(upload.id), (upload.platform, upload.id)
            while senders.setdefault(id, sender) != sender:
                id += "+"
            home = Path(scratch, f"upload-{number}")
            found.append(LocatedUpload(_as_text(upload, id, source), _gathered(own, home)))
        yield sorted(found, key=lambda each: (each.upload.id, each.upload.order or 0))


def latest_uploads(found: list[LocatedUpload]) -> dict[str, LocatedUpload]:
    """The last upload of each id in a download."""
    return {each.upload.id: each for each in found}


def refusal(home: Path, reason: str) -> Path:
    """Write a file beside `home` that stands in for a submission, which is then ungraded."""
    path = home.with_suffix(REFUSAL_SUFFIX)
    path.write_text(reason, encoding="utf-8")
    return path


def _of_one_assignment(
    reader: "_DownloadReader", path: Path, titles: Collection[str]
) -> list[UploadFiles]:
    """The uploads of the assignment that is meant. `submitted/ps1` means `ps1` in `submitted`."""
    if not path.exists():
        with suppress(OSError):
            beside, _ = _claimed(files_in(path.parent))
            if own := [each for each in beside if each.assignment == path.name]:
                return own
        raise _not_found(path)

    uploads = reader.uploads_in(path)
    assignments = sorted({each.assignment for each in uploads} - {""})
    if len(assignments) <= 1:
        return uploads
    meant = [name for name in assignments if letters(name) in map(letters, titles)]
    if len(meant) != 1:
        folder = path if path.is_dir() else Path("submitted")
        raise InputError(
            spelt_out(
                f"{path} holds several assignments: {', '.join(assignments)}. Name one after the"
                f" folder, as in {folder / assignments[0]}."
            )
        )
    return [each for each in uploads if each.assignment in ("", *meant)]


def _not_found(path: Path) -> InputError:
    siblings = []
    with suppress(OSError):
        siblings = [entry.name for entry in path.parent.iterdir()]
    hint = did_you_mean(path.name, siblings)
    return InputError(f"{spelt_out(str(path))}: no such folder or zip.{hint}")


class _DownloadReader:
    """Finds the uploads in a download, and in the folders and zips of late work within it."""

    def __init__(self, scratch: Path, ignoring: Collection[Path], students: KnownStudents) -> None:
        self._scratch, self._students = scratch, students
        self._ignored = {path.resolve() for path in ignoring}

    def uploads_in(self, path: Path) -> list[UploadFiles]:
        if path.is_dir():
            name, files, is_wrapped = path.absolute().name, files_in(path), False
        elif path.is_file() and path.suffix.lower() == ".zip":
            name, files = self._unzipped(path)
            is_wrapped = name != path.stem
        else:
            raise InputError(f"{spelt_out(str(path))} is not a folder or a zip of submissions.")

        uploads, others = _claimed(self._wanted(files))
        if not uploads and self._students.is_one_student(name, others, is_wrapped=is_wrapped):
            upload = PLAIN_FILES.upload(name, [Person(id=name)])
            return [UploadFiles(upload, [(file.name, file) for file in others])]

        plain, later = [], []
        for file in others:
            batch = self._batch_in(file, is_alone=len(files) == 1)
            if batch is None:
                plain.append(file)
            else:
                claimed, rest = _claimed(batch)
                later += claimed + PLAIN_FILES.claim(rest)[0]
        return uploads + PLAIN_FILES.claim(plain)[0] + later

    def _batch_in(self, file: DownloadedFile, *, is_alone: bool) -> list[DownloadedFile] | None:
        """What a folder or zip of several students' work holds. None for any other file."""
        if self._students.has(stem(file)):
            return None
        children = self._wanted(file.children())
        if is_batch_name(stem(file)) and is_folder(file.path):
            return children
        if is_batch_name(stem(file)) and _is_zip(file.path):
            with suppress(Unreadable):  # It is then reported as a submission that is damaged.
                return self._unzipped(file.path)[1]
        # Unzipping often leaves a download inside one more folder.
        is_download = is_alone and _claimed(children)[0]
        return children if is_download or self._students.are_all(children) else None

    def _wanted(self, files: list[DownloadedFile]) -> list[DownloadedFile]:
        return [file for file in files if Path(realpath(file.path)) not in self._ignored]

    def _unzipped(self, path: Path) -> tuple[str, list[DownloadedFile]]:
        """The name of the zip, or of a folder around all that it holds; and what is in that."""
        with io.FileIO(path) as stream, archives.open_zip(stream, spelt_out(str(path))) as archive:
            name, members = _unwrapped(archives.members(archive), path.stem)
            scratch = Path(tempfile.mkdtemp(dir=self._scratch))
            return name, _unpacked(archive, members, path, scratch)


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file() and not path.is_symlink()


def _claimed(files: list[DownloadedFile]) -> Claimed:
    """Let each platform in turn take the files whose names it knows."""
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
    return folder / storable(lone)


def _lone_file(files: list[tuple[str, DownloadedFile]]) -> str:
    """The name of a file that was handed in by itself, and so needs no folder around it."""
    match files:
        case [(name, file)] if not file.is_folder and not is_ignored(name):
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


def _unpacked(
    archive: zipfile.ZipFile, members: list[Member], path: Path, scratch: Path
) -> list[DownloadedFile]:
    """Unpack a zip's members. An entry at its top that cannot be unpacked is refused."""
    by_top = defaultdict(list)
    for member in members:
        by_top[member.parts[0]].append(member)

    sizes = [sum(member.info.file_size for member in own) for own in by_top.values()]
    if sum(size for size in sizes if size <= limits.EXPANDED_BYTES) > limits.CLASS_BYTES:
        most = limits.CLASS_BYTES // limits.MB
        raise InputError(f"{spelt_out(str(path))} expands to over {most:,} MB. Unzip it first.")

    files, shared = [], scratch / "class"
    for number, (name, own) in enumerate(by_top.items()):
        # Folders are slow to delete, but a disk may not tell `Ada.py` from `ada.py`.
        apart = scratch / str(number)
        home = apart if lexists(shared / storable(name)) else shared
        try:
            _check(own, spelt_out(name))
            _unpack(archive, own, home)
            unpacked = home / storable(name)
        except Unreadable as error:
            unpacked = refusal(apart, str(error))
        files.append(DownloadedFile(name, own[0].is_folder or len(own[0].parts) > 1, unpacked))
    return files


def _unwrapped(members: list[Member], zip_name: str) -> tuple[str, list[Member]]:
    """Take off a folder around all the members, if it has the zip's name or holds several."""
    paths = [member.parts for member in members if not member.escapes]
    tops = {parts[0] for parts in paths}
    inner = {parts[1] for parts in paths if len(parts) > 1}
    if len(tops) != 1 or not inner or (len(inner) == 1 and tops != {zip_name}):
        return zip_name, members
    [top] = tops
    if _claimed([DownloadedFile(top, True, Path(os.devnull))])[0]:  # A platform has named it.
        return zip_name, members
    unwrapped = []
    for member in members:
        if len(member.parts) > 1:
            unwrapped.append(member._replace(parts=member.parts[1:]))
        elif not member.is_folder:
            unwrapped.append(member)
    return top, unwrapped


def _check(members: list[Member], name: str) -> None:
    """Raise Unreadable if these members of a zip are too many, too large or unsafe."""
    allowance = limits.Allowance()
    allowance.files.spend(len(members), name)
    allowance.expanded.spend(sum(member.info.file_size for member in members), name)
    for member in members:
        member.check(name)


def _unpack(archive: zipfile.ZipFile, members: list[Member], home: Path) -> None:
    for member in members:
        name = spelt_out("/".join(member.parts))
        target = home.joinpath(*map(storable, member.parts))
        try:
            (target if member.is_folder else target.parent).mkdir(parents=True, exist_ok=True)
            if not member.is_folder:
                with target.open("wb") as stream:
                    archives.extract(archive, member, stream, name)
        except OSError as error:
            raise Unreadable(f"{name}: it could not be unpacked ({error.strerror}).") from error
