"""Fits an exercise to an existing sheet: its name, statement, arguments, cases and rules.

The solution and the known mistakes stay as they were declared. An argument that the sheet leaves
out is still in every case, and is only withheld from the student's function.
"""

import inspect
import keyword
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, time
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from fairdraw.checks.calls import show_value
from fairdraw.checks.conversions import built, conversions_for
from fairdraw.checks.exercise import Exercise, families
from fairdraw.checks.rules import known_methods
from fairdraw.errors import InputError, did_you_mean
from fairdraw.sandbox.conversions import EVERY

Cases = list[dict[str, Any]] | None
Tolerance = Annotated[float, Meta(ge=0, le=1e6)] | None

#: A fixed value that takes more characters than this is handed in as a global.
_LONGEST_SHOWN = 60


class Overrides(Struct, kw_only=True):
    """The keys of one exercise's table, in the order in which they are applied."""

    function: str | None = None
    statement: str | None = None
    globals: dict[str, Any] | None = None
    cases: Cases = None
    extreme: Cases = None
    hidden: Cases = None
    fixed: dict[str, Any] | None = None
    parameters: list[str] | None = None
    passed_as: str | dict[str, str | dict[str, str]] | None = None
    any_kernel: bool | None = None
    hidden_weight: float | None = None
    may_use: list[str] | str | None = None
    from_scratch: bool | list[str] | str | None = None
    effect: float | None = None
    rtol: Tolerance = None
    atol: Tolerance = None

    def given(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in Overrides.__struct_fields__}
        return {name: value for name, value in values.items() if value is not None}


def overridden(exercise: Exercise, overrides: Overrides) -> Exercise:
    for name, value in overrides.given().items():
        try:
            exercise = _with(exercise, name, value, overrides.fixed or {})
        except (TypeError, ValueError) as error:
            cause = str(error) if str(error).endswith((".", "?")) else f"{error}."
            raise InputError(f"{name} for {exercise.original.id}: {cause}") from None
    # An instructor's own statement already says what the function takes.
    if overrides.statement is None:
        exercise = _with_paragraph(exercise, " ".join(_differences(exercise)))
    return exercise


def _with(exercise: Exercise, name: str, value: Any, fixed: Mapping[str, Any]) -> Exercise:
    """The exercise with one key of its table applied."""
    brief = exercise.brief
    match name:
        case "function":
            id = value.replace(".", "_")  # An R function may have dots in their place.
            if not id.isidentifier() or keyword.iskeyword(id):
                raise ValueError(f"{value!r} cannot be the name of a function")
            owner, _, method = value.partition(".")
            is_method = owner[:1].isupper() and method.isidentifier() and not brief.usage
            brief = replace(brief, id=id, method=(owner, method) if is_method else None)
            return exercise.altered(brief=brief)
        case "statement":
            if not value.strip():
                raise ValueError("it is empty")
            # What went unchecked was a rule of the old statement.
            task = inspect.cleandoc(value).strip()
            return exercise.altered(brief=replace(brief, task=task, unchecked=""))
        case "globals":
            values = {key: as_global(key, item) for key, item in value.items()}
            return exercise.altered(brief=replace(brief, globals={**brief.globals, **values}))
        case "cases":
            return exercise.with_cases(_completed(exercise, value, fixed))
        case "hidden" | "extreme" if hasattr(exercise, name):
            return exercise.altered(**{name: _completed(exercise, value, fixed)})
        case "fixed":
            return _fixing(exercise, _converted(exercise, value))
        case "parameters":
            return _with_parameters(exercise, value)
        case "passed_as":
            return _passing_as(exercise, value)
        case "any_kernel" if accepting_any := getattr(exercise, "accepting_any_kernel", None):
            return accepting_any() if value else exercise
        case "may_use":
            names = [name.lower() for name in ([value] if isinstance(value, str) else value)]
            if names == ["any"]:
                brief = replace(brief, may_use=None, from_scratch=frozenset())
            else:
                brief = replace(brief, may_use=families(names))
            return exercise.altered(brief=brief)
        case "from_scratch":
            refused = exercise.original.brief.from_scratch if value else frozenset()
            if not isinstance(value, bool):
                names = [value] if isinstance(value, str) else value
                refused = known_methods([name.lower() for name in names])
            return exercise.altered(brief=replace(brief, from_scratch=refused))
        case "rtol" | "atol" if tolerance := getattr(exercise, "tolerance", None):
            return exercise.altered(tolerance=replace(tolerance, **{name: value}), lenient=False)
        case "hidden_weight" | "effect" if hasattr(exercise, name):
            return exercise.altered(**{name: value})
    kind = {"effect": "a random", "any_kernel": "a kernel"}.get(name, "a deterministic")
    raise ValueError(f"only {kind} exercise has one")


