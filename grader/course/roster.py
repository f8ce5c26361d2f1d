"""Who takes the course: a list of one's own, or a platform's gradebook or worksheet."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from fairdraw.course.tables import Row, Table, read_table
from fairdraw.errors import InputError
from fairdraw.reports.people import HandIn, Person

Field = Literal["id", "email", "username", "lms_id", "name"]
FIELDS: tuple[Field, ...] = "id", "email", "username", "lms_id", "name"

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
_PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")


@dataclass(frozen=True)
class Student:
    id: str
    name: str = ""
    email: str = ""
    username: str = ""
    #: Canvas's user id, or Moodle's participant id in one assignment.
    lms_id: str = ""
    group: str = ""
    #: When they handed in, which a Moodle worksheet says and Moodle's download does not.
    time: str | None = None
    #: Their row of the roster.
    line: int = field(default=0, compare=False)

    @property
    def person(self) -> Person:
        return Person(id=self.id, name=self.name, email=self.email)


class Roster:
    def __init__(self, students: Iterable[Student], path: Path) -> None:
        self.students, self.path = list(students), path
        self._groups: dict[str, list[Student]] = defaultdict(list)
        self._index: dict[tuple[Field, str], list[Student]] = defaultdict(list)
        for student in self.students:
            if student.group:
                self._groups[folded(student.group)].append(student)
            for by in FIELDS:
                for key in _keys(by, getattr(student, by)):
                    self._index[by, key].append(student)

    def matches(self, text: str, by: Sequence[Field] = FIELDS) -> list[Student]:
        """Whoever `text` names, by the first of these fields that anyone has it in."""
        exact = [(field, _letters(text) if field == "name" else folded(text)) for field in by]
        loose = [(field, f"~{folded(text).lstrip('0')}") for field in by]
        return next((self._index[key] for key in exact + loose if key in self._index), [])

    def find(self, text: str, by: Sequence[Field] = FIELDS) -> Student | None:
        """The one student whom `text` names: None if it fits nobody, or several."""
        found = self.matches(text, by)
        return found[0] if len(found) == 1 else None

    def identify(self, person: Person, hand_in: HandIn) -> Student | None:
        """The student whom a download, or an earlier run with this roster, calls `person`."""
        if (student := self.find(person.id, ["id"])) and student.id == person.id:
            return student
        # The platform's id is the uploader's, which says nothing of who else is in the group.
        if hand_in.platform in ("canvas", "moodle") and len(hand_in.people) == 1:
            by_name = self.find(person.name, ["name"])
            # Moodle gives new ids for each assignment. Canvas's ids tell namesakes apart.
            is_namesake = by_name and by_name.lms_id and hand_in.platform == "canvas"
            by_account = self.find(hand_in.platform_id, ["lms_id"])
            by_email = self.find(person.email, ["email"])
            return by_email or by_account or (None if is_namesake else by_name)
        found = (self.find(text, by) for text, by in _clues(person, hand_in.platform))
        return next(filter(None, found), None)

    def members(self, group: str) -> list[Student]:
        return self._groups.get(folded(group), [])

    def members_as_downloaded(self, group: str) -> list[Student]:
        """Canvas drops the spaces from a group's name, and Moodle its underscores."""
        alike = self._groups_by_letters.get(_letters(group), [])
        return self.members(group) or (alike[0] if len(alike) == 1 else [])

    @cached_property
    def _groups_by_letters(self) -> dict[str, list[list[Student]]]:
        groups = defaultdict(list)
        for name, members in self._groups.items():
            groups[_letters(name) or name].append(members)
        return groups

    @property
    def groups(self) -> dict[str, list[Student]]:
        return {members[0].group: members for members in self._groups.values()}

    def without_groups(self) -> "Roster":
        return Roster((replace(student, group="") for student in self.students), self.path)


def _clues(person: Person, platform: str | None) -> Iterator[tuple[str, Sequence[Field]]]:
    """What to look a person up by, the surest first."""
    yield person.email, ["email", "username"]
    yield person.id, ["username", "id", "email"]
    yield person.name or person.id, ["name"]
    if platform in (None, "git"):
        for number in re.findall(r"\d{5,}", person.id):
            yield number, ["id"]
        for end in endings(person.id):
            yield end, ["username", "id"]


def endings(name: str) -> list[str]:
    """Whom `course-ps1-ada` may name, the longest first. The 2 of `ada-2` names nobody."""
    ends = (name[hyphen.end() :] for hyphen in re.finditer("-", name))
    return [end for end in ends if not re.fullmatch(r"\d{0,4}", end)]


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
        if _letters(first.name) != _letters(student.name):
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
    known = {key: cells[key] for key in ("email", "username", "lms_id", "group")}
    return Student(id, name, **known, time=_time(row, modified), line=row.line)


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
    fits = len(table.header) > 4 and len(words) == 1 and all(words)
    return column if fits and column not in _columns(table).values() else None


def _column_of(table: Table, fits: Callable[[str], object]) -> int | None:
    """The first column in which every row fits."""
    columns = range(len(table.header) if table.rows else 0)
    return next((c for c in columns if all(fits(row.text(c)) for row in table.rows)), None)


def _keys(by: Field, text: str) -> set[str]:
    """What a field is found under. A tilde marks what counts only if nothing matches exactly."""
    if not text:
        return set()
    if by == "name":
        # Canvas runs the family name into the given names, and other lists put it last.
        words = re.split(r"[\s,]+", text)
        return {_letters("".join(words[n:] + words[:n])) for n in range(len(words))} - {""}
    # A spreadsheet drops leading zeros, and a username is often the start of an email address.
    return {folded(text), f"~{folded(text).partition('@')[0].lstrip('0')}"} - {"~"}


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", folded(name))
