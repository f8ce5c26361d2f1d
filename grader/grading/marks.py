"""`marks.csv` and `overrides.csv`: reads what the instructor typed, and adds what is to be marked.

Where a row of marks or a whole file has been lost, what was decided last time stands. A score is
always read against the maximum that it was given against, so it keeps its share if points change.
"""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec.structs import replace

from fairdraw.grading.journal import Journal, hand_in_of, read_results
from fairdraw.grading.record import Decided, Record
from fairdraw.grading.rubrics import items_in, scaled_items, with_items
from fairdraw.grading.sheets import (
    DIGITS,
    EditableTable,
    SubmissionIndex,
    require_exercise,
    tag,
    words_in,
)
from fairdraw.lms.tables import Row, column_for, mark_in
from fairdraw.reports.clusters import mistake_in
from fairdraw.reports.records import ExerciseResult, Mark, Override, Results, SubmissionResult
from fairdraw.reports.spreadsheet import as_passage, as_text
from fairdraw.reports.text import points
from fairdraw.submissions.copying import digests

_MARKS_HEADINGS = "id", "name", "answers", "comment", "version"
_OVERRIDES_HEADINGS = "id", "exercise", "score", "reason"
#: The column of overrides that names the mistake for which a whole cluster was given credit.
_GIVEN_FOR = "given for"
#: Stands before the mistake that credit was given for, once a resubmission makes another.
LAPSED = "[Lapsed] "
_OUT_OF = re.compile(r"\(out of (\d+(?:[.,]\d+)?)\)$", re.IGNORECASE)
#: Excel cuts a cell at 32,767 characters, and a cell may come to hold two versions.
_LONGEST = 15_000
_CHANGED = "[Changed since it was marked]"
#: Excel rounds a number of so many digits.
_LONG_NUMBER = re.compile(r"\d{12,}")


def current_results(folder: Path, *, evidence: bool = True) -> Results:
    """The last run's results, with the marks and overrides as they stand now."""
    results = read_results(folder, evidence=evidence)
    index = directory_of(results, Journal(folder, results).record)
    decided = {each.id: Decided.shown_in(each) for each in results.submissions}
    items, exercises = item_maxima(results), exercise_maxima(results)
    MarksSheet(folder, index, decided, items, items)
    OverridesSheet(folder, index, decided, exercises, exercises)
    return with_decisions(results, decided, items)


def directory_of(results: Results, record: Record) -> SubmissionIndex:
    hand_ins = {each.id: hand_in_of(each) for each in results.submissions}
    accounts = {id: record.reported[id].accounts for id in hand_ins if id in record.reported}
    return SubmissionIndex(hand_ins, accounts, record)


def item_maxima(results: Results | None) -> dict[str, float]:
    submissions = results.submissions if results else []
    return {mark.item: mark.max_score for each in submissions for mark in each.marks}


def exercise_maxima(results: Results | None) -> dict[str, float]:
    submissions = results.submissions if results else []
    return {result.id: result.max_score for each in submissions for result in each.exercises}


def with_decisions(
    results: Results, decided: Mapping[str, Decided], items: Mapping[str, float]
) -> Results:
    """The results with these marks and overrides, in place of any that they had."""
    submissions = [_with_decided(each, decided[each.id], items) for each in results.submissions]
    return replace(results, submissions=submissions)


