"""Declares a sampler exercise, and compiles it to tables."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Self

from numpy.random import Generator

from fairdraw.checks.compiled import Compiled
from fairdraw.checks.exercise import Body, CommonOptions, Exercise
from fairdraw.checks.sampling.check import SamplerCheck, SamplerSecrets
from fairdraw.checks.sampling.densities import law_of_solution
from fairdraw.checks.sampling.mistakes import draws_to_simulate, limited_generator, slips
from fairdraw.checks.sampling.readers import Reader, SummaryReader
from fairdraw.checks.seeds import PUBLIC_SEED, derive, stream
from fairdraw.sandbox.runner import Arguments, LocalRunner
from fairdraw.stats.budget import EFFECT, Schedule
from fairdraw.stats.laws import KEPT_POOL_FACTOR, Law, compile_law


def sampler(
    *,
    cases: Sequence[Arguments] = ({},),
    law: Callable[..., Any] | None = None,
    log_density: Body | None = None,
    may_use: Iterable[str] | None = None,
    effect: float = EFFECT,
    shares: Sequence[float] | None = None,
    summary: Body | None = None,
    hidden: Sequence[Arguments] = (),
    hidden_weight: float | None = None,
    globals: Mapping[str, Any] | None = None,
    returns: Sequence[str] | None = None,
) -> Callable[[Body], "SamplerExercise"]:
    """Declare an exercise whose function returns independent random draws.

    The function takes each case's arguments, then `size` and `rng`. Without `size`, a call gives
    one draw. `law(**case)` is the SciPy distribution of a draw; without it, draws are ranked among
    the solution's, after `summary(draw, **case)` has reduced each to named numbers, if it is given.
    `log_density(x, **case)` stands in for a law that is known only up to a constant.
    `may_use` lists the families of ready-made draws that are allowed. `effect` is the shift, and
    the scale error, that a pass rules out. `shares` weights the cases' draws. `hidden` cases are
    checked only at grading, and carry `hidden_weight` of the points if that is given. `globals`
    are what the sheet provides. `returns` names the several results of one call.
    """
    if law is not None and not callable(law):
        raise TypeError("law must be a function of a case, as in lambda sd: stats.norm(0, sd)")
    if log_density is not None and not callable(log_density):
        raise TypeError("log_density must be a function of a point and a case")
    if sum(option is not None for option in (law, log_density, summary)) > 1:
        raise ValueError("give a sampler either a law, a log_density or a summary, but only one")
    options = CommonOptions(cases, hidden, hidden_weight, may_use, globals, returns)

    def declare(solution: Body) -> SamplerExercise:
        sized = "size" in inspect.signature(solution).parameters
        reader = SummaryReader(sized, summary) if summary else Reader(sized)
        return SamplerExercise(
            solution,
            options,
            reader=reader,
            effect=effect,
            law=law,
            log_density=log_density,
            shares=shares,
        )

    return declare


class SamplerExercise(Exercise):
    def __init__(
        self,
        solution: Body,
        options: CommonOptions,
        *,
        reader: Reader,
        effect: float,
        law: Callable[..., Any] | None = None,
        log_density: Body | None = None,
        shares: Sequence[float] | None = None,
        try_slips: bool = True,
    ) -> None:
        self.reader, self.effect, self.law = reader, effect, law
        self.log_density, self.shares, self.try_slips = log_density, shares, try_slips
        super().__init__(solution, options)

    @property
    def draws_many(self) -> bool:
        return self.reader.sized

    @property
    def watched(self) -> tuple[str, ...]:
        return self.reader.watched

    def with_cases(self, cases: Sequence[Arguments]) -> Self:
        return self.altered(cases=cases, shares=None)

    def compile(self, seed: int) -> Compiled[SamplerSecrets]:
        solution = LocalRunner(self.variant(self.solution), stream(seed, self.id, "form"))
        forms = [self.reader.form(solution, case) for case in self.cases]
        if (reader := self.reader.suited_to(forms)) is not self.reader:
            return self.altered(reader=reader).compile(seed)
        rng, schedule = stream(seed, self.id, "compile"), Schedule.plan(self.alpha, self.effect)
        shares = self.shares or [1.0] * len(self.cases)
        pools = [round(schedule.looks[-1] * share / sum(shares)) for share in shares]
        laws = []
        for case, pool in zip(self.cases, pools, strict=True):
            if seed == PUBLIC_SEED:  # A release or a cache keeps it for many runs.
                laws.append(self._law(case, KEPT_POOL_FACTOR * pool, rng).thinned())
            else:
                laws.append(self._law(case, pool, rng))
        check = SamplerCheck(
            self.brief, self.reader, self.cases, laws, shares, schedule, forms=forms
        )
        mistakes = [self.variant(body) for body in self.mistakes]
        check = check.with_mistakes(mistakes, rng)
        right_answers = [self.variant(body) for body in (self.solution, *self.right_answers)]
        if not self.watched:
            check = check.paired_with(right_answers, derive(seed, self.id, "pairs"))
        slipped_law = partial(self._slipped_law, seed, shares)
        altered = slips(self.cases, self.brief.fixed, slipped_law) if self.try_slips else []
        return Compiled(check, SamplerSecrets(altered, mistakes, right_answers))

    def _supplied(self, case: Arguments) -> Iterable[str]:
        return "size", "rng"

    def _validate(self) -> None:
        if "rng" not in self.parameters:
            raise ValueError(f"{self.id} must take an rng")
        super()._validate()
        Schedule.plan(self.alpha, self.effect)
        if self.shares and (len(self.shares) != len(self.cases) or min(self.shares) <= 0):
            raise ValueError(f"{self.id} needs one positive share for each case")
        if self.log_density:
            try:
                inspect.signature(self.log_density).bind(0.0, **self.cases[0])
            except TypeError:
                wanted = ", ".join(["a point", *self.cases[0]])
                raise TypeError(f"the log_density of {self.id} must take ({wanted})") from None

    def _law(self, case: Arguments, pool_size: int, rng: Generator, verify: bool = True) -> Law:
        def sample(size: int, rng: Generator) -> object:
            runner = LocalRunner(self.variant(self.solution), rng)
            return self.reader.draw(runner, case, size, rng)

        law = self.law(**case) if self.law else sample
        if self.log_density:
            law = law_of_solution(partial(self.log_density, **case), sample, rng, verify)
        return compile_law(law, pool_size, rng)

    def _slipped_law(
        self, seed: int, shares: Sequence[float], number: int, case: Arguments, size: int
    ) -> Law:
        rng = limited_generator(derive(seed, self.id, "slip", number, size), size)
        return self._law(case, 2 * draws_to_simulate(size, shares, number), rng, verify=False)
