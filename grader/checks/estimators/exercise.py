"""Declares an estimator exercise, and compiles it to what each case requires."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.random import Generator

from fairdraw.checks.compiled import Compiled
from fairdraw.checks.estimators.cases import Case, Demands
from fairdraw.checks.estimators.check import EstimatorCheck
from fairdraw.checks.estimators.mistakes import Mistakes
from fairdraw.checks.estimators.quantities import Reading, Run
from fairdraw.checks.exercise import Body, CommonOptions, Exercise
from fairdraw.checks.seeds import stream
from fairdraw.checks.values.examples import Answer, as_answer
from fairdraw.sandbox.runner import Arguments, LocalRunner

DeclaredCase = Arguments | Callable[[Generator], Arguments]

#: How often the solution is run on a case, if `truth` or `within` is left to its runs.
PILOT_RUNS = 20
#: A search tries functions out on a case whose whole numbers from the first size up, such as the
#: length of a chain, are scaled down until the largest is the second.
_LARGE = 200
_SMALL = 37

#: Runs can be long, so a case is compiled once. It keeps its arguments, whose identity is its key.
_COMPILED: WeakKeyDictionary[Exercise, dict[int, Case]] = WeakKeyDictionary()


def estimator(
    *,
    cases: Sequence[DeclaredCase] = ({},),
    summary: Body | None = None,
    truth: Any = None,
    within: Any = None,
    at_least: Any = None,
    at_most: Any = None,
    standard_errors: Any = None,
    intervals: Any = None,
    level: float = 0.95,
    may_use: Iterable[str] | None = None,
    hidden: Sequence[DeclaredCase] = (),
    hidden_weight: float | None = None,
    globals: Mapping[str, Any] | None = None,
    returns: Sequence[str] | None = None,
) -> Callable[[Body], "EstimatorExercise"]:
    """Declare an exercise that any method may answer, if its results land where they should.

    The quantities that are judged are the function's results, or the named numbers and arrays that
    `summary(result, **case)` makes of them. Each must lie `within` so much of its `truth`, or be
    `at_least` or `at_most` so much, in 9 runs of 10. Each of those is a number, or a dictionary by
    quantity. `truth` and `within` default to what runs of the solution show.

    `standard_errors` maps an estimate's name to that of its standard error, and `intervals` to
    those of its interval's ends. They are judged by how often they cover the truth, at `level`.
    Any of these six options may be a function of the case.
    """
    if not 0.5 <= level <= 0.995:
        raise ValueError(f"level must be between 0.5 and 0.995, not {level!r}")
    options = CommonOptions(cases, hidden, hidden_weight, may_use, globals, returns)
    demands = Demands(truth, within, at_least, at_most, standard_errors, intervals, level)
    return lambda solution: EstimatorExercise(solution, options, summary, demands)


class EstimatorExercise(Exercise):
    def __init__(
        self, solution: Body, options: CommonOptions, summary: Body | None, demands: Demands
    ) -> None:
        self.summary, self.demands = summary, demands
        super().__init__(solution, options)

    def compile(self, seed: int) -> Compiled[Mistakes]:
        rng = stream(seed, self.id, "compile")
        known, cases = _COMPILED.setdefault(self.original, {}), []
        for case in self.cases:
            if callable(case):
                cases.append(self._case(case(rng)))
                continue
            if id(case) not in known:
                known[id(case)] = self._case(case)
            cases.append(known[id(case)])
        check = EstimatorCheck(self.brief, cases, self._small(cases[0]), self.alpha)
        bodies = [self.variant(body) for body in self.mistakes]
        return Compiled(check, Mistakes(cases, bodies, "rng" in self.parameters))

    def _supplied(self, case: Arguments) -> Iterable[str]:
        return ("rng",)

    def _check_case(self, case: DeclaredCase) -> None:
        if not callable(case):  # What a function makes is checked when it is made.
            super()._check_case(case)

    def _case(self, arguments: Arguments) -> Case:
        """The solution's runs do not depend on the seed, so the audit shows the very tolerance."""
        super()._check_case(arguments)
        rng = stream(0, self.original.id, "pilot")
        first = self._solved(arguments, rng)
        reading = self._reading(arguments, first)
        runs = [reading.quantities(first)]
        if not runs[0] or not all(value.size for value in runs[0].values()):
            raise ValueError("summary must give at least one quantity, and none that is empty")

        def pilot() -> list[Run]:
            while len(runs) < PILOT_RUNS and "rng" in self.parameters:
                runs.append(reading.quantities(self._solved(arguments, rng)))
            return runs

        return Case(reading, runs[0], self.demands.requirements(arguments, runs[0], pilot))

    def _small(self, case: Case) -> tuple[Reading, Answer | None]:
        """A cheap call like this case, and the solution's result, if it has one there."""
        large = {
            name: value
            for name, value in case.arguments.items()
            if isinstance(value, int) and value >= _LARGE and name not in self.brief.fixed
        }
        if large:
            scale = _SMALL / max(large.values())
            arguments = {
                **case.arguments,
                **{n: max(1, round(v * scale)) for n, v in large.items()},
            }
            with suppress(Exception), np.errstate(all="ignore"):  # It may need the full size.
                answer = self._solved(arguments, stream(0, "small"))
                return self._reading(arguments, answer), answer
        return case.reading, None

    def _solved(self, arguments: Arguments, rng: Generator) -> Answer:
        runner = LocalRunner(self.variant(self.solution), rng if "rng" in self.parameters else None)
        return as_answer(runner.call(arguments))

    def _reading(self, arguments: Arguments, answer: Answer) -> Reading:
        shapes = tuple(part.shape for part in answer)
        return Reading(arguments, self.summary, self.brief.result_names, shapes)
