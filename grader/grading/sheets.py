"""What `marks.csv`, `overrides.csv` and `bindings.csv` share: whose a row is, and safe saving."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from pathlib import Path

from fairdraw.errors import InputError, did_you_mean
from fairdraw.grading.journal import FOLDER
from fairdraw.grading.record import Decided, Record
from fairdraw.lms.roster import Roster, Student
from fairdraw.lms.tables import (
    Dialect,
    Row,
    Table,
    filled_in,
    heading_key,
    is_rounded,
    read_table,
    rounding_hint,
)
from fairdraw.reports.files import write_atomically
from fairdraw.reports.records import HandIn
from fairdraw.reports.spreadsheet import FORMULA_START, as_text

#: The length of a digest in a row's version.
DIGITS = 8
#: In place of a call, this says that there is no answer.
NO_ANSWER = "none"
#: What a spreadsheet would run as a formula, with any apostrophes that already stop that.
_FORMULA = re.compile(f"'*{FORMULA_START}")


class EditableTable:
    """A copy of a table that the instructor edits. It is saved in the form in which it came."""

    def __init__(self, path: Path, headings: Collection[str], header: Sequence[str]) -> None:
        """`headings` are all that it may have. A file that is not there starts with `header`."""
        self._csv, self.path = path, filled_in(path)
        self._saved = stamp(self.path)
        self.exists = self._saved is not None
        if self.exists:
            self.table = read_table(self.path, headings)
        else:
            self.table = Table(self.path, Dialect(), [list(header)], 0)
        self._lines = [list(cells) for cells in self.table.raw]
        self.header = self._lines[self.table.header_line - 1]
        self.rows = [Row(self.table, r.line, self._lines[r.line - 1]) for r in self.table.rows]
        self._written = self.table.raw
        self._removed: set[int] = set()
        self._added: dict[str, int] = {}

    def column(self, *headings: str) -> int:
        """The column under any of these headings. If there is none, the first is added."""
        found = self.table.column(*headings)
        return self.add_column(headings[0]) if found is None else found

    def add_column(self, heading: str) -> int:
        if heading not in self._added:
            self._added[heading] = len(self.header)
            self.header.append(heading)
            for cells in self._lines[self.table.header_line :]:
                if cells:
                    cells.extend([""] * (len(self.header) - len(cells)))
        return self._added[heading]

    def add_row(self) -> Row:
        self._lines.append([""] * len(self.header))
        return Row(self.table, len(self._lines), self._lines[-1])

    def put(self, row: Row, column: int, text: str) -> None:
        if row.text(column) != text.strip():
            row.cells.extend([""] * (len(self.header) - len(row.cells)))
            row.cells[column] = text

    def put_number(self, row: Row, column: int, number: float | None) -> None:
        self.put(row, column, "" if number is None else self.table.dialect.number(number))

    def put_words(self, row: Row, column: int, words: str) -> None:
        """Write the instructor's words so that they stay text, and `words_in` gives them back."""
        self.put(row, column, f"'{words}" if _FORMULA.match(words) else words)

    def remove(self, row: Row, ours: Collection[int | None]) -> None:
        """Remove a row, unless the instructor has typed in a column that is not `ours`."""
        if not any(cell.strip() for n, cell in enumerate(row.cells) if n not in ours):
            self._removed.add(row.line)

    def save(self) -> None:
        """Write it, if anything has changed."""
        if self.path != self._csv and self._csv.exists():
            # A copy of the folder could make the older file seem the newer again.
            with suppress(OSError):
                self._csv.replace(self._csv.parent / FOLDER / self._csv.name)
        lines = [cells for line, cells in enumerate(self._lines, 1) if line not in self._removed]
        if self.exists and lines == self._written:
            return
        content = self.table.encode(lines)
        if self._saved != stamp(self.path):
            raise InputError(f"{self.path}: it was saved just as rows were being added to it.")
        try:
            write_atomically(self.path, content)
        except OSError as error:
            raise InputError(f"{self.path}: it cannot be written ({error.strerror}).") from None
        self._saved, self.exists = stamp(self.path), True
        self._written = [list(cells) for cells in lines]

    def is_outdated(self) -> bool:
        """Whether anyone else has saved the table since it was read."""
        return filled_in(self._csv) != self.path or stamp(self.path) != self._saved


