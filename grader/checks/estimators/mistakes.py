"""Names an estimator's mistake, by where the runs of each declared one land."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fairdraw.checks.estimators.cases import Case
from fairdraw.checks.estimators.quantities import Run
from fairdraw.checks.estimators.requirements import Requirement
from fairdraw.checks.exercise import Body, explanation, only
from fairdraw.checks.seeds import stream
from fairdraw.sandbox.conversions import Unconvertible
from fairdraw.sandbox.runner import LocalRunner

#: How often each mistake is run on a case: to place it, if each run trains a model, and to see its
#: coverage too.
_RUNS = 6
_RUNS_OF_TRAINING = 3
_RUNS_FOR_COVERAGE = 200


@dataclass(frozen=True)
class Mistakes:
    """The declared mistakes. Runs can be long, so these are made only once an answer has failed."""

    cases: Sequence[Case]
    bodies: Sequence[Body]
    takes_rng: bool
    is_training: bool = False
    #: For a case's number: each mistake's runs, by its explanation.
    made: dict[int, dict[str, list[Run]]] = field(default_factory=dict)

    def recorded(self) -> "Mistakes":
        """A copy that has all its runs, and none of its code."""
        made = {number: self._runs(number) for number in range(len(self.cases))}
        return Mistakes(self.cases, (), self.takes_rng, self.is_training, made)

    def explaining(self, number: int, failed: Requirement, runs: Sequence[Run]) -> str | None:
        """The one mistake that also fails this requirement, and whose runs look like these."""
        requirements = self.cases[number].requirements
        found = []
        for words, theirs in self._runs(number).items():
            fails_too = 1 - failed.hits(theirs) / len(theirs) > failed.rates[0]
            if fails_too and all(_alike(each, runs, theirs) for each in requirements):
                found.append(words)
        return only(found)

    def _runs(self, number: int) -> dict[str, list[Run]]:
        if number not in self.made:
            case, made = self.cases[number], {}
            count = _RUNS_OF_TRAINING if self.is_training else _RUNS
            if case.has_coverage:
                count = _RUNS_FOR_COVERAGE
            for body in self.bodies:
                rng = stream(0, "mistake", body.__name__)
                runner = LocalRunner(body, rng if self.takes_rng else None)
                try:
                    with np.errstate(all="ignore"):
                        runs = [case.read(runner.call(case.arguments))[1] for _ in range(count)]
                except (ArithmeticError, ValueError, Unconvertible):
                    continue  # It gives nothing to be recognised by.
                made[explanation(body)] = runs
            self.made[number] = made
        return self.made[number]


@np.errstate(all="ignore")
def _alike(requirement: Requirement, one: Sequence[Run], other: Sequence[Run]) -> bool:
    """Whether two sets of runs have about the same centre and spread, in nearly all entries."""
    ours, theirs = (np.array([requirement.measure(run) for run in runs]) for runs in (one, other))
    if not (np.isfinite(ours).all() and np.isfinite(theirs).all()):
        return False
    slack = requirement.slack(theirs.mean(axis=0))
    noise = np.sqrt(ours.var(axis=0) / len(ours) + theirs.var(axis=0) / len(theirs))
    same_centre = abs(ours.mean(axis=0) - theirs.mean(axis=0)) <= slack + 4 * noise
    spreads = ours.std(axis=0), theirs.std(axis=0)
    same_spread = np.maximum(*spreads) <= slack + 5 * np.minimum(*spreads)
    has_few_runs = len(ours) < 3 or len(theirs) < _RUNS  # Then a spread is mostly chance.
    return bool(np.mean(same_centre & (same_spread | has_few_runs)) >= 0.95)
