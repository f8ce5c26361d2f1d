"""Calls the code under test, and reads what it returns as draws for the battery."""

import dis
import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import show_call
from fairdraw.checks.exercise import Body
from fairdraw.checks.values.examples import Answer, as_answer, as_value
from fairdraw.sandbox.runner import Arguments, Chains, Returning, Runner, Stopped, TimedOut
from fairdraw.stats.draws import (
    Draws,
    FloatArray,
    Malformed,
    WrongForm,
    as_floats,
    describe,
    require_count,
)
from fairdraw.stats.laws import Law
from fairdraw.stats.sequential import OutOfTime

#: Structured results travel in a frame's header, which holds only so many.
_MOST_AT_ONCE = 500
_MOST_NUMBERS_AT_ONCE = 2_000_000
DRAWS_FOR_FORM = 40
#: The most numbers in a draw that a snippet may pick one from.
_SHORT = 100


@dataclass(frozen=True)
class DrawForm:
    """The form of one of the solution's draws or results, where the law does not show it."""

    #: Zeros in the shape of each part.
    parts: Answer
    varies: bool
    #: A few of them, to show beside a student's.
    examples: Sequence[Answer] = ()
    #: If they are short and of one length: the numbers of them all, with a row for each.
    numbers: FloatArray | None = None
    #: For each quantity of a summary that is simple enough: Python for it, with {} for a draw.
    codes: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, results: Sequence[Any]) -> "DrawForm | None":
        try:
            answers = [as_answer(result) for result in results]
        except TypeError:
            return None
        shapes = {tuple(part.shape for part in answer) for answer in answers}
        form = cls(tuple(map(np.zeros_like, answers[0])), len(shapes) > 1, answers[:3])
        is_flat = len(form.parts) == 1 or all(part.ndim < 2 for part in form.parts)
        if form.varies or not is_flat or not 0 < len(numbers_of(form.parts)) <= _SHORT:
            return form
        return replace(form, numbers=np.array([numbers_of(answer) for answer in answers]))

    def with_codes(self, summaries: Draws) -> "DrawForm":
        """A summary may be secret, or too long to show. But a quantity of it often equals a simple
        feature of the draw, in every one of the draws that these `summaries` are of.
        """
        assert self.numbers is not None
        features = {f"numbers_of({{}})[{i}]": column for i, column in enumerate(self.numbers.T)}
        distinct = [len(np.unique(row)) for row in self.numbers]
        features["np.size(np.unique(numbers_of({})))"] = np.array(distinct)
        for value in range(10):
            features[f"np.sum(numbers_of({{}}) == {value})"] = np.sum(self.numbers == value, axis=1)
        codes: dict[str, str] = {}
        for name, code in product(summaries.dtype.names or (), features):
            values = summaries[name]
            # A quantity that seldom varies may equal a feature by chance.
            if len(np.unique(values)) > 3 and np.array_equal(values, features[code]):
                codes.setdefault(name, code)
        return replace(self, codes=codes)

    def in_words(self) -> str:
        words = describe(as_value(self.parts))
        return f"a right one may be {words}" if self.varies else f"a right one is {words}"


def numbers_of(answer: Answer) -> FloatArray:
    return np.concatenate([part.ravel() for part in answer])


class _UnusableDraw(WrongForm):
    """An exercise's summary can make nothing of a draw."""

    def __init__(self, draw: Any) -> None:
        message = f"gave a draw that does not have the form that is asked. It is {describe(draw)}"
        super().__init__(message, "form")


@dataclass(frozen=True)
class Reader:
    """The function returns the draws: all from one call if it is `sized`, else one from each."""

    sized: bool

    @property
    def watched(self) -> tuple[str, ...]:
        """The function arguments whose calls are recorded."""
        return ()

    def draw(self, runner: Runner, case: Arguments, size: int, rng: Generator) -> Any:
        """`size` draws, not yet validated. `rng` is the judge's."""
        if self.sized:
            return runner.call({**case, "size": size})
        return runner.call(case, repeat=size)

    def arguments(self, case: Arguments, size: int, rng: Generator) -> Arguments:
        """All the arguments of one call, but for its generator."""
        return {**case, "size": size} if self.sized else case

    def form(self, solution: Runner, case: Arguments) -> DrawForm | None:
        """The form of the solution's draws, if the reader hides that from the law."""
        return None

    def suited_to(self, forms: Sequence[DrawForm | None]) -> "Reader":
        """The reader for draws of these forms, which may be too long to ask for many at once."""
        return self

    def released(
        self, cases: Sequence[Arguments], solution: Body, mistakes: Sequence[Body]
    ) -> "Reader":
        """The reader that a student may hold."""
        return self


