"""Screens: cheap tests that tell whether a draft is rid of the fault that the original shows.

A screen is a few *stages*, each one call with a test of its result. A batch of drafts goes through
a stage in one request, and only those that pass go on. So the first stage is a small call that the
original gets wrong, and a result that has been tested before is not tested again.
"""

import math
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fairdraw.checks.calls import as_asked
from fairdraw.checks.estimators.check import EstimatorCheck
from fairdraw.checks.estimators.coverage import Coverage
from fairdraw.checks.values.check import ValueCheck
from fairdraw.checks.values.examples import Example, arranged, orders
from fairdraw.checks.variables.checks import StoredEstimate
from fairdraw.judge.edits.edits import RARE
from fairdraw.judge.lines.draft_runner import DraftResult, DraftRunner, Request, numbers_in
from fairdraw.judge.lines.drafts import Draft
from fairdraw.sandbox.runner import Returning, Runner, Stopped, TimedOut
from fairdraw.stats.draws import FloatArray, Malformed

#: The work allowed to one small call of the student's own code.
FIRST_ALLOWANCE = 150_000.0
#: The ticks that a call is taken to need, if the original's never ended or was never made.
_UNFINISHED, _UNTRIED = 2000.0, 30_000.0
#: A fault may spare the original most of its work, so a draft may do this much more. Many edits
#: loop for ever, so the rare ones get less.
_MORE, _MORE_IF_UNCOMMON, _COMMON = 5000.0, 600.0, 4.2
#: Where a screen is blunt, some of the many rarer edits would get through by chance.
RAREST_BY_LAW, RAREST_BY_CHECK = RARE, 4.5


class TooSlow(Exception):
    """The original takes more work than the search has, although it does end."""


@dataclass
class Stage:
    """One call, with a test of its result, which a draft must pass."""

    #: Makes its call, and says whether the result may be right. It may raise Malformed.
    test: Callable[[Runner], bool]
    seed: int | None = None
    #: The judge's own work for one result.
    work: float = 50.0
    #: Whether the test makes just one call, and needs nothing of it but the result.
    is_batched: bool = True
    #: What the original's call counted, and what it returned.
    ticks: float = _UNTRIED
    original: Any = None
    verdicts: dict[bytes, bool] = field(default_factory=dict)

    def try_original(
        self, runner: DraftRunner, is_endless: bool, allowance: float = FIRST_ALLOWANCE
    ) -> bool:
        """Whether the original passes. It `is_endless` if its verdict was a timeout."""
        try:
            return self._passes(runner, None, allowance)
        except TimedOut:
            if not is_endless:
                raise TooSlow from None
            runner.ticks = _UNFINISHED
            return False
        except Stopped:
            return False
        finally:
            self.ticks, self.original = runner.ticks, runner.latest

    def sift(
        self, runner: DraftRunner, drafts: Sequence[Draft], is_first: bool
    ) -> tuple[list[Draft], dict[Draft, DraftResult]]:
        """The drafts that pass and, from a batch, all that were returned."""
        allowances = {draft: self._allowance(draft, is_first) for draft in drafts}
        if self.is_batched:
            results = runner.results(allowances, Request.of(self.test), self.seed)
            returned = [draft for draft in drafts if draft in results]
            return [draft for draft in returned if self._accepts(runner, results[draft])], results
        passed = []
        for draft, allowance in allowances.items():
            with suppress(Stopped):
                if self._passes(runner, draft, allowance + FIRST_ALLOWANCE / 10):
                    passed.append(draft)
        return passed, {}

    def _allowance(self, draft: Draft, is_first: bool) -> float:
        if not is_first:  # Few get this far.
            return 5 * self.ticks + 5 * _MORE
        return 3 * self.ticks + (_MORE if draft.edit.rarity <= _COMMON else _MORE_IF_UNCOMMON)

    def _passes(self, runner: DraftRunner, draft: Draft | None, allowance: float) -> bool:
        runner.begin(draft, allowance, self.seed)
        is_right = _verdict(self.test, runner)
        runner.work += self.work
        return is_right and not runner.overwrites

    def _accepts(self, runner: DraftRunner, result: DraftResult) -> bool:
        key = pickle.dumps(result.value)
        if key not in self.verdicts:
            runner.work += self.work
            self.verdicts[key] = _verdict(self.test, Returning(result.value))
        return self.verdicts[key] and not result.overwrites


