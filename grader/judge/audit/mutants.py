"""Mutants: a function with one of the commonest slips, made by the edits that also undo them."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FrameType

from msgspec.structs import replace

from fairdraw.judge.edits.edits import common_edits
from fairdraw.judge.edits.roles import Roles
from fairdraw.judge.edits.splices import spliced
from fairdraw.reports.records import Location
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.documents import Cell
from fairdraw.submissions.program import Language, Program
from fairdraw.submissions.syntax import Node, python_tree

#: The rarest edit that makes a mutant. Each mutant costs a whole check.
_RAREST = 2


@dataclass(frozen=True)
class Mutant:
    module: str
    function: str
    #: The whole definition, changed.
    source: str
    #: Where the change is, and the line before and after it.
    place: str
    before: str
    after: str


def called_code(run: Callable[[], object], folder: Path | None) -> list[CodeType]:
    """The functions and methods that `run` calls in the reference, or in `folder`'s files."""
    called: dict[CodeType, None] = {}

    def record(frame: FrameType, event: str, _: object) -> None:
        code, module = frame.f_code, frame.f_globals.get("__name__", "")
        if event == "call" and _is_reachable(code) and code not in called:
            public_reference = module.startswith("fairdraw.reference.") and "._" not in module
            if public_reference or Path(code.co_filename).parent == folder:
                called[code] = None

    previous = sys.getprofile()
    sys.setprofile(record)
    try:
        run()
    finally:
        sys.setprofile(previous)
    return list(called)


def _is_reachable(code: CodeType) -> bool:
    """Whether it has a name of the form `function` or `Class.method`."""
    parts = code.co_qualname.split(".")
    return len(parts) <= 2 and all(part.isidentifier() for part in parts)


def mutants(code: CodeType) -> Iterator[Mutant]:
    """Every mutant of a top-level function, or of a method."""
    lines, first = inspect.getsourcelines(code)
    if "." in code.co_qualname and lines[0].lstrip().startswith("@"):
        return  # A property and the like are not plain functions.
    text = textwrap.dedent("".join(lines))
    definition, module = ast.parse(text).body[0], inspect.getmodule(code)
    if not isinstance(definition, ast.FunctionDef) or not module or code.co_freevars:
        return
    source = text.split("\n", definition.lineno - 1)[-1]  # Without its decorators.
    tree = python_tree(source)
    body = tree.children[0].children[-1]
    for changed, line, before, after in _slips(source, tree, "python", body.start):
        place = f"{Path(code.co_filename).name}, line {first + definition.lineno - 1 + line}"
        yield Mutant(module.__name__, code.co_qualname, changed, place, before, after)


def mutants_of_document(
    program: Program, cells: Sequence[Cell], sandbox: Sandbox
) -> Iterator[tuple[Mutant, Program]]:
    """Every mutant of these statements of a lecturer's program, and the program with it."""
    places = {(cell.file, cell.number, cell.line) for cell in cells}
    own = [s for s in program.snippets if (s.file, s.cell, s.line) in places]
    sources = [snippet.source for snippet in own]
    trees = sandbox.trees_of_r(sources) if program.language == "r" else map(python_tree, sources)
    for snippet, tree in zip(own, trees, strict=True):
        # A slip in a parameter's default would be one in the cases.
        function = next((node for node in tree.walk() if node.kind == "function"), None)
        start = function.children[-1].start if function else 0
        for changed, line, before, after in _slips(snippet.source, tree, program.language, start):
            place = str(Location(snippet.file, snippet.cell, snippet.line + line))
            snippets = [replace(s, source=changed) if s is snippet else s for s in program.snippets]
            mutant = Mutant(snippet.file, program.function, changed, place, before, after)
            yield mutant, replace(program, snippets=snippets)


def _slips(
    source: str, tree: Node, language: Language, start: int
) -> Iterator[tuple[str, int, str, str]]:
    """Each change from `start` on: the new source, its line from 0, and that before and after."""
    seen = {source}
    for edit in sorted(common_edits(Roles(source, tree, language)), key=lambda edit: edit.at):
        changed = spliced(source, edit.splices)
        if edit.rarity <= _RAREST and edit.at >= start and changed not in seen:
            seen.add(changed)
            line = source.count("\n", 0, edit.at)
            before, after = (each.split("\n")[line : line + 1] for each in (source, changed))
            yield changed, line, before[0].strip(), "".join(after).strip()
