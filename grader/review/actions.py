"""What a page may ask to have saved. Each action gives back another that undoes it.

An action says what its page showed. If a field holds something else by now, another marker or a
spreadsheet has changed it, and the action is refused until its marker insists. An action that has
already taken effect does nothing, so one whose reply was lost can safely be sent again.
"""

from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from fairdraw.grading.edits import Change, Field, Value
from fairdraw.grading.record import Choice
from fairdraw.grading.rubrics import Rubric
from fairdraw.grading.sheets import NO_ANSWER
from fairdraw.lms.numbers_and_dates import parse_number
from fairdraw.reports.clusters import mistake_in
from fairdraw.reports.records import RubricItem
from fairdraw.reports.text import counted, points, signed, visible
from fairdraw.review.credit import field_of, gains_from, is_open
from fairdraw.review.report import Sheets

#: Characters. Excel's cells hold three times as many.
LONGEST_TEXT = 10_000


class Refused(Exception):
    """What was typed cannot be saved. Nothing has changed."""


class Conflict(Refused):
    """It would overwrite what someone else has saved."""


class Done(NamedTuple):
    #: None if nothing changed.
    undo: "Action | None"
    #: What was done, in a few words.
    summary: str


class Action(Struct, frozen=True, kw_only=True, tag_field="do", tag=True, omit_defaults=True):
    #: The marker has seen the other's value, and wants their own.
    insists: bool = False

    def perform(self, sheets: Sheets) -> Done:
        raise NotImplementedError

    def changes_verdicts(self) -> bool:
        return False


class Put(Action, frozen=True, kw_only=True):
    """Sets fields to given values: all of them, or none."""

    changes: list[Change]
    summary: str

    def perform(self, sheets: Sheets) -> Done:
        due = []
        for change in self.changes:
            now = _value(sheets, change.field)
            if now == change.after:
                continue
            if now != change.before and not self.insists:
                raise Conflict(f"It was changed elsewhere, and is now {described(now)}.")
            _require_within(change.after.score, _maximum(sheets, change.field))
            due.append(Change(change.field, now, change.after))
        sheets.write(due)
        undo = Put(changes=[change.reversed() for change in due], summary=self.summary)
        return Done(undo if due else None, self.summary)

    def changes_verdicts(self) -> bool:
        return any(change.field.kind == "call" for change in self.changes)


class Edit(Action, frozen=True, kw_only=True):
    """Changes one field, in which the page showed the value `seen`."""

    summary: ClassVar[str]
    field: Field
    seen: Value

    def edited(self, value: Value, sheets: Sheets) -> Value:
        raise NotImplementedError

    def perform(self, sheets: Sheets) -> Done:
        now = _value(sheets, self.field)
        before = now if self.insists else self.seen
        change = Change(self.field, before, self.edited(before, sheets))
        return Put(changes=[change], summary=self.summary).perform(sheets)

    def changes_verdicts(self) -> bool:
        return self.field.kind == "call"


class Score(Edit, frozen=True, kw_only=True):
    summary = "the mark"
    score: str

    def edited(self, value: Value, sheets: Sheets) -> Value:
        if not self.score.strip():
            return Value()
        return replace(value, score=typed_number(self.score))


class Tick(Edit, frozen=True, kw_only=True):
    """Applies an item of the rubric, or takes it off."""

    summary = "the rubric item"
    item: RubricItem
    on: bool

    def edited(self, value: Value, sheets: Sheets) -> Value:
        rubric = sheets.rubric(self.field.subject)
        if self.on and self.item not in rubric.items:
            raise Refused("That item of the rubric was changed elsewhere. Choose it again.")
        items = {*value.rubric, self.item} if self.on else {*value.rubric} - {self.item}
        return _with_items(value, items, rubric)


class Comment(Edit, frozen=True, kw_only=True):
    summary = "the comment"
    text: str

    def edited(self, value: Value, sheets: Sheets) -> Value:
        return Value(text=_words(self.text))


class Override(Edit, frozen=True, kw_only=True):
    summary = "the override"
    score: str
    text: str

    def edited(self, value: Value, sheets: Sheets) -> Value:
        return _override(self.score, self.text)


class Bind(Edit, frozen=True, kw_only=True):
    summary = "the call"
    text: str

    def edited(self, value: Value, sheets: Sheets) -> Value:
        call = " ".join(_words(self.text).splitlines())
        return Value(text=NO_ANSWER if call.casefold() == NO_ANSWER else call)


