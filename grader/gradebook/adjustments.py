"""Reads the exceptions that an instructor made: extensions, excusals, times and set scores."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from fairdraw.errors import InputError, did_you_mean
from fairdraw.gradebook.course import END_OF_DAY, MOST_DAYS, Course, moment
from fairdraw.gradebook.enrolment import WHO_HEADINGS, Enrolment, names_in
from fairdraw.lms.tables import Row, Table, heading_key, mark_in, read_named

_HEADINGS = {
    "item": ("item", "assignment"),
    "due": ("extension", "due", "deadline"),
    "excused": ("excused",),
    "handed_in": ("handed in", "submitted"),
    "days_late": ("days late",),
    "free_days": ("free days",),
    "score": ("score",),
    "reason": ("reason",),
}
_KNOWN = [*WHO_HEADINGS, *(heading for each in _HEADINGS.values() for heading in each)]
# A spreadsheet writes TRUE in its own language.
_YES = {"yes", "y", "x", "1", "true", "excused", "ja", "sann", "wahr", "vrai", "是"}
_NO = {"no", "n", "0", "false", "nei", "nein", "usann", "falsch", "faux", "否"}


@dataclass(frozen=True)
class Adjustment:
    """The instructor's changes for one student and one item."""

    due: datetime | None = None
    excused: bool = False
    handed_in: datetime | None = None
    days_late: int | None = None
    #: The student's own choice, in place of the best one.
    free_days: int | None = None
    #: It stands whatever the work and its lateness.
    score: float | None = None
    reason: str = ""


NO_ADJUSTMENT = Adjustment()


def read_adjustments(
    course: Course, enrolment: Enrolment, maxima: Mapping[str, float]
) -> dict[tuple[str, str], Adjustment]:
    """The adjustments by student and item. Rows add up, and a student's beats their team's."""
    if course.adjustments is None:
        return {}
    table = read_named(course.adjustments, _KNOWN)
    _refuse_misspelt(table)
    table.require(*_HEADINGS["item"])
    columns = {key: table.column(*headings) for key, headings in _HEADINGS.items()}
    merged: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    setters: dict[tuple[str, str, str, bool], int] = {}
    for row, name in names_in(table):
        text = row.text(columns["item"])
        if (item := course.item_called(text)) is None:
            raise row.error(f"no item is called {text!r}.{did_you_mean(text, course.items)}")
        changes = _AdjustmentRow(row, columns, course, item).changes(maxima[item])
        students, as_team = enrolment.named(row, name, item)
        for student in students:
            fields = merged[student.id, item]
            for key, value in changes.items():
                first = setters.setdefault((student.id, item, key, as_team), row.line)
                if first != row.line:
                    raise row.error(f"row {first} sets this for {student.id} too.", columns[key])
                if not as_team or key not in fields:
                    fields[key] = value
            reasons = fields.get("reason"), row.text(columns["reason"])
            fields["reason"] = "; ".join(dict.fromkeys(filter(None, reasons)))
    adjustments = {key: Adjustment(**fields) for key, fields in merged.items()}
    _refuse_overspending(adjustments, course)
    return adjustments


@dataclass(frozen=True)
class _AdjustmentRow:
    row: Row
    columns: dict[str, int | None]
    course: Course
    item: str

    def changes(self, most: float) -> dict[str, Any]:
        """The fields of an `Adjustment` that the row sets. A score is out of `most`."""
        given = {key for key, column in self.columns.items() if self.row.text(column)}
        if given <= {"item", "reason"}:
            raise self.row.error("it changes nothing. Fill in an extension, for instance.")
        if "score" in given and "reason" not in given:
            raise self.row.error("a score needs a reason.")
        if given & {"due", "handed_in", "days_late", "free_days"} and not self._deadline:
            raise self.row.error(f"{self.item} has no deadline in {self.course.path.name}.")
        if given >= {"handed_in", "days_late"}:
            raise self.row.error("give either the time or the days late, not both.")
        changes = {
            "due": self._extension(),
            "excused": self._excused(),
            "handed_in": self._handed_in(),
            "days_late": self._days("days_late", MOST_DAYS),
            "free_days": self._days("free_days", self.course.late[self.item].free_days),
            "score": mark_in(self.row, self.columns["score"], most),
        }
        return {key: value for key, value in changes.items() if value is not None}

    @property
    def _deadline(self) -> datetime | None:
        return self.course.due.get(self.item)

    def _extension(self) -> datetime | None:
        """A number of days, or the new deadline."""
        column = self.columns["due"]
        if not (self._deadline and (text := self.row.text(column))):
            return None
        if found := re.fullmatch(r"\+?(\d{1,3})([.,]0+)? ?(d|days?)?", text, re.IGNORECASE):
            return self._deadline + timedelta(days=int(found[1]))
        if re.fullmatch(r"-?\d+([.,]\d*)?", text) or not (when := self.row.time(column)):
            raise self.row.error(f"write whole days or a date, not {text!r}.", column)
        if (due := moment(when, self.course.zone)) < self._deadline:
            raise self.row.error(f"{text!r} is before the deadline itself.", column)
        return due

    def _handed_in(self) -> datetime | None:
        column = self.columns["handed_in"]
        if not (self._deadline and (when := self.row.time(column))):
            return None
        if not isinstance(when, datetime) and self._deadline.time() < END_OF_DAY:
            raise self.row.error(f"add the time, as it is due at {self._deadline:%H:%M}.", column)
        return moment(when, self.course.zone)

    def _excused(self) -> bool | None:
        column = self.columns["excused"]
        word = self.row.text(column).casefold()
        if not word:
            return None
        if word not in _YES | _NO:
            raise self.row.error(f"write yes or no, not {word!r}.", column)
        return word in _YES

    def _days(self, key: str, most: int) -> int | None:
        days = mark_in(self.row, self.columns[key], most)
        if days is None:
            return None
        if days % 1:
            raise self.row.error("write whole days.", self.columns[key])
        return int(days)


def _refuse_misspelt(table: Table) -> None:
    """Refuse a heading that nearly is one of ours.

    Other columns are the instructor's own, but a near miss would be passed over in silence.
    """
    known = set(map(heading_key, _KNOWN))
    ours = [each for names in _HEADINGS.values() for each in names]
    for heading in table.header:
        key = heading_key(heading)
        alike = [each for each in ours if each[:3] == key[:3] or "day" in key]
        near = did_you_mean(heading, alike)
        if key not in known and near:
            raise InputError(f"{table.path}: unknown column {heading!r}.{near}")


def _refuse_overspending(adjustments: dict[tuple[str, str], Adjustment], course: Course) -> None:
    """Stop if a student has chosen to spend more free days than the course gives."""
    chosen: Counter[str] = Counter()
    for (student, _), adjustment in adjustments.items():
        chosen[student] += adjustment.free_days or 0
    for student, days in chosen.items():
        if days > course.free_days:
            raise InputError(
                f"{course.adjustments}: {student} spends {days} free days, and has only"
                f" {course.free_days}."
            )
