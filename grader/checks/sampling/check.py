"""The check of a sampler: draw until the battery decides, then explain."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs
from numpy.random import Generator

from fairdraw.checks import likeness
from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import as_asked, show_call
from fairdraw.checks.compiled import Check, Compiled, SmallCall
from fairdraw.checks.exercise import Body, explanation, only
from fairdraw.checks.pairing import wording
from fairdraw.checks.pairing.comparison import PairedResult, Pairing
from fairdraw.checks.pairing.partners import PairedCase
from fairdraw.checks.sampling import ends, results
from fairdraw.checks.sampling.differences import general_differences
from fairdraw.checks.sampling.mistakes import (
    ANOTHER_LAW,
    LEAST_DRAWS,
    DeclaredMistake,
    RecordedSlip,
    Slip,
    WrongLaw,
    by_overflow,
    by_symptom,
    diagnose,
    fits,
    simulate_mistake,
    symptom_of,
    unseen_slips,
)
from fairdraw.checks.sampling.readers import DrawForm, DrawSource, ForgivingSizeOne, Reader
from fairdraw.checks.sampling.scripts import Script, at_place, malformed, of_pairs, shifted, written
from fairdraw.checks.snippets import CALL
from fairdraw.checks.values.examples import as_answer, as_value, conform
from fairdraw.reports.differences import advice
from fairdraw.reports.records import Difference, ExerciseResult
from fairdraw.sandbox.runner import Arguments, LocalRunner, Overflowed, Runner, Stopped, TimedOut
from fairdraw.stats.budget import Schedule
from fairdraw.stats.draws import Draws, Malformed, WrongForm, as_draws
from fairdraw.stats.laws import Law
from fairdraw.stats.sequential import Conclusion, OutOfTime, Rival, draw_up_to, run_looks
from fairdraw.stats.trial import Trial

#: The level at which an unpaired case looks odd enough to deny a pass by agreement.
_SUSPICIOUS = 0.01


class SamplerSecrets(NamedTuple):
    """The private part, which runs the solution, another right answer or a mistake."""

    slips: Sequence[WrongLaw] = ()
    mistakes: Sequence[Body] = ()
    right_answers: Sequence[Body] = ()


@dataclass(frozen=True)
class SamplerCheck(Check[SamplerSecrets]):
    brief: Brief
    reader: Reader
    cases: Sequence[Arguments]
    #: Each case's law, and its relative number of draws.
    laws: Sequence[Law]
    shares: Sequence[float]
    schedule: Schedule
    mistakes: Sequence[DeclaredMistake] = field(default_factory=list)
    #: The mistakes that differ from the right law in their margins, which a pass must rule out.
    rivals: Sequence[Rival] = field(default_factory=list)
    #: For each case, if the reader reduces draws to summaries: the form that they come in.
    forms: Sequence[DrawForm | None] = ()
    pairing: Pairing | None = None

    depends_on_values_alone = True

    def judge(
        self, runner: Runner, rng: Generator, private: SamplerSecrets | None
    ) -> ExerciseResult:
        runner = as_asked(runner, self.brief)
        forgiving = ForgivingSizeOne(runner)
        source = self.source(forgiving if self._takes_size else runner, rng)
        result = self._result(Trial(self.laws, rng), source, runner, private or SamplerSecrets())
        if forgiving.crash and result.outcome in ("passed", "failed"):
            result = structs.replace(
                result, notes=[*result.notes, self._size_one_note(*forgiving.crash)]
            )
        if result.outcome in ("passed", "missing") or result.call:
            return result
        script = Script(source.latest.get("size", 1), f"print({CALL})")
        return structs.replace(result, call=self._snippet(source.latest_case, script))

    def small_calls(self, rng: Generator) -> list[SmallCall]:
        return likeness.most_telling([self._small_call(i, rng) for i in range(len(self.cases))])

    def likeness(self, runner: Runner, rng: Generator, effort: int = 0) -> float:
        trial, source = Trial(self.laws, rng), self.source(as_asked(runner, self.brief), rng)
        try:
            for case in range(len(self.cases)):
                trial.add(case, source(case, likeness.DRAWS[effort], look=1))
        except OutOfTime as error:
            raise TimedOut(str(error)) from None
        except Malformed as error:
            return self.likeness_of_malformed(error)
        if likeness.may_pass(trial, effort):
            return 1.0
        score = likeness.of_draws(trial)
        if effort and score < likeness.BROKEN_RULE and self._is_known_mistake(trial, source):
            return likeness.KNOWN_MISTAKE
        return score

    def likeness_of_malformed(self, error: Malformed) -> float:
        if isinstance(error, WrongForm):
            return 0.0
        if any(mistake.symptom == error.symptom for mistake in self.mistakes):
            return likeness.KNOWN_SYMPTOM
        return likeness.BROKEN_RULE

    def _is_known_mistake(self, trial: Trial, source: DrawSource) -> bool:
        draws = [trial.draws(case) for case in range(len(self.cases))]
        symptom = symptom_of(trial, trial.examine(likeness.LEVEL), source.twins.values())
        if symptom != ANOTHER_LAW:
            return any(mistake.symptom == symptom for mistake in self.mistakes)
        return any(fits(mistake, draws, source.rng) for mistake in self.mistakes)

    def _small_call(self, case: int, rng: Generator) -> SmallCall:
        shape, form = self.laws[case].shape, self._forms[case]
        takes_size = self._takes_size
        size = likeness.unmistakable_size(self.cases[case], shape or ()) if takes_size else 1
        rows = (size,) if takes_size else ()
        like = None
        if not form:
            if shape is not None and all(isinstance(length, int) for length in shape):
                like = np.zeros((*rows, *shape))
        elif not form.varies and not takes_size:
            like = as_value(form.parts)
        elif not form.varies and len(form.parts) == 1:
            like = np.zeros((*rows, *form.parts[0].shape))

        def has_form(value: Any) -> bool:
            try:
                if form and like is not None:
                    conform(value, as_answer(like))
                else:
                    runner = as_asked(LocalRunner(lambda **_: value, None), self.brief)
                    as_draws(self.reader.draw(runner, self.cases[case], size, rng), size, shape)
            except Malformed as error:
                return not isinstance(error, WrongForm)
            return True

        arguments = self.reader.arguments(self.cases[case], size, rng)
        return SmallCall(self.brief.passed(arguments), like, has_form)

    def _size_one_note(self, arguments: Arguments, error: Stopped) -> str:
        where = f" ({error.location})" if error.location else ""
        return (
            f"{show_call(self.brief, arguments)} {str(error).removesuffix('.')}{where}. Larger"
            " sizes work, so the draws were judged on those. Make it work for a single draw too."
        )

    def paired_with(
        self, bodies: Sequence[Body], seed: int, trusts_library: bool = True
    ) -> "SamplerCheck":
        """A copy that also compares the code with these right answers, draw by draw."""
        draw = partial(_draws_of_case, self.reader, self.cases, self.laws)
        sized = self.reader.sized
        cases = [PairedCase(i, law, draw, sized, seed) for i, law in enumerate(self.laws)]
        calls_large = sized and not self._forms[0]  # Draws with a form come a few at a time.
        pairing = Pairing.plan(bodies, cases, self.shares, self.schedule)
        pairing = replace(pairing, trusts_library=trusts_library, calls_large=calls_large)
        return replace(self, pairing=pairing, schedule=self.schedule.beside_pairs())

    def kept(self, private: SamplerSecrets) -> "SamplerCheck":
        pairing = self.pairing and self.pairing.recorded(private.right_answers, for_bets=False)
        return replace(self, pairing=pairing)

    def for_right_answers(self) -> "SamplerCheck":
        return replace(self, pairing=self.pairing and self.pairing.with_first_partner())

    def released(self, private: SamplerSecrets) -> tuple[Compiled[SamplerSecrets], str | None]:
        reader = self.reader.released(self.cases, private.right_answers[0], private.mistakes)
        recorded = [slip.recorded() for slip in private.slips if isinstance(slip, Slip)]
        pairing = self.pairing and self.pairing.recorded(private.right_answers, for_bets=True)
        mistakes = [mistake.packed() for mistake in self.mistakes]
        public = replace(self, reader=reader, mistakes=mistakes, pairing=pairing)
        return Compiled(public, SamplerSecrets([slip for slip in recorded if slip])), None

    def _result(
        self, trial: Trial, source: DrawSource, runner: Runner, private: SamplerSecrets
    ) -> ExerciseResult:
        paired = PairedResult()

        def is_settled(look: int, suspects_mistake: bool) -> bool:
            nonlocal paired
            is_slow_to_call = self._takes_size and source.quickest > ends.SLOWEST_CALL
            if look == 0 and self.pairing and not is_slow_to_call:
                bodies = partial(getattr, private, "right_answers")  # A cache may not hold them.
                paired = self.pairing.compare(runner, bodies, self._takes_size)
                if paired.outcome == "agreed":
                    self._try_set_aside(paired, source)
            if paired.outcome == "differed":  # Unpaired draws may yet name the mistake.
                if paired.divergence and wording.exact_line(paired.divergence):
                    return look > 0  # The factor says more than a faint likeness would.
                draws = [trial.draws(case) for case in range(len(self.cases))]
                suspects = (fits(mistake, draws, source.rng) for mistake in self.mistakes)
                return look > 0 and not suspects_mistake and not any(suspects)
            return paired.outcome == "agreed"

        try:
            conclusion = run_looks(
                trial, source, self.schedule, self.shares, self.rivals, is_settled
            )
            if conclusion.outcome == "passed" and paired.outcome != "differed":
                if failure := self._failure_at_ends(source, conclusion.draws + paired.draws):
                    return failure
                conclusion = replace(conclusion, draws=conclusion.draws + source.repeated_draws)
        except Stopped as error:
            return self._stopped(error, source, trial.size)
        except Malformed as error:
            return self._malformed(error, source, trial.size, private.mistakes)
        except OutOfTime as error:
            if paired.outcome == "differed":
                return self._paired_failure(paired, trial.size)
            message = (
                f"{source.latest_call} {error} in all. It had given {trial.size:,} draws,"
                f" and a verdict needs {self.schedule.least_draws:,}."
            )
            return self.brief.result(
                "timeout", message, subject=source.latest_call, draws=trial.size
            )
        if conclusion.outcome == "failed":
            return self._failure(trial, source, conclusion, private.slips)
        if paired.outcome == "differed":
            return self._paired_failure(paired, conclusion.draws)
        return self._success(trial, conclusion, paired)

    def _try_set_aside(self, paired: PairedResult, source: DrawSource) -> None:
        """Give the unpaired cases their share of the draws that a pass takes.

        If those look odd, the ordinary looks go on and decide. So this costs none of α.
        """
        assert self.pairing
        for case in self.pairing.set_aside:
            size = math.ceil(self.schedule.earliest_pass * self.shares[case] / sum(self.shares))
            paired.draws += size
            draws = source(case, size, look=2)
            if not Trial.of([draws], [self.laws[case]], source.rng).passes(_SUSPICIOUS):
                paired.outcome = "undecided"

    def source(self, runner: Runner, rng: Generator) -> DrawSource:
        return DrawSource(runner, self.brief, self.reader, self.cases, self.laws, self._forms, rng)

    def with_mistakes(self, bodies: Sequence[Body], rng: Generator) -> "SamplerCheck":
        """A copy that knows these mistakes."""
        mistakes, rivals = [], []
        for body in bodies:
            source = self.source(LocalRunner(body, rng), rng)
            mistake, rival = simulate_mistake(explanation(body), source, self.schedule, self.shares)
            mistakes.append(mistake)
            if rival:
                rivals.append(rival)
        return replace(self, mistakes=mistakes, rivals=rivals)

    def inputs(self) -> Sequence[Arguments]:
        return self.cases

    def blind_spots(self) -> list[str]:
        return [f"no case can reveal {slip}" for slip in unseen_slips(self.cases, self.brief.fixed)]

    @property
    def _takes_size(self) -> bool:
        return self.reader.sized and not self.brief.one_draw

    @property
    def _forms(self) -> Sequence[DrawForm | None]:
        return self.forms or [None] * len(self.cases)

    @property
    def _calls(self) -> list[str]:
        return [show_call(self.brief, case) for case in self.cases]

    def _success(
        self, trial: Trial, conclusion: Conclusion, paired: PairedResult
    ) -> ExerciseResult:
        cut_short = conclusion.outcome == "cut short"
        if cut_short:
            seen = results.effect_seen(conclusion.findings, conclusion.draws)
            ruled_out = results.ruled_out(trial, max(seen, self.schedule.effect))
            ruled_out += " A full run would have seen more."
        else:
            known = bool(self.mistakes) and not any(m.is_faint for m in self.mistakes)
            most = self.schedule.looks[-1]
            ruled_out = results.ruled_out(trial, self.schedule.effect, known, most)
        findings = conclusion.findings
        if paired.outcome == "agreed":
            ruled_out += f" {wording.agreement(paired)}"
            # The plots are of the first case, and may as well show all that was drawn from it.
            draws = np.concatenate([trial.draws(0), *paired.agreeing.get(0, [])])
            trial = Trial.of([draws], self.laws[:1], trial.rng)
            findings = trial.examine(self.schedule.level(0))
        return results.success(
            self.brief,
            self._calls,
            trial,
            findings,
            draws=conclusion.draws + paired.draws,
            ruled_out=ruled_out,
            cut_short=cut_short,
            notes=wording.warnings(paired),
        )

    def _failure_at_ends(self, source: DrawSource, draws: int) -> ExerciseResult | None:
        if not self._takes_size or source.quickest > ends.SLOWEST_CALL:
            return None
        try:
            rejection = ends.check_ends(source, self.shares, self.schedule.ends_level)
        except TimedOut:  # It gave all the draws that a pass needs, in time.
            return None
        if not rejection:
            return None
        place, trial, findings = rejection.place, rejection.trial, rejection.findings
        calls = [show_call(self.brief, {**case, "size": place.size}) for case in self.cases]
        subjects, draws = list(map(place.describe, calls)), draws + source.repeated_draws

        def write(case: int, script: Script | None) -> str | None:
            return self._snippet(case, at_place(script, place.size, place.index, self.laws[case]))

        return results.failure(
            self.brief, subjects, trial, findings, draws, ends.ADVICE, write=write
        )

    def _paired_failure(self, paired: PairedResult, unpaired_draws: int) -> ExerciseResult:
        assert paired.divergence
        case, draws = paired.divergence.case, unpaired_draws + paired.draws
        result = wording.failure(self.brief, self._calls[case], paired, draws)
        script = of_pairs(paired.divergence, self.laws[case])
        return structs.replace(result, call=self._snippet(case, script))

    def _stopped(self, error: Stopped, source: DrawSource, draws: int) -> ExerciseResult:
        details: dict[str, Any] = {"draws": draws}
        # That it worked in an earlier case is what points to an overflow in this one.
        named = by_overflow(source.latest_case, self.mistakes)
        if isinstance(error, Overflowed) and draws and named:
            details["diagnosis"] = named
        return self.brief.stopped(source.latest_call, error, **details)

    def _malformed(
        self, error: Malformed, source: DrawSource, draws: int, mistakes: Sequence[Body]
    ) -> ExerciseResult:
        differences = [Difference("form", error.symptom)]
        if explains := error.explained_by:
            diagnosis = only([explanation(body) for body in mistakes if explains(body)])
        elif error.symptom == "NaN":
            differences = [Difference("not finite")]
            diagnosis = by_overflow(source.latest_case, self.mistakes) or advice(differences)
        else:
            diagnosis = error.diagnosis or by_symptom(error.symptom, self.mistakes)
        case = source.latest_case
        if form := self._forms[case]:
            script = shifted(error, form)
        else:
            script = malformed(
                error, source.latest.get("size", 1), self.laws[case], self._takes_size
            )
        return self.brief.result(
            "failed",
            f"{source.latest_call} {error}.",
            subject=source.latest_call,
            draws=draws,
            diagnosis=diagnosis,
            differences=differences,
            wrong_form=isinstance(error, WrongForm),
            call=self._snippet(case, script),
        )

    def _failure(
        self, trial: Trial, source: DrawSource, conclusion: Conclusion, slips: Sequence[WrongLaw]
    ) -> ExerciseResult:
        # The verdict stands. More draws only sharpen the explanation, so they may fail to come.
        wanted = max(LEAST_DRAWS, min(2 * trial.size, trial.size + 20_000))
        with suppress(Stopped, Malformed, OutOfTime):
            draw_up_to(wanted, trial, source, self.shares, look=1)
        findings = trial.examine(self.schedule.alpha)
        if not trial.rejected(findings):
            findings = conclusion.findings
        diagnosis = diagnose(trial, findings, source.twins.values(), self.mistakes, slips)
        named = []
        if not diagnosis:
            tried = [slip for slip in slips if isinstance(slip, Slip | RecordedSlip)]
            named = general_differences(trial, findings, source, tried)
        return results.failure(
            self.brief,
            self._calls,
            trial,
            findings,
            conclusion.draws,
            diagnosis,
            named=named,
            twins=source.twins,
            write=self._snippet,
            forms=self.forms,
        )

    def _snippet(self, case: int, script: Script | None) -> str | None:
        return written(self.brief, self.reader, self.cases[case], self._forms[case], script)


def _draws_of_case(
    reader: Reader,
    cases: Sequence[Arguments],
    laws: Sequence[Law],
    runner: Runner,
    case: int,
    size: int,
    rng: Generator,
) -> Draws:
    return as_draws(reader.draw(runner, cases[case], size, rng), size, laws[case].shape)
