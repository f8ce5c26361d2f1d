"""A report folder that is open for review, while others may write to it too.

Nothing is kept only in memory. Each change goes into a sheet at once, under the lock that `grade`
and other markers take, and whatever anyone else has saved is read again before it is used.
"""

import secrets
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace

from fairdraw.errors import InputError
from fairdraw.grading import changes
from fairdraw.grading.attempts import standing_choice
from fairdraw.grading.attribution import Team
from fairdraw.grading.bindings import BindingsSheet
from fairdraw.grading.decisions import open_report
from fairdraw.grading.edits import Change, EditLog, Field, Value, value_in
from fairdraw.grading.journal import FOLDER, MARKS_LOCK, RESULTS, locked
from fairdraw.grading.marks import (
    MarksSheet,
    OverridesSheet,
    directory_of,
    exercise_maxima,
    item_maxima,
    with_decisions,
)
from fairdraw.grading.record import Decided, History
from fairdraw.grading.rubrics import Rubric, scaled_items
from fairdraw.grading.run import teams_in
from fairdraw.grading.sheets import NO_ANSWER, stamp
from fairdraw.reports.clusters import Cluster, clusters
from fairdraw.reports.files import write_atomically
from fairdraw.reports.folder import write_reports
from fairdraw.reports.records import Mark, Results, RubricItem


class Busy(InputError):
    """A run has the folder. The same change can be made once that has ended."""


class LastRun:
    """The results and the record, as `grade` left them."""

    def __init__(self, out: Path) -> None:
        self.out, self.record_path = out, out / FOLDER / "record.json"
        self.note_saved()
        self.journal, self.results = open_report(out, evidence=True)
        self.log = EditLog(out)
        self.items, self.exercises = item_maxima(self.results), exercise_maxima(self.results)
        #: What stands for each id in an address, where it would give a name away.
        self.keys = {each.id: key_of(each.id) for each in self.results.submissions}
        self.ids = {key: id for id, key in self.keys.items()}
        #: The results that the static pages show.
        self.published = self.results

    def note_saved(self) -> None:
        self._stamps = self._stamps_now()

    def is_outdated(self) -> bool:
        return self._stamps != self._stamps_now()

    def files(self, id: str) -> str:
        """The digest of the files that count for a submission."""
        if reported := self.journal.record.reported.get(id):
            return reported.files
        raise InputError(f"{self.out}: its reports are out of date. Run `grade` first.")

    def is_waiting(self, id: str) -> bool:
        """Whether a submission's attempts conflict."""
        reported = self.journal.record.reported.get(id)
        return reported is not None and reported.is_waiting

    @cached_property
    def clusters(self) -> list[Cluster]:
        return clusters(self.results)

    @cached_property
    def teams(self) -> dict[str, Team]:
        return teams_in(self.journal, History(self.journal.record)).teams

    def attempts(self, id: str) -> list[int]:
        if id in self.teams:
            return [each.number for each in self.teams[id].attempts]
        return []

    def chosen(self, id: str) -> tuple[int, ...]:
        """The attempts that the instructor has said should count, if any."""
        choice = standing_choice(History(self.journal.record).choices, set(self.attempts(id)))
        return choice.chosen if choice else ()

    def _stamps_now(self) -> object:
        return stamp(self.out / RESULTS), stamp(self.record_path)


def key_of(id: str) -> str:
    return sha256(id.encode()).hexdigest()[:12]


