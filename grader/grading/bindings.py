"""`bindings.csv`: how each student's code was called for each exercise, and how it should be.

A call is either what the judge found, which every run writes afresh, or the instructor's word,
which is never overwritten. A row's version holds a digest of the call that was written into it,
so an edit shows even if the file is saved from a spreadsheet that was opened several runs ago.
"""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from fairdraw.grading.record import Decided
from fairdraw.grading.sheets import (
    NO_ANSWER,
    EditableTable,
    SubmissionIndex,
    exercise_in,
    require_exercise,
    tag,
)
from fairdraw.lms.tables import Row
from fairdraw.reports.records import ExerciseResult, Results
from fairdraw.reports.spreadsheet import FORMULA_START, as_text

_HEADINGS = "id", "exercise", "call", "found by", "doubt", "version"
#: The apostrophe that keeps a cell from being run as a formula, or read as a date.
_APOSTROPHE = re.compile(rf"""^'(?!.*')|(?:^|(?<=;))'(?=[\s"]*{FORMULA_START})""")
#: Undoes what a spreadsheet, or a paste from a web page, does to spaces and quotes.
_AS_TYPED = str.maketrans("\N{NO-BREAK SPACE}“”„‘’", ' """\'\'')
#: Names of variables that a spreadsheet would turn into a date or a truth value.
_NOT_TEXT = re.compile(
    r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\d+|true|false", re.I
)


