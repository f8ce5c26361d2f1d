"""What every platform does: tell its own files in a download, and say whose they are."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar, NamedTuple

from fairdraw.lms.roster import Field, Roster, Student, endings
from fairdraw.lms.uploads import Upload
from fairdraw.reports.records import Person
from fairdraw.submissions.files import is_folder, list_files
from fairdraw.submissions.ignored import is_ignored
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.text import decode


class DownloadedFile(NamedTuple):
    """A file or folder at the top of a download."""

    name: str
    is_folder: bool
    path: Path

    def text(self) -> str:
        """Its content. Empty unless it is a regular file that can be read."""
        try:
            return "" if self.is_folder else decode(list_files(self.path)[0].read())
        except (Unreadable, IndexError):
            return ""

    def children(self) -> list["DownloadedFile"]:
        """What it holds. Empty unless it is a folder that can be listed."""
        try:
            return files_in(self.path) if is_folder(self.path) else []
        except OSError:
            return []


def files_in(folder: Path) -> list[DownloadedFile]:
    paths = [path for path in sorted(folder.iterdir()) if not is_ignored(path.name)]
    return [DownloadedFile(path.name, is_folder(path), path) for path in paths]


class UploadFiles(NamedTuple):
    """An upload, and its files where they lie in the download."""

    upload: Upload
    #: Each by the name that the student gave it. A folder under "" gives its contents.
    files: list[tuple[str, DownloadedFile]]
    #: Which assignment it is for, if the platform keeps several side by side.
    assignment: str = ""


#: The uploads that a platform found, and the files that are not that platform's.
Claimed = tuple[list[UploadFiles], list[DownloadedFile]]
#: A text that may name a student, and the fields of the roster in which to look it up.
Clue = tuple[str, Sequence[Field]]


class Platform(ABC):
    #: As `results.json` calls it.
    name: ClassVar[str | None]
    #: These three are true of all its uploads, or of none. `Upload` says what they mean.
    is_whole: ClassVar[bool] = False
    has_account: ClassVar[bool] = True
    lists_partners: ClassVar[bool] = False
    #: Whether it marks all late work, so that work with no time and no mark was on time.
    flags_lateness: ClassVar[bool] = False
    #: Whether a download holds earlier versions of the work that are not counted as attempts.
    holds_history: ClassVar[bool] = False

    @abstractmethod
    def claim(self, files: list[DownloadedFile]) -> Claimed:
        """Find the platform's uploads among the files of a download."""

    def upload(
        self, id: str, people: Sequence[Person], platform_id: str = "", **facts: Any
    ) -> Upload:
        """Make an upload to this platform. The `facts` are further fields of `Upload`."""
        account = id if self.lists_partners else platform_id or id
        facts.setdefault("order", self.order(facts.get("time")))
        return Upload(
            id=id,
            people=tuple(people),
            platform=self.name,
            platform_id=platform_id,
            account=f"{self.name or 'file'}:{account}",
            is_whole=self.is_whole,
            has_account=self.has_account,
            lists_partners=self.lists_partners,
            **facts,
        )

    def order(self, time: str | None) -> float | None:
        """The order of an upload with this time, whatever the zone of the machine that asks."""
        if time is None:
            return None
        moment = datetime.fromisoformat(time)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    def clues(self, person: Person, platform_id: str, roster: Roster) -> Iterator[Clue]:
        """What to look a sender up by, the surest first."""
        return self.partner_clues(person)

    def partner_clues(self, person: Person) -> Iterator[Clue]:
        """The clues that need no account of the platform's."""
        yield person.email, ["email", "username"]
        yield person.id, ["username", "id", "email"]
        yield person.name or person.id, ["name"]

    def group(self, upload: Upload, roster: Roster, *, is_student: bool) -> list[Student]:
        """The members of the group after which the upload is named, if it is.

        `is_student` says whether its name fits a student as well.
        """
        if is_student or len(upload.people) > 1:
            return []
        [person] = upload.people
        return roster.members_as_downloaded(person.name, person.id, *endings(person.id))

    def unlisted_group(self, upload: Upload, roster: Roster) -> str | None:
        """The name that a student's upload bears, if that may be a group's and not their own."""
        return None

    def takes_feedback(self, name: str) -> bool:
        """Whether a page of this name, in a zip, would reach its student."""
        return ".." not in PurePosixPath(name.replace("\\", "/")).parts
