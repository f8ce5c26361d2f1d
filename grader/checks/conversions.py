"""Declares that arguments arrive as tensors, data frames or fitted models."""

import ast
from collections.abc import Callable, Mapping
from typing import Any, get_args

from fairdraw.checks.exercise import Exercise, Kind
from fairdraw.errors import did_you_mean
from fairdraw.sandbox.conversions import EVERY
from fairdraw.sandbox.messages import Conversion, ConversionKind

_KINDS = get_args(ConversionKind)


def passed_as(every: str | None = None, /, **named: str | Conversion) -> Callable[[Kind], Kind]:
    """Hand arguments or globals of the exercise declared below in as something other than arrays.

    Each is "torch", "torch float32", "jax", "data frame" or `built(...)`. One without a name is for
    all arrays and functions. Cases stay plain data: a data frame is a dictionary of columns there.
    The solution and its variants get what a Python student does. The statement says what that is.
    """

    def declare(exercise: Kind) -> Kind:
        if not isinstance(exercise, Exercise):
            raise TypeError("@passed_as goes above the decorator that declares the exercise")
        conversions = conversions_for(exercise, {EVERY: every, **named} if every else named)
        exercise.set_conversions(conversions)
        return exercise

    return declare


def built(*, r: str = "", python: str = "") -> Conversion:
    """An argument that an expression builds from the data frame `data`, such as a fitted model.

    A language that has no expression gets the data frame. Python's may use `np`, and statsmodels'
    `sm` and `smf`.
    """
    if not (r or python):
        raise TypeError('built needs an expression, as in built(r="lm(y ~ x, data)")')
    if python:
        ast.parse(python, mode="eval")
    return Conversion("data frame", r, python)


def conversions_for(exercise: Exercise, wanted: Mapping[str, Any]) -> dict[str, Conversion]:
    """The conversions that these words name, if the exercise has such arguments or globals."""
    given = exercise.brief.globals
    known = [name for name in (*exercise.parameters, *given) if name != "rng"]
    conversions = {}
    for name, kind in wanted.items():
        if name != EVERY and name not in known:
            hint = did_you_mean(name, known)
            raise ValueError(f"{exercise.id} has no argument or global {name!r}.{hint}")
        conversion = conversions[name] = _conversion(kind)
        if conversion.kind != "data frame":
            continue
        if name == EVERY:
            raise ValueError("name each argument that is a data frame")
        holders = [case for case in exercise.all_cases if not callable(case)]
        for value in [holder[name] for holder in (given, *holders) if name in holder]:
            if not _is_table(value):
                raise ValueError(f"`{name}` must be a dictionary of columns of one length")
    return conversions


def _conversion(kind: object) -> Conversion:
    if isinstance(kind, Conversion):
        return kind
    spelt: Any = str(kind).lower()
    if spelt not in _KINDS:
        hint = did_you_mean(spelt, _KINDS) or f" They are {', '.join(map(repr, _KINDS))}."
        raise ValueError(f"{kind!r:.60} is no way to pass an argument.{hint}")
    return Conversion(spelt)


def _is_table(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    columns = value.values()
    are_lists = all(isinstance(c, list | tuple) or getattr(c, "ndim", 0) == 1 for c in columns)
    return are_lists and len(set(map(len, columns))) == 1
