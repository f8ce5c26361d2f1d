"""The check of an estimator: run it until each requirement is settled, then explain.

Each requirement of each case has its own test of a rate. The answer fails as soon as one of them
does. It passes once all have passed or, where runs are long, once a run or two have met them all.
Stopping early for a pass cannot make a right answer fail.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks import likeness
from fairdraw.checks.brief import Brief, listed
from fairdraw.checks.calls import as_asked, show_call
from fairdraw.checks.compiled import Check, Compiled, SmallCall
from fairdraw.checks.estimators.cases import Case
from fairdraw.checks.estimators.coverage import RIVAL_FACTOR, Coverage
from fairdraw.checks.estimators.mistakes import Mistakes
from fairdraw.checks.estimators.quantities import Reading, Run
from fairdraw.checks.estimators.requirements import (
    Centring,
    Requirement,
    Tolerance,
    stored,
    typical,
)
from fairdraw.checks.snippets import CALL, snippet
from fairdraw.checks.values.examples import Answer, as_value
from fairdraw.reports.records import ChainPlot, Evidence, ExerciseResult, Margin, Statistic
from fairdraw.reports.text import counted, percent
from fairdraw.sandbox.runner import Arguments, GivenUp, Runner, Stopped, TimedOut
from fairdraw.stats.budget import RATE_MISS, rate_level
from fairdraw.stats.draws import Malformed, WrongForm
from fairdraw.stats.rates import RateTest

#: A run that takes this many CPU seconds is long.
LONG_SECONDS = 0.5
#: A result with this many rows is shown as a trace, of no more points than that.
CHAIN_ROWS = 100
_TRACE_POINTS = 400
#: A snippet prints a result of no more numbers than this.
_MOST_PRINTED = 12
_SCREENING_RUNS = 3
#: These show a bias of about two thirds of an answer's own sd.
_RUNS_FOR_BIAS = 40


class _Runs:
    """The runs of one case so far, and the test of each of its requirements."""

    def __init__(self, number: int, case: Case, alpha: float) -> None:
        self.number, self.case = number, case
        self.tests = [(each, RateTest(*each.rates, alpha)) for each in case.requirements]
        self.runs: list[Run] = []
        self.latest: Answer = ()
        self.is_long = False

    def add(self, value: Any, seconds: float) -> None:
        self.latest, run = self.case.read(value)
        self.runs.append(run)
        self.is_long = seconds >= LONG_SECONDS
        for requirement, test in self.tests:
            test.add(missed=not requirement.is_met(run))

    @property
    def failed(self) -> list[Requirement]:
        return [each for each, test in self.tests if test.outcome == "failed"]

    @property
    def unsettled(self) -> list[Requirement]:
        return [each for each, test in self.tests if test.outcome != "passed"]

    @property
    def doubtful(self) -> list[Requirement]:
        """The unsettled requirements on which the runs so far would not do for a pass."""
        return [each for each, test in self.tests if not test.outcome and each.is_in_doubt(test)]

    @property
    def is_done(self) -> bool:
        if self.is_long and not self.doubtful:
            return all(each.is_settled_by(self.runs) for each in self.unsettled)
        return not self.unsettled


@dataclass(frozen=True)
class EstimatorCheck(Check[Mistakes]):
    brief: Brief
    cases: Sequence[Case]
    #: A cheap call for a search, and the solution's result if it was run on that.
    small: tuple[Reading, Answer | None]
    alpha: float

    def judge(self, runner: Runner, rng: Generator, private: Mistakes | None) -> ExerciseResult:
        level = rate_level(self.alpha, sum(len(case.requirements) for case in self.cases))
        every = [_Runs(number, case, level) for number, case in enumerate(self.cases)]
        function = as_asked(runner, self.brief)
        while pending := [seen for seen in every if not seen.is_done]:
            for seen in pending:
                start = time.thread_time()
                try:
                    value = function.call(seen.case.arguments)
                    seen.add(value, runner.latest_seconds + time.thread_time() - start)
                except TimedOut as error:
                    return self._out_of_time(every, seen, error, private)
                except (Stopped, Malformed) as error:
                    return self._no_result(every, seen, error)
                if seen.failed:
                    result = self._failure(every, seen, seen.failed[0], private)
                    return self._unless_excusable(result, seen, function)
        if self._may_be_typed_in(every, function):
            return self.brief.result(
                "ungraded",
                "It gives the same result in every run, whatever its arguments. Only the instructor"
                " can say whether that is an estimate.",
                doubt="Its result is right, but may be typed in. Read it, and override its score.",
                draws=_count(every),
            )
        return self._success(every, cut_short=False)

    def _unless_excusable(
        self, failure: ExerciseResult, seen: _Runs, function: Runner
    ) -> ExerciseResult:
        """No score, if another method than the solution's may explain the failure."""
        missed = [each for each in seen.failed if isinstance(each, Tolerance) and each.is_excusable]
        if failure.diagnosis or len(missed) < len(seen.failed):
            return failure
        wide = [each for each in missed if not isinstance(each, Centring)]
        if not wide and missed[0].difference(seen.runs).kind != "too wide":
            question = "Only the instructor can say whether a bias of that size is a fault."
            doubt = "It is off by a few sds of your solution's runs, as another convention may be."
        elif not wide or _is_only_noisy(wide, seen, function):
            question = (
                "No bias shows, so only the instructor can say whether a method that is so much"
                " noisier than the model solution will do."
            )
            doubt = "It may be right, but is much noisier than your solution."
        else:
            return failure
        return self.brief.result(
            "ungraded",
            f"{failure.message} {question}",
            doubt=f"{doubt} Override its score, or set `within` to decide for the whole class.",
            draws=failure.draws,
            margin=failure.margin,
            evidence=failure.evidence,
        )

    def _may_be_typed_in(self, every: list[_Runs], function: Runner) -> bool:
        """Whether a few numbers depend on nothing: not on chance, the case, or a count of draws."""
        if "rng" not in self.brief.parameters or not all(map(_is_constant, every)):
            return False
        first, *others = (seen.latest for seen in every)
        if sum(part.size for part in first) > _MOST_PRINTED:
            return False
        reading = self.small[0]
        try:
            others.append(reading.answer(function.call(reading.arguments)))
        except (Stopped, Malformed):
            return False
        return all(all(map(np.array_equal, other, first)) for other in others)

    def inputs(self) -> Sequence[Arguments]:
        return [case.arguments for case in self.cases]

    def released(self, private: Mistakes) -> tuple[Compiled[Mistakes], str | None]:
        return Compiled(self, private.recorded()), None

    def small_calls(self, rng: Generator) -> list[SmallCall]:
        reading, answer = self.small
        like = as_value(answer or tuple(np.zeros(shape) for shape in reading.shapes))
        return [SmallCall(self.brief.passed(reading.arguments), like, reading.fits)]

    def likeness(self, runner: Runner, rng: Generator, effort: int = 0) -> float:
        function, scores = as_asked(runner, self.brief), []
        for case in self.cases:
            runs: list[Run] = []
            unmet = [each for each in case.requirements if not isinstance(each, Coverage)]
            while unmet and len(runs) < _SCREENING_RUNS:
                try:
                    runs.append(case.read(function.call(case.arguments))[1])
                except GivenUp:
                    # A lone number may be anything, but a slow chain is worth judging.
                    if case.reading.shapes == ((),) or runs:
                        raise
                    return 1.0
                except Malformed as error:
                    if isinstance(error, WrongForm):
                        return 0.0
                    return likeness.BROKEN_RULE
                unmet = [each for each in unmet if not each.is_met(runs[-1])]
            scores += [_nearness(each, runs) for each in unmet]
        return likeness.KNOWN_MISTAKE * float(np.mean(scores)) if scores else 1.0

    def _success(self, every: list[_Runs], cut_short: bool) -> ExerciseResult:
        seen, tightest = max(
            ((seen, each) for seen in every for each in seen.case.requirements),
            key=lambda pair: strain(pair[1], pair[0].runs),
        )
        worded = [each for each in seen.case.requirements if not isinstance(each, Centring)]
        wordings = list(dict.fromkeys(each.wording("is") for each in worded))
        cases = f" of {len(every)} cases" if len(every) > 1 else ""
        details = self._details(every, seen, tightest)
        if "rng" in self.brief.parameters and all(map(_is_constant, every)):
            details["notes"] = [
                "It gave the very same result in every run. If it sets a seed, do that once,"
                " outside the function."
            ]
            details["doubt"] = "It gives the same result in every run, so it may draw nothing."
        return self.brief.result(
            "passed",
            f"Right over {counted(_count(every), 'run')}{cases}. In {self._call(seen)},"
            f" {listed(wordings)}.",
            ruled_out=_ruled_out(every),
            cut_short=cut_short,
            **details,
        )

    def _failure(
        self, every: list[_Runs], seen: _Runs, failed: Requirement, mistakes: Mistakes | None
    ) -> ExerciseResult:
        return self.brief.result(
            "failed",
            f"{self._call(seen)}: {failed.failure(seen.runs)}",
            subject=self._call(seen),
            diagnosis=_diagnosis(seen, failed, mistakes),
            differences=[failed.difference(seen.runs)],
            call=self._snippet(seen, failed),
            **self._details(every, seen, failed),
        )

    def _no_result(
        self, every: list[_Runs], seen: _Runs, error: Stopped | Malformed
    ) -> ExerciseResult:
        call, source = self._call(seen), snippet(self.brief, seen.case.arguments)
        if isinstance(error, Stopped):
            return self.brief.stopped(call, error, call=source, draws=_count(every))
        return self.brief.result(
            "failed",
            f"{call} {error}.",
            subject=call,
            wrong_form=isinstance(error, WrongForm),
            call=source,
            draws=_count(every),
        )

    def _out_of_time(
        self, every: list[_Runs], running: _Runs, error: TimedOut, mistakes: Mistakes | None
    ) -> ExerciseResult:
        """A pass if the runs that ended speak for one, and else an account of them."""
        if not any(seen.doubtful for seen in every):
            return self._success(every, cut_short=True)
        if not _count(every):
            return self._no_result(every, running, error)
        message = (
            f"{self._call(running)} {str(error).removesuffix('.')}. By then"
            f" {counted(_count(every), 'run')} had ended."
        )
        details: dict[str, Any] = {"draws": _count(every)}
        if seen := next((seen for seen in every if seen.runs and seen.doubtful), None):
            missed = seen.doubtful[0]
            message += (
                f" Those are too few for a verdict, but they look wrong. In {self._call(seen)},"
                f" {missed.failure(seen.runs)}"
            )
            details = self._details(every, seen, missed)
            details["diagnosis"] = _diagnosis(seen, missed, mistakes)
        else:
            message += f" A verdict needs one for each of the {len(every)} cases."
        return self.brief.result(
            "timeout", message, subject=self._call(running), location=error.location, **details
        )

    def _details(self, every: list[_Runs], seen: _Runs, shown: Requirement) -> dict[str, Any]:
        """The fields of a result that show one requirement of one case."""
        call = self._call(seen)
        evidence = [shown.figure(call, seen.runs), *trace(call, seen.case, seen.latest)]
        statistics = []
        for each, test in seen.tests:
            name = f"misses, for {each.margin(seen.runs).what}".replace("`", "")
            statistics.append(Statistic(name, test.misses, test.p_value, test.alpha))
        return {
            "draws": _count(every),
            "margin": shown.margin(seen.runs),
            "evidence": evidence,
            "statistics": statistics,
        }

    def _snippet(self, seen: _Runs, failed: Requirement) -> str | None:
        """A few runs beside what is right. A summary may be secret, so it is not written out."""
        first, *others = seen.latest
        if sum(part.size for part in seen.latest) <= _MOST_PRINTED:
            script = f"print({CALL})\n" * 3
        elif first.ndim == 1 and len(first) >= CHAIN_ROWS and not others:
            script = f"result = {CALL}\nprint('Its mean:', np.mean(result))\n"
        else:
            script = f"result = {CALL}\n"
        return snippet(self.brief, seen.case.arguments, f"{script}print({failed.hint()!r})")

    def _call(self, seen: _Runs) -> str:
        return show_call(self.brief, seen.case.arguments)


