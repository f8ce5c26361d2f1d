"""Selects the statements of a document that one function needs, in either language.

A document is a list of top-level statements, and a *position* is an index into it: the moment
just before that statement runs. To give a name the value that it has at a position, keep the last
statement before it that sets the name, and each one since that changes it. What those read is
needed at their own positions, and so on. A function's body reads its globals when it is called, so
those are needed at the position of whoever calls it.

Syntax cannot show all that code does, and the selector does not try to be exact. Where a selection
misses something, the answer is judged again after a run of the whole document.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile

from fairdraw.submissions import limits
from fairdraw.submissions.program import Language
from fairdraw.submissions.statements import Statement


@dataclass
class Selection:
    #: In the order in which they must run.
    statements: list[Statement] = field(default_factory=list)
    #: The names that are read, but that neither the document nor the language provides.
    unknown: set[str] = field(default_factory=set)


class Document:
    """One file's statements in one language, with an index of who sets and reads each name."""

    def __init__(
        self, path: str, language: Language, statements: list[Statement], builtins: Collection[str]
    ) -> None:
        self.path, self.language, self.statements = path, language, statements
        self.position = {statement: number for number, statement in enumerate(statements)}
        self.functions = {name for s in statements if s.kind == "function" for name in s.sets}
        self.builtins = builtins
        self._wildcards = [s for s in statements if s.is_wildcard and not s.cell.dormant]
        self._readers: dict[str, list[Statement]] = defaultdict(list)
        self._body_readers: dict[str, set[str]] = defaultdict(set)
        self._body_changers: dict[str, set[str]] = defaultdict(set)
        writers: dict[str, list[Statement]] = defaultdict(list)
        for statement in statements:
            for name in statement.sets | statement.changes:
                writers[name].append(statement)
            for name in statement.body_reads:
                self._body_readers[name] |= statement.sets
            for name in statement.body_changes:
                self._body_changers[name] |= statement.sets
            if not (statement.is_declaration or statement.cell.dormant):
                for name in statement.reads:
                    self._readers[name].append(statement)
        #: The statements that set or change each name by themselves, in order.
        self.writers = {name: _in_force(name, found) for name, found in writers.items()}
        self._all_writers: dict[str, list[Statement]] = {}

    def users(self, names: Iterable[str]) -> set[Statement]:
        """The top-level code that reads any of the names, if only by calling a function."""
        reached, pending = set(names), list(names)
        while pending:
            callers = self._body_readers.get(pending.pop(), set()) - reached
            reached |= callers
            pending += callers
        return {statement for name in reached for statement in self._readers.get(name, [])}

    def uses_of(self, name: str, definition: Statement) -> list[Statement]:
        """The top-level code that uses this definition of a name, before another replaces it."""
        start = self.position[definition]
        setters = [self.position[s] for s in self.writers[name] if name in s.sets]
        end = min((number for number in setters if number > start), default=len(self.statements))
        uses = [s for s in self.users([name]) if start < self.position[s] <= end]
        uses = [use for use in uses if name not in use.changes]
        return sorted(uses, key=self.position.__getitem__)

    def select(
        self,
        roots: Iterable[Statement],
        names: Iterable[str],
        position: int,
        *,
        settled: Collection[str] = (),
        skipped: Collection[Statement] = (),
    ) -> Selection:
        """The `roots`, and all that it takes to call them and to read `names` at a position.

        The `settled` names have their values already, and `skipped` statements change nothing.
        """
        steps = limits.steps()
        #: Each statement that is kept, with those that must run before it.
        kept: dict[Statement, set[Statement]] = {}
        unknown = set()
        #: A name, the position at which it is read, and the statement that reads it there.
        pending: list[tuple[str, int, Statement | None]] = [(n, position, None) for n in names]
        seen = set()

        def keep(statement: Statement, at: int, reader: Statement | None) -> None:
            pending.extend((name, at, reader) for name in statement.body_reads)
            if statement not in kept:
                kept[statement] = set()
                own = self.position[statement]
                pending.extend((name, own, statement) for name in statement.reads)
            if reader and reader is not statement:
                kept[reader].add(statement)

        for root in roots:
            keep(root, position, None)
        while pending:
            name, at, reader = need = pending.pop()
            if need in seen or name in settled:
                continue
            seen.add(need)
            writers = self._providers(name, at, skipped, reader)
            steps.spend(1 + len(writers), self.path)
            for writer in writers:
                keep(writer, at, reader)
            if name not in self.builtins and not any(name in w.sets | w.changes for w in writers):
                unknown.add(name)
        return Selection(self._in_running_order(kept), unknown)

    def _providers(
        self, name: str, at: int, skipped: Collection[Statement], reader: Statement | None
    ) -> list[Statement]:
        """The statements that give a name the value that it has at a position."""
        writers = self._writers_and_callers(name)
        split = bisect_left(writers, at, key=self.position.__getitem__)
        found: list[Statement] = []
        for number in reversed(range(split)):
            writer = writers[number]
            if name in writer.sets:
                # In a notebook that was run out of order, changes may stand above the first setter.
                early = takewhile(lambda s: name in s.reads - s.sets, writers)
                return [writer, *found, *(s for s in early if s not in skipped)]
            if writer not in skipped:
                found.append(writer)
        wildcards = [s for s in self._wildcards if self.position[s] < at]
        if name in self.builtins:
            return found + wildcards
        if any(name not in writer.reads for writer in found):  # It may have set the name.
            return found + wildcards
        later = [s for s in writers[split:] if s is not reader and s not in skipped]
        for number, writer in enumerate(later):
            if name not in writer.reads and (writer.is_declaration or not wildcards):
                changes = takewhile(lambda s: name not in s.sets, later[number + 1 :])
                is_itself_a_change = reader is not None and name in reader.changes
                return [writer] if is_itself_a_change else [writer, *found, *changes]
        return found + (wildcards or self._wildcards)

    def _writers_and_callers(self, name: str) -> list[Statement]:
        """The writers of a name, and the code that calls a function which changes it."""
        if name not in self._all_writers:
            found = {*self.writers.get(name, []), *self.users(self._body_changers.get(name, ()))}
            self._all_writers[name] = sorted(found, key=self.position.__getitem__)
        return self._all_writers[name]

    def _in_running_order(self, kept: dict[Statement, set[Statement]]) -> list[Statement]:
        """The document's own order, except that a statement waits for what it needs from below."""
        ordered = sorted(kept, key=self.position.__getitem__)
        turn: dict[Statement, tuple[int, int]] = {}
        try:
            for statement in TopologicalSorter(kept).static_order():
                waits = [(turn[needed][0], turn[needed][1] + 1) for needed in kept[statement]]
                turn[statement] = max([(self.position[statement], 0), *waits])
        except CycleError:
            return ordered
        return sorted(ordered, key=turn.__getitem__)


def _in_force(name: str, writers: list[Statement]) -> list[Statement]:
    """A template, a cell that is switched off and code that does not parse count only if alone."""

    def rank(statement: Statement) -> tuple[bool, bool, bool]:
        is_broken = statement.fault is not None and name in statement.sets
        return statement.kind == "stub", statement.cell.dormant, is_broken

    best = min(rank(writer) for writer in writers)
    if not any(name in writer.sets for writer in writers if rank(writer) == best):
        # What changes a name is no use without what sets it.
        best = min((rank(writer) for writer in writers if name in writer.sets), default=best)
    return [writer for writer in writers if rank(writer) <= best]
