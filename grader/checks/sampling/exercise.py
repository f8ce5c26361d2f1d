"""Declares a sampler exercise, and compiles it to tables."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from numpy.random import Generator

from fairdraw.checks.exercise import Body, Compiled, Exercise
from fairdraw.checks.sampling.check import Bodies, SamplerCheck
from fairdraw.checks.sampling.readings import Reading, Summarised
from fairdraw.checks.sampling.slips import rationed, slips
from fairdraw.checks.sampling.studying import with_mistakes
from fairdraw.checks.seeds import derive, stream
from fairdraw.sandbox.runner import Arguments, LocalRunner
from fairdraw.stats.budget import EFFECT, Schedule
from fairdraw.stats.laws import Law, compile_law


def sampler(
    *,
    cases: Sequence[Arguments] = ({},),
    law: Callable[..., Any] | None = None,
    may_use: Iterable[str] | None = None,
    effect: float = EFFECT,
    shares: Sequence[float] | None = None,
    summary: Body | None = None,
) -> Callable[[Body], "SamplerExercise"]:
    """Declare an exercise whose function returns independent random draws.

    The function takes each case's arguments, then `size` and `rng`. Without `size`, a call gives
    one draw. `law(**case)` is the SciPy distribution of a draw; without it, draws are ranked among
    the solution's, after `summary(draw, **case)` has reduced each to named numbers, if it is given.
    `may_use` lists the families of ready-made draws that are allowed. `effect` is the shift, and
    the scale error, that a pass rules out. `shares` weights the cases' draws.
    """
    if law and summary:
        raise ValueError("give a sampler either a law or a summary, not both")

    def declare(solution: Body) -> SamplerExercise:
        sized = "size" in inspect.signature(solution).parameters
        reading = Summarised(sized, summary) if summary else Reading(sized)
        return SamplerExercise(
            solution, may_use, cases=cases, reading=reading, effect=effect, law=law, shares=shares
        )

    return declare


class SamplerExercise(Exercise):
    def __init__(
        self,
        solution: Body,
        may_use: Iterable[str] | None,
        *,
        cases: Sequence[Arguments],
        reading: Reading,
        effect: float,
        law: Callable[..., Any] | None = None,
        shares: Sequence[float] | None = None,
        try_slips: bool = True,
    ) -> None:
        super().__init__(solution, may_use)
        self.cases, self.reading, self.law, self.try_slips = list(cases), reading, law, try_slips
        self.shares = list(shares or [1.0] * len(cases))
        self.schedule = Schedule.plan(effect=effect)
        if "rng" not in self.brief.parameters:
            raise ValueError(f"{self.id} must take an rng")
        if not cases or len(self.shares) != len(cases) or min(self.shares) <= 0:
            raise ValueError(f"{self.id} needs at least one case, and one positive share for each")
        for case in cases:
            self._check_case(case, supplied={"size", "rng"})

    def compile(self, seed: int) -> Compiled[Bodies]:
        rng = stream(seed, self.id, "compile")
        pools = [round(self.schedule.looks[-1] * s / sum(self.shares)) for s in self.shares]
        laws = [self._law(case, pool, rng) for case, pool in zip(self.cases, pools, strict=True)]
        check = SamplerCheck(self.brief, self.reading, self.cases, laws, self.shares, self.schedule)
        check = with_mistakes(check, self.mistakes, rng)
        altered = slips(self.cases, partial(self._slipped_law, seed)) if self.try_slips else []
        return Compiled(check, Bodies(altered, self.mistakes))

    def _law(self, case: Arguments, pool_size: int, rng: Generator) -> Law:
        def sample(size: int, rng: Generator) -> object:
            return self.reading.draw(LocalRunner(self.solution, rng), case, size, rng)

        return compile_law(self.law(**case) if self.law else sample, pool_size, rng)

    def _slipped_law(self, seed: int, number: int, case: Arguments, size: int) -> Law:
        rng = rationed(derive(seed, self.id, "slip", number, size), size)
        return self._law(case, 2 * size, rng)