def _passing_as(exercise: Exercise, value: str | Mapping[str, Any]) -> Exercise:
    """The exercise with other conversions for students. Its solution keeps its own."""
    wanted: dict[str, Any] = {EVERY: value} if isinstance(value, str) else dict(value)
    for name, kind in wanted.items():
        if isinstance(kind, dict):
            wanted[name] = built(**kind)
    conversions = {**exercise.brief.conversions, **conversions_for(exercise, wanted)}
    return exercise.altered(brief=replace(exercise.brief, conversions=conversions))


def _with_parameters(exercise: Exercise, listed: Sequence[str]) -> Exercise:
    """The exercise with these parameters, in order. `rng` and constants may be left out."""
    taken = [name for name in exercise.brief.parameters if name != "rng"]
    constant = _constant_arguments(exercise)
    optional = [name for name in taken if name in constant]
    if exercise.draws_many:
        optional.append("size")
    required = [name for name in taken if name not in optional]
    is_listed_once = len(set(listed)) == len(listed)
    if not (is_listed_once and set(required) <= set(listed) <= set(exercise.brief.parameters)):
        rules = [f"must list {', '.join(required)}"] if required else []
        if optional:
            rules.append(f"may list {', '.join(optional)}")
        message = f"it {' and '.join(rules) or 'must be empty'}, in any order."
        if set(required) - set(listed):
            message += " To leave out an argument, give it one value under `fixed`."
        raise ValueError(message)

    left_out = [name for name in taken if name not in listed]
    exercise = _fixing(exercise, {name: constant[name] for name in left_out if name in constant})
    order = list(listed)
    if "rng" in exercise.parameters and "rng" not in order:
        order.append("rng")
    one_draw = exercise.draws_many and "size" in left_out
    brief = replace(exercise.brief, parameters=tuple(order), by_position=True, one_draw=one_draw)
    return exercise.altered(brief=brief, is_narrowed=exercise.is_narrowed or one_draw)


def _constant_arguments(exercise: Exercise) -> dict[str, Any]:
    """The arguments that have one value in every case, and that the check need not pass."""
    rng, cases = np.random.default_rng(0), []
    for case in exercise.all_cases:
        cases += [case(rng) for _ in range(8)] if callable(case) else [case]
    constant = {}
    for name, value in cases[0].items():
        if name not in exercise.watched and all(_equal(value, case[name]) for case in cases):
            constant[name] = value
    return constant


def _equal(a: Any, b: Any) -> bool:
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        return a.keys() == b.keys() and all(_equal(a[key], b[key]) for key in a)
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_equal, a, b))
    return bool(np.array_equal(a, b))


def _fixing(exercise: Exercise, values: Mapping[str, Any]) -> Exercise:
    """The exercise with these arguments fixed in every case, and gone from the function."""
    if not values:
        return exercise
    brief = exercise.brief
    # What a statement cannot spell out, the student's code finds under the argument's name.
    as_globals = {}
    for name, value in values.items():
        if callable(value) or name in brief.indices or len(show_value(value)) > _LONGEST_SHOWN:
            as_globals[name] = value
    brief = replace(
        brief,
        parameters=tuple(name for name in brief.parameters if name not in values),
        fixed=brief.fixed | set(values),
        globals={**brief.globals, **as_globals},
    )
    return exercise.with_arguments(values).altered(brief=brief, is_narrowed=True)