def stamp(path: Path) -> tuple[int, ...] | None:
    """What changes whenever a file is saved. None if it is not there."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def words_in(row: Row, column: int | None) -> str:
    text = row.text(column).replace("\r\n", "\n")
    return text.removeprefix("'") if _FORMULA.match(text) else text


class SubmissionIndex:
    """Finds the submission that a row names, by any id that it has now or has had.

    An id is only a label. What lasts is the account of a sender, so an earlier id leads to its
    account, and that to the submission which has the account today.
    """

    def __init__(
        self,
        hand_ins: Mapping[str, HandIn],
        accounts: Mapping[str, Sequence[str]],
        record: Record,
    ) -> None:
        """The first two are by today's ids. The record has the earlier ones."""
        self.hand_ins, self.accounts = hand_ins, accounts
        self._names, self._decided = dict(record.names), dict(record.decided)
        self._holders = {account: id for id, own in accounts.items() for account in own}

    def today(self, earlier_id: str) -> str | None:
        """The id of the submission that went by this one, unless it no longer counts."""
        holder = self._holders.get(self._names.get(earlier_id, ""))
        return holder or (earlier_id if earlier_id in self.hand_ins else None)

    def recall(self) -> dict[str, Decided]:
        """What was decided about each submission, from what hangs on each account."""
        recalled = {}
        for id, accounts in self.accounts.items():
            former = self._names.get(id, "")
            keys = [*accounts] if former in self._holders else [*accounts, former]
            known = [self._decided[key] for key in keys if key in self._decided]
            recalled[id] = deepcopy(known[0]) if known else Decided()
        return recalled

    def withdrawn(self) -> dict[str, Decided]:
        """What was decided about work that no longer counts, by an id that it went by."""
        ids = {account: id for id, account in self._names.items() if not self.today(id)}
        return {ids[account]: each for account, each in self._decided.items() if account in ids}

    def find(self, row: Row, column: int, version: str = "", name: str = "") -> str | None:
        """The id of the submission that a row names, if any.

        The row's `version` and `name` tell a long number that a spreadsheet has rounded.
        """
        text = self._unrounded(row.text(column), version, name)
        if text in self.hand_ins:
            return text if self.today(text) == text else None
        if text in self._by_person:
            return self._by_person[text]
        if text in self._names:
            return self.today(text)
        if fitting := self._fitting(row, text, self._forgiving):
            return fitting
        if former := self._fitting(row, text, self._forgiving_of_former_ids):
            return self.today(former)
        return None

    def require(self, row: Row, column: int, version: str = "", name: str = "") -> str | None:
        """Like `find`, but a row that names nobody is an error. None means withdrawn work."""
        if id := self.find(row, column, version, name):
            return id
        text = self._unrounded(row.text(column), version, name)
        if not text:
            raise row.error("it has no id.")
        if text in self.hand_ins and (now := self.today(text)):
            raise row.error(
                f"it was written for the work that is now {now!r}, and {text!r} is other work."
                f" Put {self.hand_ins[now].download_id or now!r} in place of its id."
            )
        if text in self._names or self._fitting(row, text, self._forgiving_of_former_ids):
            return None
        hint = rounding_hint(text) or did_you_mean(text, self.hand_ins)
        raise row.error(f"{text!r} matches no submission.{hint}")

    def is_outdated(self, text: str, id: str) -> bool:
        """Whether a row that names the submission `id` in this way should be given that id."""
        if is_rounded(text):
            return text != id
        return text != id and text in self._names and text not in self._by_person

    def id_in(self, version: str) -> str | None:
        """The id whose `tag` a version ends with."""
        return self._tagged.get(version.lower().partition("-")[2])

    def _unrounded(self, text: str, version: str, name: str) -> str:
        """The id that a spreadsheet has rounded to `text`, or else `text` itself."""
        if not is_rounded(text) or text in self.hand_ins:
            return text
        named = self._forgiving.find(name, ["name"]) if name else None
        return self.id_in(version) or (named.group if named else text)

    def _fitting(self, row: Row, text: str, index: Roster) -> str | None:
        ids = sorted({each.group for each in index.matches(text.removeprefix("'"))})
        if len(ids) > 1:
            raise row.error(f"{text!r} fits both {ids[0]!r} and {ids[1]!r}.")
        return ids[0] if ids else None

    @cached_property
    def _by_person(self) -> dict[str, str]:
        return {person.id: id for id, each in self.hand_ins.items() for person in each.people}

    @cached_property
    def _tagged(self) -> dict[str, str]:
        return {tag(id): id for id in (*self._names, *self.hand_ins)}

    @cached_property
    def _forgiving(self) -> Roster:
        """An index that forgives lost zeros and letter case.

        It is a roster in which each submission is a group.
        """
        entries = []
        for id, hand_in in self.hand_ins.items():
            spelt = as_text(id).removeprefix("'")
            entries.append(Student(spelt, lms_id=hand_in.download_id, group=id))
            for person in hand_in.people:
                entries.append(Student("", person.name, person.email, person.id, group=id))
        return Roster(entries, Path())

    @cached_property
    def _forgiving_of_former_ids(self) -> Roster:
        entries = [Student(as_text(id).removeprefix("'"), group=id) for id in self._names]
        return Roster(entries, Path())


def exercise_in(row: Row, column: int, ids: Collection[str]) -> str | None:
    """The exercise that a row names, however its letter case and underscores were typed."""
    text = row.text(column)
    if text in ids:
        return text
    return next((id for id in ids if heading_key(id) == heading_key(text)), None)


def require_exercise(row: Row, column: int, ids: Collection[str]) -> str:
    if (id := exercise_in(row, column, ids)) is None:
        text = row.text(column)
        raise row.error(f"no exercise is called {text!r}.{did_you_mean(text, ids)}")
    return id


def tag(text: str) -> str:
    """A short digest that is blind to white space, which spreadsheets change."""
    squeezed = "".join(text.split()).encode(errors="surrogatepass")
    return hashlib.sha256(squeezed).hexdigest()[:DIGITS]