def _count(every: list[_Runs]) -> int:
    return sum(len(seen.runs) for seen in every)


def _is_constant(seen: _Runs) -> bool:
    first, *others = seen.runs
    return bool(others) and all(np.array_equal(run[n], first[n]) for run in others for n in first)


def _is_only_noisy(tolerances: list[Tolerance], seen: _Runs, function: Runner) -> bool:
    """Whether failed runs show no fault but noise, in as many more as it takes to see a bias."""
    runs = list(seen.runs)
    while all(each.may_be_missed_by_noise(runs) for each in tolerances):
        if seen.is_long or len(runs) >= _RUNS_FOR_BIAS:
            return True
        try:
            runs.append(seen.case.read(function.call(seen.case.arguments))[1])
        except TimedOut:
            return True
        except (Stopped, Malformed):
            break
    return False


def _diagnosis(seen: _Runs, failed: Requirement, mistakes: Mistakes | None) -> str | None:
    if isinstance(failed, Coverage) and _is_constant(seen):
        return "Does your function set a seed? Set it once, outside, so that runs can differ."
    return mistakes.explaining(seen.number, failed, seen.runs) if mistakes else None


def strain(requirement: Requirement, runs: Sequence[Run]) -> float:
    """About 1 where a requirement is only just met. Coverage and centring may always be near it."""
    margin: Margin = requirement.margin(runs)
    if isinstance(requirement, Coverage | Centring):
        return 0.0
    excess = margin.seen - margin.limit if margin.side == "at most" else margin.limit - margin.seen
    return 1 + excess / (abs(margin.limit) or 1)


