"""The check of a deterministic function: ordinary inputs first, then extreme ones."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import call_source, show_call, show_value
from fairdraw.checks.compiled import Check
from fairdraw.checks.exercise import Body
from fairdraw.checks.values.examples import Answer, Example, as_value, conform
from fairdraw.checks.values.mistakes import diagnose, diagnose_extreme, diagnose_shape
from fairdraw.reports.records import Comparison, Curves, Evidence, ExerciseResult
from fairdraw.sandbox.runner import Arguments, Forbidden, Overflowed, Runner, Stopped
from fairdraw.stats.draws import Malformed
from fairdraw.stats.grid import FloatArray

#: What an answer earns that fails on extreme inputs alone, and one that is off by a constant.
ORDINARY_CREDIT = 0.75
CONSTANT_CREDIT = 0.5

_MOST_POINTS = 200


@dataclass(frozen=True)
class ValueCheck(Check[None]):
    brief: Brief
    ordinary: Sequence[Example]
    extreme: Sequence[Example]
    plot: Body | None

    def judge(self, runner: Runner, rng: Generator, private: None) -> ExerciseResult:
        return self._ordinary_failure(runner) or self._extreme_failure(runner) or self._success()

    def inputs(self) -> Sequence[Arguments]:
        return [example.arguments for example in (*self.ordinary, *self.extreme)]

    def blind_spots(self) -> list[str]:
        examples = [*self.ordinary, *self.extreme]
        return [
            f"no case can reveal the mistake “{message}”"
            for message in examples[0].mistaken
            if all(example.accepts(example.mistaken[message]) for example in examples)
        ]

    def _ordinary_failure(self, runner: Runner) -> ExerciseResult | None:
        results: list[Answer] = []
        answers: list[Answer] = []
        first_wrong = None
        for example in self.ordinary:
            try:
                value = runner.call(example.arguments, tiny=not answers)
                results.append(conform(value, example.result))
                answers.append(example.comparable(results[-1]))
            except (Stopped, Malformed) as error:
                if first_wrong is not None and not isinstance(error, Forbidden):
                    return self._wrong(self.ordinary[first_wrong], results[first_wrong])
                if isinstance(error, Stopped):
                    return self._stopped(example, error)
                return self.brief.result(
                    "failed",
                    f"{self._call(example)} {error}.",
                    diagnosis=diagnose_shape(example, value),
                    evidence=[_comparison(self.brief.id, example, show_value(value))],
                    call=self._source(example),
                )
            if first_wrong is None and not example.accepts(answers[-1]):
                first_wrong = len(answers) - 1
        if first_wrong is None:
            return None
        preface, credit = "", 0.0
        if self._off_by_a_constant(runner, answers):
            preface, credit = "Right up to a constant, but ", CONSTANT_CREDIT
        return self._wrong(
            self.ordinary[first_wrong],
            results[first_wrong],
            preface,
            credit=credit,
            diagnosis=diagnose(self.ordinary, answers),
        )

    def _off_by_a_constant(self, runner: Runner, answers: list[Answer]) -> bool:
        for example, answer in zip(self.ordinary, answers, strict=True):
            if not (sibling := example.sibling):
                return False
            try:
                other = sibling.comparable(conform(runner.call(sibling.arguments), sibling.result))
            except (Stopped, Malformed):
                return False
            if not example.changes_rightly(answer, other):
                return False
        return True

    def _extreme_failure(self, runner: Runner) -> ExerciseResult | None:
        preface = "Right on ordinary inputs, but "
        for example in self.extreme:
            try:
                result = conform(runner.call(example.arguments), example.result)
                answer = example.comparable(result)
            except Forbidden as error:
                return self._stopped(example, error)
            except (Stopped, Malformed) as error:
                diagnosis = None
                if isinstance(error, Overflowed):
                    diagnosis = diagnose_extreme(self.ordinary, example, None)
                return self.brief.result(
                    "failed",
                    f"{preface}{self._call(example)} {error}.",
                    credit=ORDINARY_CREDIT,
                    diagnosis=diagnosis,
                    location=getattr(error, "location", None),
                    evidence=[_comparison(self.brief.id, example, "nothing")],
                    call=self._source(example),
                )
            if not example.accepts(answer):
                diagnosis = diagnose_extreme(self.ordinary, example, answer)
                return self._wrong(
                    example, result, preface, credit=ORDINARY_CREDIT, diagnosis=diagnosis
                )
        return None

    def _success(self) -> ExerciseResult:
        examples, tolerance = [*self.ordinary, *self.extreme], self.ordinary[0].tolerance
        extreme = f", {len(self.extreme)} of them extreme" if self.extreme else ""
        absolute = f" plus {tolerance.atol:g}" if tolerance.atol else ""
        error = f"An error above {tolerance.rtol:g} of the value{absolute}, beyond rounding,"
        parts = np.concatenate([part.ravel() for e in examples for part in e.result])
        if np.all(parts == parts.round()) and np.all(
            tolerance.atol + tolerance.rtol * abs(parts) < 1
        ):
            error = "A wrong value"
        return self.brief.result(
            "passed",
            f"Right on every input: {len(examples)} in all{extreme}.",
            ruled_out=f"{error} on any input tried would have been caught.",
        )

    def _stopped(self, example: Example, error: Stopped) -> ExerciseResult:
        crashed = error.outcome == "crashed"
        shown = [_comparison(self.brief.id, example, "nothing")] if crashed else []
        source = self._source(example)
        return self.brief.stopped(self._call(example), error, evidence=shown, call=source)

    def _wrong(
        self, example: Example, result: Answer, preface: str = "", **details: Any
    ) -> ExerciseResult:
        call = self._call(example)
        return self.brief.result(
            "failed",
            f"{preface}{call} {_difference(example, result)}.",
            evidence=[
                _comparison(self.brief.id, example, show_value(as_value(result))),
                *_curves(call, self.plot, example, result),
            ],
            call=self._source(example),
            **details,
        )

    def _source(self, example: Example) -> str | None:
        return call_source(self.brief, example.arguments)

    def _call(self, example: Example) -> str:
        return show_call(self.brief.id, example.arguments)


def _difference(example: Example, result: Answer) -> str:
    answer, right = example.comparable(result), example.right[0]
    part, index = example.tolerance.mismatch(answer, right) or (0, ())
    got, wanted = show_value(answer[part][index]), show_value(right[part][index])
    if example.compare:
        return f"matches no right answer: in a standard form it has {got} where {wanted} is right"
    where = f" at index {list(index)}" if index else ""
    if len(result) > 1:
        where += f" of value {part + 1}" if index else f" as value {part + 1}"
    return f"returned {got}{where}, where {wanted} is right"


def _comparison(function: str, example: Example, returned: str) -> Comparison:
    arguments = {name: show_value(value) for name, value in example.arguments.items()}
    return Comparison(function, arguments, show_value(as_value(example.result)), returned)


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
