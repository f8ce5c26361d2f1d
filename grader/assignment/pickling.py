"""Stores compiled checks so that any Python can run them, with none of the course's files.

It is a pickle in which the course's own functions go as source text. Every object passes the
pickler's eye on the way in, and so nothing secret can go along unseen.
"""

import __future__

import io
import pickle
from collections.abc import Callable
from importlib import import_module
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from fairdraw.assignment import dependencies


class Unportable(Exception):
    """Something cannot be handed out. The message is a clause: "it needs the solution"."""


def dumps(value: object, inspect: Callable[[object], None] = lambda value: None) -> bytes:
    """`inspect` sees every object within `value`, and may raise Unportable."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: object) -> None:
            inspect(value)

        def reducer_override(self, value: Any) -> Any:
            return _reduce(value)

    stream = io.BytesIO()
    try:
        Pickler(stream, protocol=5).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise Unportable(f"it holds something that cannot be stored ({error})") from error
    return stream.getvalue()


def _reduce(value: Any) -> Any:
    named = isinstance(value, type | FunctionType | BuiltinFunctionType)
    # A SciPy law holds a generator, which is rebuilt by a function of this type.
    named |= type(value).__name__ == "cython_function_or_method"
    if isinstance(value, ModuleType):
        return import_module, (value.__name__,)
    # What `functools.cache` makes would be stored as a name to import.
    if not named and hasattr(type(value), "cache_info"):
        return _same, (value.__wrapped__,)
    if dependencies.is_library((value if named else type(value)).__module__ or "builtins"):
        return NotImplemented
    name = (value if named else type(value)).__name__
    source = dependencies.bare_source(value) if isinstance(value, FunctionType) else None
    if not source or "nonlocal " in source:
        raise Unportable(f"it needs {name}, and only plain functions and data can be handed out")
    for module in dependencies.imported(value):
        if not dependencies.is_library(module):
            raise Unportable(f"{name} imports {module}, which students may not have")
    state = dependencies.references(value), value.__defaults__, value.__kwdefaults__, vars(value)
    return _define, (source, value.__code__.co_name), state, None, None, _furnish


def _same(value: object) -> object:
    return value


def _define(source: str, name: str) -> Any:
    scope: dict[str, Any] = {"__name__": "fairdraw_release"}
    text = f"_ = {source}" if name == "<lambda>" else source
    exec(compile(text, f"<{name}>", "exec", __future__.annotations.compiler_flag), scope)
    return scope.pop("_" if name == "<lambda>" else name)


def _furnish(function: FunctionType, state: tuple[Any, ...]) -> None:
    scope, function.__defaults__, function.__kwdefaults__, attributes = state
    function.__globals__.update(scope)
    vars(function).update(attributes)
