"""Matches an exercise's arguments to the parameters of a student's function."""

import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Any

from numpy.random import Generator

from fairdraw.sandbox.matching import match, mismatch

_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class Mismatch(TypeError):
    """The function cannot be called with the exercise's arguments."""


def bind(
    function: Callable[..., Any], ours: list[str], by_position: bool, rng: Generator
) -> Callable[[dict[str, Any]], Any]:
    """A caller that passes arguments by name where the names allow it, and else by position."""
    signature = _signature(function)
    named = [p for p in signature.parameters.values() if p.kind not in _VARIADIC]
    matches = match({p.name: p.default is not p.empty for p in named}, ours, by_position)
    rest = [name for name in ours if name not in matches.values()]
    variadic = {p.kind: p.name for p in signature.parameters.values() if p.kind in _VARIADIC}
    unfilled = [p for p in named if p.name not in matches and p.default is p.empty]
    if unfilled or (set(rest) - {"rng"} and not variadic):
        raise Mismatch(mismatch(signature.parameters, ours))

    # Binding our names in place of values tells, once, which go by position and which by keyword.
    plan = signature.bind_partial()
    plan.arguments.update(
        {k: "seed" if (k, v) == ("seed", "rng") else v for k, v in matches.items()}
    )
    if name := variadic.get(Parameter.VAR_POSITIONAL):
        plan.arguments[name] = tuple(rest)
    elif name := variadic.get(Parameter.VAR_KEYWORD):
        plan.arguments[name] = {name: name for name in rest}
    positional, keywords = plan.args, plan.kwargs
    wants_seed = matches.get("seed") == "rng"

    def call(arguments: dict[str, Any]) -> Any:
        arguments["rng"] = rng
        if wants_seed:
            arguments["seed"] = int(rng.integers(2**32))
        return function(
            *[arguments[name] for name in positional],
            **{theirs: arguments[name] for theirs, name in keywords.items()},
        )

    return call


def _signature(function: Callable[..., Any]) -> inspect.Signature:
    """The function's signature or, behind a decorator that hides it, the wrapped function's."""
    signature = inspect.signature(function)
    if inspect.isfunction(function) and all(
        p.kind in _VARIADIC for p in signature.parameters.values()
    ):
        enclosed = inspect.getclosurevars(function).nonlocals.values()
        wrapped = [f for f in enclosed if inspect.isfunction(f) and f is not function]
        if len(wrapped) == 1:
            return _signature(wrapped[0])
    return signature
