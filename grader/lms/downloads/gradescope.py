"""Gradescope: a folder for each submission, and `submission_metadata.yml` to say whose it is."""

import re
from datetime import datetime

import msgspec

from fairdraw.errors import InputError
from fairdraw.lms.downloads.parcels import Entry, Parcel, Sorted
from fairdraw.reports.records import HandIn, Person

METADATA = "submission_metadata.yml"
# Earlier autograders' output is nearly all of the file, and would take seconds to parse.
_BULK = re.compile(r"^  :(results|history):.*\n(?:(?!  :\w+:|[^\s'\"].*:\r?$).*\n)*+", re.M)


class _Submitter(msgspec.Struct, rename=":{}".format):
    name: str = ""
    sid: str = ""
    email: str = ""


class _Record(msgspec.Struct, rename=":{}".format):
    submitters: list[_Submitter] = []
    created_at: str = ""
    #: Ours, in place of the history.
    earlier_attempts: str = "0"


def read(entries: list[Entry]) -> Sorted:
    by_name = {entry.name: entry for entry in entries}
    if METADATA not in by_name:
        return [], entries
    parcels = []
    for name, record in _records(by_name.pop(METADATA)).items():
        # A submission of no files has no folder.
        entry = by_name.pop(name, None)
        people = [
            Person(id=s.sid or s.email or s.name, name=s.name, email=s.email)
            for s in record.submitters
        ] or [Person(id=name)]
        hand_in = HandIn(
            people=people,
            platform="gradescope",
            platform_id=name.removeprefix("submission_").removesuffix(".pdf"),
            time=_time(record.created_at),
            attempts=1 + int(record.earlier_attempts),
        )
        id = "+".join(sorted(person.id for person in people))
        contents = [("" if entry.is_folder else name, entry)] if entry else []
        parcels.append(Parcel(id, hand_in, contents))
    return parcels, list(by_name.values())


def _records(metadata: Entry) -> dict[str, _Record]:
    import yaml

    # This loader leaves every value as text, so a student number keeps its leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        document = yaml.load(_BULK.sub(_in_brief, metadata.text()), loader)
        return msgspec.convert(document, dict[str, _Record])
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{METADATA} is damaged ({cause}). Export it again.") from None


def _in_brief(bulk: re.Match[str]) -> str:
    count = bulk[0].count("\n  - ")
    return f"  :earlier_attempts: {count}\n" if bulk[1] == "history" else ""


def _time(text: str) -> str | None:
    """Ruby writes `2026-10-05 23:10:11.123456000 -07:00`."""
    try:
        time = datetime.fromisoformat(re.sub(r" (?=Z$|[-+][\d:]+$)", "", text))
    except ValueError:
        return None
    return time.isoformat(timespec="seconds")
