"""Moodle: `<full name>_<participant id>_assignsubmission_file`, as a folder or as a prefix."""

import re
from collections import defaultdict
from collections.abc import Iterator

from fairdraw.lms.platforms.base import Claimed, Clue, DownloadedFile, Platform, UploadFiles
from fairdraw.lms.roster import Roster, Student
from fairdraw.lms.uploads import Upload
from fairdraw.reports.records import Person

_FILE = re.compile(
    r"(?P<who>(?P<name>.*?)(?:_(?P<id>\d+))?)_assignsubmission_[a-z]+(?P<tail>_?)(?P<original>.*)",
    re.S,
)


class Moodle(Platform):
    name = "moodle"
    is_whole = True

    def claim(self, files: list[DownloadedFile]) -> Claimed:
        by_sender = defaultdict(list)
        others = []
        for file in files:
            if parts := _FILE.fullmatch(file.name):
                by_sender[parts["who"]].append((parts, file))
            else:
                others.append(file)
        return [self._upload_of(own) for own in by_sender.values()], others

    def _upload_of(self, own: list[tuple[re.Match[str], DownloadedFile]]) -> UploadFiles:
        first = own[0][0]
        who = first["who"]
        joint = "_" if first["original"] else f"{first['tail']}/"
        upload = self.upload(
            who,
            [Person(id=who, name=first["name"])],
            first["id"] or "",
            feedback_names=(f"{who}_assignsubmission_file{joint}feedback.html",),
        )
        return UploadFiles(upload, [(parts["original"], file) for parts, file in own])

    def order(self, time: str | None) -> None:
        """None: the download has no times, and a worksheet's may be those of other attempts."""

    def clues(self, person: Person, platform_id: str, roster: Roster) -> Iterator[Clue]:
        yield person.email, ["email"]
        yield platform_id, ["lms_id"]
        yield person.name, ["name"]

    def group(self, upload: Upload, roster: Roster, *, is_student: bool) -> list[Student]:
        # A group's name and id stand where a participant's would, and the ids may be equal.
        name = upload.people[0].name
        if (members := roster.members_as_downloaded(name)) or is_student:
            return members
        # Older versions write `<group>-<full name>`.
        starts = [name[: hyphen.start()] for hyphen in re.finditer("-", name)]
        return roster.members_as_downloaded(*starts)
