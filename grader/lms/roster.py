"""Who takes the course, and whom a name, number or address stands for."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from fairdraw.errors import InputError
from fairdraw.reports.records import Person

Field = Literal["id", "email", "username", "lms_id", "name"]
FIELDS: tuple[Field, ...] = "id", "email", "username", "lms_id", "name"
#: What is commonly written for those who work alone. Of other such words, one must ask.
_NO_GROUP = (
    *("", "na", "none", "nogroup", "alone", "solo", "individual", "ingen", "alene", "无"),
    *("tbd", "tba", "unassigned", "notassigned", "nopartner", "noteam", "nan", "null"),
    *("pending", "unknown", "undecided"),
)
_LARGEST_TEAM = 4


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
    #: A group that counts only if an upload is named after it, since it may mean "no group".
    claimed_group: str = ""
    #: Their row of the roster.
    line: int = field(default=0, compare=False)

    @property
    def person(self) -> Person:
        return Person(id=self.id, name=self.name, email=self.email)


class Roster:
    """A class's students, indexed by each field that may name one, and by group."""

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
        for key in exact + loose:
            if key in self._index:
                return self._index[key]
        return []

    def find(self, text: str, by: Sequence[Field] = FIELDS) -> Student | None:
        """The one student whom `text` names: None if it fits nobody, or several."""
        found = self.matches(text, by)
        return found[0] if len(found) == 1 else None

    def members(self, group: str) -> list[Student]:
        return self._groups.get(folded(group), [])

    def members_as_downloaded(self, *names: str) -> list[Student]:
        """The members of the first of these groups. A download may drop spaces and underscores."""
        for name in names:
            if members := self.members(name):
                return members
            if len(alike := self._groups_by_letters.get(letters(name), [])) == 1:
                return alike[0]
        return []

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
        return Roster(
            (replace(each, group="", claimed_group="") for each in self.students), self.path
        )

    def with_claimed_groups(self, names: Collection[str] | None = None) -> "Roster":
        """The roster in which these claimed groups, or all of them, count as groups."""
        students = []
        for student in self.students:
            if student.claimed_group and (names is None or student.claimed_group in names):
                students.append(replace(student, group=student.claimed_group))
            else:
                students.append(student)
        return Roster(students, self.path)

    def refuse_placeholders(self, names: Collection[str], or_else: str = "") -> None:
        """Stop if one of these groups may be no group, but a word for "has no partner yet".

        No list could hold every such word. But a placeholder has no number, and it stands out
        from the real groups' names, or by how many it is given to.
        """
        shared = {name: members for name, members in self.groups.items() if len(members) > 1}
        unnumbered = [name for name in shared if not _is_numbered(name)]
        sizes = sorted(map(len, shared.values()))
        for name in unnumbered:
            if name not in names:
                continue
            size = len(shared[name])
            is_sentence = len(name.split()) > 4
            is_odd_one = len(unnumbered) < len(shared) / 2
            is_crowd = len(sizes) > 1 and size > 2 * sizes[-2]
            is_the_only_one = len(shared) == 1 and size > _LARGEST_TEAM
            if (
                _is_zero_or_negative(name)
                or is_the_only_one
                or is_sentence
                or is_odd_one
                or is_crowd
            ):
                raise InputError(
                    f"{self.path}, row {shared[name][0].line}: is {name!r} a group, whose {size}"
                    " members share one grade? If not, empty those cells. If so, give it a name"
                    f" with a number, such as 'Team 7'{or_else}."
                )


def group_name(cell: str) -> str:
    """The group that a cell names. Those who work alone may have a dash or the like."""
    return "" if letters(cell) in _NO_GROUP else cell


def _is_numbered(group: str) -> bool:
    """Whether it is called something like "7", "B", "Team 7" or "Team B"."""
    return not _is_zero_or_negative(group) and re.search(r"\d|(^|\s)[A-Za-z]$", group) is not None


def _is_zero_or_negative(group: str) -> bool:
    return re.fullmatch(r"0+|-\d+", group) is not None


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
    """The text with letter case, Unicode forms and runs of spaces evened out."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def letters(name: str) -> str:
    """The folded name with only its letters and digits."""
    return re.sub(r"[\W_]+", "", folded(name))
