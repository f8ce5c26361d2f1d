"""Declares how an exercise differs in R: where it has indices, and where it needs other words."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Protocol, TypeVar

from fairdraw.checks.brief import Brief


class _Briefed(Protocol):
    brief: Brief


Declared = TypeVar("Declared", bound=_Briefed)


def in_r(
    *, indices: Iterable[str] = (), wording: Mapping[str, str] | None = None
) -> Callable[[Declared], Declared]:
    """Adapt the exercise that is declared below this decorator to students who write R.

    `indices` names what holds positions or labels that count from 0, and so from 1 in R: a
    parameter, `"return"` for the result or `"return.1"` for the second of several, and for a
    function argument `f`, its parameter `"f.name"` or its result `"f.return"`.

    `wording` maps passages of the statement to what R's says in their place, in order.
    """
    places = frozenset([indices] if isinstance(indices, str) else indices)

    def declare(exercise: Declared) -> Declared:
        if not hasattr(exercise, "brief"):
            raise TypeError("@in_r goes above the decorator that declares the exercise")
        brief = exercise.brief
        for place in sorted(places):
            if place.split(".")[0] not in brief.parameters and not _is_result(place):
                raise ValueError(f"indices names {place!r}, which {brief.id} does not take")
        passages = tuple((" ".join(old.split()), new) for old, new in (wording or {}).items())
        for passage, _ in passages:
            if passage not in " ".join(brief.task.split()):
                raise ValueError(f"wording names {passage!r}, which {brief.id} does not say")
        exercise.brief = replace(brief, indices=places, r_wording=passages)
        return exercise

    return declare


def _is_result(place: str) -> bool:
    return bool(re.fullmatch(r"return(\.\d+)?", place))
