"""Fills grades into the file that an instructor downloaded, and leaves all else in it as it is."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fairdraw.errors import InputError, did_you_mean
from fairdraw.gradebook.term import Term
from fairdraw.grading.journal import hand_in_of
from fairdraw.lms.matching import is_for_another_assignment, rows_for
from fairdraw.lms.roster import Student
from fairdraw.lms.roster_file import read_sheet
from fairdraw.lms.sheets import UnknownScale
from fairdraw.reports.records import HandIn, Results
from fairdraw.reports.text import counted, points, some_of

#: Not "Final Grade", which a platform may keep for itself.
TOTAL = "Course grade"


class Grade(NamedTuple):
    student: Student
    hand_in: HandIn | None
    score: float | None
    #: Why there is no score.
    state: str = ""


class Column(NamedTuple):
    """A column to fill in."""

    number: int
    heading: str
    #: What the platform has it out of.
    maximum: float


class Filler:
    """Fills in a copy of a platform's sheet, and notes what the instructor should know."""

    def __init__(self, path: Path, out_of: float | None, *, skip_unmatched: bool) -> None:
        self._sheet, self._out_of, self._skip_unmatched = read_sheet(path), out_of, skip_unmatched
        self._table = self._sheet.table
        self._rows = [list(row) for row in self._table.raw]
        self._filled: set[int] = set()
        self.report: list[str] = []

    def content(self, out: Path) -> bytes:
        return self._table.encode(self._rows, out)

    def assignment(self, results: Results, heading: str) -> None:
        """Fill in one assignment's scores as they were graded, with no course policy."""
        grades = []
        for submission in results.submissions:
            hand_in = hand_in_of(submission)
            for person in hand_in.people:
                student = Student(person.id, person.name, person.email)
                grades.append(Grade(student, hand_in, submission.score, "not fully graded"))
        most = max((each.max_score for each in results.submissions), default=0)
        column = self._column(self._chosen(heading, [results.title]), self._out_of)
        self._fill(column, grades, most, "nothing handed in")

    def item(self, term: Term, name: str, heading: str) -> None:
        """Fill in one item of a course, after its policy."""
        if (id := term.course.item_called(name)) is None:
            hint = did_you_mean(name, term.course.items)
            raise InputError(f"{term.course.path}: no item is called {name!r}.{hint}")
        item = term.course.items[id]
        number = self._chosen(heading, [item.lms_column] if item.lms_column else [item.title, id])
        self._fill_item(self._column(number, self._out_of or item.lms_out_of), term, id)

    def course(self, term: Term, heading: str) -> None:
        """Fill in every item that has a column, and the total."""
        if self._sheet.is_for_one_assignment:
            raise InputError("a worksheet is for one item: name it with --item.")
        for id, item in term.course.items.items():
            if item.lms_column:
                number: int | None = self._sheet.require(item.lms_column)
            else:
                number = self._sheet.column(item.title, id)
            if number is None:
                self.report.append(f"{item.title}: it has no column. Name one with lms_column.")
            else:
                how = f"lms_out_of under [items.{id}] in {term.course.path.name}"
                self._fill_item(self._column(number, item.lms_out_of, how), term, id)
        self._fill_totals(term, heading)

    def _chosen(self, heading: str, titles: list[str]) -> int:
        """The column that the instructor named, or else the one with one of these titles."""
        if heading:
            return self._sheet.require(heading)
        return self._sheet.assignment_column(*titles)

    def _column(self, number: int, out_of: float | None, how: str = "--out-of") -> Column:
        """The column with its maximum, which is never guessed. `how` is the way to give it."""
        heading = self._table.header[number]
        try:
            maximum = out_of or self._sheet.maximum(number)
            if maximum <= 0:
                raise UnknownScale("it is out of 0")
        except UnknownScale as cause:
            raise InputError(
                f"{self._table.path}, column {heading!r}: {cause}. Say what full marks are there,"
                f" with {how}."
            ) from None
        return Column(number, heading, maximum)

    def _fill_item(self, column: Column, term: Term, id: str) -> None:
        work, place = term.work[id], list(term.course.items).index(id)
        grades = []
        for student, standing in zip(term.students, term.standings, strict=True):
            entry = standing.entries[place]
            grades.append(Grade(student, work.of(student.id).hand_in, entry.score, entry.state))
        self._fill(column, grades, work.max_score, "not in the course")

    def _fill_totals(self, term: Term, heading: str) -> None:
        pairs = zip(term.students, term.standings, strict=True)
        totals = [Grade(student, None, its.total, its.status) for student, its in pairs]
        number = self._sheet.require(heading) if heading else self._sheet.column(TOTAL)
        if number is not None:
            self._fill(self._column(number, self._out_of), totals, 100, "not in the course")
        elif all(grade.score is None for grade in totals):
            self.report.append("Nobody has a total yet.")
        else:
            self.report.append(f"The totals are in a new column, {TOTAL!r}.")
            self._fill(self._new_column(), totals, 100, "not in the course")

    def _new_column(self) -> Column:
        maximum = self._out_of or 100
        number, cells = self._sheet.new_column(TOTAL, points(maximum))
        for line in self._table.header_line, *(row.line for row in self._table.rows):
            self._row(line, number).insert(number, cells.get(line, ""))
        return Column(number, TOTAL, maximum)

    def _row(self, line: int, length: int) -> list[str]:
        """A row of the copy, made at least this long."""
        row = self._rows[line - 1]
        row.extend([""] * (length - len(row)))
        return row

    def _fill(self, column: Column, grades: Sequence[Grade], most: float, otherwise: str) -> None:
        """Write grades that are out of `most`. `otherwise` says why a student may have none."""
        if column.number in self._filled:
            raise InputError(f"{self._table.path}: two items would go into {column.heading!r}.")
        self._filled.add(column.number)
        notes: dict[str, list[str]] = defaultdict(list)
        by_line, unmatched = self._matched(grades)
        if unmatched:
            notes["not in the file"] = unmatched

        count = 0
        for listed in self._sheet.roster.students:
            row = self._row(listed.line, column.number + 1)
            old = row[column.number].strip()
            grade = by_line.get(listed.line, Grade(listed, None, None, otherwise))
            if old.upper() == "EX":
                notes["left as it is, excused there"].append(listed.id)
            elif new := self._cell(grade, column.maximum / (most or 1)):
                if _is_another_grade(old, new):
                    notes["another grade was replaced"].append(f"{listed.id} ({old})")
                row[column.number] = new
                count += 1
            else:
                notes[f"left as it is, {grade.state}"].append(listed.id)

        summary = f"{column.heading}: {counted(count, 'grade')} out of {points(column.maximum)}"
        if column.maximum != most:
            summary += f", scaled from {points(most)}"
        self.report.append(f"{summary}.")
        self.report += [f"  {note.capitalize()}: {some_of(ids, 10)}" for note, ids in notes.items()]

    def _cell(self, grade: Grade, scale: float) -> str:
        if grade.score is not None:
            # A half is rounded up, whichever side of it floating point has landed on.
            return self._table.dialect.number(grade.score * scale + 1e-9, 2)
        return self._sheet.excused if grade.state == "excused" else ""

    def _matched(self, grades: Sequence[Grade]) -> tuple[dict[int, Grade], list[str]]:
        """The grade for each line of the sheet, and the students who have no line."""
        by_line: dict[int, Grade] = {}
        unmatched = []
        for grade in grades:
            rows = rows_for(grade.student, grade.hand_in, self._sheet)
            if not rows:
                unmatched.append(grade.student.id)
            for row in rows:
                if (first := by_line.setdefault(row.line, grade)) is not grade:
                    raise row.error(f"it fits both {first.student.id} and {grade.student.id}.")
        graded = [(grade.student, grade.hand_in) for grade in grades]
        if not by_line or is_for_another_assignment(self._sheet, graded):
            raise InputError(
                f"{self._table.path}: its rows do not fit the graded students. Is it this"
                " course's file, and if it is a worksheet, this assignment's?"
            )
        if unmatched and not self._skip_unmatched:
            raise InputError(
                f"{self._table.path}: no row, or more than one, fits {some_of(unmatched)}. Pass"
                " --skip-unmatched to fill in the rest."
            )
        return by_line, unmatched


def _is_another_grade(old: str, new: str) -> bool:
    """Whether a cell held another grade. A dash, or words such as "Needs Grading", is none."""
    try:
        return abs(float(old.replace(",", ".")) - float(new.replace(",", "."))) > 0.005
    except ValueError:
        return any(map(str.isdigit, old))
