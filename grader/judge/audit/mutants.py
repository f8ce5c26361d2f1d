"""Mutants: a function with one of the commonest slips, made by the edits that also undo them."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FrameType

from fairdraw.judge.edits.edits import common_edits
from fairdraw.judge.edits.splices import spliced
from fairdraw.judge.edits.survey import Survey
from fairdraw.submissions.syntax import python_tree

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
    edits = common_edits(Survey(source, tree, "python"))
    seen = {source}
    for edit in sorted(edits, key=lambda edit: edit.at):
        changed = spliced(source, edit.splices)
        if edit.rarity <= _RAREST and edit.at >= body.start and changed not in seen:
            seen.add(changed)
            line = source.count("\n", 0, edit.at)
            before, after = (each.split("\n")[line : line + 1] for each in (source, changed))
            place = f"{Path(code.co_filename).name}, line {first + definition.lineno - 1 + line}"
            yield Mutant(
                module.__name__,
                code.co_qualname,
                changed,
                place,
                before[0].strip(),
                "".join(after).strip(),
            )
