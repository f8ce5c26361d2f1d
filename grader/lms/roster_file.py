"""Reads the files that list a class: a roster of one's own, or a platform's gradebook."""

from dataclasses import replace
from pathlib import Path

from fairdraw.lms.platforms import SHEETS
from fairdraw.lms.roster import Roster, Student, folded, letters
from fairdraw.lms.sheets import ALL_HEADINGS, GradeSheet
from fairdraw.lms.tables import read_table


def read_sheet(path: Path) -> GradeSheet:
    table = read_table(path, ALL_HEADINGS)
    kind = next((kind for kind in SHEETS if kind.fits(table)), GradeSheet)
    return kind(table)


def read_roster(path: Path) -> Roster:
    """Read a roster. A student may have several rows, if they agree."""
    sheet = read_sheet(path)
    students: dict[str, Student] = {}
    for student in sheet.roster.students:
        row, first = sheet.rows[student.line], students.setdefault(folded(student.id), student)
        if first.group and student.group and folded(first.group) != folded(student.group):
            raise row.error(
                f"{student.id} is in two groups: {student.group!r} here, and {first.group!r} in"
                f" row {first.line}."
            )
        if letters(first.name) != letters(student.name):
            raise row.error(f"{student.id} is also the id of {first.name!r} in row {first.line}.")
        students[folded(student.id)] = replace(first, group=first.group or student.group)
    return Roster(students.values(), path)
