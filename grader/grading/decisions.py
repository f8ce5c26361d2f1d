"""Reads what the instructor decided about submissions: `marks.csv` and `overrides.csv`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from fairdraw.errors import did_you_mean
from fairdraw.grading.scores import SubmissionScore
from fairdraw.lms.cells import column_for, mark_in, read_filled_in
from fairdraw.lms.roster import Roster, Student
from fairdraw.lms.tables import Row, Table, heading_key, rounding_hint
from fairdraw.reports.records import Mark, SubmissionResult
from fairdraw.reports.spreadsheet import as_text

MARKS, OVERRIDES = "marks.csv", "overrides.csv"
MARKS_HEADINGS = "id", "name", "answers", "comment", "version"
OVERRIDES_HEADINGS = "id", "exercise", "score", "reason"

Graded = SubmissionResult | SubmissionScore


@dataclass
class Decision:
    """All that was decided about one submission."""

    marks: dict[str, Mark] = field(default_factory=dict)
    comment: str = ""
    #: By exercise: its score, and the reason.
    overrides: dict[str, tuple[float, str]] = field(default_factory=dict)

    @classmethod
    def recorded_in(cls, submission: Graded) -> "Decision":
        overrides = {
            each.id: (each.score, each.override.reason)
            for each in submission.exercises
            if each.override and each.score is not None
        }
        return cls({mark.item: mark for mark in submission.marks}, submission.comment, overrides)

    @property
    def is_marked(self) -> bool:
        marks = self.marks.values()
        return bool(self.comment) or any(m.score is not None or m.comment for m in marks)


class Reassigned(NamedTuple):
    """What the work that had an id is called now, and in its download."""

    id: str
    download_id: str


class Submissions:
    """Finds the submission that a row names, whatever a spreadsheet did to its id."""

    def __init__(self, graded: Sequence[Graded], recorded: Sequence[Graded]) -> None:
        self._graded = graded
        self._exactly = {each.id: each for each in graded}
        #: The ids that have passed to other work since the last run.
        self.reassigned = {
            old.id: Reassigned(same.id, old.hand_in.download_id)
            for old in recorded
            if old.id in self._exactly and old.hand_in and old.hand_in.download_id
            if (same := self._as_downloaded.get(old.hand_in.download_id)) and same.id != old.id
        }

    def named_in(self, row: Row, column: int) -> Graded | None:
        text = row.text(column)
        if text in self.reassigned:
            return None
        if text in self._exactly:
            return self._exactly[text]
        numbers = sorted({match.line for match in self._loosely.matches(text.removeprefix("'"))})
        if len(numbers) > 1:
            fitting = " and ".join(repr(self._graded[number].id) for number in numbers[:2])
            raise row.error(f"{text!r} fits both {fitting}.")
        return self._graded[numbers[0]] if numbers else None

    def require(self, row: Row, column: int) -> Graded:
        if submission := self.named_in(row, column):
            return submission
        if not (text := row.text(column)):
            raise row.error("it has no id.")
        if work := self.reassigned.get(text):
            raise row.error(
                f"it was written for the work that is now {work.id!r}, and {text!r} is other work."
                f" Put {work.download_id!r} in place of its id."
            )
        # The row may have been filled in before a roster gave the submission its id.
        if text in self._as_downloaded:
            return self._as_downloaded[text]
        hint = rounding_hint(text) or did_you_mean(text, self._exactly)
        raise row.error(f"{text!r} matches no submission.{hint}")

    @cached_property
    def _as_downloaded(self) -> dict[str, Graded]:
        return {each.hand_in.download_id: each for each in self._graded if each.hand_in}

    @cached_property
    def _loosely(self) -> Roster:
        """Each submission as it is spelt in the sheet, and under each of its people."""
        names = []
        for number, each in enumerate(self._graded):
            names.append(Student(as_text(each.id).removeprefix("'"), line=number))
            for person in each.hand_in.people if each.hand_in else ():
                names.append(Student("", person.name, person.email, person.id, line=number))
        return Roster(names, Path())


class Decisions:
    """The two files in a folder of results. Either may be absent.

    Where a row of marks or a whole file has been lost, what was `recorded` last time stands.
    """

    def __init__(
        self,
        folder: Path,
        graded: Sequence[Graded],
        items: Mapping[str, float],
        recorded: Sequence[Graded],
    ) -> None:
        self.items = items
        self._submissions = Submissions(graded, recorded)
        renamed = {old: work.id for old, work in self._submissions.reassigned.items()}
        earlier = {each.id: each for each in recorded if each.id not in renamed}
        earlier |= {renamed[each.id]: each for each in recorded if each.id in renamed}
        self.by_id = {
            each.id: Decision.recorded_in(earlier[each.id]) if each.id in earlier else Decision()
            for each in graded
        }
        self.sheet: Table | None = None
        self.sheet_saved = last_saved(folder / MARKS)
        #: The sheet's row for each submission that has one.
        self.rows: dict[str, Row] = {}
        if self.sheet_saved is not None:
            self.sheet = read_filled_in(folder / MARKS, MARKS_HEADINGS)
            self._read_marks(self.sheet)
        if (folder / OVERRIDES).exists():
            self._read_overrides(read_filled_in(folder / OVERRIDES, OVERRIDES_HEADINGS))

    def _read_marks(self, sheet: Table) -> None:
        id = sheet.require("id")
        for row, decision in self._marked_rows(sheet):
            # A row that nobody has filled in may outlive its submission.
            find = self._submissions.require if decision.is_marked else self._submissions.named_in
            if submission := find(row, id):
                # Two who were graded apart and are now a group have a row each.
                if (first := self.rows.get(submission.id)) and not decision.is_marked:
                    continue
                if first and self.by_id[submission.id].is_marked:
                    raise row.error(f"{submission.id!r} already has row {first.line}.")
                self.rows[submission.id] = row
                decision.overrides = self.by_id[submission.id].overrides
                self.by_id[submission.id] = decision

    def _marked_rows(self, sheet: Table) -> Iterator[tuple[Row, Decision]]:
        comment = sheet.column("comment", "comments")
        columns = {item: item_columns(sheet, item) for item in self.items}
        for row in sheet.rows:
            marks = {
                item: Mark(
                    item=item,
                    score=mark_in(row, score, self.items[item]),
                    max_score=self.items[item],
                    comment=_words(row, remark),
                )
                for item, (score, remark) in columns.items()
            }
            yield row, Decision(marks, _words(row, comment))

    def _read_overrides(self, table: Table) -> None:
        id, exercise, score, reason = map(table.require, OVERRIDES_HEADINGS)
        for decision in self.by_id.values():
            decision.overrides = {}
        for row in table.rows:
            submission = self._submissions.require(row, id)
            most = {each.id: each.max_score for each in submission.exercises}
            text = row.text(exercise)
            alike = (name for name in most if heading_key(name) == heading_key(text))
            if (name := text if text in most else next(alike, None)) is None:
                raise row.error(f"no exercise is called {text!r}.{did_you_mean(text, most)}")
            if (mark := mark_in(row, score, most[name])) is None or not row.text(reason):
                raise row.error("an override needs a score and a reason.")
            if name in self.by_id[submission.id].overrides:
                raise row.error(f"an earlier row overrides {name} for {submission.id!r} too.")
            self.by_id[submission.id].overrides[name] = mark, _words(row, reason)


def item_columns(sheet: Table, item: str) -> tuple[int | None, int | None]:
    """Those of an item's mark and of its comment."""
    return column_for(sheet, item, MARKS_HEADINGS), sheet.column(as_text(f"{item} comment"))


def last_saved(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _words(row: Row, column: int | None) -> str:
    return row.text(column).replace("\r\n", "\n")
