"""The check of a deterministic function: ordinary inputs first, then extreme ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks import likeness
from fairdraw.checks.brief import Brief, arithmetic_details
from fairdraw.checks.calls import as_asked, show_call, show_value
from fairdraw.checks.compiled import Check, SmallCall
from fairdraw.checks.exercise import Body, only
from fairdraw.checks.values import results
from fairdraw.checks.values.differences import ExampleResult, flat, is_whole_slip, part_names, slips
from fairdraw.checks.values.examples import (
    FOUR_DECIMALS,
    Answer,
    Example,
    Order,
    arranged,
    as_value,
    orders,
)
from fairdraw.checks.values.mistakes import declared_mistakes, diagnose_extreme, diagnose_shape
from fairdraw.checks.values.probes import Probe, without_effect
from fairdraw.reports.differences import advice
from fairdraw.reports.records import Difference, ExerciseResult
from fairdraw.sandbox.runner import Arguments, Forbidden, MetNaN, Overflowed, Runner, Stopped
from fairdraw.stats.draws import Malformed, WrongForm

#: What an answer earns that fails on extreme inputs alone, and one that is off by a constant.
ORDINARY_CREDIT = 0.75
CONSTANT_CREDIT = 0.5

_NOT_FINITE = Difference("not finite")


class _Outputs:
    """Calls the function on examples, and keeps what it returns.

    Results under the student's own names are matched to the exercise's by value. The same name must
    stand for the same result on every input.
    """

    def __init__(self, runner: Runner, brief: Brief) -> None:
        self._runner, self._names = as_asked(runner, brief), brief.result_names
        self._orders: list[Order] = []
        #: The latest call's result, as it came.
        self.latest: Any = None
        #: The first result that was outside the tolerance.
        self.inexact: ExampleResult | None = None

    def to(self, example: Example) -> ExampleResult:
        """The result as arrays. Raises Stopped or Malformed."""
        value = self.latest = self._runner.call(example.arguments)
        self._orders = self._orders or orders(value, self._names)
        if len(self._orders) > 1:
            ranks = [_rank(example, arranged(value, order)) for order in self._orders]
            pairs = zip(self._orders, ranks, strict=True)
            self._orders = [order for order, rank in pairs if rank == max(ranks)]
        returned = ExampleResult(example, *example.read(arranged(value, self._orders[0])))
        if not self.inexact and not returned.is_right:
            self.inexact = returned
        return returned


def _rank(example: Example, value: Any) -> int:
    """3 for a right value, 2 for a nearly right one, 1 for one of the right form, and else 0."""
    try:
        _, answer = example.read(value)
    except Malformed:
        return 0
    if example.accepts(answer):
        return 3
    return 2 if example.nearly_accepts(answer, FOUR_DECIMALS) else 1


@dataclass(frozen=True)
class ValueCheck(Check[None]):
    brief: Brief
    ordinary: Sequence[Example]
    extreme: Sequence[Example]
    plot: Body | None
    #: Whether about four digits will do, as they do unless the exercise sets its own tolerance.
    lenient: bool
    probes: Sequence[Probe] = ()

    depends_on_values_alone = True

    def judge(self, runner: Runner, rng: Generator, private: None) -> ExerciseResult:
        function = _Outputs(runner, self.brief)
        returned: list[ExampleResult] = []
        answers: list[Answer] = []
        for example in self.ordinary:
            try:
                returned.append(function.to(example))
            except (Stopped, Malformed) as error:
                # A wrong value on a smaller input is the better thing to show.
                if not self._right_enough(answers) and not isinstance(error, Forbidden):
                    return self._ordinary_failure(function, returned)
                return self._no_answer(example, error, function.latest)
            answers.append(returned[-1].answer)
        if not self._right_enough(answers):
            return self._ordinary_failure(function, returned)
        failure = self._extreme_failure(function, self._floor(answers))
        return failure or self._success(function.inexact)

    def small_calls(self, rng: Generator) -> list[SmallCall]:
        calls = [
            SmallCall(self.brief.passed(e.arguments), as_value(e.result), e.fits)
            for e in self.ordinary
        ]
        return likeness.most_telling(calls)

    def likeness(self, runner: Runner, rng: Generator, effort: int = 0) -> float:
        function = _Outputs(runner, self.brief)
        try:
            returned = [function.to(example) for example in self.ordinary]
        except Malformed as error:
            return 0.0 if isinstance(error, WrongForm) else likeness.BROKEN_RULE
        answers = [each.answer for each in returned]
        if self._right_enough(answers):
            return 1.0
        if declared_mistakes(self.ordinary, answers):
            return likeness.KNOWN_MISTAKE
        if is_whole_slip(returned):
            return likeness.SLIP
        return likeness.of_values(flat(answers), flat([e.right[0] for e in self.ordinary]))

    def inputs(self) -> Sequence[Arguments]:
        return [example.arguments for example in (*self.ordinary, *self.extreme)]

    def blind_spots(self) -> list[str]:
        examples = [*self.ordinary, *self.extreme]
        return [
            f"no case can reveal the mistake “{message}”"
            for message in examples[0].mistaken
            if not _reveal(examples, message)
        ]

    def _right_enough(self, answers: Sequence[Answer]) -> bool:
        """Whether the answers to the first ordinary examples are right, or all nearly so."""
        if all(map(Example.accepts, self.ordinary, answers)):
            return True
        floor = self._floor(answers)
        return (
            self.lenient
            and all(
                e.nearly_accepts(a, floor) for e, a in zip(self.ordinary, answers, strict=False)
            )
            and not any(_reveal(self.ordinary, m) for m in self._near_mistakes(floor))
        )

    def _floor(self, answers: Sequence[Answer]) -> float:
        """The error that rounding to decimals excuses, if that was done and leaves some digits."""
        got, right = flat(answers), flat([example.right[0] for example in self.ordinary])
        with np.errstate(all="ignore"):
            is_rounded = np.allclose(got, got.round(8), rtol=1e-14, atol=0)
        return FOUR_DECIMALS if is_rounded and np.median(abs(right)) >= 0.01 else 0.0

    def _ordinary_failure(
        self, function: _Outputs, returned: list[ExampleResult]
    ) -> ExerciseResult:
        """Show the first answer that is plainly wrong or, failing that, the first that is wrong."""
        wrong = [each for each in returned if not each.example.nearly_accepts(each.answer, 0)]
        shown = [*wrong, *(each for each in returned if not each.is_right)][0]
        if len(returned) < len(self.ordinary):  # Too little was seen to name a mistake.
            return results.failure(self.brief, shown, returned, self.plot)
        answers = [each.answer for each in returned]
        preface, credit = "", 0.0
        if self._off_by_a_constant(function, answers):
            preface, credit = "Right up to a constant, but ", CONSTANT_CREDIT
        declared = only(declared_mistakes(self.ordinary, answers))
        named = slips(returned, part_names(self.brief.result_names, len(shown.result)))
        if not named and not np.isfinite(results.first_wrong(shown)[0]):
            named = [_NOT_FINITE]
        details: dict[str, Any] = {}
        if not (declared or named) and (idle := self._idle_arguments(function, returned)):
            named = [Difference("no effect", probe.name) for probe in idle]
            details["call"] = results.without_effect(self.brief, self.ordinary, idle[0])
        details |= {"credit": credit, "diagnosis": declared or advice(named)}
        return results.failure(self.brief, shown, returned, self.plot, preface, named, **details)

    def _idle_arguments(self, function: _Outputs, returned: list[ExampleResult]) -> list[Probe]:
        def call(probe: Probe) -> Answer:
            example = self.ordinary[probe.example]
            arguments = {**example.arguments, probe.name: probe.value}
            return function.to(replace(example, arguments=arguments)).result

        probes = [probe for probe in self.probes if probe.name not in self.brief.fixed]
        return without_effect(probes, [each.result for each in returned], call)

    def _no_answer(
        self, example: Example, error: Stopped | Malformed, value: Any
    ) -> ExerciseResult:
        if isinstance(error, Stopped):
            return self._stopped(example, error)
        return self.brief.result(
            "failed",
            f"{self._call(example)} {error}.",
            subject=self._call(example),
            diagnosis=diagnose_shape(example, value),
            wrong_form=isinstance(error, WrongForm),
            differences=[Difference("form", error.symptom)],
            evidence=[results.comparison(self.brief, example, show_value(value))],
            call=results.side_by_side(self.brief, example),
        )

    def _off_by_a_constant(self, function: _Outputs, answers: list[Answer]) -> bool:
        for example, answer in zip(self.ordinary, answers, strict=True):
            if not (sibling := example.sibling):
                return False
            try:
                other = function.to(sibling).answer
            except (Stopped, Malformed):
                return False
            if not example.changes_rightly(answer, other):
                return False
        return True

    def _near_mistakes(self, floor: float) -> list[str]:
        """The declared mistakes that are almost right to four digits on every ordinary input."""
        near = []
        for mistake in self.ordinary[0].mistaken:
            if all(e.nearly_accepts(e.mistaken[mistake], floor, widened=2) for e in self.ordinary):
                near.append(mistake)
        return near

    def _is_lenient_at_extremes(self, floor: float) -> bool:
        """Whether four digits will do on extreme inputs, since no declared mistake would get by.

        An unstable formula's error depends much on its phrasing, so it must be far from passing.
        """
        for mistake in self._near_mistakes(floor):
            if _reveal(self.extreme, mistake) and all(
                e.nearly_accepts(e.mistaken[mistake], floor, widened=100) for e in self.extreme
            ):
                return False
        return self.lenient

    def _extreme_failure(self, function: _Outputs, floor: float) -> ExerciseResult | None:
        preface = "Right on ordinary inputs, but "
        for example in self.extreme:
            try:
                returned = function.to(example)
            except Forbidden as error:
                return self._stopped(example, error)
            except (Stopped, Malformed) as error:
                details = arithmetic_details(error)
                if isinstance(error, Overflowed) and not isinstance(error, MetNaN):
                    details["diagnosis"] = diagnose_extreme(self.ordinary, example, None)
                return self.brief.result(
                    "failed",
                    f"{preface}{self._call(example)} {str(error).removesuffix('.')}.",
                    subject=self._call(example),
                    credit=ORDINARY_CREDIT,
                    location=getattr(error, "location", None),
                    evidence=[results.comparison(self.brief, example, "nothing")],
                    call=results.side_by_side(self.brief, example),
                    **details,
                )
            answer = returned.answer
            if returned.is_right:
                continue
            if not (example.nearly_accepts(answer, floor) and self._is_lenient_at_extremes(floor)):
                return results.failure(
                    self.brief,
                    returned,
                    [returned],
                    self.plot,
                    preface,
                    [] if np.isfinite(results.first_wrong(returned)[0]) else [_NOT_FINITE],
                    credit=ORDINARY_CREDIT,
                    diagnosis=diagnose_extreme(self.ordinary, example, answer),
                )
        return None

    def _success(self, inexact: ExampleResult | None) -> ExerciseResult:
        examples, tolerance = [*self.ordinary, *self.extreme], self.ordinary[0].tolerance
        extreme = f", {len(self.extreme)} of them extreme" if self.extreme else ""
        absolute = f" plus {tolerance.atol:g}" if tolerance.atol else ""
        error = f"An error above {tolerance.rtol:g} of the value{absolute}, beyond rounding,"
        parts = np.concatenate([part.ravel() for e in examples for part in e.result])
        if np.all(parts == parts.round()) and np.all(
            tolerance.atol + tolerance.rtol * abs(parts) < 1
        ):
            error = "A wrong value"
        notes = []
        if inexact:
            error = "An error in the first three digits"
            seen = results.contrasted(*results.first_wrong(inexact))
            notes.append(
                f"Your values are right to about four digits only: {self._call(inexact.example)}"
                f" gives {seen}. Rounding, float32 or a small added"
                " constant does that. It costs no points here."
            )
        return self.brief.result(
            "passed",
            f"Right on every input: {len(examples)} in all{extreme}.",
            ruled_out=f"{error} on any input tried would have been caught.",
            notes=notes,
        )

    def _stopped(self, example: Example, error: Stopped) -> ExerciseResult:
        crashed = error.outcome == "crashed"
        shown = [results.comparison(self.brief, example, "nothing")] if crashed else []
        code = results.side_by_side(self.brief, example)
        return self.brief.stopped(self._call(example), error, evidence=shown, call=code)

    def _call(self, example: Example) -> str:
        return show_call(self.brief, example.arguments)


def _reveal(examples: Sequence[Example], mistake: str) -> bool:
    return not all(example.accepts(example.mistaken[mistake]) for example in examples)