def _differences(exercise: Exercise) -> Iterator[str]:
    """Sentences on how the function differs from the one that the statement describes."""
    brief = exercise.brief
    for name, value in exercise.fixed.items():
        if name in brief.globals:
            yield f"Here `{name}` is a global, and not an argument."
        else:
            yield f"Here `{name}` is always {show_value(value)}, and is not an argument."
    if brief.one_draw:
        yield "There is no `size`: each call returns one draw."


def _with_paragraph(exercise: Exercise, paragraph: str) -> Exercise:
    if not paragraph:
        return exercise
    task = f"{exercise.brief.task}\n\n{textwrap.fill(paragraph, 92)}"
    return exercise.altered(brief=replace(exercise.brief, task=task))


def as_global(name: str, value: Any) -> Any:
    """A value as students' code gets it: a list of numbers is an array, and a table a dict."""
    if isinstance(value, dict):
        return {key: as_global(name, part) for key, part in value.items()}
    if isinstance(value, date | time):
        raise InputError(f"the global {name} holds a date or a time. Put it in quotes.")
    if not isinstance(value, list):
        return value
    parts = [as_global(name, part) for part in value]
    with suppress(ValueError):  # Its rows differ in length.
        if (array := np.array(parts)).dtype.kind in "biuf":
            return array
    return parts


def _pattern(exercise: Exercise) -> Mapping[str, Any]:
    """The first case that was declared, which shows the type of each argument."""
    case = exercise.original.cases[0]
    pattern: Mapping[str, Any] = case(np.random.default_rng(0)) if callable(case) else case
    return pattern


def _completed(
    exercise: Exercise, cases: Sequence[Mapping[str, Any]], fixed: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """Cases from TOML, with the fixed arguments, and the types and functions of the pattern."""
    pattern = _pattern(exercise)
    functions = {name: value for name, value in pattern.items() if callable(value)}
    shared = {name: value for name, value in fixed.items() if name in pattern}
    completed = []
    for case in cases:
        for name in case:
            if name in functions:
                raise ValueError(f"{name} is a function, so leave it out: the first case's is used")
            if name in fixed and case[name] != fixed[name]:
                raise ValueError(f"{name} is fixed, so leave it out of the cases")
        given = {**case, **shared}
        completed.append(functions | {k: _like(pattern.get(k), k, v) for k, v in given.items()})
    return completed


def _converted(exercise: Exercise, fixed: Mapping[str, Any]) -> dict[str, Any]:
    pattern = _pattern(exercise)
    for name in fixed:
        if name not in pattern:
            hint = did_you_mean(name, pattern) or f" They have {', '.join(pattern) or 'none'}."
            raise ValueError(f"its cases have no argument {name!r}.{hint}")
        if callable(pattern[name]):
            raise ValueError(
                f"{name} is a function. To fix it, give `cases` and leave it out of `parameters`"
            )
    return {name: _like(pattern[name], name, value) for name, value in fixed.items()}


def _like(pattern: Any, name: str, value: Any) -> Any:
    """A value from TOML, as the array, float or whole number that the pattern is."""
    if isinstance(pattern, list | tuple) and pattern and isinstance(value, list):
        patterns = pattern if len(pattern) == len(value) else [pattern[0]] * len(value)
        return [_like(like, name, item) for like, item in zip(patterns, value, strict=True)]
    if not isinstance(pattern, np.ndarray | int | float | np.number):
        return value
    array, kind = np.array(value), np.asarray(pattern).dtype
    if array.dtype.kind not in "biuf" or bool(array.ndim) != bool(np.ndim(pattern)):
        wanted = "a list of numbers" if np.ndim(pattern) else "a number"
        raise ValueError(f"{name} must be {wanted}")
    exact = array.astype(kind) if np.all(array.astype(kind) == array) else array
    return exact if exact.ndim else exact.item()
