"""The check of a stored sample: one look of the battery, at however many draws there are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import as_asked, show_call
from fairdraw.checks.compiled import Check
from fairdraw.checks.exercise import Body, Exercise, explanation
from fairdraw.checks.sampling.mistakes import ANOTHER_LAW, DeclaredMistake, symptom_of
from fairdraw.checks.sampling.one_look import one_look
from fairdraw.checks.variables.checks import without_value
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.runner import Arguments, LocalRunner, Runner, Stopped
from fairdraw.stats.budget import case_level
from fairdraw.stats.draws import Draws, Malformed, as_draws, as_floats, describe
from fairdraw.stats.laws import Law, compile_law
from fairdraw.stats.scipy_laws import is_scipy_law
from fairdraw.stats.trial import Trial

#: Of a sample that is larger than asked, no more than this many draws are looked at.
_MOST_DRAWS = 200_000
#: A mistake is run until it has given about this many draws, in no more runs than that.
_MISTAKE_DRAWS = 30_000
_MISTAKE_RUNS = 10


@dataclass(frozen=True)
class _Case:
    arguments: Arguments
    law: Law
    least: int
    mistakes: Sequence[DeclaredMistake]


@dataclass(frozen=True)
class StoredDraws(Check[None]):
    brief: Brief
    cases: Sequence[_Case]
    alpha: float

    def judge(self, runner: Runner, rng: Generator, private: None) -> ExerciseResult:
        level, results = case_level(self.alpha, len(self.cases)), []
        for case in self.cases:
            call = show_call(self.brief, case.arguments)
            try:
                value = as_asked(runner, self.brief).call(case.arguments)
                draws = _draws(value, case.law, case.least)
            except (Stopped, Malformed) as error:
                return without_value(self.brief, call, error)
            results.append(one_look(self.brief, call, draws, case.law, level, rng, case.mistakes))
            if results[-1].outcome != "passed":
                return results[-1]
        return results[0]

    def inputs(self) -> Sequence[Arguments]:
        return [case.arguments for case in self.cases]


def stored_draws(exercise: Exercise, law: Any, size: int | None, rng: Generator) -> StoredDraws:
    def run(body: Body, arguments: Arguments) -> Any:
        own = rng if "rng" in exercise.parameters else None
        return LocalRunner(exercise.variant(body), own).call(arguments)

    cases = []
    for declared in exercise.cases:
        arguments = declared(rng) if callable(declared) else declared
        least = size or len(run(exercise.solution, arguments))
        target = law if is_scipy_law(law) else law(**arguments)
        compiled = compile_law(target, max(4 * least, 10_000), rng)
        mistakes = []
        for body in exercise.mistakes:
            count = min(_MISTAKE_RUNS, 1 + _MISTAKE_DRAWS // least)
            with np.errstate(all="ignore"):
                values = [run(body, arguments) for _ in range(count)]
            mistakes += _known(explanation(body), values, compiled, exercise.alpha, rng)
        cases.append(_Case(arguments, compiled, least, mistakes))
    return StoredDraws(exercise.brief, cases, exercise.alpha)


def _known(
    message: str, values: list[Any], law: Law, alpha: float, rng: Generator
) -> list[DeclaredMistake]:
    """A mistake by the samples that it stores, unless those are malformed."""
    try:
        samples = [_draws(value, law, 1) for value in values]
    except Malformed:
        return []
    trial = Trial.of(samples[:1], [law], rng)
    symptom = symptom_of(trial, trial.examine(alpha), [(samples[0], samples[0][:0])])
    draws = [np.concatenate(samples)] if symptom == ANOTHER_LAW else []
    return [DeclaredMistake(message, symptom, draws)]


def _draws(value: Any, law: Law, least: int) -> Draws:
    """One draw in each row, whichever way round a vector or a matrix holds them."""
    array = as_floats(value).squeeze()
    width = law.shape[0] if law.shape else None
    if array.ndim == 2 and array.shape[0] == width != array.shape[1]:
        array = array.T
    if array.ndim == 2 and not width:  # Such as the two columns of a Box–Muller.
        array = array.ravel()
    count = len(array) if array.ndim else 1
    if count < least:
        raise Malformed(f"returned {describe(array)}, but {least:,} draws are needed", "count")
    count = min(count, max(least, _MOST_DRAWS))
    return as_draws(np.atleast_1d(array)[:count], count, law.shape)