class GiveCredit(Action, frozen=True, kw_only=True):
    """Overrides the score of a cluster's members, but for those who have their own override."""

    exercise: str
    members: list[str]
    seen: Value
    score: str
    text: str

    def perform(self, sheets: Sheets) -> Done:
        credit, members, changes = _override(self.score, self.text), set(self.members), []
        for cluster in sheets.run.clusters:
            for failure in cluster.failures:
                if failure.result.id != self.exercise or failure.submission.id not in members:
                    continue
                field, mistake = field_of(failure), mistake_in(failure.result)
                now = sheets.value(field)
                if now != Value() and not now.mistake:
                    continue
                before = now if is_open(now) else replace(self.seen, mistake=now.mistake)
                after = replace(credit, mistake=mistake) if gains_from(failure, credit) else Value()
                changes.append(Change(field, before, after))
        summary = f"the credit for {counted(len(changes), 'submission')}"
        return Put(changes=changes, summary=summary, insists=self.insists).perform(sheets)


class ReplaceItem(Action, frozen=True, kw_only=True):
    """Adds, changes or deletes an item of a rubric, for everyone who has it."""

    question: str
    old: RubricItem | None
    new: RubricItem | None
    place: int
    #: Marks that are to change in exactly this way, unless they have changed otherwise since.
    exact: list[Change]

    def perform(self, sheets: Sheets) -> Done:
        rubric, old, new = _rubric(sheets, self.question), self.old, self.new
        summary = "the change to the rubric"
        if old == new or (old and old not in rubric.items and new in (*rubric.items, None)):
            return Done(None, summary)
        if old and old not in rubric.items:
            raise Refused("That item of the rubric was changed elsewhere.")
        if new in rubric.items and (not old or old in sheets.uses(self.question)):
            raise Refused("The rubric has that item already.")

        place = rubric.items.index(old) if old else self.place
        items = [each for each in rubric.items if each not in (old, new)]
        items[place:place] = [new] if new else []
        rubric = replace(rubric, items=tuple(items))
        changes = list(self._changes(sheets, rubric))
        sheets.write(changes)
        sheets.write_rubric(self.question, rubric)
        exact = [change.reversed() for change in changes]
        undo = ReplaceItem(question=self.question, old=new, new=old, place=place, exact=exact)
        return Done(undo, summary)

    def _changes(self, sheets: Sheets, rubric: Rubric) -> Iterable[Change]:
        exact = {change.field: change for change in self.exact}
        for id in sheets.decided:
            field = Field("mark", id, self.question)
            now = sheets.value(field)
            if field in exact and exact[field].before == now:
                yield exact[field]
            elif self.old in now.rubric or (field in exact and not self.old):
                after = _with_items(now, {*now.rubric, self.new}, rubric)
                # A mark that was taken back in the spreadsheet stays so.
                is_taken_back = now.rubric and now.score is None
                yield Change(field, now, replace(after, score=None) if is_taken_back else after)


class AddItem(Edit, frozen=True, kw_only=True):
    """Adds an item to the rubric, and applies it to the answer in view."""

    points: str
    text: str

    def perform(self, sheets: Sheets) -> Done:
        question, now = self.field.subject, _value(sheets, self.field)
        rubric = _rubric(sheets, question)
        item = _item(self.points, self.text, rubric)
        if item in rubric.items:
            tick = Tick(field=self.field, seen=self.seen, item=item, on=True, insists=self.insists)
            return tick.perform(sheets)
        if now != self.seen and not self.insists:
            raise Conflict(f"The mark was changed elsewhere, and is now {described(now)}.")
        after = _with_items(now, {*now.rubric, item}, replace(rubric, items=(*rubric.items, item)))
        place, exact = len(rubric.items), [Change(self.field, now, after)]
        adding = ReplaceItem(question=question, old=None, new=item, place=place, exact=exact)
        return adding.perform(sheets)


class ChangeItem(Action, frozen=True, kw_only=True):
    question: str
    item: RubricItem
    points: str
    text: str

    def perform(self, sheets: Sheets) -> Done:
        new = _item(self.points, self.text, _rubric(sheets, self.question))
        replacing = ReplaceItem(question=self.question, old=self.item, new=new, place=0, exact=[])
        return replacing.perform(sheets)


class CountFrom(Action, frozen=True, kw_only=True):
    """Says whether a question's marks count up from zero, or down from full marks."""

    question: str
    adds_up: bool

    def perform(self, sheets: Sheets) -> Done:
        rubric, summary = _rubric(sheets, self.question), "the way of counting"
        if rubric.adds_up == self.adds_up:
            return Done(None, summary)
        if sheets.uses(self.question):
            raise Refused("The rubric is in use, and its marks would change.")
        sheets.write_rubric(self.question, replace(rubric, adds_up=self.adds_up))
        return Done(CountFrom(question=self.question, adds_up=rubric.adds_up), summary)