class MarksSheet:
    """Opening it reads `marks.csv` into `decided`. Only `sheet.save` writes the file."""

    def __init__(
        self,
        folder: Path,
        index: SubmissionIndex,
        decided: dict[str, Decided],
        items: Mapping[str, float],
        last_items: Mapping[str, float],
    ) -> None:
        """`items` and `last_items` are the maxima now, and at the last run."""
        self._index, self._decided, self._items = index, decided, items
        self.sheet = sheet = EditableTable(folder / "marks.csv", _MARKS_HEADINGS, ["id", "name"])
        #: A sentence for each item whose marks were scaled.
        self.notes: list[str] = []
        self._id, self._name = sheet.table.require("id"), sheet.table.column("name")
        self._answers = sheet.column("answers") if items else None
        self._columns = {item: self._item_columns(item, last_items) for item in items}
        self._rubrics = {item: sheet.table.column(_rubric_heading(item)) for item in items}
        self._comment = sheet.column("comment", "comments")
        self._version = sheet.column("version") if items else None
        self._rows: dict[str, Row] = {}
        for row in sheet.rows:
            self._read(row)
        for id, each in decided.items():
            if id not in self._rows:
                each.marks = _scaled_marks(each.marks, items)
                self._rows[id] = self._new_row(id)

    def update(self, paths: Mapping[str, Path], answers_in: Callable[[Path], str]) -> list[str]:
        """Give each submission a row with its answers. List those that changed under a mark."""
        for id in self._index.hand_ins:
            row = self._rows[id]
            if id in paths:
                self._show_answers(row, id, paths[id], answers_in)
        return self.rewritten()

    def rewritten(self) -> list[str]:
        """The submissions whose answers have changed since they were marked."""
        ids = self._index.hand_ins
        return [id for id in ids if self._rows[id].text(self._answers).startswith(_CHANGED)]

    def set_rewritten(self, id: str, is_rewritten: bool) -> None:
        if self._answers is not None:
            row = self._rows[id]
            answers = row.text(self._answers).removeprefix(_CHANGED).strip()
            if is_rewritten:
                answers = f"{_CHANGED}\n{answers}"
            self.sheet.put(row, self._answers, answers)

    def set_mark(self, id: str, mark: Mark) -> None:
        self._put_mark(self._rows[id], mark)
        self._decided[id].marks[mark.item] = mark

    def set_comment(self, id: str, comment: str) -> None:
        self.sheet.put_words(self._rows[id], self._comment, comment)
        self._decided[id].comment = comment

    def _item_columns(self, item: str, last_items: Mapping[str, float]) -> tuple[int, int]:
        """The columns of an item's marks and comments, with the marks out of today's maximum."""
        sheet, most = self.sheet, self._items[item]
        heading = as_text(f"{item} (out of {points(most)})")
        column = column_for(sheet.table, item, _MARKS_HEADINGS)
        if column is None:
            return sheet.add_column(heading), sheet.column(as_text(f"{item} comment"))

        stated = _OUT_OF.search(sheet.header[column].strip())
        before = float(stated[1].replace(",", ".")) if stated else last_items.get(item, most)
        if points(before) != points(most):
            sheet.header[column] = heading
            marked = [row for row in sheet.rows if row.text(column)]
            for row in marked:
                sheet.put_number(row, column, _scaled(mark_in(row, column, before), before, most))
            if (rubric := sheet.table.column(_rubric_heading(item))) is not None:
                for row in sheet.rows:
                    items = scaled_items(items_in(row.text(rubric)), before, most)
                    sheet.put(row, rubric, with_items(row.text(rubric), items))
            if marked:
                self.notes.append(_scaling_note(f"Marks for {item}", before, most))
        return column, sheet.column(as_text(f"{item} comment"))

    def _read(self, row: Row) -> None:
        """Take a row's marks and comment into `decided`."""
        marks = {}
        for item, (score, comment) in self._columns.items():
            most = self._items[item]
            marks[item] = Mark(
                item=item,
                score=mark_in(row, score, most),
                max_score=most,
                comment=words_in(row, comment),
                rubric=items_in(row.text(self._rubrics[item])),
            )
        typed = Decided(marks, words_in(row, self._comment))

        # A row that nobody has filled in may outlive its submission.
        find = self._index.require if typed.is_marked else self._index.find
        id = find(row, self._id, row.text(self._version), row.text(self._name))
        # Two who were graded apart and are now a group have a row each.
        first = self._rows.get(id or "")
        if id is None or (first and not typed.is_marked):
            self._remove_if_untouched(row)
            return
        if first and self._decided[id].is_marked:
            raise row.error(f"{id!r} already has row {first.line}.")
        if first:
            self._remove_if_untouched(first)
        self._rows[id] = row
        self._decided[id].marks, self._decided[id].comment = typed.marks, typed.comment
        if self._index.is_outdated(row.text(self._id), id):
            self._label(row, id)

    def _remove_if_untouched(self, row: Row) -> None:
        """Remove a row, unless the instructor has edited its answers."""
        shown = row.text(self._answers)
        if not shown or row.text(self._version).partition("-")[0].endswith(tag(shown)):
            self.sheet.remove(row, {self._id, self._name, self._answers, self._version})

    def _new_row(self, id: str) -> Row:
        row = self.sheet.add_row()
        self._label(row, id)
        self.sheet.put_words(row, self._comment, self._decided[id].comment)
        for mark in self._decided[id].marks.values():
            self._put_mark(row, mark)
        return row

    def _put_mark(self, row: Row, mark: Mark) -> None:
        score, comment = self._columns[mark.item]
        self.sheet.put_number(row, score, mark.score)
        self.sheet.put_words(row, comment, mark.comment)
        if mark.rubric or self._rubrics[mark.item] is not None:
            rubric = self._rubrics[mark.item] = self.sheet.column(_rubric_heading(mark.item))
            self.sheet.put(row, rubric, with_items(row.text(rubric), mark.rubric))

    def _label(self, row: Row, id: str) -> None:
        self.sheet.put(row, self._id, as_text(id))
        if self._name is not None:
            names = [person.name for person in self._index.hand_ins[id].people]
            self.sheet.put(row, self._name, as_passage(" & ".join(filter(None, names))))

    def _show_answers(
        self, row: Row, id: str, path: Path, answers_in: Callable[[Path], str]
    ) -> None:
        """Put the written answers in a row, unless it has them.

        The version holds a digest of the files and one of the text that was put in the cell. For
        an id that a spreadsheet would round, a digest of the id follows.
        """
        if self._answers is None or self._version is None:
            return
        files = f"v{digests(path).whole[:DIGITS]}"
        version = row.text(self._version).lower().partition("-")[0]
        ending = f"-{tag(id)}" if _LONG_NUMBER.fullmatch(id) else ""
        shown = row.text(self._answers).removeprefix(_CHANGED).strip()
        if version.startswith(files) and shown:
            self.sheet.put(row, self._version, version + ending)
            return

        answers = as_passage(_shortened(answers_in(path))) or "[No written answers were found]"
        written, new = version[len(files) :], tag(answers)
        self.sheet.put(row, self._version, files + new + ending)
        if shown and new in (written, tag(shown)):
            return
        if shown and tag(shown) != written:
            answers += f"\n\n[Earlier, with your edits]\n{shown}"
        if shown and self._decided[id].is_marked:
            answers = f"{_CHANGED}\n{answers}"
        self.sheet.put(row, self._answers, answers)


