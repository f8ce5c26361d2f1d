"""Checks of one's own draws and samplers, in this process: for pytest and for notebooks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import name_of
from fairdraw.checks.sampling import verdicts
from fairdraw.checks.sampling.check import SamplerCheck
from fairdraw.checks.sampling.diagnosis import diagnose
from fairdraw.checks.sampling.readings import Reading
from fairdraw.checks.seeds import fresh_seed, stream
from fairdraw.reports.records import ExerciseResult
from fairdraw.reports.text import explain
from fairdraw.sandbox.runner import LocalRunner
from fairdraw.stats.budget import ALPHA, EFFECT, Schedule, check_alpha
from fairdraw.stats.draws import Malformed, as_draws
from fairdraw.stats.laws import Sample, compile_law
from fairdraw.stats.trial import Trial


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if the check passed. It explains itself in pytest, and draws itself in Jupyter."""

    #: The words, the statistics and the evidence, as a report would have them.
    result: ExerciseResult
    #: Pass this to the same call to repeat it exactly.
    seed: int

    @property
    def passed(self) -> bool:
        return self.result.outcome == "passed"

    @property
    def draws(self) -> int:
        return self.result.draws

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return f"{explain(self.result)}\nRepeat this with seed={self.seed}."

    def __repr__(self) -> str:
        # pytest shows about 240 characters of this, on one line.
        words = " ".join(filter(None, [self.result.message, self.result.diagnosis]))
        return f"<{self.result.outcome}: {words} seed={self.seed}>"

    def _repr_html_(self) -> str:
        from fairdraw.reports.html.pages import exercise_fragment

        return exercise_fragment(self.result)


def check_draws(draws: Any, law: Any, alpha: float = ALPHA, seed: int | None = None) -> Verdict:
    """Test whether `draws`, one per row and in the order drawn, are independent and follow `law`.

    `law` is a SciPy distribution, or a trusted `sample(size, rng)`. Right draws fail with
    probability at most `alpha`. `seed` fixes the test's own randomness.
    """
    check_alpha(alpha)
    seed = fresh_seed() if seed is None else seed
    rng = stream(seed, "judge")
    try:
        size = len(draws)
    except TypeError:
        raise TypeError(
            f"draws must be an array with one draw per row, not {draws!r:.60}"
        ) from None
    if not size:
        raise ValueError("draws is empty")
    if np.ma.is_masked(draws):
        raise ValueError("draws has masked entries: pass draws.compressed() to leave them out")
    compiled = compile_law(law, max(4 * size, 10_000) if size < 250_000 else size + 750_000, rng)
    brief = Brief("draws", "", ())
    try:
        batch = as_draws(draws, size, compiled.shape)
    except Malformed as error:
        if error.symptom == "type":
            raise TypeError(f"draws must be numbers, not {draws!r:.60}") from None
        if error.symptom != "NaN":
            shape = "lists" if compiled.shape is None else f"shape {(size, *compiled.shape)}"
            raise ValueError(f"draws must have one draw per row, and so {shape}") from None
        return Verdict(brief.result("failed", "draws: some are NaN.", draws=size), seed)

    trial = Trial.of([batch], [compiled], rng)
    findings = trial.examine(alpha)
    if trial.rejected(findings):
        diagnosis = diagnose(trial, findings, [(batch, batch[:0])], (), ())  # There is no twin.
        return Verdict(verdicts.failure(brief, ["draws"], trial, findings, size, diagnosis), seed)
    ruled_out = verdicts.ruled_out(trial, verdicts.effect_seen(findings, size))
    result = verdicts.success(brief, ["draws"], trial, findings, draws=size, ruled_out=ruled_out)
    return Verdict(result, seed)


def check_sampler(
    sample: Sample,
    law: Any,
    alpha: float = ALPHA,
    seed: int | None = None,
    *,
    effect: float = EFFECT,
) -> Verdict:
    """Test whether `sample(size, rng)` gives independent draws from `law`, drawing as needed.

    `law` is a SciPy distribution, or a trusted `sample(size, rng)`. A right sampler fails with
    probability at most `alpha`. A shift or scale error of `effect` in the normal scores is caught
    at least 95% of the time; halving it takes four times the draws.
    """
    if not callable(sample):
        raise TypeError(f"sample must be a function sample(size, rng), not {sample!r:.60}")
    schedule = Schedule.plan(alpha, effect)
    seed = fresh_seed() if seed is None else seed
    rng = stream(seed, "judge")
    brief = Brief(name_of(sample, "sample"), "", ("size", "rng"))
    laws = [compile_law(law, schedule.looks[-1], rng)]
    check = SamplerCheck(brief, Reading(sized=True), [{}], laws, [1], schedule)
    runner = LocalRunner(lambda size, rng: sample(size, rng), stream(seed, "sample"))
    return Verdict(check.judge(runner, rng, None), seed)
