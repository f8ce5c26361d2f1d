"""Reads a roster: a list of one's own, or a platform's gradebook or worksheet."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from fairdraw.errors import InputError
from fairdraw.lms.roster import FIELDS, Roster, Student, folded, letters
from fairdraw.lms.tables import Row, Table, read_table

#: The headings of each column, the most telling first.
HEADINGS = {
    "id": (
        *("student id", "student number", "student no", "sis user id", "id number", "sid", "id"),
        *("studentnummer", "studentnr", "id-nummer", "学号"),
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
_NO_GROUP = "", "na", "none", "nogroup", "alone", "solo", "individual", "ingen", "alene", "无"
_PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")


def read_roster(path: Path) -> Roster:
    table = read_table(path, [heading for known in HEADINGS.values() for heading in known])
    students: dict[str, Student] = {}
    for row, student in students_in(table):
        first = students.setdefault(folded(student.id), student)
        if first.group and student.group and folded(first.group) != folded(student.group):
            raise row.error(
                f"{student.id} is in two groups: {student.group!r} here, and {first.group!r} in"
                f" row {first.line}."
            )
        if letters(first.name) != letters(student.name):
            raise row.error(f"{student.id} is also the id of {first.name!r} in row {first.line}.")
        students[folded(student.id)] = replace(first, group=first.group or student.group)
    if not students:
        raise InputError(f"{path}: it lists no students.")
    return Roster(students.values(), path)


def students_in(table: Table) -> Iterator[tuple[Row, Student]]:
    """Each row that stands for a student, in a roster or in any platform's gradebook."""
    columns, participants = _columns(table), participants_column(table)
    is_canvas, is_moodle = is_from_canvas(table), participants is not None
    if is_canvas:
        columns["lms_id"] = table.column("id")
    if is_moodle:
        columns |= {
            "lms_id": participants,
            "name": 1 if columns["name"] is None else columns["name"],
        }
    if columns["email"] is None:
        columns["email"] = _column_of(table, lambda text: re.fullmatch(r"\S+@\S+\.\S+", text))
    if all(columns[name] is None for name in (*FIELDS, "last")):
        table.require("id")

    modified = table.column("last modified (submission)") if is_moodle else None
    for row in table.rows:
        cells = {name: row.text(column) for name, column in columns.items()}
        if is_canvas and (not cells["lms_id"] or cells["name"].casefold() == "student, test"):
            continue  # "Points Possible" and the like.
        if is_moodle:
            cells["lms_id"] = re.sub(r"\D", "", cells["lms_id"])
        yield row, _student(row, cells, modified)


def _student(row: Row, cells: dict[str, str], modified: int | None) -> Student:
    name = cells["name"] or f"{cells['first']} {cells['last']}".strip()
    id = cells["id"] or cells["username"] or cells["email"] or cells["lms_id"] or name
    if not id:
        raise row.error("it has no id, username, email or name.")
    if hint := rounding_hint(id):
        raise row.error(f"{id} is not an id.{hint}")
    known = {key: cells[key] for key in ("email", "username", "lms_id")}
    group = group_name(cells["group"])
    return Student(id, name, **known, group=group, time=_time(row, modified), line=row.line)


def group_name(cell: str) -> str:
    """Those who work alone are often given a dash or the like, which must not unite them."""
    return "" if letters(cell) in _NO_GROUP else cell


def rounding_hint(id: str) -> str:
    """What to say if a spreadsheet has turned a long student number into the like of 2.1E+09."""
    is_rounded = re.fullmatch(r"\d([.,]\d+)?E\+\d+", id, re.IGNORECASE)
    return " A spreadsheet has rounded it: format that column as text." if is_rounded else ""


def _time(row: Row, column: int | None) -> str | None:
    time = None if row.text(column) == "-" else row.time(column)
    return time.isoformat() if time else None


def _columns(table: Table) -> dict[str, int | None]:
    return {name: table.column(*headings) for name, headings in HEADINGS.items()}


def is_from_canvas(table: Table) -> bool:
    if table.column("id") is None or table.column("section") is None:
        return False
    has_maxima = any("points possible" in folded(" ".join(row.cells)) for row in table.rows[:3])
    return has_maxima or table.column("sis login id") is not None


def participants_column(table: Table) -> int | None:
    """The column of a Moodle worksheet that says "Participant 123", in the teacher's language."""
    column = table.column("identifier") or 0
    found = [_PARTICIPANT.fullmatch(row.text(column)) for row in table.rows]
    words = {each and each[1].casefold() for each in found}
    is_distinct = len({each[2] for each in found if each}) == len(found)
    fits = len(table.header) > 4 and len(words) == 1 and is_distinct
    return column if fits and column not in _columns(table).values() else None


def _column_of(table: Table, fits: Callable[[str], object]) -> int | None:
    """The first column in which every row fits."""
    columns = range(len(table.header) if table.rows else 0)
    return next((c for c in columns if all(fits(row.text(c)) for row in table.rows)), None)