class OverridesSheet:
    """Opening it reads `overrides.csv` into `decided`. Only `sheet.save` writes the file."""

    def __init__(
        self,
        folder: Path,
        index: SubmissionIndex,
        decided: dict[str, Decided],
        exercises: Mapping[str, float],
        last_exercises: Mapping[str, float],
    ) -> None:
        """`exercises` and `last_exercises` are the maxima now, and at the last run."""
        self._exercises, self._last_exercises = exercises, last_exercises
        self._decided = decided
        self.sheet = sheet = EditableTable(
            folder / "overrides.csv", _OVERRIDES_HEADINGS, _OVERRIDES_HEADINGS
        )
        #: A sentence for each exercise whose overrides were scaled.
        self.notes: list[str] = []
        self._id, self._exercise, self._score, self._reason = map(
            sheet.table.require, _OVERRIDES_HEADINGS
        )
        self._given_for = sheet.table.column(_GIVEN_FOR)
        #: By submission and exercise.
        self._rows: dict[tuple[str, str], Row] = {}
        for id, each in decided.items():
            if sheet.exists:
                each.overrides, each.mistakes = {}, {}
            each.overrides = _scaled_marks(each.overrides, exercises)
            for override in each.overrides.values():
                self._put(id, override, each.mistakes.get(override.item, ""))
        if not sheet.exists:
            for id, each in index.withdrawn().items():
                for override in _scaled_marks(each.overrides, exercises).values():
                    self._put(id, override, each.mistakes.get(override.item, ""))
        for row in sheet.rows:
            owner = index.require(row, self._id)
            if owner is None and not exercises:  # The whole class is withdrawn.
                continue
            override = self._read(row)
            if owner is None:
                continue
            if override.item in decided[owner].overrides:
                raise row.error(f"an earlier row overrides {override.item} for {owner!r} too.")
            decided[owner].overrides[override.item] = override
            self._rows[owner, override.item] = row
            if mistake := words_in(row, self._given_for):
                decided[owner].mistakes[override.item] = mistake
            if index.is_outdated(row.text(self._id), owner):
                sheet.put(row, self._id, as_text(owner))

    def set_override(self, id: str, override: Mark, mistake: str) -> None:
        self._put(id, override, mistake)
        self._decided[id].overrides[override.item] = override
        self._decided[id].mistakes[override.item] = mistake

    def follow_resubmission(self, earlier: SubmissionResult, now: SubmissionResult) -> None:
        """Let credit lapse where new work fails in another way, and return with its mistake."""
        decided = self._decided[now.id]
        before = {result.id: mistake_in(result) for result in earlier.exercises}
        for result in now.exercises:
            given_for, mistake = decided.mistakes.get(result.id), mistake_in(result)
            if not (given_for and mistake):
                continue
            words = given_for.removeprefix(LAPSED)
            if mistake == words:
                self.set_override(now.id, decided.overrides[result.id], words)
            elif mistake != before.get(result.id):
                self.set_override(now.id, decided.overrides[result.id], LAPSED + words)

    def remove_override(self, id: str, exercise: str) -> None:
        if row := self._rows.pop((id, exercise), None):
            self.sheet.remove(row, range(len(row.cells)))
        self._decided[id].overrides.pop(exercise, None)
        self._decided[id].mistakes.pop(exercise, None)

    def _put(self, id: str, override: Mark, mistake: str) -> None:
        sheet = self.sheet
        if (row := self._rows.get((id, override.item))) is None:
            row = self._rows[id, override.item] = sheet.add_row()
            sheet.put(row, self._id, as_text(id))
            sheet.put(row, self._exercise, override.item)
        sheet.put_number(row, self._score, override.score)
        sheet.put_words(row, self._reason, override.comment)
        is_stated = row.text(sheet.table.column("out of"))
        if is_stated or override.max_score != self._last_exercises.get(override.item):
            sheet.put_number(row, sheet.column("out of"), override.max_score)
        if mistake or self._given_for is not None:
            self._given_for = sheet.column(_GIVEN_FOR)
            sheet.put_words(row, self._given_for, mistake)

    def _read(self, row: Row) -> Mark:
        """A row's override, out of today's maximum. A row that is scaled is made to say so."""
        exercise = require_exercise(row, self._exercise, self._exercises)
        most, reason = self._exercises[exercise], words_in(row, self._reason)
        score = row.number(self._score)
        if score is None or not reason:
            raise row.error("an override needs a score and a reason.")
        before = row.number(self.sheet.table.column("out of"))
        if before is None:
            before = self._last_exercises.get(exercise, most)
            if score > before:
                before = most
        score = mark_in(row, self._score, before)
        if points(before) != points(most):
            score = _scaled(score, before, most)
            self.sheet.put_number(row, self._score, score)
            self.sheet.put_number(row, self.sheet.column("out of"), most)
            self.notes.append(_scaling_note(f"Overrides of {exercise}", before, most))
        return Mark(item=exercise, score=score, max_score=most, comment=reason)


