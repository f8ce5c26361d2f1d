"""The check of a deterministic function: ordinary inputs first, then extreme ones."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks import likeness
from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import as_asked, show_call, show_value
from fairdraw.checks.compiled import Check, SmallCall
from fairdraw.checks.exercise import Body
from fairdraw.checks.snippets import snippet
from fairdraw.checks.values.examples import (
    FOUR_DECIMALS,
    Answer,
    Example,
    Order,
    arranged,
    as_value,
    orders,
    through,
)
from fairdraw.checks.values.mistakes import (
    declared_mistakes,
    diagnose,
    diagnose_extreme,
    diagnose_shape,
    flat,
)
from fairdraw.reports.records import Comparison, Curves, Evidence, ExerciseResult
from fairdraw.sandbox.runner import Arguments, Forbidden, Overflowed, Runner, Stopped
from fairdraw.stats.draws import FloatArray, Malformed, WrongForm

#: What an answer earns that fails on extreme inputs alone, and one that is off by a constant.
ORDINARY_CREDIT = 0.75
CONSTANT_CREDIT = 0.5

_MOST_POINTS = 200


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
        #: The first example whose result was outside the tolerance, and that result.
        self.inexact: tuple[Example, Answer] | None = None

    def to(self, example: Example) -> tuple[Answer, Answer]:
        """The result as arrays, and as it is compared. Raises Stopped or Malformed."""
        value = self.latest = self._runner.call(example.arguments)
        self._orders = self._orders or orders(value, self._names)
        if len(self._orders) > 1:
            ranks = [_rank(example, arranged(value, order)) for order in self._orders]
            pairs = zip(self._orders, ranks, strict=True)
            self._orders = [order for order, rank in pairs if rank == max(ranks)]
        result, answer = example.read(arranged(value, self._orders[0]))
        if not self.inexact and not example.accepts(answer):
            self.inexact = example, result
        return result, answer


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

    def judge(self, runner: Runner, rng: Generator, private: None) -> ExerciseResult:
        function = _Outputs(runner, self.brief)
        results: list[Answer] = []
        answers: list[Answer] = []
        for example in self.ordinary:
            try:
                result, answer = function.to(example)
            except (Stopped, Malformed) as error:
                # A wrong value on a smaller input is the better thing to show.
                if not self._right_enough(answers) and not isinstance(error, Forbidden):
                    return self._first_wrong(results, answers)
                return self._no_answer(example, error, function.latest)
            results.append(result)
            answers.append(answer)
        if not self._right_enough(answers):
            preface, credit = "", 0.0
            if self._off_by_a_constant(function, answers):
                preface, credit = "Right up to a constant, but ", CONSTANT_CREDIT
            diagnosis = diagnose(self.ordinary, answers)
            return self._first_wrong(results, answers, preface, credit=credit, diagnosis=diagnosis)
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
            answers = [function.to(example)[1] for example in self.ordinary]
        except Malformed as error:
            return 0.0 if isinstance(error, WrongForm) else likeness.BROKEN_RULE
        if self._right_enough(answers):
            return 1.0
        if declared_mistakes(self.ordinary, answers):
            return likeness.KNOWN_MISTAKE
        if diagnose(self.ordinary, answers):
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

    def _first_wrong(
        self, results: list[Answer], answers: list[Answer], preface: str = "", **details: Any
    ) -> ExerciseResult:
        """Show the first answer that is plainly wrong or, failing that, the first that is wrong."""
        seen = list(zip(self.ordinary, results, answers, strict=False))
        wrong = [(e, result) for e, result, answer in seen if not e.nearly_accepts(answer, 0)]
        wrong += [(e, result) for e, result, answer in seen if not e.accepts(answer)]
        return self._wrong(*wrong[0], preface, **details)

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
            evidence=[_comparison(self.brief, example, show_value(value))],
            call=self._source(example),
        )

    def _off_by_a_constant(self, function: _Outputs, answers: list[Answer]) -> bool:
        for example, answer in zip(self.ordinary, answers, strict=True):
            if not (sibling := example.sibling):
                return False
            try:
                _, other = function.to(sibling)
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
                result, answer = function.to(example)
            except Forbidden as error:
                return self._stopped(example, error)
            except (Stopped, Malformed) as error:
                diagnosis = None
                if isinstance(error, Overflowed):
                    diagnosis = diagnose_extreme(self.ordinary, example, None)
                return self.brief.result(
                    "failed",
                    f"{preface}{self._call(example)} {error}.",
                    subject=self._call(example),
                    credit=ORDINARY_CREDIT,
                    diagnosis=diagnosis,
                    location=getattr(error, "location", None),
                    evidence=[_comparison(self.brief, example, "nothing")],
                    call=self._source(example),
                )
            if example.accepts(answer):
                continue
            if not (example.nearly_accepts(answer, floor) and self._is_lenient_at_extremes(floor)):
                diagnosis = diagnose_extreme(self.ordinary, example, answer)
                return self._wrong(
                    example, result, preface, credit=ORDINARY_CREDIT, diagnosis=diagnosis
                )
        return None

    def _success(self, inexact: tuple[Example, Answer] | None) -> ExerciseResult:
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
            got, wanted, _, _ = _mismatch(*inexact)
            notes.append(
                f"Your values are right to about four digits only: {self._call(inexact[0])}"
                f" gives {got} where {wanted} is right. Rounding, float32 or a small added"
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
        shown = [_comparison(self.brief, example, "nothing")] if crashed else []
        source = self._source(example)
        return self.brief.stopped(self._call(example), error, evidence=shown, call=source)

    def _wrong(
        self, example: Example, result: Answer, preface: str = "", **details: Any
    ) -> ExerciseResult:
        call = self._call(example)
        first_wrong, difference = _difference(example, result)
        return self.brief.result(
            "failed",
            f"{preface}{call} {difference}.",
            subject=call,
            evidence=[
                _comparison(self.brief, example, show_value(as_value(result)), first_wrong),
                *_curves(call, self.plot, example, result),
            ],
            call=self._source(example),
            **details,
        )

    def _source(self, example: Example) -> str | None:
        return snippet(self.brief, example.arguments)

    def _call(self, example: Example) -> str:
        return show_call(self.brief, example.arguments)


def _reveal(examples: Sequence[Example], mistake: str) -> bool:
    return not all(example.accepts(example.mistaken[mistake]) for example in examples)


def _mismatch(example: Example, result: Answer) -> tuple[str, str, int, tuple[int, ...]]:
    """The first value that is wrong, the right one, and its part and index."""
    answer, right = through(example.compare, result, example.arguments), example.right[0]
    part, index = example.tolerance.mismatch(answer, right) or (0, ())
    return show_value(answer[part][index]), show_value(right[part][index]), part, index


def _difference(example: Example, result: Answer) -> tuple[str, str]:
    """The first value that is wrong, and a clause about it."""
    got, wanted, part, index = _mismatch(example, result)
    if example.compare:
        seen = f"in a standard form it has {got} where {wanted} is right"
        return got, f"matches no right answer: {seen}"
    where = f" at index {list(index)}" if index else ""
    if len(result) > 1:
        where += f" of value {part + 1}" if index else f" as value {part + 1}"
    return got, f"returned {got}{where}, where {wanted} is right"


def _comparison(brief: Brief, example: Example, returned: str, first_wrong: str = "") -> Comparison:
    arguments = {name: show_value(value) for name, value in brief.passed(example.arguments).items()}
    return Comparison(
        brief.id, arguments, show_value(as_value(example.result)), returned, first_wrong
    )


def _curves(call: str, plot: Body | None, example: Example, result: Answer) -> list[Evidence]:
    if plot:
        # A plot that a wrong result defeats is left out: the comparison still stands.
        with suppress(Exception), np.errstate(all="ignore"):
            theirs, ours = (
                plot(as_value(r), **example.arguments) for r in (result, example.result)
            )
            return [
                Curves(
                    call, name, np.ndim(ours[name]) == 2, _points(theirs[name]), _points(ours[name])
                )
                for name in ours
            ]
    return []


def _points(values: FloatArray) -> list[tuple[float, float]]:
    values = np.asarray(values, dtype=float)
    points = values[:, :2] if values.ndim == 2 else np.column_stack([range(len(values)), values])
    shown = points[:: 1 + len(points) // _MOST_POINTS]
    return [(float(f"{x:.7g}"), float(f"{y:.7g}")) for x, y in shown[np.all(abs(shown) < 1e300, 1)]]