class MendCriteria(NamedTuple):
    """The numbers of the original's result, and which of them a mend must change and keep."""

    original: FloatArray
    wrong: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, original: Any, right: FloatArray | None = None) -> "MendCriteria":
        numbers = numbers_in(original)
        if right is None or len(right) != len(numbers):
            unknown = np.zeros(len(numbers), bool)
            return cls(numbers, unknown, unknown)
        is_right = are_close(numbers, right)
        return cls(numbers, ~is_right, is_right)

    def is_met_by(self, value: Any) -> bool:
        numbers = numbers_in(value)
        if len(numbers) != len(self.original):
            return not self.wrong.any()
        is_kept = are_close(numbers, self.original)
        return not is_kept.all() and is_kept[self.right].all() and not is_kept[self.wrong].any()


class Screen(NamedTuple):
    stages: list[Stage]
    #: For the results of the first stage.
    criteria: MendCriteria
    #: The work that the real check may then do on a draft that has got through, if any.
    confirming: float
    rarest: float = math.inf
    #: The work that it gets before another screen gets any.
    head_start: float = 0.0
    #: Whether it shows so little that a draft must then pass the real check in full.
    is_blunt: bool = False


@np.errstate(all="ignore")
def are_close(one: FloatArray, other: FloatArray) -> np.ndarray:
    """For each number, whether they are equal but for rounding."""
    return np.asarray((abs(one - other) <= 1e-7 * abs(other) + 1e-11) | (one == other))


def value_screen(check: ValueCheck, runner: DraftRunner, is_endless: bool) -> Screen | None:
    """The screen of a deterministic answer.

    A draft must give the right values, beginning with an input that the original got wrong.
    """
    examples = [*check.ordinary, *check.extreme]
    # Four digits may do, unless the fault lies beyond them, or one value could be hit by chance.
    may_be_lenient = check.lenient and len(examples) > 1
    for is_lenient in [True, False] if may_be_lenient else [False]:
        stages = [Stage(partial(_is_right, check, e, is_lenient), work=150) for e in examples]
        for stage, example in zip(stages, examples, strict=True):
            if not stage.try_original(runner, is_endless):
                right = None if example.compare else numbers_in(example.result)
                # The check itself has the rest, and is nearly as quick.
                others = [other for other in stages if other is not stage][:2]
                criteria = MendCriteria.of(stage.original, right)
                return Screen([stage, *others], criteria, FIRST_ALLOWANCE)
    return None


def _is_right(check: ValueCheck, example: Example, is_lenient: bool, runner: Runner) -> bool:
    value = as_asked(runner, check.brief).call(example.arguments)
    for order in orders(value, check.brief.result_names):
        with suppress(Malformed):
            _, answer = example.read(arranged(value, order))
            if example.nearly_accepts(answer, 0) if is_lenient else example.accepts(answer):
                return True
    return False


def estimate_screen(
    check: EstimatorCheck | StoredEstimate, runner: DraftRunner, is_endless: bool, seed: int
) -> Screen | None:
    """The screen of an estimator.

    A draft must meet the requirements, on random numbers with which the original missed them.
    """
    for case in check.cases:

        def is_met(runner: Runner, case: Any = case) -> bool:
            _, run = case.read(as_asked(runner, check.brief).call(case.arguments))
            single = (each for each in case.requirements if not isinstance(each, Coverage))
            return all(each.is_met(run) for each in single)

        stages = [Stage(is_met, seed + number, work=200) for number in range(2)]
        if not any(stage.try_original(runner, is_endless) for stage in stages):
            criteria = MendCriteria.of(stages[0].original)
            return Screen(stages, criteria, 3 * FIRST_ALLOWANCE, RAREST_BY_CHECK, is_blunt=True)
    return None


@np.errstate(all="ignore")
def _verdict(test: Callable[[Runner], bool], runner: Runner) -> bool:
    try:
        return test(runner)
    except Malformed:
        return False
