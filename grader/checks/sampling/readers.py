"""Calls the code under test, and reads what it returns as draws for the battery."""

import dis
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.calls import show_call
from fairdraw.checks.exercise import Body
from fairdraw.sandbox.runner import Arguments, Runner, TimedOut
from fairdraw.stats.draws import Draws, Malformed, as_draws, as_floats, require_count
from fairdraw.stats.laws import Law
from fairdraw.stats.sequential import OutOfTime

#: Structured results travel in a frame's header, which holds only so many.
_MOST_AT_ONCE = 500


@dataclass(frozen=True)
class Reader:
    """The function returns the draws: all from one call if it is `sized`, else one from each."""

    sized: bool

    def draw(
        self, runner: Runner, case: Arguments, size: int, rng: Generator, tiny: bool = False
    ) -> Any:
        """`size` draws, not yet validated. `rng` is the judge's."""
        if self.sized:
            return runner.call({**case, "size": size}, tiny=tiny)
        return runner.call(case, repeat=size, tiny=tiny)

    def arguments(self, case: Arguments, size: int, rng: Generator) -> Arguments:
        """All the arguments of one call, but for its generator."""
        return {**case, "size": size} if self.sized else case

    def released(self) -> tuple["Reader", str | None]:
        """The reader that a student may hold, and a phrase for what it no longer checks."""
        return self, None


@dataclass(frozen=True)
class SummaryReader(Reader):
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
        meant = type(error) is ValueError and _raised_by_author(error)
        reason = (
            str(error).removesuffix(".") if meant else "it does not have the form that is asked"
        )
        # The same objection with other numbers in it is the same symptom.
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


def _raised_by_author(error: Exception) -> bool:
    """Whether a `raise` statement made the error, outside the libraries that a summary calls."""
    traceback = error.__traceback__
    assert traceback
    while traceback.tb_next:
        traceback = traceback.tb_next
    frame = traceback.tb_frame
    package = frame.f_globals.get("__name__", "").partition(".")[0]
    is_raise = dis.opname[frame.f_code.co_code[traceback.tb_lasti]] == "RAISE_VARARGS"
    return is_raise and package not in ("numpy", "scipy")


@dataclass
class DrawSource:
    """A source of draws that varies how it calls, because some faults show only between calls."""

    runner: Runner
    function: str
    reader: Reader
    cases: Sequence[Arguments]
    laws: Sequence[Law]
    rng: Generator
    #: For each case, the latest results of making one call twice.
    twins: dict[int, tuple[Draws, Draws]] = field(default_factory=dict)
    #: The case and the arguments of the latest call.
    latest_case: int = 0
    latest: Arguments = field(default_factory=dict)

    @property
    def latest_call(self) -> str:
        return show_call(self.function, self.latest)

    def __call__(self, case: int, size: int, look: int) -> Draws:
        if look == 0:
            # A single draw finds an endless loop at once. Then come an odd size and an even one.
            odd = size // 2 | 1
            sizes = [1, odd, size - 1 - odd]
        elif look % 2:
            # Two equal calls meet in the battery's pairs half a batch apart, where reseeding shows.
            sizes = [size // 2, size // 2, size % 2]
        else:
            sizes = [size]
        parts = [self._call(case, part, tiny=look == 0) for part in sizes if part]
        if look % 2:
            self.twins[case] = parts[0], parts[1]
        return np.concatenate(parts)

    def _call(self, case: int, size: int, tiny: bool) -> Draws:
        sized = {"size": size} if self.reader.sized else {}
        self.latest_case, self.latest = case, {**self.cases[case], **sized}
        try:
            output = self.reader.draw(self.runner, self.cases[case], size, self.rng, tiny)
        except TimedOut as error:
            if tiny:
                raise
            raise OutOfTime(str(error)) from None
        # One's own sampler may fill the same buffer again.
        return as_draws(output, size, self.laws[case].shape).copy()
