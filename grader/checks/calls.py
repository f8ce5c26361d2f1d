"""Calls and their arguments, written as a student would type them."""

from types import NoneType
from typing import Any

import numpy as np

from fairdraw.checks.brief import Brief
from fairdraw.reports.text import cut
from fairdraw.sandbox.attributes import names_of
from fairdraw.sandbox.runner import Arguments, Chains, Runner

#: The most characters that are shown of a value.
_LONGEST = 2000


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
            repeat = repeat or arguments["size"]
        value = self._runner.call(self._brief.passed(arguments), repeat=repeat, chains=chains)
        self.latest_seconds = self._runner.latest_seconds
        return value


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
        if hasattr(value, "columns"):
            hint += f' Or give `.to_dict("list")`, and declare @passed_as({name}="data frame").'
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
    if brief.is_variable:
        return f"Your code for {brief.id}" + (f" (with {', '.join(shown)})" if shown else "")
    # A class is not called with these arguments: its usage is.
    return f"{brief.id}{' used on ' if brief.usage else ''}({', '.join(shown)})"


def name_of(function: object, otherwise: str) -> str:
    name = getattr(function, "__name__", "")
    return name if name.isidentifier() else otherwise


def show_value(value: Any) -> str:
    if callable(value):
        return name_of(value, "...")
    names = names_of(value)
    if names and len(set(names)) == len(value):
        value = dict(zip(names, value, strict=True))
    if isinstance(value, np.ndarray | np.generic):
        if value.size > 60:
            return np.array2string(np.asarray(value), threshold=60, precision=6, separator=", ")
        value = value.tolist()
    if isinstance(value, dict):
        entries = [f"{key!r}: {show_value(item)}" for key, item in value.items()]
        return f"{{{cut(', '.join(entries), _LONGEST)}}}"
    if isinstance(value, list | tuple):
        shown = [show_value(item) for item in value[:60]]
        if len(value) > 60:
            shown.append("...")
        items = cut(", ".join(shown), _LONGEST)
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return repr(float(f"{value:.12g}")) if isinstance(value, float) else cut(repr(value), _LONGEST)