class Sheets:
    """The marks, overrides, bindings and rubrics, as they stand over the last run."""

    def __init__(self, run: LastRun) -> None:
        self.run = run
        out, items, exercises = run.out, run.items, run.exercises
        self.directory = directory = directory_of(run.results, run.journal.record)
        self.decided = {each.id: Decided.shown_in(each) for each in run.published.submissions}
        self.decided |= directory.recall()
        #: The instructor's calls that the verdicts were reached with.
        self.judged_calls = {id: dict(each.calls) for id, each in self.decided.items()}

        self.marks = MarksSheet(out, directory, self.decided, items, items)
        self._overrides = OverridesSheet(out, directory, self.decided, exercises, exercises)
        self._bindings = BindingsSheet(out, directory, self.decided, exercises, run.results)
        self._rubrics_path = out / FOLDER / "rubrics.json"
        self._rubrics_stamp, self._rubrics = stamp(self._rubrics_path), self._read_rubrics()
        self.note_change()

    def note_change(self) -> None:
        """Forget what was worked out from the sheets. Open pages see the new version."""
        self.version = secrets.token_hex(6)
        self._results: Results | None = None
        self._overwritten: list[Change] | None = None

    def is_outdated(self) -> bool:
        tables = self.marks.sheet, self._overrides.sheet, self._bindings.sheet
        is_saved = any(table.is_outdated() for table in tables)
        return is_saved or stamp(self._rubrics_path) != self._rubrics_stamp

    def results(self) -> Results:
        if self._results is None:
            results = with_decisions(self.run.published, self.decided, self.run.items)
            self._results = replace(results, rewritten=self.marks.rewritten())
        return self._results

    def overwritten(self) -> list[Change]:
        if self._overwritten is None:
            self._overwritten = self.run.log.overwritten(self.directory, self.value)
        return self._overwritten

    def awaits_verdict(self, id: str) -> bool:
        return self.decided[id].calls != self.judged_calls[id]

    def is_regrade_due(self) -> bool:
        return self.run.journal.record.is_ahead or any(map(self.awaits_verdict, self.decided))

    def value(self, field: Field) -> Value:
        return value_in(self.decided[field.id], field)

    def write(self, edits: Sequence[Change]) -> None:
        """Give each field its new value, and save the sheets that hold them."""
        tables = {self._put(change.field, change.after) for change in edits}
        for table in tables:
            table.sheet.save()
        self.remember(edits)

    def remember(self, edits: Sequence[Change]) -> None:
        if edits:
            self.run.log.add(edits)

    def uses(self, item: str) -> Counter[RubricItem]:
        """How many submissions have each item of a question's rubric."""
        marks = (each.marks.get(item) for each in self.decided.values())
        return Counter(reason for mark in marks if mark for reason in mark.rubric)

    def rubric(self, item: str) -> Rubric:
        """A question's rubric. An item that was typed into `marks.csv` joins it."""
        most, used = self.run.items[item], self.uses(item)
        kept = self._rubrics.get(item) or Rubric(most, any(each.points > 0 for each in used))
        items = dict.fromkeys([*scaled_items(kept.items, kept.out_of, most), *used])
        return Rubric(most, kept.adds_up, tuple(items))

    def write_rubric(self, item: str, rubric: Rubric) -> None:
        self._rubrics[item] = rubric
        write_atomically(self._rubrics_path, msgspec.json.encode(self._rubrics))
        self._rubrics_stamp = stamp(self._rubrics_path)

    def _put(self, field: Field, value: Value) -> MarksSheet | OverridesSheet | BindingsSheet:
        id, subject = field.id, field.subject
        if field.kind == "call":
            call = "" if value.text == NO_ANSWER else value.text or None
            self._bindings.set_call(id, subject, call)
            return self._bindings
        if field.kind == "override":
            if value.score is None:
                self._overrides.remove_override(id, subject)
            else:
                most = self.run.exercises[subject]
                override = Mark(item=subject, score=value.score, max_score=most, comment=value.text)
                self._overrides.set_override(id, override, value.mistake)
            return self._overrides

        if not subject:
            self.marks.set_comment(id, value.text)
            return self.marks
        blank = Mark(item=subject, score=None, max_score=self.run.items[subject])
        mark = self.decided[id].marks.get(subject, blank)
        if field.kind == "comment":
            self.marks.set_mark(id, replace(mark, comment=value.text))
        else:
            self.marks.set_mark(id, replace(mark, score=value.score, rubric=value.rubric))
        return self.marks

    def _read_rubrics(self) -> dict[str, Rubric]:
        path = self._rubrics_path
        try:
            return msgspec.json.decode(path.read_bytes(), type=dict[str, Rubric])
        except FileNotFoundError:
            return {}
        except msgspec.DecodeError as error:
            raise InputError(
                f"{path}: it is damaged ({error}). Delete it: marks.csv has the items in use."
            ) from None