class BindingsSheet:
    """Opening it reads the instructor's calls into `decided`, and `sheet.save` writes the file."""

    def __init__(
        self,
        folder: Path,
        index: SubmissionIndex,
        decided: dict[str, Decided],
        exercises: Collection[str],
        earlier: Results | None,
    ) -> None:
        self._index, self._decided, self._exercises = index, decided, exercises
        self.sheet = sheet = EditableTable(folder / "bindings.csv", _HEADINGS, _HEADINGS)
        self._id, self._exercise, self._call = map(sheet.table.require, _HEADINGS[:3])
        self._found_by, self._doubt, self._version = map(sheet.column, _HEADINGS[3:])
        self._found_before = _calls_found(earlier, index)
        self._typed_before = {id: each.calls for id, each in decided.items()}
        for each in decided.values():
            if sheet.exists:
                each.calls = {}
            else:
                each.calls = {id: call for id, call in each.calls.items() if id in exercises}

        if not sheet.exists:
            self._add_withdrawn_rows()

        #: By submission and exercise.
        self._rows: dict[tuple[str, str], Row] = {}
        found = []
        for row in sheet.rows:
            if self._is_instructors(row):
                self._read(row)
            else:
                found.append(row)
        for row in found:
            id, exercise = self._about(row)
            if not (id and exercise) or self._rows.setdefault((id, exercise), row) is not row:
                self._remove(row)

    def update(self, results: Results) -> None:
        """Give each exercise of each submission a row, with what was found."""
        for submission in results.submissions:
            for result in submission.exercises:
                if result.id not in results.imported:  # Their tests say what to call.
                    self._show(submission.id, result)

    def set_call(self, id: str, exercise: str, call: str | None) -> None:
        """Write the instructor's call, even if it is the one that was found. None takes it back."""
        sheet, calls = self.sheet, self._decided[id].calls
        row = self._rows.get((id, exercise)) or self._add_row(id, exercise, None)
        self._rows[id, exercise] = row
        sheet.put(row, self._call, "" if call is None else _as_cell(call) or NO_ANSWER)
        sheet.put(row, self._found_by, "" if call is None else "instructor")
        sheet.put(row, self._version, f"v-{tag(id)}")
        calls.pop(exercise, None)
        if call is not None:
            self._read(row)

    def _about(self, row: Row) -> tuple[str | None, str | None]:
        """The submission and the exercise that a row names."""
        id = self._index.find(row, self._id, row.text(self._version))
        return id, exercise_in(row, self._exercise, self._exercises)

    def _is_instructors(self, row: Row) -> bool:
        """Whether the instructor typed a row's call, rather than the judge finding it."""
        call, version = _call_in(row.text(self._call)), row.text(self._version).lower()
        if not call:
            return False
        if row.text(self._found_by).casefold() == "instructor":
            return True
        id, exercise = self._about(row)
        if _is_saved_form(call, self._found_before.get((id, exercise), "")):
            return False
        if version.partition("-")[0] != _version(row.text(self._exercise), call):
            return True
        # A whole row may have been copied, to give one student's call to another.
        written_for = self._index.today(self._index.id_in(version) or "")
        return bool(id and written_for and id != written_for)

    def _read(self, row: Row) -> None:
        id = self._index.require(row, self._id, row.text(self._version))
        if id is None:
            return
        exercise = require_exercise(row, self._exercise, self._exercises)
        text, before = row.text(self._call), self._typed_before[id].get(exercise)
        call = "" if text.casefold() == NO_ANSWER else _call_in(text)
        if before and text == _as_cell(before):  # The file was lost, and made again.
            call = before
        first = self._rows.setdefault((id, exercise), row)
        if self._decided[id].calls.setdefault(exercise, call) != call:
            raise row.error(f"row {first.line} gives {id!r} another call for {exercise}.")
        if first is not row:
            self._remove(row)

    def _remove(self, row: Row) -> None:
        ours = self._id, self._exercise, self._call, self._found_by, self._doubt, self._version
        self.sheet.remove(row, ours)

    def _add_withdrawn_rows(self) -> None:
        """A file that is made again must also hold the calls for work that may be restored."""
        for id, decided in self._index.withdrawn().items():
            for exercise, call in decided.calls.items():
                self._add_row(id, exercise, call)

    def _add_row(self, id: str, exercise: str, typed: str | None) -> Row:
        row = self.sheet.add_row()
        self.sheet.put(row, self._id, as_text(id))
        self.sheet.put(row, self._exercise, as_text(exercise))
        if typed is not None:
            self.sheet.put(row, self._call, _as_cell(typed) or NO_ANSWER)
        return row

    def _show(self, id: str, result: ExerciseResult) -> None:
        sheet, typed = self.sheet, self._decided[id].calls.get(result.id)
        if (row := self._rows.get((id, result.id))) is None:
            row = self._add_row(id, result.id, typed)
        elif self._index.is_outdated(row.text(self._id), id):
            sheet.put(row, self._id, as_text(id))

        found_by, version = "instructor", "v"
        if typed is None:
            cell = _as_cell(result.binding.call) if result.binding else ""
            sheet.put(row, self._call, cell)
            found_by = result.binding.found_by if result.binding else ""
            version = _version(result.id, _call_in(cell))
        sheet.put(row, self._found_by, found_by)
        sheet.put(row, self._doubt, as_text(result.doubt or ""))
        sheet.put(row, self._version, f"{version}-{tag(id)}")


def _calls_found(
    earlier: Results | None, index: SubmissionIndex
) -> Mapping[tuple[str | None, str | None], str]:
    """The calls that the last run found by itself, as it wrote them."""
    found: dict[tuple[str | None, str | None], str] = {}
    if earlier:
        for submission in earlier.submissions:
            id = index.today(submission.id)
            for result in submission.exercises:
                if result.binding and result.binding.found_by != "instructor":
                    found[id, result.id] = _call_in(_as_cell(result.binding.call))
    return found


def _is_saved_form(cell: str, call: str) -> bool:
    """Whether a cell is this call, but for letters that the file's encoding could not hold."""
    if len(cell) != len(call):
        return False
    pairs = zip(cell, call, strict=True)
    return all(saved == own or (saved == "?" and not own.isascii()) for saved, own in pairs)


def _version(exercise: str, call: str) -> str:
    return f"v{tag(exercise.casefold() + call)}"


def _as_cell(call: str) -> str:
    return f"'{call}" if _NOT_TEXT.fullmatch(call) else as_text(call).strip()


def _call_in(cell: str) -> str:
    return _APOSTROPHE.sub("", cell).translate(_AS_TYPED)
