"""The few lines of code with which a student can see a fault for themselves.

A check writes them once, in Python, as calls of the exercise's own name. `adapted` then fits them
to the answer that was graded: its binding, and its language.
"""

import ast
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairdraw.checks.brief import Brief
from fairdraw.checks.r_snippets import in_r
from fairdraw.sandbox.attributes import attributes_of
from fairdraw.sandbox.conversions import EVERY, is_numbers
from fairdraw.sandbox.provided import source_to_show
from fairdraw.sandbox.runner import Arguments
from fairdraw.submissions.program import Language

#: Stands for the call in a script.
CALL = "CALL"

_LONGEST = 8000
_RNG = "np.random.default_rng()"
_CONVERSIONS = {
    "torch": "torch.tensor(np.array({}))",
    "torch float32": "torch.tensor(np.array({}).tolist())",
    "jax": "jnp.array({})",
    "data frame": "pd.DataFrame({})",
}

#: What a snippet may use, and the code that gives it. A worker has the last five for bindings.
_PREAMBLES = {
    "math.": "import math",
    "np.": "import numpy as np",
    "special.": "from scipy import special",
    "pd.": "import pandas as pd",
    "torch.": "import torch",
    "jnp.": "import jax.numpy as jnp",
    "numbers_of(": """
def numbers_of(result):
    if isinstance(result, dict):
        result = list(result.values())
    return np.hstack(result) if isinstance(result, (list, tuple)) else np.ravel(result)
""",
    "copy_of(": "from copy import deepcopy as copy_of",
    "attrgetter(": "from operator import attrgetter",
    "itemgetter(": "from operator import itemgetter",
    "draws_of(": """
def draws_of(size, call):
    draws = []
    while len(draws) < size:
        batch = np.asarray(call())
        draws.extend(np.ravel(batch.T if batch.shape < batch.T.shape else batch))
    return np.array(draws[:size])
""",
    "with_globals(": """
def with_globals(call, **values):
    before = {name: globals()[name] for name in values if name in globals()}
    globals().update(values)
    result = call()
    globals().update(before)
    return result
""",
}


@dataclass(frozen=True)
class Variable:
    """An argument that the script itself defines."""

    name: str


def snippet(brief: Brief, arguments: Arguments, script: str = f"print({CALL})") -> str | None:
    """The script, with the call written out. None if an argument is too long, or is not public."""
    sources, definitions = {"rng": _RNG}, []
    for name, value in brief.passed(arguments).items():
        is_single = isinstance(value, int | float | str | None)
        if name in brief.conversions or (EVERY in brief.conversions and not is_single):
            if not (converted := _converted(brief, name, value)):
                return None
            value = converted
        elif callable(value) and (source := source_to_show(value)):
            # Under its own name it might replace a function of the student's.
            definitions.append(renamed(source, f"given_{name}"))
            value = Variable(f"given_{name}")
        elif isinstance(value, np.ufunc) and hasattr(np, value.__name__):
            value = Variable(f"np.{value.__name__}")
        if written := literal(value):
            sources[name] = written
    if brief.is_variable or not brief.parameters or not set(brief.parameters) <= set(sources):
        return None
    call = f"{brief.id}({', '.join(sources[name] for name in brief.parameters)})"
    if len(call) > _LONGEST:
        return None
    return _with_preambles("\n\n".join([*definitions, script.replace(CALL, call)]))


def _converted(brief: Brief, name: str, value: Any) -> Variable | None:
    """An argument with its conversion written around it, if it is one array or data frame."""
    conversion = brief.conversions.get(name) or brief.conversions[EVERY]
    is_list = isinstance(value, list | tuple) and not is_numbers(value)
    is_one = not is_list and isinstance(value, dict) == (conversion.kind == "data frame")
    if conversion.r or conversion.python or not is_one or not (source := literal(value)):
        return None
    return Variable(_CONVERSIONS[conversion.kind].format(source))


def assignment(brief: Brief, name: str, value: Any) -> str | None:
    """Code that sets an argument as a student gets it, with any import that it needs but NumPy."""
    if name not in brief.conversions:
        source = literal(value)
        return source and f"{name} = {source}"
    if not (written := _converted(brief, name, value)):
        return None
    return _with_preambles(f"{name} = {written.name}").replace(_PREAMBLES["np."], "")


