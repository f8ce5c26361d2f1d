"""D2L Brightspace.

Its download has a folder for each attempt, `<user id>-<assignment id> - <name> - <time>`, or else
puts that and ` - ` before each file's own name. A group's has the group's id and name. Feedback
goes back under the same prefix. In its gradebook, ids start with `#` and every row ends with one.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from fairdraw.lms.numbers_and_dates import parse_local_time, parse_number
from fairdraw.lms.platforms.base import Claimed, Clue, DownloadedFile, Platform, UploadFiles
from fairdraw.lms.roster import Roster, Student
from fairdraw.lms.sheets import GradeSheet
from fairdraw.lms.tables import Row, Table
from fairdraw.lms.uploads import Upload
from fairdraw.reports.records import Person

# The time is in the instructor's language and has lost its colon: `Oct 5, 2026 1159 PM`.
_TIME = r"(?:(?! - ).)*?(?:\b20\d\d\b)(?:(?! - ).)*"
_FILE = re.compile(
    rf"(?P<prefix>(?P<user>\d+)-\d+ - (?P<name>.+?) - (?P<time>{_TIME}))(?: - (?P<original>.+))?",
    re.S,
)
_CLOCK = re.compile(r"\b(\d\d?):?(\d\d)(?=\s*(?:[AaPp]\.? ?[Mm]\.?)?$)")
_POINTS = re.compile(r"(?P<title>.*?) Points Grade(?: <.*>)?", re.I)
#: The other columns of an item, which Brightspace works out or which hold no number.
_NOT_POINTS = re.compile(r".* (Weighted Grade|Scheme Symbol|Grade Symbol|Text Grade)( <.*>)?", re.I)

#: An attempt's files, each with the parts of its name.
_AttemptFiles = list[tuple[re.Match[str], DownloadedFile]]


class Brightspace(Platform):
    name = "brightspace"

    def claim(self, files: list[DownloadedFile]) -> Claimed:
        by_user: dict[str, dict[str, _AttemptFiles]] = defaultdict(lambda: defaultdict(list))
        others = []
        for file in files:
            parts = _FILE.fullmatch(file.name)
            if parts and (file.is_folder or parts["original"]):
                by_user[parts["user"]][parts["prefix"]].append((parts, file))
            else:
                others.append(file)
        found = [each for own in by_user.values() for each in self._uploads_of(list(own.values()))]
        if found:  # Brightspace adds a table of contents.
            others = [file for file in others if file.name != "index.html"]
        return found, others

    def _uploads_of(self, attempts: list[_AttemptFiles]) -> Iterator[UploadFiles]:
        attempts.sort(key=lambda files: _time(files[0][0]["time"]) or "")
        last = attempts[-1][0][0]
        # The member who uploaded may be named after the group.
        name = last["name"].partition(" - ")[0]
        id = f"{name}_{last['user']}"
        joint = " - " if last["original"] else "/"
        for count, files in enumerate(attempts, 1):
            upload = self.upload(
                id,
                [Person(id=id, name=name)],
                last["user"],
                time=_time(files[0][0]["time"]),
                attempts=count,
                feedback_names=(f"{last['prefix']}{joint}feedback.html",),
            )
            yield UploadFiles(upload, [(parts["original"] or "", file) for parts, file in files])

    def clues(self, person: Person, platform_id: str, roster: Roster) -> Iterator[Clue]:
        yield person.email, ["email"]
        yield platform_id, ["lms_id"]
        yield person.name, ["name"]
        # Some sites put the username or the student number before the name.
        first, _, rest = person.name.partition(" ")
        if roster.find(first, ["username", "id"]) in roster.matches(rest, ["name"]):
            yield first, ["username", "id"]
        elif not roster.matches(first, ["username", "id"]) and re.search(r"\d", first):
            yield rest, ["name"]

    def group(self, upload: Upload, roster: Roster, *, is_student: bool) -> list[Student]:
        """The members of the group after which the upload is named.

        A group's id stands where a user's would, so its name decides.
        """
        return roster.members_as_downloaded(upload.people[0].name)


def _time(text: str) -> str | None:
    time = parse_local_time(_CLOCK.sub(r"\1:\2", text))
    return time.isoformat() if time else None


class BrightspaceGradebook(GradeSheet):
    @classmethod
    def fits(cls, table: Table) -> bool:
        return _end_of_line(table) is not None

    def _student(self, row: Row, cells: dict[str, str]) -> Student | None:
        bare = {name: cells[name].removeprefix("#") for name in ("id", "username")}
        return super()._student(row, cells | bare)

    def maximum(self, column: int) -> float:
        if found := re.search(r"<.*\bMaxPoints:([\d.,]+)", self.table.header[column], re.I):
            with suppress(ValueError):
                return parse_number(found[1], self.table.dialect.decimal_mark)
        return super().maximum(column)

    def new_column(self, title: str, maximum: str) -> tuple[int, dict[int, str]]:
        heading = f"{title} Points Grade <Numeric MaxPoints:{maximum}>"
        return _end_of_line(self.table) or 0, {self.table.header_line: heading}

    def _titles(self, column: int) -> list[str]:
        heading = self.table.header[column]
        if found := _POINTS.fullmatch(heading):
            return [found["title"], f"{found['title']} Points Grade"]
        if column == _end_of_line(self.table) or _NOT_POINTS.fullmatch(heading):
            return []
        return [heading]


def _end_of_line(table: Table) -> int | None:
    """The column of `#` that ends each row. Its heading may be translated."""
    if (column := table.column("end-of-line indicator")) is not None:
        return column
    last = len(table.header) - 1
    return last if {row.text(last) for row in table.rows} == {"#"} else None
