"""The checks of a stored value, and of a stored estimate."""

from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import replace as altered
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from fairdraw.checks.brief import Brief, listed
from fairdraw.checks.calls import as_asked, show_call
from fairdraw.checks.compiled import Check, Compiled
from fairdraw.checks.estimators.cases import Case
from fairdraw.checks.estimators.check import strain, trace
from fairdraw.checks.estimators.mistakes import Mistakes
from fairdraw.checks.values.check import ValueCheck
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.runner import Arguments, Runner, Stopped
from fairdraw.stats.draws import Malformed, WrongForm


class _ByColumns(Runner):
    """Reads a table that has no names, and so came as a matrix, column by column."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def call(self, arguments: Arguments, **options: Any) -> Any:
        value = self._runner.call(arguments, **options)
        return value.T if isinstance(value, np.ndarray) else value


@dataclass(frozen=True)
class StoredValue(ValueCheck):
    #: Whether to keep the right value to itself, since a student could then type that in.
    is_discreet: bool = False

    def judge(self, runner: Runner, rng: Generator, private: None) -> ExerciseResult:
        result = super().judge(runner, rng, private)
        if result.outcome == "failed" and self.brief.result_names:
            by_columns = super().judge(_ByColumns(runner), rng, private)
            if by_columns.outcome == "passed" or (result.wrong_form and not by_columns.wrong_form):
                result = by_columns
        if result.outcome == "passed" and not self.brief.parameters:
            return replace(result, message=f"`{self.brief.id}` holds the right value.")
        if self.is_discreet and result.outcome == "failed" and not result.wrong_form:
            return _discreet(result) if result.evidence else result
        return result

    def released(self, private: None) -> tuple[Compiled[None], str | None]:
        return Compiled(altered(self, is_discreet=len(self.ordinary) == 1), None), None


@dataclass(frozen=True)
class StoredEstimate(Check[Mistakes]):
    """One run of each case decides, since a document that sets its seed has only one to give."""

    brief: Brief
    cases: Sequence[Case]
    is_discreet: bool = False

    def judge(self, runner: Runner, rng: Generator, private: Mistakes | None) -> ExerciseResult:
        result = self._result(runner, private)
        return _discreet(result) if self.is_discreet and result.margin else result

    def _result(self, runner: Runner, private: Mistakes | None) -> ExerciseResult:
        passes = []
        for number, case in enumerate(self.cases):
            call = show_call(self.brief, case.arguments)
            try:
                answer, run = case.read(as_asked(runner, self.brief).call(case.arguments))
            except (Stopped, Malformed) as error:
                return without_value(self.brief, call, error)
            missed = [each for each in case.requirements if not each.is_met(run)]
            shown = max(missed or case.requirements, key=lambda each: strain(each, [run]))
            evidence = [shown.figure(call, [run]), *trace(call, case, answer)]
            details: dict[str, Any] = {"margin": shown.margin([run]), "evidence": evidence}
            if missed:
                return self.brief.result(
                    "failed",
                    f"{call}: {shown.wording('should be')}. {shown.departure([run])}",
                    subject=call,
                    draws=number + 1,
                    diagnosis=private.explaining(number, shown, [run]) if private else None,
                    differences=[shown.difference([run])],
                    **details,
                )
            message = f"{call}: {listed([each.wording('is') for each in case.requirements])}."
            passes.append((strain(shown, [run]), message, details))
        _, message, details = max(passes, key=lambda each: each[0])
        ruled_out = "It is one run, so it rules out only an error that would have shown in that."
        details |= {"draws": len(passes), "ruled_out": ruled_out}
        return self.brief.result("passed", message, **details)

    def inputs(self) -> Sequence[Arguments]:
        return [case.arguments for case in self.cases]

    def released(self, private: Mistakes) -> tuple[Compiled[Mistakes], str | None]:
        return Compiled(altered(self, is_discreet=len(self.cases) == 1), private.recorded()), None


def _discreet(result: ExerciseResult) -> ExerciseResult:
    """A self-check's verdict on a value, without the right one."""
    message = f"`{result.id}` is near enough to the right value."
    if result.outcome != "passed":
        message = f"`{result.id}` is not right. A self-check does not show the right value."
    # A factor or an offset would give it away too.
    diagnosis = None if any(each.amount for each in result.differences[1:]) else result.diagnosis
    hidden: dict[str, Any] = {"evidence": [], "differences": [], "margin": None}
    return replace(result, message=message, diagnosis=diagnosis, **hidden)


def without_value(brief: Brief, call: str, error: Stopped | Malformed) -> ExerciseResult:
    if isinstance(error, Stopped):
        return brief.stopped(call, error)
    wrong_form = isinstance(error, WrongForm)
    return brief.result("failed", f"{call} {error}.", subject=call, wrong_form=wrong_form)
