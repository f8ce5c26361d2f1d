"""Gradescope: a folder for each submission, and `submission_metadata.yml` to say whose it is."""

import json
import re
from datetime import datetime

import msgspec

from fairdraw.errors import InputError
from fairdraw.lms.platforms.base import Claimed, DownloadedFile, Platform, UploadFiles
from fairdraw.lms.roster import Roster, Student
from fairdraw.lms.uploads import Upload
from fairdraw.reports.records import Person

METADATA = "submission_metadata.yml"
# Earlier autograders' output is nearly all of the file, and would take seconds to parse.
_BULK = re.compile(r"^  :(results|history):.*\n(?:(?!  :\w+:|[^\s'\"].*:\r?$).*\n)*+", re.M)
_HISTORY_TIME = re.compile(r"^  [- ] :created_at: (.*?)\s*$", re.M)


class _Submitter(msgspec.Struct, rename=":{}".format):
    name: str = ""
    sid: str = ""
    email: str = ""


class _SubmissionMetadata(msgspec.Struct, rename=":{}".format):
    submitters: list[_Submitter] = []
    created_at: str = ""
    #: These two are ours, in place of the history.
    other_attempts: str = "0"
    other_times: list[str] = []


class Gradescope(Platform):
    name = "gradescope"
    is_whole = True
    lists_partners = True

    def claim(self, files: list[DownloadedFile]) -> Claimed:
        by_name = {file.name: file for file in files}
        if METADATA not in by_name:
            return [], files
        found = []
        for name, submission in _submissions(by_name.pop(METADATA)).items():
            own = []
            if file := by_name.pop(name, None):  # A submission of no files has no folder.
                own.append(("" if file.is_folder else name, file))
            found.append(UploadFiles(self._upload_of(name, submission), own))
        return found, list(by_name.values())

    def _upload_of(self, name: str, submission: _SubmissionMetadata) -> Upload:
        people = [
            Person(id=each.sid or each.email or each.name, name=each.name, email=each.email)
            for each in submission.submitters
        ] or [Person(id=name)]
        others = [self.order(_time(text)) for text in submission.other_times]
        return self.upload(
            "+".join(sorted(person.id for person in people)),
            people,
            name.removeprefix("submission_").removesuffix(".pdf"),
            time=_time(submission.created_at),
            # An export holds only the attempt that the student has left, or made, active.
            active=True,
            inactive=tuple(order for order in others if order is not None),
            attempts=1 + int(submission.other_attempts),
        )

    def group(self, upload: Upload, roster: Roster, *, is_student: bool) -> list[Student]:
        """Nobody: Gradescope lists each partner."""
        return []


def _submissions(metadata: DownloadedFile) -> dict[str, _SubmissionMetadata]:
    import yaml

    # This loader leaves every value as text, so a student number keeps its leading zeros.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        document = yaml.load(_BULK.sub(_in_brief, metadata.text()), loader)
        return msgspec.convert(document, dict[str, _SubmissionMetadata])
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{METADATA} is damaged ({cause}). Export it again.") from None


def _in_brief(bulk: re.Match[str]) -> str:
    """What to parse in place of the results, or of the history: only its length and times."""
    if bulk[1] != "history":
        return ""
    count, times = bulk[0].count("\n  - "), json.dumps(_HISTORY_TIME.findall(bulk[0]))
    return f"  :other_attempts: {count}\n  :other_times: {times}\n"


def _time(text: str) -> str | None:
    """The ISO form of a time as Ruby writes it: `2026-10-05 23:10:11.123456000 -07:00`."""
    try:
        time = datetime.fromisoformat(re.sub(r" (?=Z$|[-+][\d:]+$)", "", text.strip("'\"")))
    except ValueError:
        return None
    return time.isoformat(timespec="seconds")
