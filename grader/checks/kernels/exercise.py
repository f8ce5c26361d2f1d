"""Declares a Markov kernel exercise, and compiles it."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.compiled import Compiled
from fairdraw.checks.exercise import Body, CommonOptions, Exercise
from fairdraw.checks.kernels.check import KernelCheck, KernelSecrets
from fairdraw.checks.kernels.steps import StepReader
from fairdraw.checks.kernels.target import Target
from fairdraw.checks.sampling.check import SamplerCheck, SamplerSecrets
from fairdraw.checks.sampling.mistakes import limited_generator, slips
from fairdraw.checks.seeds import derive, stream
from fairdraw.reports.text import counted
from fairdraw.sandbox.runner import Arguments, LocalRunner
from fairdraw.stats.budget import ALPHA, MIXING_SHARE, Schedule
from fairdraw.stats.laws import Law, law_of_sample

#: Call for call, many chains of one step show most faults sooner than fewer, longer ones.
STEPS = 1
KERNEL_EFFECT = 0.05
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
    `summary(states, **case, **data)` names the quantities to test after `steps` steps.
    `shadow(states, rng, **case, **data)` is the reference step, where the statement fixes it.
    `mixing` is the least probability of crossing the first quantity's median in that many steps.
    `length` names the argument for the number of rows, if the function returns a whole chain.
    """
    if not (shadow or mixing):
        raise ValueError("give a kernel a shadow or a mixing requirement: else staying put passes")
    plan = KernelPlan(
        [Target({}, state, target, summary)], steps, length, shadow, mixing, ALPHA, effect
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
        if self.mixing is not None and not 0.001 <= self.mixing < 1:
            raise ValueError(f"mixing must be between 0.001 and 1, not {self.mixing!r}")

    def compile(
        self, brief: Brief, mistakes: Sequence[Body], rng: Generator
    ) -> Compiled[KernelSecrets]:
        schedule = Schedule.plan(self.alpha, self.effect)
        schedule = replace(schedule, alpha=self.alpha * (1 - MIXING_SHARE))
        targets = [target.fitted(rng) for target in self.targets]
        cases, shares = [target.case for target in targets], [1.0] * len(targets)
        shadowing = StepReader(False, targets, self.steps, self.length, self.shadow)
        # Exact draws are cheap, so the pool is large enough to cost almost no power.
        laws = [
            shadowing.law(t, 3 * schedule.looks[-1] // len(targets) + 4000, rng) for t in targets
        ]
        strict = SamplerCheck(brief, shadowing, cases, laws, shares, schedule)

        reader = replace(shadowing, shadow=None)
        invariant = [law.only(law.pools) for law in laws]
        battery = SamplerCheck(brief, reader, cases, invariant, shares, schedule)
        level = self.alpha * MIXING_SHARE / len(targets)
        check = KernelCheck(brief, battery, reader, self.mixing, level)
        return Compiled(check, KernelSecrets(strict.with_mistakes(mistakes, rng), SamplerSecrets()))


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
        mistakes = [self.variant(body) for body in self.mistakes]
        compiled = plan.compile(self.brief, mistakes, stream(seed, self.id, "compile"))
        battery = compiled.private.battery

        def slipped_law(number: int, altered: Arguments, size: int) -> Law:
            """The law of the solution with altered arguments, measured against the true ones."""
            rng = limited_generator(derive(seed, self.id, "slip", number, size), size)
            runner = LocalRunner(lambda **given: self.solution(**{**given, **altered}), rng)
            return law_of_sample(
                battery.reader.draw(runner, battery.cases[number], 2 * size, rng), rng
            )

        return Compiled(
            compiled.public,
            KernelSecrets(
                battery, SamplerSecrets(slips(battery.cases, self.brief.fixed, slipped_law))
            ),
        )

    def _supplied(self, case: Arguments) -> Iterable[str]:
        starts = replace(self._plan.targets[0], case=case).starts(2, stream(0))
        return "rng", self._plan.length or "rng", *starts

    def _validate(self) -> None:
        for name in "rng", self._plan.targets[0].state:
            if name not in self.parameters:
                raise ValueError(f"{self.id} must take {name}")
        super()._validate()
        Schedule.plan(self.alpha, self.effect)
