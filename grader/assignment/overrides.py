"""Fits an exercise to an existing sheet: its name, its cases, its rules and its sensitivity."""

import keyword
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from fairdraw.checks.exercise import Exercise, families
from fairdraw.errors import InputError

Cases = list[dict[str, Any]] | None
Tolerance = Annotated[float, Meta(ge=0, le=1e6)] | None


class Overrides(Struct, kw_only=True):
    function: str | None = None
    parameters: list[str] | None = None
    cases: Cases = None
    extreme: Cases = None
    hidden: Cases = None
    hidden_weight: float | None = None
    may_use: list[str] | str | None = None
    effect: float | None = None
    rtol: Tolerance = None
    atol: Tolerance = None

    def given(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in Overrides.__struct_fields__}
        return {name: value for name, value in values.items() if value is not None}


def overridden(exercise: Exercise, overrides: Overrides) -> Exercise:
    try:
        for name, value in overrides.given().items():
            exercise = _with(exercise, name, value)
    except (TypeError, ValueError) as error:
        cause = str(error) + "." * (str(error)[-1] not in ".?")
        raise InputError(f"{name} for {exercise.original.id}: {cause}") from None
    return exercise


def _with(exercise: Exercise, name: str, value: Any) -> Exercise:
    brief = exercise.brief
    match name:
        case "function":
            id = value.replace(".", "_")  # An R function may have dots in their place.
            if not id.isidentifier() or keyword.iskeyword(id):
                raise ValueError(f"{value!r} cannot be the name of a function")
            return exercise.altered(brief=replace(brief, id=id))
        case "parameters":
            order = [*value, *["rng"] * ("rng" in brief.parameters and "rng" not in value)]
            if sorted(order) != sorted(brief.parameters):
                raise ValueError(f"it must list {', '.join(brief.parameters)}, in any order")
            return exercise.altered(brief=replace(brief, parameters=tuple(order), by_position=True))
        case "may_use":
            names = [name.lower() for name in ([value] if isinstance(value, str) else value)]
            allowed = families(None if names == ["any"] else names)
            return exercise.altered(brief=replace(brief, may_use=allowed))
        case "cases":
            return exercise.with_cases(_like(exercise.original.cases[0], value))
        case "rtol" | "atol" if tolerance := getattr(exercise, "tolerance", None):
            return exercise.altered(tolerance=replace(tolerance, **{name: value}), lenient=False)
        case "hidden" | "extreme" if hasattr(exercise, name):
            return exercise.altered(**{name: _like(exercise.original.cases[0], value)})
        case "hidden_weight" | "effect" if hasattr(exercise, name):
            return exercise.altered(**{name: value})
    kind = "a random" if name == "effect" else "a deterministic"
    raise ValueError(f"only {kind} exercise has one")


def _like(pattern: Any, cases: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Cases from TOML, with the arrays, floats and functions that the pattern has."""
    pattern = pattern(np.random.default_rng(0)) if callable(pattern) else pattern
    functions = {name: value for name, value in pattern.items() if callable(value)}
    for name in sorted(functions.keys() & {name for case in cases for name in case}):
        raise ValueError(f"{name} is a function, so leave it out: the first case's is used")
    return [functions | {k: _as(pattern.get(k), k, v) for k, v in case.items()} for case in cases]


def _as(pattern: Any, name: str, value: Any) -> Any:
    if isinstance(pattern, list | tuple) and pattern and isinstance(value, list):
        patterns = pattern if len(pattern) == len(value) else [pattern[0]] * len(value)
        return [_as(like, name, item) for like, item in zip(patterns, value, strict=True)]
    if not isinstance(pattern, np.ndarray | int | float | np.number):
        return value
    array, kind = np.array(value), np.asarray(pattern).dtype
    if array.dtype.kind not in "biuf" or bool(array.ndim) != bool(np.ndim(pattern)):
        raise ValueError(
            f"{name} must be {'a list of numbers' if np.ndim(pattern) else 'a number'}"
        )
    exact = array.astype(kind) if np.all(array.astype(kind) == array) else array
    return exact if exact.ndim else exact.item()
