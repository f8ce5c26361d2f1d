"""Matches an exercise's arguments to the parameters of a student's function."""

import inspect
import re
from collections.abc import Callable
from inspect import Parameter
from typing import Any

from numpy.random import Generator

_RNG_NAMES = {"rng", "gen", "generator", "random_generator", "random_state", "seed"}
_SIZE_NAMES = re.compile(r"(n|num)_?(samples|draws|sims?)|sample_?size", re.IGNORECASE)
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class Mismatch(TypeError):
    """The function cannot be called with the exercise's arguments."""


def bind(
    function: Callable[..., Any], ours: list[str], rng: Generator
) -> Callable[[dict[str, Any]], Any]:
    """A caller that passes arguments by name where the names allow it, and else by position."""
    signature = _signature(function)
    named = [p for p in signature.parameters.values() if p.kind not in _VARIADIC]
    matches = _match(named, ours)
    rest = [name for name in ours if name not in matches.values()]
    variadic = {p.kind: p.name for p in signature.parameters.values() if p.kind in _VARIADIC}
    unfilled = [p for p in named if p.name not in matches and p.default is p.empty]
    if unfilled or (set(rest) - {"rng"} and not variadic):
        theirs = ", ".join(signature.parameters)
        raise Mismatch(f"takes ({theirs}), but the exercise passes ({', '.join(ours)})")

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


def _match(theirs: list[Parameter], ours: list[str]) -> dict[str, str]:
    """Our name for each of their parameters that gets an argument."""
    names = [p.name for p in theirs]
    matches = {name: name for name in names if name in ours}
    for name in names:
        alike = [our for our in ours if our.lower() == name.lower() and our not in matches.values()]
        if _SIZE_NAMES.fullmatch(name) and "size" in {*ours} - {*matches.values()}:
            alike.append("size")
        if alike and name not in matches:
            matches[name] = alike[0]
    # In `sample_binomial(trials, p, n)`, n is the size, although the exercise has an n of its own.
    if "size" in ours and "size" not in matches.values() and ours.index("size") < len(names):
        in_its_place = names[ours.index("size")]
        if in_its_place.lower() == "n":
            matches.pop(in_its_place, None)

    free = [p for p in theirs if p.name not in matches]
    if "rng" in ours and "rng" not in matches:
        for parameter in [p for p in free if p.name.lower() in _RNG_NAMES][:1]:
            matches[parameter.name] = "rng"
            free.remove(parameter)
    wanted = [name for name in ours if name not in matches.values()]
    for parameter, name in zip(free, wanted, strict=False):
        # An optional parameter of their own is no place for the generator.
        if name != "rng" or parameter.default is parameter.empty:
            matches[parameter.name] = name
    return matches
