"""Reads the source of a function that is alive in a notebook or a script, and of its helpers."""

import inspect
import sys
from pathlib import Path
from types import FunctionType

from fairdraw.submissions.program import Snippet
from fairdraw.submissions.project import words_in


def sources_of(function: object, name: str) -> list[Snippet]:
    """Statements that define it again, in a module that holds a copy of it under this name.

    There are none for a function without a source of its own, such as a closure.
    """
    if not isinstance(function, FunctionType) or not (own := _definition(function)):
        return []
    found = {function: own}
    pending = [own]
    for snippet in pending:  # The list grows.
        for word in sorted(words_in([snippet.source], "python")):
            helper = function.__globals__.get(word)
            if not isinstance(helper, FunctionType) or helper in found:
                continue
            if helper.__globals__ is function.__globals__ and (definition := _definition(helper)):
                found[helper] = definition
                pending.append(definition)
    before = Snippet(f"globals().update({name}.__globals__)", "")
    return [before, *reversed(pending), Snippet(f"{name} = {function.__name__}", "")]


def _definition(function: FunctionType) -> Snippet | None:
    code = function.__code__
    if not code.co_qualname.isidentifier():
        return None
    try:
        lines, first = inspect.getsourcelines(code)
    except OSError:
        return None
    return Snippet("".join(lines), _place(code.co_filename), None, first)


def _place(filename: str) -> str:
    """The name of a file or, in IPython, of a cell: "In[3]"."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    cell = shell and shell.compile.format_code_name(filename)
    return str(cell[1]) if cell else Path(filename).name
