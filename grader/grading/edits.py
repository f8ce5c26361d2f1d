"""The changes that `review` makes to the three sheets, and the log that it keeps of them.

The sheets are the truth. The log is there for one accident: a spreadsheet that was opened earlier
is saved over them. That shows as cells which have gone back to a value that they once had.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from fairdraw.grading.journal import FOLDER
from fairdraw.grading.record import Decided
from fairdraw.grading.sheets import NO_ANSWER, SubmissionIndex
from fairdraw.reports.records import RubricItem


class Field(Struct, frozen=True, array_like=True):
    """One thing that the instructor may decide about one submission."""

    kind: Literal["mark", "comment", "override", "call"]
    id: str
    #: An exercise, or an item that is marked by hand. Empty for the comment on the whole.
    subject: str


class Value(Struct, frozen=True, omit_defaults=True):
    """What a field holds. `Value()` is a blank."""

    score: float | None = None
    rubric: tuple[RubricItem, ...] = ()
    #: A comment, an override's reason, or a call.
    text: str = ""
    #: For an override that a whole cluster was given: the mistake.
    mistake: str = ""


class Change(Struct, frozen=True):
    field: Field
    before: Value
    after: Value

    def reversed(self) -> "Change":
        return Change(self.field, self.after, self.before)


def value_in(decided: Decided, field: Field) -> Value:
    subject = field.subject
    match field.kind:
        case "mark" if mark := decided.marks.get(subject):
            return Value(score=mark.score, rubric=mark.rubric)
        case "comment" if mark := decided.marks.get(subject):
            return Value(text=mark.comment)
        case "comment" if not subject:
            return Value(text=decided.comment)
        case "override" if override := decided.overrides.get(subject):
            mistake = decided.mistakes.get(subject, "")
            return Value(score=override.score, text=override.comment, mistake=mistake)
        case "call" if subject in decided.calls:
            return Value(text=decided.calls[subject] or NO_ANSWER)
    return Value()


class EditLog:
    """`.journal/edits.jsonl`, which has a line for each save."""

    def __init__(self, out: Path) -> None:
        self._path = out / FOLDER / "edits.jsonl"
        self._bytes_read = 0
        #: The values that each field has had, the latest last.
        self._values: dict[Field, list[Value]] = defaultdict(list)

    def add(self, changes: Sequence[Change]) -> None:
        # The line break comes first, to end any line that a killed process left unfinished.
        with self._path.open("ab") as file:
            file.write(b"\n" + msgspec.json.encode(changes))

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def overwritten(self, index: SubmissionIndex, now: Callable[[Field], Value]) -> list[Change]:
        """The changes that would put back what the sheets have lost."""
        self._read_on()
        by_field: dict[Field, list[Value]] = defaultdict(list)
        for field, values in self._values.items():
            if id := index.today(field.id):
                by_field[Field(field.kind, id, field.subject)] += values
        lost = []
        for field, values in by_field.items():
            if (value := now(field)) != values[-1] and value in values:
                lost.append(Change(field, value, values[-1]))
        return lost

    def _read_on(self) -> None:
        if not self._path.exists():
            return
        with self._path.open("rb") as file:
            file.seek(self._bytes_read)
            for line in file:
                with suppress(msgspec.DecodeError):
                    for change in msgspec.json.decode(line, type=list[Change]):
                        self._values[change.field] += change.before, change.after
                    self._bytes_read = file.tell()
