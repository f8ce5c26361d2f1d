"""Moodle.

Its download has `<full name>_<participant id>_assignsubmission_file`, as a folder or as a prefix,
and feedback goes back under the same. Grades go into a worksheet, or into the course's gradebook.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from fairdraw.errors import InputError
from fairdraw.lms.numbers_and_dates import parse_local_time, parse_number
from fairdraw.lms.platforms.base import Claimed, Clue, DownloadedFile, Platform, UploadFiles
from fairdraw.lms.roster import Roster, Student
from fairdraw.lms.sheets import ALL_HEADINGS, HEADINGS, GradeSheet, UnknownScale, split_heading
from fairdraw.lms.tables import Row, Table, heading_key
from fairdraw.lms.uploads import Upload
from fairdraw.reports.records import HandIn, Person

_PARTICIPANT = re.compile(r"(?P<word>\D+?) ?(?P<id>\d+)")
_TIME_OR_DASH = re.compile(r"-|.{0,40}\b20\d\d.{0,40}\d[:.]\d\d.{0,20}")
_SUBMITTED = "last modified (submission)"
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
        if not upload.platform_id:
            return []  # It is the "Default group", in which Moodle puts all who have none.
        # A group's name and id stand where a participant's would, and the ids may be equal.
        name = upload.people[0].name
        if (members := roster.members_as_downloaded(name)) or is_student:
            return members
        # Older versions write `<group>-<full name>`.
        starts = [name[: hyphen.start()] for hyphen in re.finditer("-", name)]
        return roster.members_as_downloaded(*starts)


class MoodleWorksheet(GradeSheet):
    """An assignment's offline grading worksheet.

    Its headings are translated, so columns are also found by their place. The order is:
    participant, [name, email and the like, unless marking is blind], status, [group], [marker],
    grade, maximum, [state of marking], whether it can be changed, time of submission.
    """

    is_for_one_assignment = True

    @classmethod
    def fits(cls, table: Table) -> bool:
        column = _participant_column(table)
        found = [_PARTICIPANT.fullmatch(row.text(column)) for row in table.rows]
        words = {each and each["word"].casefold() for each in found}
        numbers = {each["id"] for each in found if each}
        if len(table.header) <= 4 or len(words) != 1 or len(numbers) != len(found):
            return False
        # A roster's ids may look like "s123" too, and some languages head this column "ID".
        is_roster_column = heading_key(table.header[column]) in map(heading_key, ALL_HEADINGS)
        if not is_roster_column:
            return True
        grade = _column_before_maximum(table)
        return grade is not None and bool(_columns_of_times(table, grade))

    def _student_columns(self) -> dict[str, int | None]:
        table, columns = self.table, super()._student_columns()
        participant, grade = _participant_column(table), _grade_column(table)
        columns = {name: None if c == participant else c for name, c in columns.items()}
        columns["lms_id"] = participant
        if columns["id"] is None:
            columns["id"] = table.column(*(each for each in HEADINGS["id"] if each != "id"))
        if columns["name"] is None and self._has_names(grade):
            columns["name"] = 1
        if columns["group"] is None and grade:
            # This may be the status instead. No upload is named after that, so it does no harm.
            columns["group"] = grade - 1
        columns["time"] = self._time_column(grade)
        return columns

    def _has_names(self, grade: int | None) -> bool:
        """Whether the second column holds names. Under blind marking it holds the status."""
        if heading_key(self.table.header[1]) == "status" or (grade is not None and grade < 3):
            return False
        names = {row.text(1) for row in self.table.rows}
        return len(names) * 4 >= len(self.table.rows) * 3

    def _time_column(self, grade: int | None) -> int | None:
        """The column that says when each student handed in."""
        if (column := self.table.column(_SUBMITTED)) is not None or grade is None:
            return column
        dated = _columns_of_times(self.table, grade)
        return dated[0] if len(dated) == 2 else None

    def _student(self, row: Row, cells: dict[str, str]) -> Student | None:
        participant = re.sub(r"\D", "", cells["lms_id"])
        student = super()._student(row, cells | {"lms_id": participant, "group": ""})
        # Those with no group have a sentence in its place, in the instructor's language.
        return student and replace(student, time=self._time(row), claimed_group=cells["group"])

    def _time(self, row: Row) -> str | None:
        column = self._columns["time"]
        if row.text(column) in ("", "-"):
            return None
        is_english = column == self.table.column(_SUBMITTED)
        time = row.time(column) if is_english else parse_local_time(row.text(column))
        return time.isoformat() if time else None

    def lms_id(self, student: Student, hand_in: HandIn | None) -> str:
        """The participant id in the upload. The roster's may be another assignment's."""
        if hand_in and hand_in.platform == Moodle.name:
            return hand_in.platform_id
        return ""

    def assignment_column(self, *titles: str) -> int:
        if (column := _grade_column(self.table)) is None:
            raise InputError(
                f"{self.table.path}: its grades cannot be found. Name them with --column."
            )
        return column

    def maximum(self, column: int) -> float:
        beside = None
        if column == self.table.column("grade"):
            beside = self.table.column("maximum grade")
        maximum = _shared_number(self.table, column + 1 if beside is None else beside)
        if maximum is None:
            raise InputError(
                f"{self.table.path}: no maximum stands beside {self.table.header[column]!r}."
                " Grades on a scale of words cannot be filled in."
            )
        return maximum


def _participant_column(table: Table) -> int:
    return table.column("identifier") or 0


def _grade_column(table: Table) -> int | None:
    column = table.column("grade")
    return _column_before_maximum(table) if column is None else column


def _column_before_maximum(table: Table) -> int | None:
    """The column before the maximum, which is the last number that all rows share."""
    for column in reversed(range(3, len(table.header))):
        if _shared_number(table, column):
            return column - 1
    return None


def _columns_of_times(table: Table, grade: int) -> list[int]:
    """The columns of times: the submission's, if there can be one, and the grade's."""
    columns = []
    for column in range(grade + 3, len(table.header)):
        if all(_TIME_OR_DASH.fullmatch(row.text(column)) for row in table.rows):
            columns.append(column)
    return columns


def _shared_number(table: Table, column: int) -> float | None:
    text, *others = {row.text(column) for row in table.rows}
    try:
        return None if others else parse_number(text, table.dialect.decimal_mark)
    except ValueError:
        return None


class MoodleGradebook(GradeSheet):
    """A course's gradebook. Its headings read `Assignment: <title> (Real)`, and give no maximum."""

    @classmethod
    def fits(cls, table: Table) -> bool:
        return any(re.search("[:：]", heading) for heading in table.header)

    def maximum(self, column: int) -> float:
        if self._display(column) == "percentage":
            raise UnknownScale("it shows percentages, and Moodle imports points")
        return super().maximum(column)

    def _titles(self, column: int) -> list[str]:
        [title] = super()._titles(column)
        return [title, re.split("[:：]", title, maxsplit=1)[-1]]

    def _preferred(self, columns: list[int]) -> list[int]:
        """The columns of points. An item may be shown as a percentage and a letter too."""
        return [column for column in columns if self._display(column) == "real"] or columns

    def _display(self, column: int) -> str:
        return split_heading(self.table.header[column])[1].casefold()
