"""The check of a deterministic function: ordinary inputs first, then extreme ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from fairdraw.checks.calls import show_call, show_value
from fairdraw.checks.exercise import Brief, Check
from fairdraw.checks.values.answers import Answer, Tolerance, conform, show_answer
from fairdraw.checks.values.diagnosis import diagnose, diagnose_extreme, diagnose_shape
from fairdraw.checks.values.examples import Example
from fairdraw.reports.records import Comparison, ExerciseResult
from fairdraw.sandbox.runner import Arguments, Forbidden, Overflowed, Runner, Stopped
from fairdraw.stats.draws import Malformed

#: What an answer earns that is right on every ordinary input, but not on the extreme ones.
ORDINARY_CREDIT = 0.75


@dataclass(frozen=True)
class ValueCheck(Check[None]):
    brief: Brief
    ordinary: Sequence[Example]
    extreme: Sequence[Example]
    tolerance: Tolerance

    def judge(self, runner: Runner, rng: Generator, private: None) -> ExerciseResult:
        return self._ordinary_failure(runner) or self._extreme_failure(runner) or self._success()

    def inputs(self) -> Sequence[Arguments]:
        return [example.arguments for example in (*self.ordinary, *self.extreme)]

    def blind_spots(self) -> list[str]:
        examples = [*self.ordinary, *self.extreme]
        return [
            f"no case can reveal the mistake “{message}”"
            for message in examples[0].mistaken
            if all(
                (a := e.mistaken[message]) and self.tolerance.agree(a, e.expected) for e in examples
            )
        ]

    def _ordinary_failure(self, runner: Runner) -> ExerciseResult | None:
        answers: list[Answer] = []
        for example in self.ordinary:
            try:
                value = runner.call(example.arguments, tiny=not answers)
                answers.append(conform(value, example.expected))
            except Stopped as error:
                return self._stopped(example, error)
            except Malformed as error:
                return self.brief.result(
                    "failed",
                    f"{self._call(example)} {error}.",
                    diagnosis=diagnose_shape(example, value, self.tolerance),
                    evidence=[self._comparison(example, show_value(value))],
                )
        for example, answer in zip(self.ordinary, answers, strict=True):
            if not self.tolerance.agree(answer, example.expected):
                diagnosis = diagnose(self.ordinary, answers, self.tolerance)
                return self._wrong(example, answer, diagnosis=diagnosis)
        return None

    def _extreme_failure(self, runner: Runner) -> ExerciseResult | None:
        for example in self.extreme:
            try:
                answer = conform(runner.call(example.arguments), example.expected)
            except Forbidden as error:
                return self._stopped(example, error)
            except (Stopped, Malformed) as error:
                overflow = diagnose_extreme(self.ordinary, example, None, self.tolerance)
                return self.brief.result(
                    "failed",
                    f"Right on ordinary inputs, but {self._call(example)} {error}.",
                    credit=ORDINARY_CREDIT,
                    diagnosis=overflow if isinstance(error, Overflowed) else None,
                    location=getattr(error, "location", None),
                    evidence=[self._comparison(example, "nothing")],
                )
            if not self.tolerance.agree(answer, example.expected):
                diagnosis = diagnose_extreme(self.ordinary, example, answer, self.tolerance)
                preface = "Right on ordinary inputs, but "
                return self._wrong(
                    example, answer, preface, credit=ORDINARY_CREDIT, diagnosis=diagnosis
                )
        return None

    def _success(self) -> ExerciseResult:
        extreme = f", {len(self.extreme)} of them extreme" if self.extreme else ""
        return self.brief.result(
            "passed",
            f"Right on all {len(self.ordinary) + len(self.extreme)} inputs{extreme}.",
            ruled_out=f"A relative error above {self.tolerance.rtol:g} on any of these inputs"
            + (
                f", and an absolute one above {self.tolerance.atol:g},"
                if self.tolerance.atol
                else ""
            )
            + " would have been caught.",
        )

    def _stopped(self, example: Example, error: Stopped) -> ExerciseResult:
        evidence = [self._comparison(example, "nothing")] if error.outcome == "crashed" else []
        return self.brief.stopped(self._call(example), error, evidence=evidence)

    def _wrong(
        self, example: Example, answer: Answer, preface: str = "", **details: Any
    ) -> ExerciseResult:
        part, index = self.tolerance.mismatches(answer, example.expected)[0]
        where = f" at index {list(index)}" if index else ""
        where += f" {'of' if index else 'as'} value {part + 1}" if len(answer) > 1 else ""
        got, wanted = show_value(answer[part][index]), show_value(example.expected[part][index])
        return self.brief.result(
            "failed",
            f"{preface}{self._call(example)} returned {got}{where}, where {wanted} is right.",
            evidence=[self._comparison(example, show_answer(answer))],
            **details,
        )

    def _call(self, example: Example) -> str:
        return show_call(self.brief.id, example.arguments)

    def _comparison(self, example: Example, returned: str) -> Comparison:
        arguments = {name: show_value(value) for name, value in example.arguments.items()}
        return Comparison(self.brief.id, arguments, show_answer(example.expected), returned)
