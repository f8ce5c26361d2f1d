"""Declares a deterministic exercise, and compiles it to recorded answers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from fairdraw.checks.compiled import Compiled
from fairdraw.checks.exercise import Body, CommonOptions, Exercise, Variant, explanation, having
from fairdraw.checks.seeds import stream
from fairdraw.checks.values.check import ValueCheck
from fairdraw.checks.values.examples import Answer, Example, Tolerance, as_answer, through
from fairdraw.checks.values.probes import probes_of
from fairdraw.sandbox.runner import Arguments, LocalRunner
from fairdraw.stats.draws import FloatArray

Case = Arguments | Callable[[Generator], Arguments]

_INPUTS_PER_CASE = 4
RTOL = 1e-7
#: A sound formula is exact for inputs that are off by about this much, relatively.
_BACKWARD_ERROR = 1e-13


def deterministic(
    *,
    cases: Sequence[Case],
    extreme: Sequence[Case] = (),
    rtol: float | None = None,
    atol: float | None = None,
    floor: float = 0.0,
    compare: Body | None = None,
    up_to_constant: Sequence[str] = (),
    plot: Body | None = None,
    may_use: Iterable[str] | None = None,
    hidden: Sequence[Case] = (),
    hidden_weight: float | None = None,
    globals: Mapping[str, Any] | None = None,
    returns: Sequence[str] | None = None,
) -> Callable[[Body], "ValueExercise"]:
    """Declare an exercise whose function returns the same values for the same arguments.

    A case is a dictionary of arguments, or a function of an `rng` that makes fresh ones for each
    run. The `extreme` cases are worth a quarter of the points. A number is right within
    `atol + rtol * abs(expected)`, plus what the problem's conditioning allows. If neither is given,
    those are `floor` and 1e-7, and an answer that is right to about four digits passes with a note.

    `compare(result, **arguments)` is applied to both results first. An error that does not depend
    on the parameters in `up_to_constant` costs only half the points. `plot(result, **arguments)`
    names the traces and paths to draw for a wrong answer. `hidden` cases are checked only at
    grading, and carry `hidden_weight` of the points if that is given. `globals` are what the sheet
    provides. `returns` names several results, so that they may come by name, in any order.
    """
    options = CommonOptions(cases, hidden, hidden_weight, may_use, globals, returns)
    return lambda solution: ValueExercise(
        solution,
        options,
        extreme=extreme,
        tolerance=Tolerance(RTOL if rtol is None else rtol, floor if atol is None else atol),
        lenient=rtol is None and atol is None,
        compare=compare,
        up_to_constant=up_to_constant,
        plot=plot,
    )


class ValueExercise(Exercise):
    is_random = False

    def __init__(
        self,
        solution: Body,
        options: CommonOptions,
        *,
        extreme: Sequence[Case],
        tolerance: Tolerance,
        lenient: bool,
        compare: Body | None,
        up_to_constant: Sequence[str],
        plot: Body | None,
    ) -> None:
        self.extreme, self.tolerance, self.compare = extreme, tolerance, compare
        self.lenient, self.up_to_constant, self.plot = lenient, up_to_constant, plot
        self._conventions: list[Body] = []
        super().__init__(solution, options)

    def convention(self, body: Variant) -> Variant:
        """Declare a right answer that gives other values than the solution, and admit those."""
        self.also_correct(body)
        self._conventions.append(self.right_answers[-1])
        return body

    @property
    def all_cases(self) -> list[Any]:
        return [*super().all_cases, *self.extreme]

    def with_arguments(self, values: Mapping[str, Any]) -> Self:
        varying = [name for name in self.up_to_constant if name not in values]
        twin = super().with_arguments(values)
        return twin.altered(extreme=having(self.extreme, values), up_to_constant=varying)

    def with_cases(self, cases: Sequence[Case]) -> Self:
        return self.altered(cases=cases, extreme=())

    def compile(self, seed: int) -> Compiled[None]:
        rng = stream(seed, self.id, "compile")
        ordinary = [self._record(given, rng, False) for given in _inputs(self.cases, rng)]
        extreme = [self._record(given, rng, True) for given in _inputs(self.extreme, rng)]
        if self.up_to_constant:
            ordinary = [replace(e, sibling=self._sibling(e, rng)) for e in ordinary]
        probes = probes_of(ordinary, lambda arguments: self._attempt(self.solution, arguments))
        check = ValueCheck(self.brief, ordinary, extreme, self.plot, self.lenient, probes)
        return Compiled(check, None)

    def _supplied(self, case: Arguments) -> Iterable[str]:
        return ()

    def _validate(self) -> None:
        super()._validate()
        for case in self.extreme:
            self._check_case(case)
        for name, value in ("rtol", self.tolerance.rtol), ("atol", self.tolerance.atol):
            if np.asarray(value).dtype.kind not in "iuf" or not np.all(np.asarray(value) >= 0):
                raise ValueError(f"{name} must be a number from 0 up, not {value!r}")
        if stray := set(self.up_to_constant) - set(self.parameters):
            raise ValueError(f"up_to_constant names {min(stray)!r}, which {self.id} does not take")

    def _check_case(self, case: Case) -> None:
        if not callable(case):  # What a function makes is checked when it is made.
            super()._check_case(case)

    def _record(self, arguments: Arguments, rng: Generator, extreme: bool) -> Example:
        super()._check_case(arguments)
        arguments = {name: arguments[name] for name in self.parameters}
        result, right = self._right(arguments)
        mistaken = {explanation(body): self._attempt(body, arguments) for body in self.mistakes}
        tolerance = replace(self.tolerance, slack=self._slack(arguments, right[0], rng, extreme))
        noise = {}
        for body in self.mistakes:
            if extreme and (answer := mistaken[explanation(body)]):
                noise[explanation(body)] = self._noise(body, arguments, answer)
        return Example(arguments, result, self.compare, right, mistaken, tolerance, noise)

    def _sibling(self, example: Example, rng: Generator) -> Example:
        given, compare = example.arguments, self.compare
        moved = {name: _jittered(given[name], 0.1, rng) for name in self.up_to_constant}
        arguments = {**given, **moved}
        result, right = self._right(arguments)
        return Example(arguments, result, compare, right, {}, self.tolerance)

    def _right(self, arguments: Arguments) -> tuple[Answer, list[Answer]]:
        """The solution's result, and the answer to compare for each convention."""
        results = [self._result(body, arguments) for body in (self.solution, *self._conventions)]
        if any(np.isnan(part).any() for part in results[0]):
            raise ValueError(f"the solution of {self.id} returns NaN")
        return results[0], [through(self.compare, r, arguments) for r in results]

    def _slack(self, arguments: Arguments, right: Answer, rng: Generator, extreme: bool) -> Answer:
        """How far rounding in the inputs moves each element, with a wide margin."""
        inputs = {}
        for name in arguments:
            if len(floats := _floats(arguments[name])):
                inputs[name] = floats
        # What should cancel to zero is only as exact as the numbers around it, or behind it.
        noise = 0 if extreme else 1e-15 * max(map(_largest, inputs.values()), default=0)
        moves = [np.maximum(1e-15 * _largest(part), noise * (abs(part) <= noise)) for part in right]
        for seed in rng.integers(2**32, size=2 if _inexact(arguments) else 0):
            small, large = (
                self._moves(self.solution, arguments, right, size, seed)
                for size in (_BACKWARD_ERROR, 100 * _BACKWARD_ERROR)
            )
            # A move that does not grow with its cause is a jump, as at a tie, and excuses nothing.
            moves = [
                np.fmax(m, s * (b > 10 * s)) for m, s, b in zip(moves, small, large, strict=True)
            ]
        return tuple(100 * move for move in moves)

    def _noise(self, mistake: Body, arguments: Arguments, answer: Answer) -> Answer:
        """An unstable formula's digits differ by processor and phrasing. Its error's size lasts."""
        moves = [self._moves(mistake, arguments, answer, 1e-15, seed) for seed in range(4)]
        return tuple(20 * np.max(part, axis=0) for part in zip(*moves, strict=True))

    def _moves(
        self, body: Body, arguments: Arguments, before: Answer, size: float, seed: int
    ) -> Answer:
        rng = np.random.default_rng(seed)
        nudged = {name: _jittered(arguments[name], size, rng) for name in _inexact(arguments)}
        after = self._attempt(body, {**arguments, **nudged})
        if not after or [part.shape for part in after] != [part.shape for part in before]:
            after = before
        with np.errstate(all="ignore"):
            return tuple(
                np.nan_to_num(abs(a - b), posinf=0) for a, b in zip(after, before, strict=True)
            )

    def _result(self, body: Body, arguments: Arguments) -> Answer:
        return as_answer(LocalRunner(self.variant(body), None).call(arguments))

    def _attempt(self, body: Body, arguments: Arguments) -> Answer | None:
        try:
            with np.errstate(all="ignore"):
                return through(self.compare, self._result(body, arguments), arguments)
        except (ArithmeticError, ValueError):
            return None


def _inputs(cases: Sequence[Case], rng: Generator) -> list[Arguments]:
    inputs: list[Arguments] = []
    for case in cases:
        inputs += [case(rng) for _ in range(_INPUTS_PER_CASE)] if callable(case) else [case]
    return inputs


def _floats(value: Any) -> FloatArray:
    """An argument's numbers, if it is a float, or a regular array or list of them."""
    with suppress(ValueError):
        if (array := np.asarray(value)).dtype == np.float64:
            return array.ravel()
    return np.empty(0)


def _inexact(arguments: Arguments) -> list[str]:
    """The arguments that hold fractions. Counts and labels are exact, even as floats."""
    floats = {name: _floats(value) for name, value in arguments.items()}
    return [name for name, values in floats.items() if np.any(values != values.round())]


def _largest(values: FloatArray) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


def _jittered(value: Any, size: float, rng: Generator) -> Any:
    moved = np.asarray(value) * rng.uniform(1 - size, 1 + size, np.shape(value))
    return moved if isinstance(value, np.ndarray) else moved.tolist()