def literal(value: Any) -> str | None:
    """Python source for some plain data, to the last digit. None if it is long, or is no data."""
    if isinstance(value, Variable):
        return value.name
    if attributes_of(value):  # Only R's code could give it its names or levels.
        return None
    if isinstance(value, np.ndarray | np.generic):
        if value.size > _LONGEST // 3:
            return None
        if not value.size:
            return f"np.zeros({value.shape})"
        source = literal(value.tolist())
        return f"np.array({source})" if source and value.ndim else source
    if isinstance(value, list | tuple):
        items = [literal(item) for item in value[:_LONGEST]]
        return None if None in items else f"[{', '.join(map(str, items))}]"
    if isinstance(value, dict):
        entries = {key: literal(item) for key, item in value.items()}
        listed = ", ".join(f"{key!r}: {item}" for key, item in entries.items())
        return None if None in entries.values() else f"{{{listed}}}"
    if isinstance(value, float) and not np.isfinite(value):
        return f"np.{abs(value)}" if value != -np.inf else "-np.inf"
    return None if callable(value) else repr(value)


def rounded(value: Any, digits: int = 8) -> str | None:
    """Source for a right result, by default with no more digits than either language prints."""
    if isinstance(value, tuple):
        parts = [rounded(part, digits) for part in value]
        return None if None in parts else f"[{', '.join(map(str, parts))}]"
    array = np.asarray(value)
    if np.all((abs(array) < 2**53) & (array == array.round())):
        return literal(array.astype(np.int64))
    return literal(np.reshape([float(f"{x:.{digits}g}") for x in array.flat], array.shape))


def renamed(source: str, name: str) -> str:
    """A function's definition under another name, and without the annotations' names."""
    definition = ast.parse(source).body[0]
    assert isinstance(definition, ast.FunctionDef)
    own, definition.name = definition.name, name
    is_hidden = any(isinstance(n, ast.arg) and n.arg == own for n in ast.walk(definition))
    for node in ast.walk(definition):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.Name) and node.id == own and not is_hidden:
            node.id = name
    return ast.unparse(_WithoutAnnotations().visit(definition))


class _WithoutAnnotations(ast.NodeTransformer):
    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        if not node.value:
            return ast.Pass()
        return ast.copy_location(ast.Assign([node.target], node.value), node)


def adapted(code: str, brief: Brief, binding: str | None, language: Language) -> str | None:
    """A snippet, as it calls the student's own function. None if their language cannot say it."""
    statements = [each for each in ast.parse(code).body if not _is_preamble(each)]
    if language == "r":
        return in_r(statements, brief, binding) if binding else None
    if not binding:
        return code
    bound: list[ast.stmt] = []
    if brief.usage and binding == brief.usage.binding(brief.id, language):
        bound += ast.parse(brief.usage.as_function(brief.id)).body
        binding = f"use({', '.join(brief.parameters)})"
    try:
        bound += [_Bound(brief, binding.strip()).visit(statement) for statement in statements]
    except SyntaxError:  # An instructor's binding may be anything.
        return None
    lines = [ast.unparse(each) + ("\n" if _is_definition(each) else "") for each in bound]
    return _with_preambles("\n".join(lines))


def calling(code: str, id: str, name: str) -> str:
    """A snippet for a function that was checked under an exercise's id, but has its own name."""
    return re.sub(rf"(?<![\w.]){id}\(", f"{name or id}(", code)


class _Bound(ast.NodeTransformer):
    """Replaces each call of the exercise by the binding, with the call's arguments filled in."""

    def __init__(self, brief: Brief, binding: str) -> None:
        self._brief, self._binding = brief, binding

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if not (isinstance(node.func, ast.Name) and node.func.id == self._brief.id):
            return self.generic_visit(node)
        values = {"rng": ast.parse(_RNG, mode="eval").body}
        values |= zip(self._brief.parameters, node.args, strict=True)
        filled: ast.AST = _Filled(values).visit(ast.parse(self._binding, mode="eval").body)
        return filled


class _Filled(ast.NodeTransformer):
    def __init__(self, values: dict[str, ast.expr]) -> None:
        self._values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._values.get(node.id, node)


def _with_preambles(code: str) -> str:
    preambles: list[str] = []
    # Backwards, since a helper may itself need an import.
    for use, preamble in reversed(_PREAMBLES.items()):
        if re.search(rf"(?<![\w.]){re.escape(use)}", "\n".join([*preambles, code])):
            preambles.insert(0, preamble.rstrip())
    return "\n".join([*preambles, "", code]).lstrip()


def _is_preamble(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.FunctionDef):
        return f"{statement.name}(" in _PREAMBLES
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _is_definition(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.FunctionDef)
