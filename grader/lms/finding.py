"""The submissions of a class, from a folder or a zip: plain files, or a platform's download."""

import io
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from os.path import realpath
from pathlib import Path, PurePath
from typing import NamedTuple

from msgspec.structs import replace

from fairdraw.errors import InputError, did_you_mean
from fairdraw.lms.downloads import blackboard, canvas, gradescope, moodle, repositories
from fairdraw.lms.downloads.parcels import Entry, Parcel, Sorted
from fairdraw.lms.downloads.unzipping import refusal, unpack_class
from fairdraw.reports.records import HandIn, Person
from fairdraw.submissions import archives, copying
from fairdraw.submissions.files import REFUSAL_SUFFIX, is_folder
from fairdraw.submissions.litter import is_litter
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import spelt_out

_PLATFORMS = gradescope, moodle, blackboard, canvas, repositories
_PROSE = ".pdf", ".html", ".doc", ".docx", ".odt", ".tex"


class Found(NamedTuple):
    """One submission's latest attempt, and who the download says handed it in."""

    path: Path
    hand_in: HandIn
    #: Rises with each upload, on a platform that gives no time.
    serial: int


@contextmanager
def find_hand_ins(path: Path, ignoring: Collection[Path] = ()) -> Iterator[dict[str, Found]]:
    """Each submission by its id, in order of id. The paths last as long as the context."""
    shown = spelt_out(str(path))
    ignored = {other.resolve() for other in ignoring}
    with tempfile.TemporaryDirectory(prefix="fairdraw-class-") as scratch:
        try:
            entries = _entries(path, shown, Path(scratch))
            parcels = _parcels([e for e in entries if Path(realpath(e.path)) not in ignored])
        except Unreadable as error:
            raise InputError(str(error)) from error
        except OSError as error:
            raise InputError(f"{shown}: {error.strerror}.") from error
        if not parcels:
            raise InputError(f"{shown} holds no submissions.")
        found: dict[str, Found] = {}
        for number, parcel in enumerate(parcels):
            id = spelt_out(parcel.id)
            while id in found:  # Spelling out a stray byte can imitate another name.
                id += "+"
            gathered = _gathered(parcel, Path(scratch, f"parcel-{number}"))
            found[id] = Found(gathered, _spelt_out(parcel.hand_in), parcel.serial)
        yield dict(sorted(found.items()))


def _entries(path: Path, shown: str, scratch: Path) -> list[Entry]:
    if path.is_dir():
        return _listing(path)
    if not path.exists():
        siblings = []
        with suppress(OSError):
            siblings = [entry.name for entry in path.parent.iterdir()]
        raise InputError(f"{shown}: no such folder or zip.{did_you_mean(path.name, siblings)}")
    if not path.is_file() or path.suffix.lower() != ".zip":
        raise InputError(f"{shown} is not a folder or a zip of submissions.")
    with io.FileIO(path) as stream, archives.open_zip(stream, shown) as archive:
        return unpack_class(archive, path, scratch)


def _listing(folder: Path) -> list[Entry]:
    return [Entry(e.name, is_folder(e), e) for e in folder.iterdir() if not is_litter(e.name)]


def _parcels(entries: list[Entry]) -> list[Parcel]:
    parcels, others = _by_platform(entries)
    if not parcels and len(entries) == 1 and entries[0].is_folder and is_folder(entries[0].path):
        # Unzipping often leaves a download inside one more folder.
        inner = _by_platform(_listing(entries[0].path))
        parcels, others = inner if inner[0] else (parcels, others)
    return parcels + _plain(others)


def _by_platform(entries: list[Entry]) -> Sorted:
    parcels, others = [], sorted(entries)
    for platform in _PLATFORMS:
        found, others = platform.read(others)
        parcels += found
    return parcels, others


def _plain(entries: list[Entry]) -> list[Parcel]:
    stems = {e: e.name if e.is_folder else PurePath(e.name).stem for e in entries}
    prose = {entry for entry in entries if PurePath(entry.name).suffix.lower() in _PROSE}
    code = {stems[entry]: entry for entry in entries if entry not in prose}
    # A report goes with the code of the same name.
    reports: dict[Entry, list[Entry]] = {}
    for entry, stem in stems.items():
        if entry in prose and stem in code:
            reports.setdefault(code[stem], []).append(entry)
        else:
            reports.setdefault(entry, [])
    claims = Counter(claim for entry in reports for claim in {entry.name, stems[entry]})
    parcels = []
    for entry, beside in reports.items():
        id = stems[entry] if claims[stems[entry]] == 1 else entry.name
        contents = [("", entry), *((report.name, report) for report in beside)]
        parcels.append(Parcel(id, HandIn(people=[Person(id=id)]), contents))
    return parcels


def _gathered(parcel: Parcel, home: Path) -> Path:
    """A parcel's files in one place, under the names that the student gave them."""
    if [name for name, _ in parcel.contents] == [""]:
        return parcel.contents[0][1].path
    lone = _lone_file(parcel)
    folder = home if lone else home / "submission"
    folder.mkdir(parents=True)
    try:
        for name, entry in parcel.contents:
            if entry.path.suffix == REFUSAL_SUFFIX:
                return entry.path
            if name in (".", ".."):
                raise Unreadable(f"{spelt_out(entry.name)}: it points outside the download.")
            for item in copying.items(entry.path, name or ("" if entry.is_folder else entry.name)):
                copying.write(item, folder)
    except (Unreadable, OSError) as error:
        cause = f"{spelt_out(name)}: {error.strerror}." if isinstance(error, OSError) else error
        return refusal(home, str(cause))
    return folder / lone


def _lone_file(parcel: Parcel) -> str:
    """The name of a file that was handed in by itself, and so needs no folder around it."""
    match parcel.contents:
        case [(name, entry)] if not entry.is_folder and not is_litter(name):
            return name
    return ""


def _spelt_out(hand_in: HandIn) -> HandIn:
    people = [
        Person(id=spelt_out(person.id), name=spelt_out(person.name), email=spelt_out(person.email))
        for person in hand_in.people
    ]
    return replace(
        hand_in,
        people=people,
        platform_id=spelt_out(hand_in.platform_id),
        feedback_names=[*map(spelt_out, hand_in.feedback_names)],
    )
