"""Declares a deterministic exercise, and compiles it to recorded answers."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
from numpy.random import Generator

from fairdraw.checks.exercise import Body, Compiled, Exercise, explanation
from fairdraw.checks.seeds import stream
from fairdraw.checks.values.answers import Answer, Tolerance, as_answer
from fairdraw.checks.values.check import ValueCheck
from fairdraw.checks.values.examples import Example
from fairdraw.sandbox.runner import Arguments, LocalRunner

Case = Arguments | Callable[[Generator], Arguments]

_INPUTS_PER_CASE = 4


def deterministic(
    *,
    cases: Sequence[Case],
    extreme: Sequence[Case] = (),
    rtol: float = 1e-7,
    atol: float = 0.0,
    may_use: Iterable[str] | None = None,
) -> Callable[[Body], "ValueExercise"]:
    """Declare an exercise whose function returns the same values for the same arguments.

    A case is a dictionary of arguments, or a function of an `rng` that makes fresh ones for each
    run. List the smallest first. The `extreme` cases are worth a quarter of the points. A number
    is right when it lies within `atol + rtol * abs(expected)` of the solution's.
    """
    tolerance = Tolerance(rtol, atol)
    return partial(
        ValueExercise, cases=cases, extreme=extreme, tolerance=tolerance, may_use=may_use
    )


class ValueExercise(Exercise):
    def __init__(
        self,
        solution: Body,
        *,
        cases: Sequence[Case],
        extreme: Sequence[Case],
        tolerance: Tolerance,
        may_use: Iterable[str] | None,
    ) -> None:
        super().__init__(solution, may_use)
        self.cases, self.extreme, self.tolerance = cases, extreme, tolerance
        if not cases:
            raise ValueError(f"{self.id} needs at least one case")

    def compile(self, seed: int) -> Compiled[None]:
        rng = stream(seed, self.id, "compile")
        ordinary, extreme = self._examples(self.cases, rng), self._examples(self.extreme, rng)
        return Compiled(ValueCheck(self.brief, ordinary, extreme, self.tolerance), None)

    def _examples(self, cases: Sequence[Case], rng: Generator) -> list[Example]:
        inputs: list[Arguments] = []
        for case in cases:
            inputs += [case(rng) for _ in range(_INPUTS_PER_CASE)] if callable(case) else [case]
        return [self._record(arguments) for arguments in inputs]

    def _record(self, arguments: Arguments) -> Example:
        self._check_case(arguments, supplied=set())
        expected = as_answer(LocalRunner(self.solution, None).call(arguments))
        if any(np.isnan(part).any() for part in expected):
            raise ValueError(f"the solution of {self.id} returns NaN")
        mistaken = {explanation(body): _attempt(body, arguments) for body in self.mistakes}
        return Example(arguments, expected, mistaken)


def _attempt(mistake: Body, arguments: Arguments) -> Answer | None:
    try:
        with np.errstate(all="ignore"):
            return as_answer(LocalRunner(mistake, None).call(arguments))
    except (ArithmeticError, ValueError):
        return None