def _nearness(requirement: Requirement, runs: Sequence[Run]) -> float:
    """From 0 to 1: how nearly runs that miss a requirement have the right order of size."""
    if not isinstance(requirement, Tolerance):
        return 0.5
    values, truth = requirement.values(runs), requirement.truth.ravel()
    with np.errstate(all="ignore"):
        errors = abs(values - truth) / (abs(values) + abs(truth))
    return float(np.nan_to_num(np.exp(-2 * typical(errors.mean(axis=1)))))


def _ruled_out(every: list[_Runs]) -> str:
    unsettled = [each for seen in every for each in seen.unsettled]
    has_coverage = any(seen.case.has_coverage for seen in every)
    if not unsettled:
        sentence = "An answer that misses in half of its runs"
        if has_coverage:
            sentence += f", or reports an error {RIVAL_FACTOR:g} times too large or too small,"
        sentence += f" would have been caught at least {percent(1 - RATE_MISS)} of the time."
        if centrings := [r for r in every[0].case.requirements if isinstance(r, Centring)]:
            nearness = centrings[0].wording("is hardly ever")
            sentence += f" So would one in which {nearness}. A smaller bias may not have been."
        return sentence
    sentence = (
        "Its runs are long, so few were made. An answer that misses in 24 runs of 25 would have"
        " been caught at least 95% of the time. One that is only too noisy may not have been."
    )
    if any(isinstance(each, Coverage) for each in unsettled):
        sentence += " Nor may a wrong standard error or interval."
    return sentence


def trace(call: str, case: Case, answer: Answer) -> list[Evidence]:
    """The first column of the latest run, if that returned a chain."""
    chains = [part for part in answer if part.ndim and len(part) >= CHAIN_ROWS]
    # A result with a row for each row of an argument is no chain.
    given = [len(each) for each in case.arguments.values() if getattr(each, "ndim", 0) == 2]
    chains = [part for part in chains if len(part) not in given]
    if not (chains and chains[0].size and case.reading.summary):
        return []
    column = chains[0].reshape(len(chains[0]), -1)[:, 0]
    stride = math.ceil(len(column) / _TRACE_POINTS)
    note = "It shows the first column of your latest run"
    if stride > 1:
        note += f", with a step for every {stride:,} rows"
    return [ChainPlot(call, "trace", stored(column[::stride]), f"{note}.")]
