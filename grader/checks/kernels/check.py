"""The check of a kernel, in stages: does it mix as it must, step rightly, and end up right?"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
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
from fairdraw.checks.exercise import only
from fairdraw.checks.kernels import mistakes, results
from fairdraw.checks.kernels.examples import Examples
from fairdraw.checks.kernels.long_run import LongRun
from fairdraw.checks.kernels.mistakes import Mistake, Slip
from fairdraw.checks.kernels.pairs import plan_pairing
from fairdraw.checks.kernels.scripts import chain_snippet
from fairdraw.checks.kernels.steps import Counts, StepTest
from fairdraw.checks.kernels.target import Target
from fairdraw.checks.kernels.walks import Walker
from fairdraw.checks.pairing import wording
from fairdraw.checks.pairing.comparison import PairedResult, Pairing
from fairdraw.checks.pairing.partners import RightAnswer
from fairdraw.checks.snippets import snippet
from fairdraw.checks.values.examples import has_form
from fairdraw.reports.records import Difference, ExerciseResult, Shares, Statistic
from fairdraw.reports.text import counted
from fairdraw.sandbox.runner import Arguments, Runner, Stopped, TimedOut
from fairdraw.stats.budget import KERNEL_SHARES
from fairdraw.stats.chain_counts import crossing_test, largest_gap
from fairdraw.stats.draws import Malformed, WrongForm
from fairdraw.stats.tails import kolmogorov_band

#: A requirement of mixing is surveyed until this many crossings are due, against a median that is
#: placed by so many exact draws.
_DUE_CROSSINGS = 40
_DRAWS_FOR_MEDIAN = 4000
#: To describe a kernel that has failed, so many chains are run, of this length.
_CHAINS_TO_DESCRIBE, _LENGTH_TO_DESCRIBE = 300, 20
#: Code that ignores the target drifts away from it only over several steps.
_STEPS_FOR_LIKENESS = 8


class KernelSecrets(NamedTuple):
    """The private part: it runs the reference, and the right answers."""

    slips: Sequence[Slip] = ()
    right_answers: Sequence[RightAnswer] = ()


@dataclass
class KernelTrial:
    """All that has been seen of one kernel, case by case."""

    walkers: list[Walker]
    counts: list[Counts]
    secrets: KernelSecrets
    runs: dict[int, LongRun] = field(default_factory=dict)
    #: The case that is being run.
    case: int = 0
    paired: PairedResult = field(default_factory=PairedResult)

    @property
    def steps(self) -> int:
        return self.paired.draws + sum(walker.steps_taken for walker in self.walkers)


#: A stage gives the verdict, or None to go on to the next.
Stage = Callable[[KernelTrial], ExerciseResult | None]


@dataclass(frozen=True)
class KernelCheck(Check[KernelSecrets]):
    brief: Brief
    #: One for each case.
    tests: Sequence[StepTest]
    #: The least length of a long chain, within which a share `mixing` must cross the median.
    steps: int
    mixing: float | None
    #: For a function that returns a whole chain: the name of its argument for the rows.
    length: str | None
    alpha: float
    effect: float
    mistakes: Sequence[Mistake] = ()
    #: For each case, where the algorithm is fixed.
    examples: Sequence[Examples] = ()
    pairing: Pairing | None = None
    #: Whether steps that agree with a right answer's need no long chains besides.
    pairs_cover_long_run: bool = False

    def judge(
        self, runner: Runner, rng: Generator, private: KernelSecrets | None
    ) -> ExerciseResult:
        walkers = self.walkers(as_asked(runner, self.brief), rng)
        trial = KernelTrial(walkers, [Counts() for _ in walkers], private or KernelSecrets())
        stages: list[Stage] = [self._first_calls, self._pairs, self._mixing]
        stages += [self._single_steps, self._long_run]
        try:
            for stage in stages:
                if verdict := stage(trial):
                    return verdict
        except TimedOut as error:
            if trial.paired.outcome == "differed":
                return self._paired_failure(trial)
            has_seen_enough = all(map(StepTest.has_seen_enough, self.tests, trial.counts))
            if not has_seen_enough and trial.paired.outcome != "agreed":
                return self.brief.stopped(self._call(trial.case), error, **self._context(trial))
            return self._success(trial, cut_short=True)
        except Stopped as error:
            return self.brief.stopped(self._call(trial.case), error, **self._context(trial))
        except Malformed as error:
            return self._malformed(trial, error)
        return self._success(trial, cut_short=False)

    def walkers(self, runner: Runner, rng: Generator) -> list[Walker]:
        return [Walker(runner, target, rng, self._rows) for target in self.targets]

    def paired_with(
        self,
        bodies: Sequence[RightAnswer],
        references: Sequence[Walker],
        seed: int,
        trusts_library: bool = True,
    ) -> "KernelCheck":
        """A copy that also compares the code with these right answers, step by step."""
        pairing, covers_long_run = plan_pairing(
            bodies, references, self._rows, self._is_fixed, self.alpha, self.effect, seed
        )
        pairing = replace(pairing, trusts_library=trusts_library)
        return replace(self, pairing=pairing, pairs_cover_long_run=covers_long_run)

    def kept(self, private: KernelSecrets) -> "KernelCheck":
        return self._recorded(private, for_bets=False)

    def released(self, private: KernelSecrets) -> tuple[Compiled[Any], str | None]:
        return Compiled(self._recorded(private, for_bets=True), None), None

    def _recorded(self, private: KernelSecrets, for_bets: bool) -> "KernelCheck":
        """A copy with what the right answers and the mistakes do, and none of their code."""
        pairing = self.pairing and self.pairing.recorded(private.right_answers, for_bets)
        return replace(self, pairing=pairing, mistakes=[each.counted for each in self.mistakes])

    def for_right_answers(self) -> "KernelCheck":
        return replace(self, pairing=self.pairing and self.pairing.with_first_partner())

    @property
    def _rows(self) -> tuple[str, int] | None:
        return (self.length, self.steps) if self.length else None

    @property
    def targets(self) -> list[Target]:
        return [test.events.target for test in self.tests]

    @property
    def _is_fixed(self) -> bool:
        """Whether the statement fixes the algorithm."""
        return self.tests[0].recording is not None

    # The stages

    def _first_calls(self, trial: KernelTrial) -> None:
        """One step of each case, so that a crash or an endless loop shows at once."""
        for case, walker in enumerate(trial.walkers):
            trial.case = case
            walker.single_steps(1)

    def _pairs(self, trial: KernelTrial) -> ExerciseResult | None:
        if not self.pairing:
            return None
        runner = trial.walkers[0].runner
        trial.paired = self.pairing.compare(runner, lambda: trial.secrets.right_answers, False)
        if trial.paired.outcome == "differed":
            # Ordinary steps tell more, and may name the mistake.
            return self._single_steps(trial) or self._paired_failure(trial)
        if trial.paired.outcome != "agreed":
            return None
        verdict = None if self.pairs_cover_long_run else self._long_run(trial)
        return verdict or self._success(trial, cut_short=False)

    def _mixing(self, trial: KernelTrial) -> ExerciseResult | None:
        if not self.mixing:
            return None
        level = self.alpha * KERNEL_SHARES["mixing"] / len(self.tests)
        chains = max(100, round(_DUE_CROSSINGS / self.mixing))
        for case, walker in enumerate(trial.walkers):
            trial.case = case
            walks = [walker.walk(size, self.steps) for size in walker.batches(chains, self.steps)]
            values = np.concatenate([each.values for each in walks], axis=1)
            exact = walker.target.exact(_DRAWS_FOR_MEDIAN, walker.rng)[0]
            crossed, p_value = crossing_test(values[0], exact, self.mixing, level)
            if p_value <= level:
                if np.allclose(values, values[..., :1], rtol=1e-12, atol=0):
                    return self._never_moved(trial, chains * self.steps)
                statistic = Statistic("crossings of the median", crossed, p_value, level)
                return self._too_slow(trial, chains, statistic)
        return None

    def _single_steps(self, trial: KernelTrial) -> ExerciseResult | None:
        for look in range(max(len(test.looks) for test in self.tests)):
            for case, test in enumerate(self.tests):
                trial.case, counts = case, trial.counts[case]
                if look < len(test.looks) and not test.is_cleared(counts):
                    counts.extend(test.looks[look], trial.walkers[case], test.events)
                    if test.fails(counts):
                        return self._failure(trial)
        return None

    def _long_run(self, trial: KernelTrial) -> ExerciseResult | None:
        # Where the algorithm is fixed, the other cases are there to reach the edges, and mix badly.
        walkers = trial.walkers[:1] if self._is_fixed else trial.walkers
        level = self.alpha * KERNEL_SHARES["long run"] / len(walkers)
        for case, walker in enumerate(walkers):
            trial.runs[case] = LongRun(walker, self.steps, self.effect, level)
        for case, run in trial.runs.items():
            trial.case = case
            while not run.finished:
                run.advance()
            if run.fails:
                # A failure is described by single steps too, and one that agreed has taken none.
                test = self.tests[case]
                trial.counts[case].extend(test.looks[0], run.walker, test.events)
                return self._failure(trial)
        return None

    # The verdicts

    def _success(self, trial: KernelTrial, cut_short: bool) -> ExerciseResult:
        test, counts, run = self.tests[0], trial.counts[0], trial.runs.get(0)
        message = f"No test found a fault in {trial.steps:,} steps from exact starts."
        agrees = trial.paired.outcome == "agreed"
        if not agrees and not any(
            own.events[each.events.moves]
            for each, own in zip(self.tests, trial.counts, strict=True)
        ):
            message += " But it never moved: staying put keeps any target."
        assumes_reach = self.targets[0].has_data and not self._is_fixed
        ruled_out = results.ruled_out(list(trial.runs.values()), self.effect, assumes_reach)
        if self._is_fixed and len(self.tests) > 1 and run and run.test:
            ruled_out += f" The long chains were of {self._call(0)}."
        if agrees and self.pairs_cover_long_run:
            case = self._call(0) if self._is_fixed and len(self.tests) > 1 else ""
            ruled_out = results.ruled_out_by_pairs(self.effect, case)
        if agrees:
            ruled_out = f"{ruled_out} {wording.agreement_of_steps(trial.paired)}"
        draws, plots = trial.steps, []
        if not cut_short:
            with _only_to_describe():
                plots = results.one_chain(self._call(0), trial.walkers[0])
        return self.brief.result(
            "passed",
            message,
            draws=draws,
            ruled_out=ruled_out,
            cut_short=cut_short,
            chain=None if agrees else results.figures(test, counts, run),
            statistics=[] if agrees else results.statistics(test, counts, run),
            evidence=plots,
            notes=wording.warnings(trial.paired),
        )

    def _failure(self, trial: KernelTrial) -> ExerciseResult:
        case, context = trial.case, self._context(trial)
        test, counts, walker = self.tests[case], trial.counts[case], trial.walkers[case]
        call, run = self._call(case), trial.runs.get(case)
        statistics = results.statistics(test, counts, run)
        if not counts.events[test.events.moves] and not counts.moves.any():
            return self._never_moved(trial, counts.size)

        diagnosis, plots = None, []
        with _only_to_describe():
            mistakes.count_until_clear(self.tests, trial.walkers, trial.counts)
            diagnosis = mistakes.is_not_random(walker)
            if self.examples:
                context["call"] = self.examples[case].script(self.brief, walker)
        if not run:
            run = LongRun(walker, _LENGTH_TO_DESCRIBE, self.effect, self.alpha, _LENGTH_TO_DESCRIBE)
            with _only_to_describe():
                while run.names and run.chains < _CHAINS_TO_DESCRIBE and not run.fails:
                    run.advance()
        with _only_to_describe():
            plots = results.one_chain(call, walker)
        slips = trial.secrets.slips
        diagnosis = diagnosis or mistakes.diagnose(self.tests, trial.counts, self.mistakes, slips)
        told = results.describe(call, test, counts, run if run.test else None)
        figures = results.figures(test, counts, run)
        if not self.length and not self.examples:
            context["call"] = chain_snippet(self.brief, walker.target, self.inputs()[case], figures)
        return self.brief.result(
            "failed",
            f"{call}: {told.sentence}.",
            subject=call,
            diagnosis=diagnosis,
            differences=told.differences,
            chain=figures,
            statistics=statistics,
            evidence=[*told.evidence, *plots],
            draws_examined=trial.steps,
            **context,
        )

    def _paired_failure(self, trial: KernelTrial) -> ExerciseResult:
        assert trial.paired.divergence
        case = trial.case = trial.paired.divergence.case
        result = wording.failure(self.brief, self._call(case), trial.paired, trial.paired.draws)
        chain = None
        if trial.counts[case].size:
            chain = results.figures(self.tests[case], trial.counts[case], None)
        call = self._context(trial)["call"]
        return structs.replace(
            result, diagnosis=None, chain=chain, call=call, draws_examined=trial.steps
        )

    def _never_moved(self, trial: KernelTrial, steps: int) -> ExerciseResult:
        call = self._call(trial.case)
        return self.brief.result(
            "failed",
            f"{call} never moved in {steps:,} steps.",
            subject=call,
            diagnosis=mistakes.STILL,
            differences=[Difference("stuck")],
            **self._context(trial),
        )

    def _too_slow(self, trial: KernelTrial, chains: int, crossings: Statistic) -> ExerciseResult:
        assert self.mixing
        call, quantity = self._call(trial.case), next(iter(self.targets[trial.case].scales))
        within = f"the median of {quantity} within {counted(self.steps, 'step')}"
        shares = crossings.value / chains, self.mixing
        return self.brief.result(
            "failed",
            f"{call} mixes too slowly: at most {crossings.value} of {chains:,} chains crossed"
            f" {within}, where at least {100 * self.mixing:g}% should.",
            subject=call,
            differences=[Difference("moves too seldom", quantity)],
            statistics=[crossings],
            evidence=[Shares(call, f"a chain crosses {within}", ("yours", "the least"), shares)],
            **self._context(trial),
        )

    def _malformed(self, trial: KernelTrial, error: Malformed) -> ExerciseResult:
        call = self._call(trial.case)
        return self.brief.result(
            "failed",
            f"{call} {error}.",
            subject=call,
            diagnosis=only(mistakes.with_symptom(error.symptom, self.mistakes)),
            wrong_form=isinstance(error, WrongForm),
            **self._context(trial),
        )

    def _call(self, case: int) -> str:
        return show_call(self.brief, self.targets[case].case)

    def _context(self, trial: KernelTrial) -> dict[str, Any]:
        return {"draws": trial.steps, "call": snippet(self.brief, self.inputs()[trial.case])}

    # For the search for a student's answer

    def inputs(self) -> Sequence[Arguments]:
        return [self._arguments(target, np.random.default_rng(0)) for target in self.targets]

    def small_calls(self, rng: Generator) -> list[SmallCall]:
        return likeness.most_telling([self._small_call(target, rng) for target in self.targets])

    def likeness(self, runner: Runner, rng: Generator, effort: int = 0) -> float:
        chains, gap, moves, may_pass = likeness.DRAWS[effort], 0.0, False, True
        level = likeness.LEVEL / len(self.tests)
        try:
            for test, walker in zip(
                self.tests, self.walkers(as_asked(runner, self.brief), rng), strict=True
            ):
                counts = Counts().extend(chains, walker, test.events)
                ends = walker.walk(chains, _STEPS_FOR_LIKENESS).values[..., -1]
                exact = walker.target.exact(10 * chains, rng)
                tolerances = [scale.tolerance for scale in walker.target.scales.values()]
                own = max(map(largest_gap, ends, exact, tolerances))
                bands = (kolmogorov_band(level / 4 / len(ends), n) for n in (chains, 10 * chains))
                may_pass &= own <= sum(bands) and not test.fails(counts, level / 2)
                gap, moves = max(gap, own), moves or counts.events[test.events.moves] > 0
        except WrongForm:
            return 0.0
        except Malformed as error:
            is_known = mistakes.with_symptom(error.symptom, self.mistakes)
            return likeness.KNOWN_SYMPTOM if is_known else likeness.BROKEN_RULE
        if not moves:
            return likeness.INERT
        return 1.0 if may_pass else likeness.of_chains(gap, chains)

    def _arguments(self, target: Target, rng: Generator) -> dict[str, Any]:
        """All the arguments of one call from an exact start, but for its generator."""
        length = {self.length: self.steps} if self.length else {}
        return {**target.case, **length} | {n: rows[0] for n, rows in target.starts(1, rng).items()}

    def _small_call(self, target: Target, rng: Generator) -> SmallCall:
        arguments = self._arguments(target, rng)
        shape = np.shape(arguments[target.state])
        if self.length:
            del arguments[self.length]
            rows = arguments[self.length] = likeness.unmistakable_size(arguments, shape)
            shape = rows, *shape
        like = np.zeros(shape)
        return SmallCall(self.brief.passed(arguments), like, partial(has_form, expected=(like,)))


def _only_to_describe() -> AbstractContextManager[None]:
    """The verdict is already reached, so nothing that goes wrong in more steps may change it."""
    return suppress(Stopped, ValueError, IndexError, ArithmeticError)