class Report:
    """Shared by the server's threads. Locks are taken in this order: run, threads, marks."""

    def __init__(self, out: Path) -> None:
        self.out = out.resolve()
        self._threads = threading.RLock()
        self._run = LastRun(self.out)
        self._sheets: Sheets | None = None
        self._is_publishing = False

    @contextmanager
    def reading(self) -> Iterator[Sheets]:
        """The sheets as they are on disk. No thread changes them meanwhile."""
        with self._threads:
            sheets = self._sheets
            if sheets is None or self._is_run_outdated() or sheets.is_outdated():
                with locked(self.out, lambda: None, MARKS_LOCK):
                    sheets = self._up_to_date()
            yield sheets

    @contextmanager
    def editing(self) -> Iterator[Sheets]:
        """The same, with no other marker or run changing them either."""
        with self._threads, locked(self.out, lambda: None, MARKS_LOCK):
            sheets = self._up_to_date()
            try:
                yield sheets
            except (InputError, OSError):
                self._sheets = None  # They may hold what could not be written.
                raise
            sheets.note_change()

    @contextmanager
    def without_a_run(self) -> Iterator[None]:
        """Keep `grade` waiting, or raise `Busy` if it has begun."""

        def refuse() -> None:
            raise Busy("The class is being graded. This is saved as soon as that ends.")

        with locked(self.out, refuse):
            yield

    def is_published(self) -> bool:
        """Whether the static pages show the marks and overrides as they stand."""
        with self.reading() as sheets:
            now, shown = sheets.results(), sheets.run.published
        pairs = zip(now.submissions, shown.submissions, strict=True)
        is_same = all(Decided.shown_in(new) == Decided.shown_in(old) for new, old in pairs)
        return is_same and now.rewritten == shown.rewritten

    def publish(self) -> None:
        """Bring the record, `results.json`, `grades.csv` and the static pages up to date.

        Marking goes on meanwhile. Scores count as moved from what they were at the last run.
        """
        with self.without_a_run():
            with self.reading() as sheets:
                run, results = sheets.run, sheets.results()
                record = run.journal.record
                for id, accounts in sheets.directory.accounts.items():
                    for account in accounts:
                        record.decided.pop(account, None)
                    record.decided[accounts[0]] = _as_judged(sheets, id)
                self._is_publishing = True
            try:
                before = {each.id: [each] for each in run.results.submissions}
                results = replace(results, moved=changes.moves(results, before))
                if record.reported.keys() >= before.keys():
                    unsent = changes.unsent_pages(run.journal, results, before)
                    results = replace(results, unsent=unsent)
                # One of format 1 is left for `grade` to convert, which knows if it was moved.
                if run.record_path.exists():
                    run.journal.save()
                write_reports(results, self.out)
                with self._threads:
                    shown, run.published = run.published, results
                    if self._sheets and shown.unsent != results.unsent:
                        self._sheets.note_change()
            finally:
                run.note_saved()
                self._is_publishing = False

    def _is_run_outdated(self) -> bool:
        return not self._is_publishing and self._run.is_outdated()

    def _up_to_date(self) -> Sheets:
        if self._is_run_outdated():
            self._run, self._sheets = LastRun(self.out), None
        if self._sheets is None or self._sheets.is_outdated():
            self._sheets = Sheets(self._run)
        return self._sheets


def _as_judged(sheets: Sheets, id: str) -> Decided:
    """A copy of what is decided, less any call that has no verdict yet."""
    now = sheets.decided[id]
    calls, mistakes = sheets.judged_calls[id], dict(now.mistakes)
    return Decided(dict(now.marks), now.comment, dict(now.overrides), calls, mistakes)
