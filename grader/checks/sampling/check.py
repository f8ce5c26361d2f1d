"""The check of a sampler: draw until the battery decides, then explain."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from msgspec import structs
from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import call_source, show_call
from fairdraw.checks.compiled import Check, Compiled
from fairdraw.checks.exercise import Body, explanation, only
from fairdraw.checks.sampling import verdicts
from fairdraw.checks.sampling.diagnosis import LEAST_DRAWS, by_symptom, diagnose
from fairdraw.checks.sampling.drawing import Drawing
from fairdraw.checks.sampling.readings import Reading
from fairdraw.checks.sampling.slips import Slip, unseen_slips
from fairdraw.checks.sampling.suspects import Declared, Suspect
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.runner import Arguments, Runner, Stopped
from fairdraw.stats.budget import Schedule
from fairdraw.stats.draws import Malformed
from fairdraw.stats.laws import Law
from fairdraw.stats.rivals import Rival
from fairdraw.stats.sequential import Conclusion, OutOfTime, draw_up_to, run_looks
from fairdraw.stats.trial import Trial


class Bodies(NamedTuple):
    """The private part: it runs the solution or a mistake, and serves only to name what failed."""

    slips: Sequence[Suspect] = ()
    mistakes: Sequence[Body] = ()


@dataclass(frozen=True)
class SamplerCheck(Check[Bodies]):
    brief: Brief
    reading: Reading
    cases: Sequence[Arguments]
    #: Each case's law, and its relative number of draws.
    laws: Sequence[Law]
    shares: Sequence[float]
    schedule: Schedule
    mistakes: Sequence[Declared] = field(default_factory=list)
    #: The mistakes that differ from the right law in their margins, which a pass must rule out.
    rivals: Sequence[Rival] = field(default_factory=list)

    def judge(self, runner: Runner, rng: Generator, private: Bodies | None) -> ExerciseResult:
        drawing = self.drawing(runner, rng)
        result = self._verdict(Trial(self.laws, rng), drawing, private or Bodies())
        if result.outcome in ("passed", "missing") or result.call:
            return result
        return structs.replace(result, call=call_source(self.brief, drawing.latest))

    def released(self, private: Bodies) -> tuple[Compiled[Bodies], str | None]:
        reading, left_out = self.reading.released()
        slips = filter(None, (slip.recorded() for slip in private.slips if isinstance(slip, Slip)))
        public = replace(self, reading=reading, mistakes=[m.packed() for m in self.mistakes])
        return Compiled(public, Bodies(list(slips))), left_out

    def _verdict(self, trial: Trial, drawing: Drawing, private: Bodies) -> ExerciseResult:
        try:
            conclusion = run_looks(trial, drawing, self.schedule, self.shares, self.rivals)
        except Stopped as error:
            return self.brief.stopped(drawing.latest_call, error, draws=trial.size)
        except Malformed as error:
            message = f"{drawing.latest_call} {error}."
            if explains := error.explained_by:
                diagnosis = only([explanation(body) for body in private.mistakes if explains(body)])
            else:
                diagnosis = by_symptom(error.symptom, self.mistakes)
            return self.brief.result("failed", message, draws=trial.size, diagnosis=diagnosis)
        except OutOfTime as error:
            message = (
                f"{drawing.latest_call} {error} in all. It had given {trial.size:,} draws,"
                f" and a verdict needs {self.schedule.least_draws:,}."
            )
            return self.brief.result("timeout", message, draws=trial.size)
        if conclusion.verdict == "failed":
            return self._failure(trial, drawing, conclusion, private.slips)
        return self._success(trial, conclusion)

    def drawing(self, runner: Runner, rng: Generator) -> Drawing:
        shapes = [law.shape for law in self.laws]
        return Drawing(runner, self.brief.id, self.reading, self.cases, shapes, rng)

    def inputs(self) -> Sequence[Arguments]:
        return self.cases

    def blind_spots(self) -> list[str]:
        return [f"no case can reveal {slip}" for slip in unseen_slips(self.cases)]

    @property
    def _calls(self) -> list[str]:
        return [show_call(self.brief.id, case) for case in self.cases]

    def _success(self, trial: Trial, conclusion: Conclusion) -> ExerciseResult:
        cut_short = conclusion.verdict == "cut short"
        if cut_short:
            seen = verdicts.effect_seen(conclusion.findings, conclusion.draws)
            ruled_out = verdicts.ruled_out(trial, max(seen, self.schedule.effect))
            ruled_out += f" A full run would have seen a shift of {self.schedule.effect:g}."
        else:
            ruled_out = verdicts.ruled_out(trial, self.schedule.effect, len(self.mistakes))
        details = {"draws": conclusion.draws, "ruled_out": ruled_out, "cut_short": cut_short}
        return verdicts.success(self.brief, self._calls, trial, conclusion.findings, **details)

    def _failure(
        self, trial: Trial, drawing: Drawing, conclusion: Conclusion, slips: Sequence[Suspect]
    ) -> ExerciseResult:
        # The verdict stands. More draws only sharpen the explanation, so they may fail to come.
        wanted = max(LEAST_DRAWS, min(2 * trial.size, trial.size + 20_000))
        with suppress(Stopped, Malformed, OutOfTime):
            draw_up_to(wanted, trial, drawing, self.shares, look=1)
        findings = trial.examine(self.schedule.alpha)
        if not trial.rejected(findings):
            findings = conclusion.findings
        diagnosis = diagnose(trial, findings, drawing.twins.values(), self.mistakes, slips)
        result = verdicts.failure(
            self.brief, self._calls, trial, findings, conclusion.draws, diagnosis
        )
        case = verdicts.case_at_fault(trial, findings)
        size = {"size": len(trial.draws(case))} if self.reading.sized else {}
        return structs.replace(result, call=call_source(self.brief, {**self.cases[case], **size}))