def _with_decided(
    submission: SubmissionResult, decided: Decided, items: Mapping[str, float]
) -> SubmissionResult:
    exercises = [_overridden(each, decided) for each in submission.exercises]
    marks = [
        decided.marks.get(item) or Mark(item=item, score=None, max_score=most)
        for item, most in items.items()
    ]
    scores = [each.score for each in exercises] + [mark.score for mark in marks]
    return replace(
        submission,
        exercises=exercises,
        marks=marks,
        comment=decided.comment,
        score=None if None in scores else round(sum(filter(None, scores), 0.0), 6),
        max_score=round(sum([each.max_score for each in exercises], sum(items.values(), 0.0)), 6),
    )


def automatic(result: ExerciseResult) -> ExerciseResult:
    """The result as the judge gave it, before any override."""
    if result.override is None:
        return result
    return replace(result, score=result.override.automatic, override=None)


def _overridden(result: ExerciseResult, decided: Decided) -> ExerciseResult:
    result, override = automatic(result), decided.overrides.get(result.id)
    if override is None:
        return result
    # Credit for a mistake lapses once the answer earns more by itself, or no longer makes it.
    if mistake := decided.mistakes.get(result.id):
        earns_more = (result.score or 0) > (override.score or 0)
        if earns_more or result.outcome in ("passed", "missing") or mistake.startswith(LAPSED):
            return result
    shown = Override(automatic=result.score, reason=override.comment)
    return replace(result, score=override.score, override=shown)


def _scaled_marks(marks: Mapping[str, Mark], maxima: Mapping[str, float]) -> dict[str, Mark]:
    """Those of the marks that still have a maximum, each with its share of it."""
    scaled = {}
    for item, mark in marks.items():
        if item in maxima:
            score = _scaled(mark.score, mark.max_score, maxima[item])
            rubric = scaled_items(mark.rubric, mark.max_score, maxima[item])
            scaled[item] = replace(mark, score=score, max_score=maxima[item], rubric=rubric)
    return scaled


def _scaled(score: float | None, before: float, most: float) -> float | None:
    if not score or before == most:
        return score
    return min(round(score / before * most, 6), most)


def _rubric_heading(item: str) -> str:
    return as_text(f"{item} rubric")


def _scaling_note(what: str, before: float, most: float) -> str:
    return f"{what} were out of {points(before)}, and keep their share of {points(most)}."


def _shortened(answers: str) -> str:
    if len(answers) <= _LONGEST:
        return answers
    return f"{answers[:_LONGEST]}\n[Cut: open the files]"
