"""What a student is told of an exercise."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fairdraw.reports.records import ExerciseResult, Outcome
from fairdraw.sandbox import families
from fairdraw.sandbox.messages import Load
from fairdraw.sandbox.runner import Stopped
from fairdraw.submissions.program import Program


@dataclass(frozen=True)
class Brief:
    """What a student is told, and all that a worker needs to know of the exercise."""

    id: str
    #: The statement as its author wrote it, without the rules that follow from the other fields.
    task: str
    parameters: tuple[str, ...]
    may_use: frozenset[str] | None = None

    @property
    def summary(self) -> str:
        return " ".join(self.task.split("\n\n")[0].split())

    @property
    def statement(self) -> str:
        if self.may_use is None:
            return self.task
        rule = (
            f"Use {families.describe(self.may_use)}, and your own functions in the same submission."
            " A library's other samplers and quantile functions are refused. Within that, any exact"
            " method passes."
        )
        return f"{self.task}\n\n{textwrap.fill(rule, 92)}"

    @property
    def template(self) -> str:
        docstring = textwrap.indent(self.statement.replace('"""', "'''"), "    ").lstrip()
        raw = "r" * ("\\" in docstring)
        end = "\n    " if "\n" in docstring or docstring.endswith('"') else ""
        parameters = ", ".join(self.parameters)
        if len(self.id + parameters) > 92:
            parameters = f"\n    {parameters}\n"
        return (
            f"def {self.id}({parameters}):\n"
            f'    {raw}"""{docstring}{end}"""\n'
            "    raise NotImplementedError\n"
        )

    def job(self, program: Program, seed: int, hidden: Sequence[str]) -> Load:
        """What a worker is told. It may not import the `hidden` modules."""
        return Load(program, list(self.parameters), seed, self.may_use, list(hidden))

    def result(
        self, outcome: Outcome, message: str, credit: float = 0.0, **details: Any
    ) -> ExerciseResult:
        """A result out of one point."""
        score = {"passed": 1.0, "ungraded": None}.get(outcome, credit)
        return ExerciseResult(
            id=self.id, outcome=outcome, score=score, max_score=1.0, message=message, **details
        )

    def stopped(self, call: str, error: Stopped, **details: Any) -> ExerciseResult:
        message = f"{call} {str(error).removesuffix('.')}."
        return self.result(error.outcome, message, location=error.location, **details)
