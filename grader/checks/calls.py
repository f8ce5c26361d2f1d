"""Calls and their arguments, written as a student would type them."""

import ast
import re
from types import NoneType
from typing import Any

import numpy as np

from fairdraw.checks.brief import Brief
from fairdraw.sandbox.provided import source_of
from fairdraw.sandbox.runner import Arguments, Chains, Runner

_LONGEST_CALL = 3000


class ReshapedRunner(Runner):
    """Lets a check call a function as the exercise declares it, when an assignment asks for less.

    The fixed arguments are left out, and `size` may become as many calls.
    """

    def __init__(self, runner: Runner, brief: Brief) -> None:
        self._runner, self._brief = runner, brief

    def call(
        self, arguments: Arguments, *, repeat: int | None = None, chains: Chains | None = None
    ) -> Any:
        if self._brief.one_draw:
            repeat = arguments["size"]
        return self._runner.call(self._brief.passed(arguments), repeat=repeat, chains=chains)


def as_asked(runner: Runner, brief: Brief) -> Runner:
    return ReshapedRunner(runner, brief) if brief.fixed or brief.one_draw else runner


def require_plain(name: str, value: Any) -> None:
    """Refuse an argument that would not reach a student's function as it is."""
    if isinstance(value, list | tuple):
        for item in value:
            require_plain(name, item)
    elif isinstance(value, dict) and all(isinstance(key, str) for key in value):
        require_plain(name, list(value.values()))
    elif not (
        callable(value)
        or isinstance(value, NoneType | int | float | str | np.number | np.bool_)
        or (isinstance(value, np.ndarray) and value.dtype.kind in "biuf")
    ):
        hint = " Try `.to_numpy()`." if hasattr(value, "to_numpy") else ""
        raise TypeError(
            f"`{name}` cannot be handed to a student. An argument is made of numbers, arrays of"
            f" them, text, lists, dictionaries with text keys, and functions.{hint}"
        )


def show_call(brief: Brief, arguments: Arguments) -> str:
    """The call on one line, with long arguments left as `...`."""
    shown = []
    for name, value in brief.passed(arguments).items():
        text = show_value(value)
        if len(text) > 40:
            text = "..."
        shown.append(f"{name}={text}")
    return f"{brief.id}({', '.join(shown)})"


def call_source(brief: Brief, arguments: Arguments) -> str | None:
    """The call as Python that runs, or None if an argument is too long to write out."""
    arguments = brief.passed(arguments)
    sources = {name: _source(value) for name, value in arguments.items()}
    if "rng" in brief.parameters:
        sources["rng"] = "np.random.default_rng()"
    if set(sources) != set(brief.parameters) or None in sources.values():
        return None
    # By position, since the student may have renamed the parameters.
    call = f"{brief.id}({', '.join(str(sources[name]) for name in brief.parameters)})"
    handed_in = dict.fromkeys(filter(None, map(source_of, arguments.values())))
    return "\n\n".join([*handed_in, call]) if len(call) <= _LONGEST_CALL else None


def through_binding(call: str, brief: Brief, binding: str) -> str | None:
    """What `call_source` wrote, as a call of the student's own function by way of a binding."""
    *handed_in, last = call.split("\n\n")
    usual = ast.parse(last, mode="eval").body
    assert isinstance(usual, ast.Call)
    values = {"rng": ast.parse("np.random.default_rng()", mode="eval").body}
    values |= zip(brief.parameters, usual.args, strict=False)

    class Filling(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return values.get(node.id, node)

    if re.search(r"\b(draws_of|with_globals|itemgetter|attrgetter)\(", binding):
        return None  # Only a worker has these.
    try:
        return "\n\n".join([*handed_in, ast.unparse(Filling().visit(ast.parse(binding)))])
    except SyntaxError:
        return None


def _source(value: Any) -> str | None:
    if callable(value):
        return value.__name__ if source_of(value) else None
    if isinstance(value, np.ndarray | np.generic):
        if value.size > _LONGEST_CALL // 3:
            return None
        source = _source(value.tolist())
        return source and (f"np.array({source})" if value.ndim else source)
    if isinstance(value, list | tuple):
        items = [_source(item) for item in value[:_LONGEST_CALL]]
        return None if None in items else f"[{', '.join(map(str, items))}]"
    if isinstance(value, float) and not np.isfinite(value):
        return f"float('{value}')"
    return repr(value)


def name_of(function: object, otherwise: str) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else otherwise


def show_value(value: Any) -> str:
    if callable(value):
        return name_of(value, "...")
    if isinstance(value, np.ndarray | np.generic):
        if value.size > 60:
            return np.array2string(np.asarray(value), threshold=60, precision=6, separator=", ")
        value = value.tolist()
    if isinstance(value, list | tuple):
        shown = [show_value(item) for item in value[:60]]
        if len(value) > 60:
            shown.append("...")
        items = ", ".join(shown)[:2000]
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return repr(float(f"{value:.12g}")) if isinstance(value, float) else repr(value)[:2000]
