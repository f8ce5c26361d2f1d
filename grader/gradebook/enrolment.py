"""Whom a row or a submission stands for: a student of the roster, or a team of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from fairdraw.errors import InputError, did_you_mean
from fairdraw.gradebook.course import Course
from fairdraw.lms.matching import identify
from fairdraw.lms.roster import Roster, Student, folded, group_name
from fairdraw.lms.roster_file import read_roster
from fairdraw.lms.sheets import HEADINGS
from fairdraw.lms.tables import Row, Table, is_rounded, read_named, rounding_hint
from fairdraw.reports.records import HandIn, Person

#: The columns that can say whom a row is about. The first that is filled in does.
_WHO = "id", "username", "email", "name", "group"
WHO_HEADINGS = [heading for kind in _WHO for heading in HEADINGS[kind]]

_ADVICE = "If they have left the course, list them under ignore in the course file."


class RowName(NamedTuple):
    """Whom a row of a table says that it is about."""

    text: str
    is_team: bool


class Enrolment:
    """The students of a course, and their teams for each item."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self._roster = read_roster(course.roster)
        self._ignored = Roster(map(Student, course.ignore), course.path)
        left = {student.id for student in map(self._roster.find, course.ignore) if student}
        self.students = [student for student in self._roster.students if student.id not in left]
        if not self.students:
            raise InputError(f"{course.path}: it ignores every student.")
        self._ids = {student.id: student for student in self._roster.students}
        #: The groups that `grade` found, by item and name.
        self._graded_together: dict[tuple[str | None, str], list[Student]] = {}
        read_teams = cache(self._read_teams)
        self._teams = {id: read_teams(item.teams) for id, item in course.items.items()}
        for id, teams in self._teams.items():
            teams.refuse_placeholders(teams.groups)
            for team, members in teams.groups.items():
                self._refuse_large_team(id, members, f"{teams.path}: the team {team!r}")

    def named(self, row: Row, name: RowName, item: str | None) -> tuple[list[Student], bool]:
        """The students that a row is about, and whether it names them as a team."""
        if not name.is_team and name.text in self._ids:
            return [self._ids[name.text]], False
        teams = self._teams[item] if item else Roster([], Path())
        members = teams.members(name.text) or self._graded_together.get((item, folded(name.text)))
        found = [] if name.is_team else self._roster.matches(name.text.removeprefix("'"))
        fitting = [student.id for student in found]
        if members:
            fitting.append("a team")
        if len(fitting) > 1:
            raise row.error(f"{name.text!r} fits both {fitting[0]} and {fitting[1]}.")
        if members:
            return members, True
        if found or self._ignored.matches(name.text):
            return found, False
        if name.is_team:
            hint = did_you_mean(name.text, teams.groups)
            raise row.error(f"{item} has no team {name.text!r}.{hint}")
        hint = rounding_hint(name.text) or f" {_ADVICE}"
        raise row.error(f"{name.text!r} matches nobody in {self._roster.path.name}.{hint}")

    def students_of(
        self, submission: str, hand_in: HandIn, item: str, source: Path
    ) -> list[Student]:
        """The students who handed a submission in, and their teams."""
        students: dict[str, Student] = {}
        for person in hand_in.people:
            team = self._team_of(person, hand_in, self._teams[item])
            if not team and not any(map(self._ignored.matches, (person.id, submission))):
                raise InputError(
                    f"{source}: {person.id!r} matches nobody in {self._roster.path.name}. If the"
                    f" work is a student's, add or mend their row, and grade again. {_ADVICE}"
                )
            students |= {member.id: member for member in team}
        self._refuse_large_team(item, list(students.values()), f"{source}: {submission!r}")
        if len(hand_in.people) > 1:
            self._graded_together[item, folded(submission)] = list(students.values())
        return list(students.values())

    def _team_of(self, person: Person, hand_in: HandIn, teams: Roster) -> list[Student]:
        """The students whom a person stands for. A download may name a team in their place."""
        if (student := self._ids.get(person.id)) is None:
            if named := teams.members(person.id) or teams.members(person.name):
                return named
            if (student := identify(person, hand_in, self._roster)) is None:
                return []
        listed = teams.matches(student.id, ["id"]) if teams.students else []
        team = next((member.group for member in listed if member.id == student.id), "")
        return teams.members(team) if team else [student]

    def _refuse_large_team(self, item: str, members: list[Student], who: str) -> None:
        most = self._course.items[item].team_size
        if most and len(members) > most:
            raise InputError(f"{who} has {len(members)} members, and {item} allows {most}.")

    def _read_teams(self, source: str | bool) -> Roster:
        if source is True and not self._roster.groups:
            raise InputError(f"{self._roster.path}: teams = true needs a column called 'team'.")
        if isinstance(source, bool):
            return self._roster if source else Roster([], self._roster.path)
        table = read_named(self._course.beside(source), WHO_HEADINGS)
        column = table.require("team", *HEADINGS["group"])
        members: dict[str, Student] = {}
        for row, name in names_in(table, teams=False):
            if not (team := group_name(row.text(column))):
                continue
            students, _ = self.named(row, name, None)
            for student in students:
                joined = replace(student, group=team, line=row.line)
                first = members.setdefault(student.id, joined)
                if folded(first.group) != folded(joined.group):
                    raise row.error(
                        f"{student.id} is also in {first.group!r}, in row {first.line}."
                    )
        return Roster(members.values(), table.path)


def names_in(table: Table, *, teams: bool = True) -> Iterator[tuple[Row, RowName]]:
    """Each row, with whom it names."""
    columns = {kind: table.column(*HEADINGS[kind]) for kind in _WHO if teams or kind != "group"}
    if all(column is None for column in columns.values()):
        table.require("id")
    for row in table.rows:
        cells = {kind: row.text(column) for kind, column in columns.items() if row.text(column)}
        if not cells:
            raise row.error("it names nobody.")
        # A number that a spreadsheet has rounded gives way to the student's name or address.
        if is_rounded(cells.get("id", "")) and cells.keys() - {"id", "group"}:
            del cells["id"]
        kind, text = next(iter(cells.items()))
        yield row, RowName(text, is_team=kind == "group")