class KeepMarks(Action, frozen=True, kw_only=True):
    """Says that the marks are right for answers that have changed since they were given."""

    id: str
    keep: bool = True

    def perform(self, sheets: Sheets) -> Done:
        _value(sheets, Field("comment", self.id, ""))
        sheets.marks.set_rewritten(self.id, not self.keep)
        sheets.marks.sheet.save()
        return Done(KeepMarks(id=self.id, keep=not self.keep), "keeping the marks")


class AcceptSheets(Action, frozen=True, kw_only=True):
    """Says that what the sheets seemed to have lost was changed on purpose."""

    changes: list[Change]

    def perform(self, sheets: Sheets) -> Done:
        sheets.remember([change.reversed() for change in self.changes])
        undo = AcceptSheets(changes=[change.reversed() for change in self.changes])
        return Done(undo, "accepting the sheets")


class Choose(Action, frozen=True, kw_only=True):
    """Says which attempts count. With none, the usual rules apply again."""

    id: str
    seen: tuple[int, ...]
    attempts: tuple[int, ...]

    def perform(self, sheets: Sheets) -> Done:
        run, summary = sheets.run, "the choice of attempts"
        own, now = run.attempts(self.id), run.chosen(self.id)
        if now == self.attempts:
            return Done(None, summary)
        if not own or not set(own).issuperset(self.attempts):
            raise Refused("Those attempts no longer count for this submission.")
        if now != self.seen and not self.insists:
            raise Conflict("Other attempts were chosen elsewhere.")
        choice = Choice(self.attempts, tuple(n for n in own if n not in self.attempts))
        if not self.attempts:
            choice = Choice(tuple(own), (), is_undoing=True)
        record = run.journal.record
        record.events.append(choice)
        record.is_ahead = True
        run.journal.save()
        return Done(Choose(id=self.id, seen=self.attempts, attempts=now), summary)

    def changes_verdicts(self) -> bool:
        return True


AnyAction = (
    Put
    | Score
    | Tick
    | Comment
    | Override
    | Bind
    | GiveCredit
    | ReplaceItem
    | AddItem
    | ChangeItem
    | CountFrom
    | KeepMarks
    | AcceptSheets
    | Choose
)


def _value(sheets: Sheets, field: Field) -> Value:
    """What a field holds. A run may have taken it away since the page was shown."""
    if field.id not in sheets.decided:
        raise Refused("That submission no longer counts, or has another id.")
    _maximum(sheets, field)
    return sheets.value(field)


def _maximum(sheets: Sheets, field: Field) -> float:
    if field.kind == "comment" and not field.subject:
        return 0
    maxima = sheets.run.exercises if field.kind in ("override", "call") else sheets.run.items
    if field.subject not in maxima:
        raise Refused(f"The assignment no longer has {field.subject}.")
    return maxima[field.subject]


def _rubric(sheets: Sheets, question: str) -> Rubric:
    _maximum(sheets, Field("mark", "", question))
    return sheets.rubric(question)


def _with_items(value: Value, items: Iterable[RubricItem | None], rubric: Rubric) -> Value:
    """A mark with those of the items that the rubric has, in its order."""
    after = tuple(each for each in rubric.items if each in items)
    if set(after) == set(value.rubric):
        return value
    return Value(score=rubric.remarked(value.score, value.rubric, after), rubric=after)


def _item(amount: str, text: str, rubric: Rubric) -> RubricItem:
    """A number with no sign is a deduction, unless the rubric adds up."""
    change, words = typed_number(amount.strip() or "0"), " ".join(_words(text).split())
    if not rubric.adds_up and not amount.strip().startswith("+"):
        change = -abs(change)
    if not words:
        raise Refused("An item needs a few words, which the student will read.")
    _require_within(abs(change), rubric.out_of)
    return RubricItem(change or 0.0, words)


def _override(score: str, reason: str) -> Value:
    if not score.strip() and not reason.strip():
        return Value()
    if not score.strip() or not reason.strip():
        raise Refused("It needs both a score and a reason, which the student will read.")
    return Value(score=typed_number(score), text=_words(reason))


def typed_number(text: str) -> float:
    try:
        return round(parse_number(text), 6)
    except ValueError as error:
        raise Refused(f"{error}.") from None


def _require_within(score: float | None, most: float) -> None:
    if score is not None and not 0 <= score <= most:
        raise Refused(f"{points(score)} is not from 0 to {points(most)}.")


def _words(text: str) -> str:
    if len(text) > LONGEST_TEXT:
        raise Refused(f"It is longer than {LONGEST_TEXT:,} characters.")
    return "\n".join(visible(text).splitlines()).strip()


def described(value: Value) -> str:
    parts = [] if value.score is None else [points(value.score)]
    parts += [f"{signed(item.points)} {item.text}" for item in value.rubric]
    if value.text:
        parts.append(f"“{value.text}”")
    return ", ".join(parts) or "blank"
