"""A gradebook file from Canvas, Moodle or Blackboard: its students, its columns, their maxima."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal

from fairdraw.errors import InputError, did_you_mean
from fairdraw.lms.matching import identify
from fairdraw.lms.numbers_and_dates import parse_number
from fairdraw.lms.roster import Roster, Student
from fairdraw.lms.roster_file import HEADINGS, is_from_canvas, participants_column, students_in
from fairdraw.lms.tables import Row, heading_key, read_table
from fairdraw.reports.records import HandIn

Kind = Literal["canvas", "worksheet", "blackboard", "other"]

_BLACKBOARD = re.compile(r"(?P<title>.*?) *(\[(?P<worth>[^\[\]]*)\])? *\|\d+")
_BRACKETED = re.compile(r"(?P<title>.*?) *[(（](?P<aside>[^()（）]*)[)）]")
_WHO = [heading for known in HEADINGS.values() for heading in known]


class LmsFile:
    """Moodle's gradebook is of the "other" kind: any table that names its students."""

    def __init__(self, path: Path) -> None:
        self.table = table = read_table(path, _WHO)
        listed = list(students_in(table))
        if not listed:
            raise InputError(f"{path}: it lists no students.")
        self.rows = {row.line: row for row, _ in listed}
        self.students = Roster((student for _, student in listed), path)
        self.kind: Kind = "other"
        if is_from_canvas(table):
            self.kind = "canvas"
        elif participants_column(table) is not None:
            self.kind = "worksheet"
        elif any(map(_BLACKBOARD.fullmatch, table.header)):
            self.kind = "blackboard"
        # Canvas's "Points Possible" is the one row with numbers and no student's id.
        id = table.column("id")
        others = [row for row in table.rows if self.kind == "canvas" and not row.text(id)]
        self.points_row = next(
            (row for row in others if re.search(r"\d", "".join(row.cells))), None
        )

    def rows_of(self, student: Student) -> list[Row]:
        """Their own row; or those of its members, if it is a group that the file knows."""
        # Moodle numbers its groups apart from its participants, so a group's id is of no use.
        if members := self.students.members(student.name):
            return [self.rows[member.line] for member in members]
        find = self.students.find
        if found := find(student.lms_id, ["lms_id"]) or find(student.username, ["username"]):
            return [self.rows[found.line]]
        found = identify(student.person, HandIn(people=[student.person]), self.students)
        return [self.rows[found.line]] if found and not _is_namesake(student, found) else []

    def is_for_another_assignment(self, students: list[Student]) -> bool:
        """Worksheets look alike, but each assignment has participant ids of its own."""
        ids = [student.lms_id for student in students if student.lms_id]
        if self.kind != "worksheet" or self.students.groups or not ids:
            return False
        return not any(self.students.matches(id, ["lms_id"]) for id in ids)

    def column(self, *titles: str) -> int | None:
        """The column of the first of these titles that has one, less what the platform adds."""
        for title in filter(None, titles):
            columns = [c for c, keys in self._titles().items() if heading_key(title) in keys]
            # Moodle can show each item as a percentage and a letter too.
            columns = [c for c in columns if self._aside(c) == "real"] or columns
            if len(columns) > 1:
                both = " and ".join(repr(self.table.header[column]) for column in columns[:2])
                raise InputError(f"{self.table.path}: {title!r} fits {both}. Give it in full.")
            if columns:
                return columns[0]
        return None

    def require(self, *titles: str, advice: str = "") -> int:
        if (column := self.column(*titles)) is None:
            title = next(filter(None, titles))
            headings = [self.table.header[column] for column in self._titles()]
            hint = (
                did_you_mean(title, headings) or f" It has {str(headings)[1:-1][:400] or 'none'}."
            )
            raise InputError(
                f"{self.table.path}: no grade column is called {title!r}.{hint}{advice}"
            )
        return column

    def worksheet_column(self) -> int:
        """In any language, Moodle puts the grade before its maximum, which all rows share."""
        if (column := self.table.column("grade")) is not None:
            return column
        for column in reversed(range(3, len(self.table.header))):
            if self._shared_number(column):
                return column - 1
        raise InputError(f"{self.table.path}: its grades cannot be found. Name them with --column.")

    def maximum(self, column: int) -> float | None:
        """What the platform has the column out of, if the file says."""
        if self.kind == "worksheet":
            if (most := self._shared_number(column + 1)) is None:
                raise InputError(
                    f"{self.table.path}: no maximum stands beside {self.table.header[column]!r}."
                    " Grades on a scale of words cannot be filled in."
                )
            return most
        if self.points_row:
            return self.points_row.number(column)
        found = _BLACKBOARD.fullmatch(self.table.header[column])
        if found and (number := re.search(r"\d+([.,]\d+)*", found["worth"] or "")):
            with suppress(ValueError):
                return parse_number(number[0], self.table.dialect.decimal_mark)
            raise InputError(f"{self.table.path}: the maximum in {found[0]!r} is ambiguous.")
        return 100 if self._aside(column) == "percentage" else None

    def _titles(self) -> dict[int, set[str]]:
        """The keys that each column answers to, but for those that must not be written."""
        taken = set(map(heading_key, [*_WHO, "section", ""]))
        titles = {}
        for column, heading in enumerate(self.table.header):
            worth = self.points_row.text(column) if self.points_row else ""
            if heading_key(heading) not in taken and not worth.startswith("("):  # "(read only)"
                found = _BLACKBOARD.fullmatch(heading) or _BRACKETED.fullmatch(heading)
                title = found["title"] if found else heading
                # Moodle writes "Assignment: " before the title.
                bare = re.split("[:：]", title, maxsplit=1)[-1] if self.kind == "other" else title
                titles[column] = set(map(heading_key, (heading, title, bare)))
        return titles

    def _aside(self, column: int) -> str:
        found = _BRACKETED.fullmatch(self.table.header[column])
        return found["aside"].casefold() if found else ""

    def _shared_number(self, column: int) -> float | None:
        text, *others = {row.text(column) for row in self.rows.values()}
        with suppress(ValueError):
            return None if others else parse_number(text, self.table.dialect.decimal_mark)
        return None


def _is_namesake(student: Student, found: Student) -> bool:
    """Whether their numbers show them to be two people, whatever their names."""
    if student.email and student.email.casefold() == found.email.casefold():
        return False
    number = "" if found.id == found.lms_id else found.id
    if student.id.isdigit() and number.isdigit():
        return student.id.lstrip("0") != number.lstrip("0")
    return bool(student.lms_id and found.lms_id)
