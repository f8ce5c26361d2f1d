"""Declares an estimator exercise, and compiles it to what each case requires."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.compiled import Compiled
from fairdraw.checks.estimators.cases import PILOT_RUNS, Case, Demands
from fairdraw.checks.estimators.check import CHAIN_ROWS, EstimatorCheck
from fairdraw.checks.estimators.mistakes import Mistakes
from fairdraw.checks.estimators.quantities import Reading, Run
from fairdraw.checks.exercise import Body, CommonOptions, Exercise
from fairdraw.checks.seeds import stream
from fairdraw.checks.values.examples import Answer, as_answer
from fairdraw.sandbox.runner import Arguments, LocalRunner

DeclaredCase = Arguments | Callable[[Generator], Arguments]

#: A search tries functions out on a case whose whole numbers from the first size up, such as the
#: length of a chain, are scaled down until the largest is the second.
_LARGE = 200
_SMALL = 37

#: Runs can be long, so a case has one pilot. That keeps the case, whose identity is its key.
_PILOTS: "dict[Exercise, dict[int, _Pilot]]" = {}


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
    like: Body | None = None,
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

    `like(**case)` gives any result of the right shapes. The solution is then not run to find them,
    which spares training a model, and the libraries for that.
    """
    if not 0.5 <= level <= 0.995:
        raise ValueError(f"level must be between 0.5 and 0.995, not {level!r}")
    options = CommonOptions(cases, hidden, hidden_weight, may_use, globals, returns)
    demands = Demands(truth, within, at_least, at_most, standard_errors, intervals, level)
    return lambda solution: EstimatorExercise(solution, options, summary, demands, like)


class EstimatorExercise(Exercise):
    def __init__(
        self,
        solution: Body,
        options: CommonOptions,
        summary: Body | None,
        demands: Demands,
        like: Body | None,
    ) -> None:
        self.summary, self.demands, self.like = summary, demands, like
        super().__init__(solution, options)
        self.brief = replace(self.brief, has_long_runs=True)

    def compile(self, seed: int) -> Compiled[Mistakes]:
        rng = stream(seed, self.id, "compile")
        cases = compiled_cases(self, self.summary, self.demands, rng, self.like)
        check = EstimatorCheck(self.brief, cases, self._small(cases[0]), self.alpha)
        bodies = [self.variant(body) for body in self.mistakes]
        return Compiled(check, Mistakes(cases, bodies, "rng" in self.parameters, bool(self.like)))

    def _supplied(self, case: Arguments) -> Iterable[str]:
        return ("rng",)

    def _check_case(self, case: DeclaredCase) -> None:
        if not callable(case):  # What a function makes is checked when it is made.
            super()._check_case(case)

    def _small(self, case: Case) -> tuple[Reading, Answer | None]:
        """A cheap call like this case, and the solution's result, if it has one there."""
        large = {}
        for name, value in case.arguments.items():
            if isinstance(value, int) and value >= _LARGE and name not in self.brief.fixed:
                large[name] = value
        if large and not self.like:
            scale = _SMALL / max(large.values())
            arguments = {
                **case.arguments,
                **{n: max(1, round(v * scale)) for n, v in large.items()},
            }
            with suppress(Exception), np.errstate(all="ignore"):  # It may need the full size.
                answer = _solved(self, arguments, stream(0, "small"))
                shapes = tuple(part.shape for part in answer)
                return replace(case.reading, arguments=arguments, shapes=shapes), answer
        return case.reading, None


def compiled_cases(
    exercise: Exercise,
    summary: Body | None,
    demands: Demands,
    rng: Generator,
    like: Body | None = None,
) -> list[Case]:
    known, cases = _PILOTS.setdefault(exercise.original, {}), []
    for case in exercise.cases:
        if not callable(case) and id(case) not in known:
            known[id(case)] = _Pilot(exercise, case, summary, like)
        pilot = _Pilot(exercise, case(rng), summary, like) if callable(case) else known[id(case)]
        own = demands
        if demands.is_chain is None:
            is_long = any(shape and shape[0] >= CHAIN_ROWS for shape in pilot.reading.shapes)
            own = replace(demands, is_chain=is_long and summary is not None)
        requirements = own.requirements(pilot.reading.arguments, pilot.like, pilot.runs)
        cases.append(Case(pilot.reading, pilot.like, requirements))
    return cases


class _Pilot:
    """The solution's runs on one case. Their seed is fixed, so the tolerance is too."""

    def __init__(
        self, exercise: Exercise, arguments: Arguments, summary: Body | None, like: Body | None
    ) -> None:
        Exercise._check_case(exercise, arguments)
        self._takes_rng = "rng" in exercise.parameters
        self._run = partial(_solved, exercise, arguments, stream(0, exercise.original.id, "pilot"))
        self._first = as_answer(like(**arguments)) if like else self._run()
        shapes = tuple(part.shape for part in self._first)
        self.reading = Reading(arguments, summary, exercise.brief.result_names, shapes)
        self.like = self.reading.quantities(self._first)
        if not self.like or not all(value.size for value in self.like.values()):
            raise ValueError("summary must give at least one quantity, and none that is empty")
        self._runs = [] if like else [self.like]

    def runs(self) -> list[Run]:
        while len(self._runs) < PILOT_RUNS:
            answer = self._run()
            if not self._takes_rng and all(map(np.array_equal, answer, self._first)):
                break  # It draws nothing.
            self._runs.append(self.reading.quantities(answer))
        return self._runs


def _solved(exercise: Exercise, arguments: Arguments, rng: Generator) -> Answer:
    own = rng if "rng" in exercise.parameters else None
    return as_answer(LocalRunner(exercise.variant(exercise.solution), own).call(arguments))
