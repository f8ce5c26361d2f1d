"""Declares a sampler exercise, and compiles it to tables."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.random import PCG64, Generator

from fairdraw.checks.exercise import Body, Compiled, Exercise, explanation
from fairdraw.checks.sampling.check import Bodies, SamplerCheck
from fairdraw.checks.sampling.drawing import Drawing
from fairdraw.checks.sampling.readings import Reading, Summarised
from fairdraw.checks.sampling.slips import slips
from fairdraw.checks.sampling.suspects import Declared
from fairdraw.checks.sampling.symptoms import ANOTHER_LAW, symptom_of
from fairdraw.checks.seeds import derive, stream
from fairdraw.sandbox.runner import Arguments, LocalRunner
from fairdraw.stats.budget import EFFECT, Schedule
from fairdraw.stats.draws import Malformed
from fairdraw.stats.laws import Law, compile_law
from fairdraw.stats.rivals import Rival, estimate_rival
from fairdraw.stats.trial import Trial

#: A mistake is simulated until its draws hold this much evidence against the right law, in nats.
#: About 20 reject, so its likelihood ratio is then known far better than any verdict needs.
_ENOUGH_EVIDENCE = 400
_LEAST_EVIDENCE = 30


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
        studied = [self._study(mistake, laws, rng) for mistake in self.mistakes]
        check = SamplerCheck(
            self.brief,
            self.reading,
            self.cases,
            laws,
            self.shares,
            self.schedule,
            mistakes=[declared for declared, _ in studied],
            rivals=[rival for _, rival in studied if rival],
        )
        altered = slips(self.cases, partial(self._slipped_law, seed)) if self.try_slips else []
        return Compiled(check, Bodies(altered, self.mistakes))

    def _law(self, case: Arguments, pool_size: int, rng: Generator) -> Law:
        def sample(size: int, rng: Generator) -> object:
            return self.reading.draw(LocalRunner(self.solution, rng), case, size)

        return compile_law(self.law(**case) if self.law else sample, pool_size, rng)

    def _slipped_law(self, seed: int, case: Arguments, size: int) -> Law:
        rng = _Rationed(PCG64(derive(seed, self.id, "slip", size)))
        rng.ration = 300 * (size + 1000)
        return self._law(case, 2 * size, rng)

    def _study(
        self, mistake: Body, laws: list[Law], rng: Generator
    ) -> tuple[Declared, Rival | None]:
        """Simulate a mistake for as long as it takes to know it from the right law."""
        runner, trial, message = LocalRunner(mistake, rng), Trial(laws, rng), explanation(mistake)
        drawing = Drawing(runner, self.brief, self.reading, self.cases, [law.shape for law in laws])
        most = self.schedule.looks[-1]
        for size in most // 8, most // 2, most * 3 // 2:
            size |= 1  # Some mistakes show only at odd sizes.
            try:
                with np.errstate(all="ignore"):
                    for case in range(len(laws)):
                        trial.add(case, drawing(case, size, look=1))
            except Malformed as error:
                return Declared(message, error.symptom, []), None
            except ArithmeticError:
                return Declared(message, "overflow", []), None
            findings = trial.examine(self.schedule.alpha)
            symptom = symptom_of(trial, findings, drawing.twins.values())
            if symptom != ANOTHER_LAW:
                return Declared(message, symptom, []), None
            rival, evidence = estimate_rival(trial.tallies)
            glaring = any(finding.test.p_value < 1e-100 for finding in findings)
            if glaring or evidence >= _ENOUGH_EVIDENCE:
                break
        samples = [trial.draws(case) for case in range(len(laws))]
        # A glaring mistake fails long before any pass, and a faint one would only delay it.
        needs_ruling_out = not glaring and evidence > _LEAST_EVIDENCE
        return Declared(message, symptom, samples), rival if needs_ruling_out else None


class _Rationed(Generator):
    """A generator that can be used only so often, since altered arguments may never finish."""

    ration: int

    def __getattribute__(self, name: str) -> Any:
        state = object.__getattribute__(self, "__dict__")
        state["ration"] -= 1
        if state["ration"] < 0:
            raise TimeoutError
        return super().__getattribute__(name)
