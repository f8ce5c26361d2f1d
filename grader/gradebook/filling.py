"""Fills grades into the file that an instructor downloaded, and leaves all else in it as it is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fairdraw.errors import InputError, did_you_mean
from fairdraw.gradebook.gradebook import Term
from fairdraw.grading.marks import current_scores
from fairdraw.lms.gradebooks import LmsFile
from fairdraw.lms.roster import Student
from fairdraw.lms.tables import Row
from fairdraw.reports.gradebook import some_of
from fairdraw.reports.records import HandIn
from fairdraw.reports.text import counted, points

#: Not "Final Grade", which Canvas would pass over.
TOTAL = "Course grade"


class Grade(NamedTuple):
    student: Student
    score: float | None
    #: Why there is no score.
    state: str = ""


class Filler:
    """Gathers the cells to change, and what the instructor should know of them."""

    def __init__(self, path: Path, out_of: float | None, *, skip_unmatched: bool) -> None:
        self._file, self._out_of, self._skip_unmatched = LmsFile(path), out_of, skip_unmatched
        self._table = self._file.table
        self._cells: dict[tuple[int, int], str] = {}
        self._columns: set[int] = set()
        self.report: list[str] = []

    def content(self, out: Path) -> bytes:
        rows = [list(row) for row in self._table.raw]
        for (line, column), text in self._cells.items():
            row = rows[line - 1]
            row += [""] * (column + 1 - len(row))
            row[column] = text
        return self._table.encode(rows, out)

    def assignment(self, folder: Path, heading: str) -> None:
        """One assignment's scores as they were graded, with no course policy."""
        scores = current_scores(folder)
        grades = []
        for each in scores.submissions:
            for person in each.origin.people:
                student = self._as_listed(
                    Student(person.id, person.name, person.email), each.origin
                )
                grades.append(Grade(student, each.score, "not fully graded"))
        most = max((each.max_score for each in scores.submissions), default=0)
        self._fill(self._only_column(heading, scores.title), grades, most, "nothing handed in")

    def course(self, term: Term, only: str, heading: str) -> None:
        """One item after the course's policy; or every item that has a column, and the total."""
        syllabus, standings = term.syllabus, term.gradebook().standings
        if only and not syllabus.item_called(only):
            hint = did_you_mean(only, syllabus.items)
            raise InputError(f"{syllabus.path}: no item is called {only!r}.{hint}")
        if not only and (self._file.kind == "worksheet" or self._out_of):
            raise InputError("a worksheet, or --out-of, is for one item: name it with --item.")
        for number, (id, item) in enumerate(syllabus.items.items()):
            titles = [item.lms_column] if item.lms_column else [item.title, id]
            if only and id != syllabus.item_called(only):
                continue
            if only:
                column = self._only_column(heading, *titles)
            elif item.lms_column or self._file.column(*titles) is not None:
                column = self._file.require(*titles)
            else:
                self.report.append(f"{item.title}: it has no column. Name one with lms_column.")
                continue
            pile, grades = term.piles[id], []
            for student, standing in zip(term.students, standings, strict=True):
                listed = self._as_listed(student, pile.of(student.id).hand_in)
                entry = standing.entries[number]
                grades.append(Grade(listed, entry.score, entry.state))
            self._fill(column, grades, pile.max_score, "not in the course")
        if not only:
            pairs = zip(term.students, standings, strict=True)
            totals = [
                Grade(self._as_listed(who, None), its.total, its.status) for who, its in pairs
            ]
            self._fill_totals(totals, heading)

    def _as_listed(self, student: Student, hand_in: HandIn | None) -> Student:
        """With the id that this file knows them by. Moodle's is good for one assignment only."""
        kind = self._file.kind
        platform = "moodle" if kind == "worksheet" else kind
        # The platform's id is the uploader's, and in a team that may be someone else.
        is_theirs = hand_in and [person.id for person in hand_in.people] == [student.id]
        if hand_in and is_theirs and hand_in.platform == platform and kind != "blackboard":
            return replace(student, lms_id=hand_in.platform_id)
        return student if kind == "canvas" else replace(student, lms_id="")

    def _only_column(self, heading: str, *titles: str) -> int:
        if heading:
            return self._file.require(heading)
        if self._file.kind == "worksheet":
            return self._file.worksheet_column()
        return self._file.require(*titles, advice=" Choose one with --column.")

    def _fill_totals(self, totals: list[Grade], heading: str) -> None:
        column = self._file.require(heading) if heading else self._file.column(TOTAL)
        if column is None and all(grade.score is None for grade in totals):
            self.report.append("Nobody has a total yet.")
            return
        if column is None:
            column = len(self._table.header)
            self._table.header.append(TOTAL)
            self._cells |= {(row.line, column): "" for row in self._table.rows}
            self._cells[self._table.header_line, column] = TOTAL
            if self._file.points_row:
                self._cells[self._file.points_row.line, column] = "100"
            self.report.append(f"The totals are in a new column, {TOTAL!r}.")
            self._out_of = 100
        self._fill(column, totals, 100, "not in the course")

    def _fill(self, column: int, grades: Sequence[Grade], most: float, otherwise: str) -> None:
        heading = self._table.header[column]
        if column in self._columns:
            raise InputError(f"{self._table.path}: two items would go into {heading!r}.")
        self._columns.add(column)
        stated = self._out_of or self._file.maximum(column)
        out_of = stated or most
        notes: dict[str, list[str]] = defaultdict(list)
        by_line, filled = self._matched(grades, notes), 0
        for listed in self._file.students.students:
            row = self._file.rows[listed.line]
            grade = by_line.get(row.line, Grade(listed, None, otherwise))
            if row.text(column).upper() == "EX":
                notes["left as it is, excused there"].append(listed.id)
            elif text := self._cell(grade, out_of / (most or 1)):
                if _differs(row, column, text):
                    notes["another grade was replaced"].append(f"{listed.id} ({row.text(column)})")
                self._cells[row.line, column] = text
                filled += 1
            else:
                notes[f"left as it is, {grade.state}"].append(listed.id)
        scaled = "" if out_of == most else f", scaled from {points(most)}"
        scaled += "" if stated else ". The file states no maximum, so check that it is the same"
        self.report.append(
            f"{heading}: {counted(filled, 'grade')} out of {points(out_of)}{scaled}."
        )
        self.report += [f"  {note.capitalize()}: {some_of(ids, 10)}" for note, ids in notes.items()]

    def _cell(self, grade: Grade, scale: float) -> str:
        if grade.score is None:
            return "EX" if (self._file.kind, grade.state) == ("canvas", "excused") else ""
        return self._table.dialect.number(grade.score * scale + 1e-9, 2)

    def _matched(self, grades: Sequence[Grade], notes: dict[str, list[str]]) -> dict[int, Grade]:
        by_line: dict[int, Grade] = {}
        unmatched = []
        for grade in grades:
            if not (rows := self._file.rows_of(grade.student)):
                unmatched.append(grade.student.id)
            for row in rows:
                if (first := by_line.setdefault(row.line, grade)) is not grade:
                    raise row.error(f"it fits both {first.student.id} and {grade.student.id}.")
        if not by_line or self._file.is_for_another_assignment([each.student for each in grades]):
            raise InputError(
                f"{self._table.path}: its rows do not fit the graded students. Is it this"
                " course's file, and if it is a worksheet, this assignment's?"
            )
        if unmatched and not self._skip_unmatched:
            raise InputError(
                f"{self._table.path}: no row, or more than one, fits {some_of(unmatched)}. Pass"
                " --skip-unmatched to fill in the rest."
            )
        if unmatched:
            notes["not in the file"] = unmatched
        return by_line


def _differs(row: Row, column: int, text: str) -> bool:
    """Whether the cell held another grade. A dash, or words such as "Needs Grading", is none."""
    old = row.text(column).replace(",", ".")
    try:
        return abs(float(old) - float(text.replace(",", "."))) > 0.005
    except ValueError:
        return any(map(str.isdigit, old))
