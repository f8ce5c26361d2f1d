"""What a statement asks beyond the right result: to do the work, and what no check can see."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from fairdraw.checks.exercise import Exercise, Kind
from fairdraw.errors import did_you_mean
from fairdraw.sandbox.methods import METHODS


def from_scratch(*methods: str) -> Callable[[Kind], Kind]:
    """Refuse these kinds of ready-made method in answers to the exercise declared below.

    Name those that would do its whole work. The statement gains a sentence that says so.
    """
    if not methods:
        raise TypeError(f"@from_scratch needs some of {', '.join(METHODS)}")
    return _declaring("from_scratch", known_methods(methods))


def unchecked(rule: str) -> Callable[[Kind], Kind]:
    """Tell instructors of a rule in the statement below that no check enforces.

    `rule` goes on from "Not checked:", as in "that the draws are made by rejection".
    """
    if not isinstance(rule, str) or not rule.strip():
        raise TypeError('@unchecked takes the rule in words, as in @unchecked("that it is exact")')
    return _declaring("unchecked", " ".join(rule.split()).removesuffix("."))


def known_methods(names: Iterable[str]) -> frozenset[str]:
    """The names as a set. A misspelt one is an error, since it would refuse nothing."""
    for name in names:
        if not isinstance(name, str) or name not in METHODS:
            hint = did_you_mean(str(name), METHODS) or f" They are {', '.join(METHODS)}."
            raise ValueError(f"{name!r:.60} is no kind of ready-made method.{hint}")
    return frozenset(names)


def _declaring(field: str, value: object) -> Callable[[Kind], Kind]:
    def declare(exercise: Kind) -> Kind:
        if not isinstance(exercise, Exercise):
            raise TypeError(f"@{field} goes above the decorator that declares the exercise")
        exercise.brief = replace(exercise.brief, **{field: value})  # type: ignore[arg-type]
        return exercise

    return declare
