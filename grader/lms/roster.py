"""Who takes the course, and whom a name, number or address stands for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from fairdraw.reports.records import HandIn, Person

Field = Literal["id", "email", "username", "lms_id", "name"]
FIELDS: tuple[Field, ...] = "id", "email", "username", "lms_id", "name"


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
        exact = [(field, letters(text) if field == "name" else folded(text)) for field in by]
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
        alike = self._groups_by_letters.get(letters(group), [])
        return self.members(group) or (alike[0] if len(alike) == 1 else [])

    @cached_property
    def _groups_by_letters(self) -> dict[str, list[list[Student]]]:
        groups = defaultdict(list)
        for name, members in self._groups.items():
            groups[letters(name) or name].append(members)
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


def _keys(by: Field, text: str) -> set[str]:
    """What a field is found under. A tilde marks what counts only if nothing matches exactly."""
    if not text:
        return set()
    if by == "name":
        # Canvas runs the family name into the given names, and other lists put it last.
        words = re.split(r"[\s,]+", text)
        return {letters("".join(words[n:] + words[:n])) for n in range(len(words))} - {""}
    # A spreadsheet drops leading zeros, and a username is often the start of an email address.
    return {folded(text), f"~{folded(text).partition('@')[0].lstrip('0')}"} - {"~"}


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", folded(name))
