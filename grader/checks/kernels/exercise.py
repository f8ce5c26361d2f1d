"""Declares a Markov kernel exercise, and compiles it."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.compiled import Compiled
from fairdraw.checks.exercise import Body, CommonOptions, Exercise, explanation
from fairdraw.checks.kernels.batches import BatchRunner
from fairdraw.checks.kernels.check import KernelCheck, KernelSecrets
from fairdraw.checks.kernels.events import Events
from fairdraw.checks.kernels.examples import Examples
from fairdraw.checks.kernels.mistakes import DeclaredMistake, slips
from fairdraw.checks.kernels.steps import Counts, StepTest
from fairdraw.checks.kernels.target import PILOT, Starts, Target
from fairdraw.checks.kernels.walks import ShadowRunner, Walker
from fairdraw.checks.pairing.partners import Batched, RightAnswer
from fairdraw.checks.sampling.mistakes import limited_generator
from fairdraw.checks.seeds import derive, stream
from fairdraw.reports.text import counted
from fairdraw.sandbox.runner import Arguments, LocalRunner, Runner
from fairdraw.stats.budget import ALPHA, check_alpha, check_effect
from fairdraw.stats.draws import Malformed

STEPS = 1
KERNEL_EFFECT = 0.05
#: The single steps that a pass takes of a lone case, times the square of the effect: 10,000 by
#: default. Each of several cases takes half. The reference's recording has so many times more.
_SINGLE_STEPS = 25
_RECORDED = 10
#: What is asked of any kernel, in place of one fixed step. The catalogue's slowest solution crosses
#: the median six times as often.
_ANY_KERNEL_STEPS = 5
_ANY_KERNEL_MIXING = 0.02


def kernel(
    *,
    cases: Sequence[Arguments] = ({},),
    target: Body,
    state: str = "x",
    summary: Body | None = None,
    steps: int = STEPS,
    shadow: Body | None = None,
    mixing: float | None = None,
    length: str | None = None,
    effect: float = KERNEL_EFFECT,
    may_use: Iterable[str] | None = None,
    hidden: Sequence[Arguments] = (),
    hidden_weight: float | None = None,
    globals: Mapping[str, Any] | None = None,
) -> Callable[[Body], "KernelExercise"]:
    """Declare an exercise whose function takes the argument `state` and returns the next state.

    `target(size, rng, **case)` draws exact states, or a dictionary of states and their data.
    `summary(states, **case, **data)` names the quantities to test.
    `shadow(states, rng, **case, **data)` is the reference step, where the statement fixes it.
    `mixing` is the least probability of crossing the first quantity's median in `steps` steps.
    `length` names the argument for the number of rows, if the function returns a whole chain.
    """
    if not (shadow or mixing):
        raise ValueError("give a kernel a shadow or a mixing requirement: else staying put passes")
    plan = KernelPlan(
        [Target({}, state, target, summary, residuals=not summary)],
        steps,
        length,
        shadow,
        mixing,
        ALPHA,
        effect,
    )
    options = CommonOptions(cases, hidden, hidden_weight, may_use, globals)
    return lambda solution: KernelExercise(solution, options, plan)


@dataclass(frozen=True)
class KernelPlan:
    """How a kernel is to be checked, in an exercise or by `check_kernel`."""

    targets: Sequence[Target]
    steps: int
    length: str | None
    shadow: Body | None
    mixing: float | None
    alpha: float
    effect: float

    def __post_init__(self) -> None:
        least = 2 if self.length else 1
        if self.steps < least:
            raise ValueError(f"steps must be at least {least}, not {self.steps!r}")
        if self.mixing and not 0.001 <= self.mixing < 1:
            raise ValueError(f"mixing must be 0, or between 0.001 and 1, not {self.mixing!r}")
        check_alpha(self.alpha)
        check_effect(self.effect)

    def compile(
        self, brief: Brief, rng: Generator, pilots: Sequence[Starts] | None = None
    ) -> KernelCheck:
        """`pilots` are exact draws for each case, if those have been made already."""
        pilots = pilots or [target.starts(PILOT, rng) for target in self.targets]
        tests = [self._test(*each, rng) for each in zip(self.targets, pilots, strict=True)]
        return KernelCheck(
            brief, tests, self.steps, self.mixing, self.length, self.alpha, self.effect
        )

    def _test(self, target: Target, pilot: Starts, rng: Generator) -> StepTest:
        target, cases = target.fitted(pilot), len(self.targets)
        events = Events.fit(target, pilot)
        planned = max(500, round(_SINGLE_STEPS / self.effect**2 / min(cases, 2)))
        if self.shadow:
            walker = Walker(ShadowRunner(self.shadow, rng), target, rng)
            events = events.with_reference(walker.walk(PILOT, 1, pilot))
            recording = Counts().extend(_RECORDED * planned, walker, events)
            return StepTest(events, recording, [], planned, self.alpha / cases)
        # A coordinate that seldom differs between two draws of the target may seldom move.
        numbers = target.coordinates(pilot[target.state])
        differs = np.mean(~np.isclose(numbers[1:], numbers[:-1], 1e-9, 0), axis=0) > 0.1
        must_move = [] if self.mixing == 0 else np.flatnonzero(differs).tolist()
        return StepTest(events, None, must_move, planned, self.alpha / cases)


class KernelExercise(Exercise):
    def __init__(
        self,
        solution: Body,
        options: CommonOptions,
        plan: KernelPlan,
    ) -> None:
        """The plan has one target, with no case, as the pattern for each case's own."""
        self._plan, self.effect = plan, plan.effect
        super().__init__(solution, options)

    def accepting_any_kernel(self) -> Self:
        """A copy that does not require the very step of the statement, but does require moving."""
        steps, mixing = self._plan.steps, self._plan.mixing
        if not mixing:
            steps, mixing = max(steps, _ANY_KERNEL_STEPS), _ANY_KERNEL_MIXING
        plan = replace(self._plan, shadow=None, steps=steps, mixing=mixing)
        rule = (
            "Here any kernel passes that leaves the target invariant and moves: of chains that"
            f" start in the target, at least {100 * mixing:g}% must cross its median"
            f" within {counted(plan.steps, 'step')}."
        )
        brief = replace(self.brief, task=f"{self.brief.task}\n\n{textwrap.fill(rule, 92)}")
        return self.altered(_plan=plan, brief=brief, is_narrowed=True)

    def compile(self, seed: int) -> Compiled[KernelSecrets]:
        targets = [replace(self._plan.targets[0], case=case) for case in self.cases]
        plan = replace(self._plan, targets=targets, alpha=self.alpha, effect=self.effect)
        rng = stream(seed, self.id, "compile")
        check = plan.compile(self.brief, rng)
        if not plan.shadow:
            check = replace(check, tests=self._asking_no_more_than_the_solution(check, rng))
        mistakes = []
        for number, body in enumerate(self.mistakes):
            own_seed = derive(seed, self.id, "mistake", number)
            walkers = partial(_walkers, check, self.variant(body), own_seed)
            mistakes.append(DeclaredMistake(explanation(body), check.tests, walkers))
            mistakes[-1].try_out()

        def count_altered(cases: Sequence[Arguments], size: int) -> list[Counts]:
            """The reference's steps, given other arguments than those of the target."""
            counts = []
            for number, (test, case) in enumerate(zip(check.tests, cases, strict=True)):
                # All slips share their random numbers, so that chance favours none.
                own = limited_generator(derive(seed, self.id, "slip", number, size), size)
                starts = stream(seed, self.id, "starts", number, size)
                if plan.shadow:
                    runner = _Altered(ShadowRunner(plan.shadow, own), case)
                    walker = Walker(runner, test.events.target, starts)
                else:
                    runner = _Altered(LocalRunner(self.variant(self.solution), own), case)
                    walker = check.walkers(runner, starts)[number]
                counts.append(Counts().extend(size, walker, test.events))
            return counts

        solution = self.variant(self.solution)
        right_answers: list[RightAnswer] = [solution, *map(self.variant, self.right_answers)]
        if plan.shadow:
            references = [Walker(ShadowRunner(plan.shadow, rng), t, rng) for t in check.targets]
            if not plan.length:
                check = replace(check, examples=[Examples.record(each) for each in references])
                right_answers[0] = Batched(solution, partial(BatchRunner, plan.shadow))
        else:
            references = check.walkers(LocalRunner(solution, rng), rng)
        with suppress(Malformed):  # The solution's own verdict will say so.
            check = check.paired_with(right_answers, references, derive(seed, self.id, "pairs"))
        secrets = KernelSecrets(slips(self.cases, self.brief.fixed, count_altered), right_answers)
        return Compiled(replace(check, mistakes=mistakes), secrets)

    def _asking_no_more_than_the_solution(
        self, check: KernelCheck, rng: Generator
    ) -> list[StepTest]:
        """The tests, which require moving only those coordinates that the solution moves often."""
        tests, walkers = [], check.walkers(LocalRunner(self.variant(self.solution), rng), rng)
        for test, walker in zip(check.tests, walkers, strict=True):
            counts = Counts()
            with suppress(Malformed):  # The solution's own verdict will say so.
                counts.extend(1000, walker, test.events)
            often = counts.moves > 10 * test.least_moves * counts.size
            tests.append(
                replace(test, must_move=[i for i in test.must_move if counts.size and often[i]])
            )
        return tests

    def _supplied(self, case: Arguments) -> Iterable[str]:
        starts = replace(self._plan.targets[0], case=case).starts(2, stream(0))
        return "rng", self._plan.length or "rng", *starts

    def _validate(self) -> None:
        for name in "rng", self._plan.targets[0].state:
            if name not in self.parameters:
                raise ValueError(f"{self.id} must take {name}")
        super()._validate()
        check_effect(self.effect)


def _walkers(check: KernelCheck, body: Body, seed: int) -> list[Walker]:
    rng = stream(seed)
    return check.walkers(LocalRunner(body, rng), rng)


@dataclass(frozen=True)
class _Altered(Runner):
    """Calls a kernel with other arguments than those of the case."""

    runner: Runner
    case: Arguments

    def call(self, arguments: Arguments, **options: Any) -> Any:
        return self.runner.call({**arguments, **self.case}, **options)
