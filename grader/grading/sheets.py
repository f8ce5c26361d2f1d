"""Keeps `marks.csv` and `overrides.csv` ready to fill in, around what the instructor has typed."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from fairdraw.errors import InputError
from fairdraw.grading.decisions import (
    MARKS,
    OVERRIDES,
    OVERRIDES_HEADINGS,
    Decision,
    Decisions,
    item_columns,
    last_saved,
)
from fairdraw.lms.tables import Dialect, Row, Table
from fairdraw.reports.files import write_atomically
from fairdraw.reports.records import SubmissionResult
from fairdraw.reports.spreadsheet import as_passage, as_text
from fairdraw.reports.text import points
from fairdraw.submissions.digests import digests

#: Excel cuts a cell at 32,767 characters, and a cell may come to hold two versions.
_LONGEST = 15_000
_CHANGED = "[Changed since it was marked]\n"
_DIGITS = 8


def write_overrides(folder: Path, decisions: Decisions) -> None:
    """Only if it is not there: from then on the file is the instructor's alone."""
    if not (folder / OVERRIDES).exists():
        rows = [
            (as_text(id), exercise, Dialect().number(score), reason)
            for id, decision in decisions.by_id.items()
            for exercise, (score, reason) in decision.overrides.items()
        ]
        write_atomically(folder / OVERRIDES, Dialect().encode([OVERRIDES_HEADINGS, *rows]))


class Sheet:
    """A copy of `marks.csv` that gains the rows and columns that it lacks."""

    def __init__(self, folder: Path, decisions: Decisions) -> None:
        self._path, self._decisions = folder / MARKS, decisions
        self._table = decisions.sheet or Table(self._path, Dialect(), [["id", "name"]], 0)
        self._rows = [list(row) for row in self._table.raw]
        self._header = self._rows[self._table.header_line - 1]
        self._id, self._name = self._table.require("id"), self._table.column("name")
        self._answers = self._column("answers") if decisions.items else None
        self._items = {item: self._item(item, most) for item, most in decisions.items.items()}
        self._comment = self._column("comment", "comments")
        self._version = self._column("version") if decisions.items else None

    def update(
        self,
        submissions: Sequence[SubmissionResult],
        paths: Mapping[str, Path],
        answers_in: Callable[[Path], str],
    ) -> list[str]:
        """Save it, and return the submissions whose answers have changed under their marks."""
        rewritten = []
        for submission in submissions:
            found = self._decisions.rows.get(submission.id)
            decision = self._decisions.by_id[submission.id]
            row = self._rows[found.line - 1] if found else self._new_row(submission, decision)
            if submission.id in paths:
                self._show_answers(row, paths[submission.id], answers_in, decision.is_marked)
            if Row(self._table, 0, row).text(self._answers).startswith(_CHANGED.strip()):
                rewritten.append(submission.id)
        rows = self._without_leftovers()
        if rows != self._table.raw or not self._decisions.sheet:
            self._save(rows)
        return rewritten

    def _column(self, *headings: str) -> int:
        found = self._table.column(*headings)
        return self._added(headings[0]) if found is None else found

    def _added(self, heading: str) -> int:
        self._header.append(heading)
        return len(self._header) - 1

    def _item(self, item: str, most: float) -> tuple[int, int]:
        heading = as_text(f"{item} (out of {points(most)})")
        score, comment = item_columns(self._table, item)
        if score is None:
            score = self._added(heading)
        elif "(out of " in self._header[score]:
            self._header[score] = heading
        return score, self._added(as_text(f"{item} comment")) if comment is None else comment

    def _new_row(self, submission: SubmissionResult, decision: Decision) -> list[str]:
        row = [""] * len(self._header)
        row[self._id], row[self._comment] = as_text(submission.id), decision.comment
        if self._name is not None and submission.hand_in:
            names = (person.name for person in submission.hand_in.people)
            row[self._name] = as_passage(" & ".join(filter(None, names)))
        for item, (score, comment) in self._items.items():
            if mark := decision.marks.get(item):
                row[score] = "" if mark.score is None else self._table.dialect.number(mark.score)
                row[comment] = mark.comment
        self._rows.append(row)
        return row

    def _show_answers(
        self, row: list[str], path: Path, answers_in: Callable[[Path], str], is_marked: bool
    ) -> None:
        """The version holds two digests: of the files, and of the text that was put in the cell."""
        if self._answers is None or self._version is None:
            return
        row += [""] * (len(self._header) - len(row))
        files, version = f"v{digests(path).whole[:_DIGITS]}", row[self._version].strip().lower()
        shown = row[self._answers].removeprefix(_CHANGED.strip()).strip()
        if version.startswith(files) and shown:
            return
        answers = as_passage(_shortened(answers_in(path))) or "[No written answers were found]"
        written, new = version[len(files) :], _digest(answers)
        row[self._version] = files + new
        if shown and new in (written, _digest(shown)):
            return
        if shown and _digest(shown) != written:
            answers += f"\n\n[Earlier, with your edits]\n{shown}"
        row[self._answers] = _CHANGED + answers if is_marked and shown else answers

    def _without_leftovers(self) -> list[list[str]]:
        """Less the rows of submissions that are gone, if the instructor typed nothing in them."""
        ours = {self._id, self._name, self._answers, self._version}
        used = {row.line for row in self._decisions.rows.values()}
        leftovers = {
            row.line
            for row in self._table.rows
            if row.line not in used
            and self._is_unedited(row)
            and not any(cell.strip() for n, cell in enumerate(row.cells) if n not in ours)
        }
        return [row for line, row in enumerate(self._rows, 1) if line not in leftovers]

    def _is_unedited(self, row: Row) -> bool:
        shown = row.text(self._answers)
        return not shown or row.text(self._version).endswith(_digest(shown))

    def _save(self, rows: list[list[str]]) -> None:
        # Reading the answers took a while, and the instructor may have saved meanwhile.
        if self._decisions.sheet_saved != last_saved(self._path):
            raise InputError(f"{self._path}: it was saved just as rows were being added to it.")
        try:
            write_atomically(self._path, self._table.dialect.encode(rows))
        except OSError as error:
            raise InputError(
                f"{self._path}: rows cannot be added to it ({error.strerror}). Is it open in a"
                " spreadsheet?"
            ) from None


def _shortened(answers: str) -> str:
    return answers if len(answers) <= _LONGEST else f"{answers[:_LONGEST]}\n[Cut: open the files]"


def _digest(text: str) -> str:
    """Blind to white space, which spreadsheets change."""
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:_DIGITS]
