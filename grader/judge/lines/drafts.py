"""A student's program as something to edit: its statements, and its drafts in order of promise."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from fairdraw.judge.edits.edits import common_edits, rare_edits
from fairdraw.judge.edits.splices import Edit, Splice, spliced
from fairdraw.judge.edits.survey import Survey
from fairdraw.judge.lines import work
from fairdraw.reports.records import Location, Repair
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.program import INPUTS, Program, Snippet
from fairdraw.submissions.syntax import Node, python_tree

#: Characters. A longer statement is left as it is.
_LONGEST = 6000
_MOST_STATEMENTS = 40


@dataclass(eq=False)
class Editable:
    """A statement that defines a function, a class or a constant, and so can be run again."""

    snippet: Snippet
    tree: Node
    ticks: list[Splice]

    def counting(self, splices: Collection[Splice] = ()) -> Snippet:
        """With its ticks, and perhaps an edit."""
        return replace(self.snippet, source=spliced(self.snippet.source, [*self.ticks, *splices]))

    def location(self, place: int) -> Location:
        snippet, line = self.snippet, self.snippet.source.count("\n", 0, place)
        code = snippet.source.split("\n")[line].strip()[:200]
        return Location(snippet.file, snippet.cell, snippet.line + line, code)


class Draft(NamedTuple):
    """The program with one edit."""

    snippet: Snippet
    edit: Edit
    location: Location

    def repair(self, passes: bool) -> Repair:
        before = self.snippet.source.split("\n")
        after = spliced(self.snippet.source, self.edit.splices).split("\n")
        for end in 0, -1:
            while before and after and before[end] == after[end]:
                del before[end], after[end]
        return Repair("\n".join(before), "\n".join(after), passes)


class Drafts:
    def __init__(self, program: Program, own: list[Snippet], sandbox: Sandbox) -> None:
        """`own` are the program's statements that the student wrote."""
        self._language = program.language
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
                    self.weights[name] = work.weight(tree, self.weights | {name: 0})
        self.statements = {
            snippet: Editable(snippet, tree, work.ticks(tree, self._language, self.weights))
            for snippet, tree in defined.values()
        }

    def common(self) -> Iterator[Draft]:
        return self._in_order(common_edits)

    def rare(self) -> Iterator[Draft]:
        return self._in_order(rare_edits)

    def _in_order(self, edits_by: Callable[[Survey], list[Edit]]) -> Iterator[Draft]:
        edits: list[tuple[Edit, Editable]] = []
        for statement in self.statements.values():
            code = Survey(statement.snippet.source, statement.tree, self._language, self.weights)
            edits += [(edit, statement) for edit in edits_by(code)]
        seen = {snippet.source for snippet in self.statements}
        for edit, statement in sorted(edits, key=lambda pair: pair[0].rarity):
            source = spliced(statement.snippet.source, edit.splices)
            if source not in seen:
                seen.add(source)
                yield Draft(statement.snippet, edit, statement.location(edit.at))

    def endless_loop_at(self, location: Location) -> Location:
        """The innermost loop around a line that has no fixed count, or else that line."""
        for statement in self.statements.values():
            for node in reversed(list(statement.tree.walk())):
                if node.kind == "while":
                    first, last = statement.location(node.start), statement.location(node.end)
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