@dataclass(frozen=True)
class SummaryReader(Reader):
    """Reduces each draw to the named numbers that the exercise cares about."""

    summary: Body
    at_once: int = field(default=_MOST_AT_ONCE, kw_only=True)

    def suited_to(self, forms: Sequence[DrawForm | None]) -> Reader:
        lengths = [sum(part.size for part in form.parts) for form in forms if form]
        fitting = _MOST_NUMBERS_AT_ONCE // max([1, *lengths])
        return replace(self, at_once=max(fitting, 1)) if fitting < self.at_once else self

    def draw(self, runner: Runner, case: Arguments, size: int, rng: Generator) -> Draws:
        rows = []
        for start in range(0, size, self.at_once):
            count = min(self.at_once, size - start)
            output = require_count(super().draw(runner, case, count, rng), count)
            rows += [self._summarised(_numeric(draw), case) for draw in output]
        return as_records(rows, _UnusableDraw(output[-1]))

    def form(self, solution: Runner, case: Arguments) -> DrawForm | None:
        rng = np.random.default_rng(0)  # Neither reader uses it.
        draws = Reader.draw(self, solution, case, DRAWS_FOR_FORM, rng)
        form = DrawForm.of(list(draws))
        if form and form.numbers is not None:
            with suppress(Malformed):  # Compiling goes on to report that.
                return form.with_codes(self.draw(Returning(draws), case, DRAWS_FOR_FORM, rng))
        return form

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
        if type(error) is not ValueError or not _raised_by_author(error):
            if noun == "draw":
                raise _UnusableDraw(values[0]) from error
            given = ", ".join(map(describe, values))
            message = f"gave a {noun} that does not have the form that is asked: {given}"
            raise Malformed(message, "form") from error
        reason = str(error).removesuffix(".")
        # The same objection with other numbers in it is the same symptom.
        symptom = "".join(letter for letter in reason if letter.isalpha())
        raise Malformed(f"gave a {noun} that cannot be right: {reason}", symptom) from error


def as_records(rows: Sequence[Mapping[str, float]], otherwise: WrongForm) -> Draws:
    """Named numbers as a structured array. `otherwise` is raised if they are not single numbers."""
    try:
        matrix = np.array([[row[name] for name in rows[0]] for row in rows], dtype=float)
        records: Draws = matrix.view([(name, float) for name in rows[0]]).reshape(len(rows))
    except (KeyError, TypeError, ValueError):
        raise otherwise from None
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
    brief: Brief
    reader: Reader
    cases: Sequence[Arguments]
    laws: Sequence[Law]
    forms: Sequence[DrawForm | None]
    rng: Generator
    #: For each case, the latest results of making one call twice.
    twins: dict[int, tuple[Draws, Draws]] = field(default_factory=dict)
    #: The case and the arguments of the latest call.
    latest_case: int = 0
    latest: Arguments = field(default_factory=dict)
    #: The seconds of the quickest call, and the draws of all that were made `repeatedly`.
    quickest: float = math.inf
    repeated_draws: int = 0

    @property
    def latest_call(self) -> str:
        return show_call(self.brief, self.latest)

    def __call__(self, case: int, size: int, look: int) -> Draws:
        if look == 0:
            # Some faults show only in a single draw, or only at an odd size or an even one.
            odd = size // 2 | 1
            sizes = [1, odd, size - 1 - odd]
        elif look % 2:
            # Two equal calls meet in the battery's pairs half a batch apart, where reseeding shows.
            sizes = [size // 2, size // 2, size % 2]
        else:
            sizes = [size]
        parts = [self._call(case, part, look) for part in sizes if part]
        if look % 2:
            self.twins[case] = parts[0], parts[1]
        return np.concatenate(parts)

    def repeatedly(self, case: int, size: int, calls: int) -> Draws:
        """The draws of many small calls, end to end."""
        law = self.laws[case]
        if law.shape is None or law.may_vary or any(isinstance(name, str) for name in law.shape):
            # A worker would flatten such results if it sent them together.
            parts = [self._call(case, size, look=0) for _ in range(calls)]
        else:
            self.latest_case, self.latest = case, {**self.cases[case], "size": size}
            outputs = require_count(self.runner.call(self.latest, repeat=calls), calls)
            if all(getattr(output, "shape", None) == (size, *law.shape) for output in outputs):
                parts = [law.read(np.concatenate(outputs), size * calls)]
            else:
                parts = [law.read(output, size) for output in outputs]
        self.repeated_draws += size * calls
        return np.concatenate(parts)

    def _call(self, case: int, size: int, look: int) -> Draws:
        sized = {"size": size} if self.reader.sized else {}
        self.latest_case, self.latest = case, {**self.cases[case], **sized}
        start = time.monotonic()
        try:
            output = self.reader.draw(self.runner, self.cases[case], size, self.rng)
        except TimedOut as error:
            if look == 0:  # So few draws are no matter of speed.
                raise
            raise OutOfTime(str(error)) from None
        except _UnusableDraw as error:
            if form := self.forms[case]:
                raise WrongForm(f"{error}, where {form.in_words()}", error.symptom) from None
            raise
        # The runner may have made the call ahead.
        seconds = max(time.monotonic() - start, self.runner.latest_seconds)
        self.quickest = min(self.quickest, seconds)
        # One's own sampler may fill the same buffer again.
        return self.laws[case].read(output, size).copy()


class ForgivingSizeOne(Runner):
    """Asks for two draws in place of one, when a call for one crashes.

    R drops a matrix of one row to a vector, and a student may never have tried that size.
    """

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        #: The arguments and the error of the call that crashed, if a larger call then worked.
        self.crash: tuple[Arguments, Stopped] | None = None

    def call(
        self, arguments: Arguments, *, repeat: int | None = None, chains: Chains | None = None
    ) -> Any:
        try:
            value = self._runner.call(arguments, repeat=repeat)
            self.latest_seconds = self._runner.latest_seconds
            return value
        except Stopped as error:
            if arguments["size"] != 1 or error.outcome != "crashed":
                raise
            try:
                pairs = self._runner.call({**arguments, "size": 2}, repeat=repeat)
            except Stopped:
                raise error from None
            self.crash = self.crash or (arguments, error)
        if repeat:
            return [_first_of(pair) for pair in require_count(pairs, repeat)]
        return _first_of(pairs)


def _first_of(pair: Any) -> Any:
    if isinstance(pair, list) or (isinstance(pair, np.ndarray) and pair.ndim):
        return pair[:1]
    return pair  # It has another form, and is refused as any such result is.
