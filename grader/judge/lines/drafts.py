"""A student's program as something to edit: its statements, and the drafts of each line.

Python takes longer to compile a function than to call it. So the drafts that replace expressions
are sent together as one source, in which each such expression asks which draft is being tried.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from fairdraw.judge.edits.edits import RARE, common_edits, rare_edits
from fairdraw.judge.edits.lookalikes import SEEDING
from fairdraw.judge.edits.roles import Roles
from fairdraw.judge.edits.splices import Edit, Splice, spliced
from fairdraw.judge.lines.ticks import tick_splices, weight
from fairdraw.reports.records import Location, Repair
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.program import INPUTS, Program, Snippet
from fairdraw.submissions.syntax import Node, python_tree

#: Characters. A longer statement is left as it is.
_LONGEST = 6000
_MOST_STATEMENTS = 40
#: The judge's work to propose one edit.
_PROPOSING = 10.0


class ProgramLine(NamedTuple):
    snippet: Snippet
    #: From 0, within the statement.
    number: int


@dataclass(frozen=True, eq=False)
class Draft:
    """The program with one edit."""

    line: ProgramLine
    edit: Edit

    @property
    def snippet(self) -> Snippet:
        return self.line.snippet

    def repair(self, passes: bool) -> Repair:
        """The edit as a record: just the lines that it changes, before and after."""
        before = self.snippet.source.split("\n")
        after = spliced(self.snippet.source, self.edit.splices).split("\n")
        for end in 0, -1:
            while before and after and before[end] == after[end]:
                del before[end], after[end]
        return Repair("\n".join(before), "\n".join(after), passes)


@dataclass(eq=False)
class EditableStatement:
    """A statement that defines a function, a class or a constant, and so can be run again."""

    snippet: Snippet
    tree: Node
    ticks: list[Splice]
    roles: Roles
    #: The spans of the expressions that may choose among drafts.
    switches: set[tuple[int, int]] = field(default_factory=set)

    def with_ticks(self, splices: Collection[Splice] = ()) -> Snippet:
        """The statement with its ticks, and perhaps with an edit."""
        return replace(self.snippet, source=spliced(self.snippet.source, [*self.ticks, *splices]))

    def can_switch(self, edit: Edit) -> bool:
        return all(splice[:2] in self.switches for splice in edit.splices)

    def switching(self, edits: Mapping[int, Edit]) -> str:
        """The source that makes whichever edit has the number `_draft_`."""
        choices: dict[tuple[int, int], str] = defaultdict(lambda: "(")
        for number, edit in edits.items():
            for start, end, text in edit.splices:
                choices[start, end] += f"({text}) if _draft_ == {number} else "
        splices = []
        for start, end in sorted(choices, key=lambda span: -span[1]):  # The outer ones open first.
            splices += [Splice(start, start, choices[start, end]), Splice(end, end, ")")]
        return self.with_ticks(splices).source

    def line_at(self, place: int) -> ProgramLine:
        return ProgramLine(self.snippet, self.snippet.source.count("\n", 0, place))

    @cached_property
    def common(self) -> dict[ProgramLine, list[Edit]]:
        edits = defaultdict(list)
        for edit in common_edits(self.roles):
            edits[self.line_at(edit.at)].append(edit)
        return dict(sorted(edits.items(), key=lambda pair: pair[0].number))

    def rare(self, line: ProgramLine) -> list[Edit]:
        values = [node for node in self.roles.values if self.line_at(node.start) == line]
        return rare_edits(self.roles, values)


class Drafts:
    def __init__(self, program: Program, own: list[Snippet], sandbox: Sandbox) -> None:
        """`own` are the program's statements that the student wrote."""
        snippets = [each for each in own if len(each.source) <= _LONGEST][-_MOST_STATEMENTS:]
        defined: dict[tuple[str, str], tuple[Snippet, Node]] = {}
        # Each call runs all of a script, so any of its statements may be edited.
        script = [] if program.script_start is None else program.snippets[program.script_start :]
        for snippet, tree in _parsed(snippets, program, sandbox):
            name, is_editable = _definition(snippet, tree)
            if snippet in script and not is_editable:
                name, is_editable = f"{snippet.cell} {snippet.line}", snippet.file != INPUTS
            defined.pop((snippet.file, name), None)  # Only the last of one name has any effect.
            if is_editable:
                defined[snippet.file, name] = snippet, tree
        #: The weight of each function, with that of the functions which it calls.
        self.weights: dict[str, float] = {}
        for _ in range(2):
            for (_, name), (_, tree) in defined.items():
                if any(node.kind == "function" for node in tree.walk()):
                    self.weights[name] = weight(tree, self.weights | {name: 0})
        self.statements: dict[Snippet, EditableStatement] = {}
        for snippet, tree in defined.values():
            ticks = tick_splices(tree, program.language, self.weights)
            roles = Roles(snippet.source, tree, program.language, self.weights, is_for_blame=True)
            statement = self.statements[snippet] = EditableStatement(snippet, tree, ticks, roles)
            # R compiles nothing, and a script is compiled at each call in any case.
            if program.language == "python" and not script:
                statement.switches = {(node.start, node.end) for node in roles.values}
        self._apart: set[Draft] = set()
        self._proposed = 0

    @cached_property
    def lines(self) -> list[ProgramLine]:
        """The lines that can be edited."""
        every = [statement.common for statement in self.statements.values()]
        self._proposed += sum(len(edits) for common in every for edits in common.values())
        return [line for common in every for line in common]

    def on(self, line: ProgramLine, rarest: float) -> Iterator[Draft]:
        """The drafts of a line, the likeliest first."""
        source = line.snippet.source
        seen = {source}
        for edit in self._edits(line, rarest):
            if (edited := spliced(source, edit.splices)) not in seen:
                seen.add(edited)
                yield Draft(line, edit)

    def _edits(self, line: ProgramLine, rarest: float) -> Iterator[Edit]:
        statement = self.statements[line.snippet]
        common = sorted(statement.common[line], key=lambda edit: edit.rarity)
        yield from (edit for edit in common if edit.rarity <= min(rarest, RARE))
        if rarest > RARE:  # Few searches get so far on any one line.
            later = [edit for edit in common if edit.rarity > RARE] + statement.rare(line)
            self._proposed += len(later)
            later.sort(key=lambda edit: edit.rarity)
            yield from (edit for edit in later if edit.rarity <= rarest)

    def new_work(self) -> float:
        """The work of proposing edits, since this was last asked."""
        proposed, self._proposed = self._proposed, 0
        return _PROPOSING * proposed

    def changes(self, old: Draft | None, new: Draft | None) -> list[Snippet]:
        """The statements to run in a worker that holds one draft, for it to hold another."""
        changes = {}
        if old:
            changes[old.snippet] = self.statements[old.snippet].with_ticks()
        if new:
            changes[new.snippet] = self.statements[new.snippet].with_ticks(new.edit.splices)
        return list(changes.values())

    def batch(self, drafts: Sequence[Draft]) -> tuple[list[Draft], list[str]]:
        """The drafts in order for a worker, and their sources.

        An empty source means that the draft shares the one before it.
        """
        ordered: list[Draft] = []
        sources: list[str] = []
        for snippet in dict.fromkeys(draft.snippet for draft in drafts):
            statement = self.statements[snippet]
            own = [draft for draft in drafts if draft.snippet == snippet]
            if together := [draft for draft in own if self._goes_together(draft)]:
                edits = {len(ordered) + i: draft.edit for i, draft in enumerate(together)}
                ordered += together
                sources += [statement.switching(edits), *[""] * (len(together) - 1)]
            apart = [draft for draft in own if not self._goes_together(draft)]
            ordered += apart
            sources += [statement.with_ticks(draft.edit.splices).source for draft in apart]
        return ordered, sources

    def set_apart(self, draft: Draft) -> bool:
        """Have a draft that did not parse sent by itself. False if it was so already."""
        was_together = self._goes_together(draft)
        self._apart.add(draft)
        return was_together

    def _goes_together(self, draft: Draft) -> bool:
        return draft not in self._apart and self.statements[draft.snippet].can_switch(draft.edit)

    def location(self, line: ProgramLine) -> Location:
        snippet = line.snippet
        code = snippet.source.split("\n")[line.number].strip()[:200]
        return Location(snippet.file, snippet.cell, snippet.line + line.number, code)

    def seeding(self) -> Location | None:
        """The first line within a function that sets a seed."""
        for statement in self.statements.values():
            for node in statement.tree.walk():
                is_seeding = node.kind == "call" and node.word in SEEDING and node.children[1:]
                if is_seeding and any(outer.kind == "function" for outer in node.ancestors()):
                    return self.location(statement.line_at(node.start))
        return None

    def endless_loop_at(self, location: Location) -> Location:
        """The innermost loop around a line that has no fixed count, or else that line."""
        for statement in self.statements.values():
            for node in reversed(list(statement.tree.walk())):
                if node.kind == "while":
                    ends = map(statement.line_at, (node.start, node.end))
                    first, last = map(self.location, ends)
                    is_here = (first.file, first.cell) == (location.file, location.cell)
                    if is_here and first.line <= location.line <= last.line:
                        return first
        return location


def _parsed(
    snippets: list[Snippet], program: Program, sandbox: Sandbox
) -> Iterator[tuple[Snippet, Node]]:
    if program.language == "r":
        yield from zip(snippets, sandbox.trees_of_r([s.source for s in snippets]), strict=True)
        return
    for snippet in snippets:
        with suppress(SyntaxError):
            yield snippet, python_tree(snippet.source)


def _definition(snippet: Snippet, tree: Node) -> tuple[str, bool]:
    """The name that a statement sets, and whether running it again is quick and harmless."""
    if len(tree.children) != 1:
        return "", False
    [statement] = tree.children
    if statement.kind == "assign":
        target, value = statement.children
        is_constant = all(node.kind in ("number", "binary", "unary") for node in value.walk())
        is_plain = target.kind == "name" and not statement.word
        return target.word, is_plain and (is_constant or value.kind == "function")
    if statement.kind == "function" or statement.word == "classdef":
        heading = snippet.source[statement.start :].replace("(", " ").replace(":", " ")
        return heading.split()[1], True
    return "", False
