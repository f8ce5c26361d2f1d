"""Readings: the ways in which calls of a function become draws for the battery."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from traceback import extract_tb
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.exercise import Body
from fairdraw.sandbox.runner import Arguments, Runner
from fairdraw.stats.draws import Draws, Malformed, as_floats, require_count

#: Structured results travel in a frame's header, which holds only so many.
_MOST_AT_ONCE = 500


@dataclass(frozen=True)
class Reading:
    """The function returns the draws: all from one call if it is `sized`, else one from each."""

    sized: bool

    def draw(
        self, runner: Runner, case: Arguments, size: int, rng: Generator, tiny: bool = False
    ) -> Any:
        """`size` draws, not yet validated. `rng` is the judge's."""
        if self.sized:
            return runner.call({**case, "size": size}, tiny=tiny)
        return runner.call(case, repeat=size, tiny=tiny)

    def released(self) -> tuple["Reading", str | None]:
        """The reading that a student may hold, and a phrase for what it no longer checks."""
        return self, None


@dataclass(frozen=True)
class Summarised(Reading):
    """Each draw is reduced to the named numbers that the exercise cares about."""

    summary: Body

    def draw(
        self, runner: Runner, case: Arguments, size: int, rng: Generator, tiny: bool = False
    ) -> Draws:
        rows = []
        for start in range(0, size, _MOST_AT_ONCE):
            count = min(_MOST_AT_ONCE, size - start)
            output = require_count(super().draw(runner, case, count, rng, tiny), count)
            rows += [self._summarised(_numeric(draw), case) for draw in output]
        return as_records(rows)

    def _summarised(self, draw: Any, case: Arguments) -> Any:
        if isinstance(draw, np.floating):
            # R cannot tell a number from a vector of one, such as a run with a single arrival.
            with suppress(Malformed):
                return summarise(self.summary, [draw], case)
            with suppress(Malformed):
                return summarise(self.summary, [draw.reshape(1)], case)
        return summarise(self.summary, [draw], case)


def summarise(summary: Body, values: Sequence[Any], case: Arguments, noun: str = "draw") -> Any:
    try:
        with np.errstate(all="ignore"):
            return summary(*values, **case)
    except Exception as error:
        # An author's ValueError is a sentence for the student. Anything else is a wrong shape.
        meant = type(error) is ValueError and _raised_by_hand(error)
        reason = (
            str(error).removesuffix(".") if meant else "it does not have the form that is asked"
        )
        symptom = "".join(letter for letter in reason if letter.isalpha())
        raise Malformed(f"gave a {noun} that cannot be right: {reason}", symptom) from error


def as_records(rows: Sequence[Mapping[str, float]]) -> Draws:
    """Named numbers as a structured array."""
    try:
        matrix = np.array([[row[name] for name in rows[0]] for row in rows], dtype=float)
        records: Draws = matrix.view([(name, float) for name in rows[0]]).reshape(len(rows))
    except (KeyError, TypeError, ValueError):
        raise Malformed("gave a draw that does not have the form that is asked", "shape") from None
    if np.isnan(matrix).any():
        raise Malformed("returned NaN, or values that make no sense", "NaN")
    return records


def _numeric(draw: Any) -> Any:
    """A draw as an array of floats or, if its parts have unequal shapes, a list of those."""
    try:
        return as_floats(draw).astype(float, copy=False)[()]
    except Malformed:
        if isinstance(draw, list | tuple):
            return [_numeric(part) for part in draw]
        raise


def _raised_by_hand(error: Exception) -> bool:
    """Whether a `raise` statement outside NumPy made the error, and not a failed operation."""
    frame = extract_tb(error.__traceback__)[-1]
    return "numpy" not in frame.filename and (frame.line or "raise").startswith("raise")
