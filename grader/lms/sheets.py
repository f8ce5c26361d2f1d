"""A grade sheet: any table that lists students, be it a roster or a platform's gradebook.

`GradeSheet` reads a plain one. A platform's file overrides what is different in its own.
"""

import re
from typing import ClassVar

from fairdraw.errors import InputError, did_you_mean
from fairdraw.lms.roster import FIELDS, Roster, Student, group_name
from fairdraw.lms.tables import Row, Table, heading_key, rounding_hint
from fairdraw.reports.records import HandIn

#: The headings of each column that says who a student is, the most telling first.
HEADINGS = {
    "id": (
        *("student id", "student number", "student no", "sis user id", "id number", "sid", "id"),
        *("orgdefinedid", "studentnummer", "studentnr", "id-nummer", "学号"),
    ),
    "email": ("email", "email address", "mail", "e-post", "e-postadresse", "邮箱", "电子邮件地址"),
    "username": (
        *("username", "sis login id", "login id", "login", "github username", "github"),
        *("brukernavn", "用户名"),
    ),
    "lms_id": ("lms id", "canvas id", "canvas user id", "participant id"),
    "name": ("name", "full name", "student name", "student", "navn", "fullt navn", "姓名", "全名"),
    "first": ("first name", "given name", "fornavn", "名", "名字"),
    "last": ("last name", "surname", "family name", "etternavn", "姓", "姓氏"),
    # Not Moodle's "Groups" or Canvas's "Section": those are taught together, not graded together.
    "group": ("group", "group name", "team", "pair", "gruppe", "小组"),
}
ALL_HEADINGS = [heading for known in HEADINGS.values() for heading in known]

_NAMING = *FIELDS, "first", "last"
#: What stands in place of a student in a row that sums up the class.
_SUMMING_UP = re.compile(
    r"(class |grand )?(total|totalt|sum|average|mean|median|count|合计|总计|平均)[ :=(\d)]*"
    r"|\d+ students",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"(?P<title>.*?) *[(（](?P<aside>[^()（）]*)[)）]")


class UnknownScale(Exception):
    """The sheet does not settle what a column is out of. The message says why."""


class GradeSheet:
    #: What the platform takes for an excused student's grade, if anything.
    excused: ClassVar[str] = ""
    #: Whether it belongs to one assignment, and so has only one column for grades.
    is_for_one_assignment: ClassVar[bool] = False

    def __init__(self, table: Table) -> None:
        self.table = table
        self._columns = self._student_columns()
        if all(self._columns[name] is None for name in (*FIELDS, "last")):
            table.require("id")
        #: The rows that stand for students, by line.
        self.rows: dict[int, Row] = {}
        students = []
        for row in table.rows:
            cells = {name: _tidied(row.text(column)) for name, column in self._columns.items()}
            if student := self._student(row, cells):
                self.rows[row.line] = row
                students.append(student)
        if not students:
            raise InputError(f"{table.path}: it lists no students.")
        self.roster = Roster(students, table.path)
        self.claimed_groups = self.roster.with_claimed_groups()

    @classmethod
    def fits(cls, table: Table) -> bool:
        """Whether the table is of this kind."""
        return True

    def _student_columns(self) -> dict[str, int | None]:
        """The column of each key of `HEADINGS`."""
        columns = {name: self.table.column(*headings) for name, headings in HEADINGS.items()}
        if columns["email"] is None:
            columns["email"] = self._column_of_addresses()
        return columns

    def _column_of_addresses(self) -> int | None:
        """The first column that holds nothing but email addresses."""
        for column in range(len(self.table.header)):
            cells = [row.text(column) for row in self.table.rows]
            if cells and all(re.fullmatch(r"\S+@\S+\.\S+", cell) for cell in cells):
                return column
        return None

    def _student(self, row: Row, cells: dict[str, str]) -> Student | None:
        """The student whom a row stands for, if any."""
        name = cells["name"] or f"{cells['first']} {cells['last']}".strip()
        id = cells["id"] or cells["username"] or cells["email"] or cells["lms_id"] or name
        if not id:
            raise row.error("it has no id, username, email or name.")
        if all(not cells[by] or _SUMMING_UP.fullmatch(cells[by]) for by in _NAMING):
            return None
        if hint := rounding_hint(id):
            raise row.error(f"{id} is not an id.{hint}")
        return Student(
            id,
            name,
            cells["email"],
            cells["username"],
            cells["lms_id"],
            group_name(cells["group"]),
            line=row.line,
        )

    def lms_id(self, student: Student, hand_in: HandIn | None) -> str:
        """The platform's id by which this sheet knows a student, who alone made `hand_in`."""
        return ""

    def column(self, *titles: str) -> int | None:
        """The column of grades that has the first of these titles, less what the platform adds."""
        by_column = self._grade_columns()
        for title in filter(None, titles):
            fitting = [column for column, keys in by_column.items() if heading_key(title) in keys]
            fitting = self._preferred(fitting)
            if len(fitting) > 1:
                both = " and ".join(repr(self.table.header[column]) for column in fitting[:2])
                raise InputError(f"{self.table.path}: {title!r} fits {both}. Give it in full.")
            if fitting:
                return fitting[0]
        return None

    def require(self, *titles: str, advice: str = "") -> int:
        if (column := self.column(*titles)) is not None:
            return column
        title = next(filter(None, titles))
        headings = [self.table.header[column] for column in self._grade_columns()]
        listed = ", ".join(map(repr, headings))[:400] or "none"
        hint = did_you_mean(title, headings) or f" It has {listed}."
        raise InputError(f"{self.table.path}: no grade column is called {title!r}.{hint}{advice}")

    def assignment_column(self, *titles: str) -> int:
        """The column for one assignment, if the instructor has not named it."""
        return self.require(*titles, advice=" Choose one with --column.")

    def maximum(self, column: int) -> float:
        """What the platform has the column out of. It may raise `UnknownScale`."""
        raise UnknownScale("the file does not say what it is out of")

    def new_column(self, title: str, maximum: str) -> tuple[int, dict[int, str]]:
        """Where to insert a column of grades, and its cells above the students', by line."""
        return len(self.table.header), {self.table.header_line: title}

    def _grade_columns(self) -> dict[int, set[str]]:
        """The keys of the titles that each column answers to."""
        not_grades = {heading_key(heading) for heading in (*ALL_HEADINGS, "section", "")}
        keys = {}
        for column, heading in enumerate(self.table.header):
            if heading_key(heading) not in not_grades and (titles := self._titles(column)):
                keys[column] = {heading_key(title) for title in (heading, *titles)}
        return keys

    def _titles(self, column: int) -> list[str]:
        """The titles within a column's heading. None if it must not be written."""
        return [split_heading(self.table.header[column])[0]]

    def _preferred(self, columns: list[int]) -> list[int]:
        """Of the columns that have one title, those to choose among."""
        return columns


def _tidied(cell: str) -> str:
    """A cell with plain spaces, and with 4711 for the 4711.0 that a data frame may have written."""
    return re.sub(r"^(\d+)\.0$", r"\1", " ".join(cell.split()))


def split_heading(heading: str) -> tuple[str, str]:
    """A heading's title, and what stands in brackets after it."""
    found = _BRACKETED.fullmatch(heading)
    return (found["title"], found["aside"]) if found else (heading, "")
