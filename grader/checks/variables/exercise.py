"""Declares an exercise whose answer is a variable, and picks the check that suits what it holds."""

import ast
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fairdraw.checks.compiled import Compiled
from fairdraw.checks.estimators.cases import Demands
from fairdraw.checks.estimators.exercise import compiled_cases
from fairdraw.checks.estimators.mistakes import Mistakes
from fairdraw.checks.exercise import Body, CommonOptions
from fairdraw.checks.r_snippets import in_r
from fairdraw.checks.seeds import PUBLIC_SEED, stream
from fairdraw.checks.snippets import assignment
from fairdraw.checks.values.examples import Tolerance, as_answer
from fairdraw.checks.values.exercise import RTOL, Case, ValueExercise
from fairdraw.checks.variables.checks import StoredEstimate, StoredValue
from fairdraw.checks.variables.draws import stored_draws
from fairdraw.sandbox.conversions import Conversions
from fairdraw.sandbox.runner import Arguments, LocalRunner
from fairdraw.stats.budget import case_level
from fairdraw.submissions.program import Language


def variable(
    *,
    cases: Sequence[Case] = ({},),
    rtol: float | None = None,
    atol: float | None = None,
    compare: Body | None = None,
    law: Any = None,
    size: int | None = None,
    summary: Body | None = None,
    truth: Any = None,
    within: Any = None,
    at_least: Any = None,
    at_most: Any = None,
    may_use: Iterable[str] | None = None,
    hidden: Sequence[Case] = (),
    hidden_weight: float | None = None,
    globals: Mapping[str, Any] | None = None,
    returns: Sequence[str] | None = None,
) -> Callable[[Body], "VariableExercise"]:
    """Declare an exercise whose answer is what a document leaves in the variable of this name.

    The function's parameters are the document's inputs. Its code is run for each of the `cases`,
    with their values in place of its own. What the variable holds is judged in one of three ways:

    - A number, array or table is compared with the solution's, as by `deterministic`.
    - With `law`, it holds at least `size` independent draws from that SciPy distribution, or from
      `law(**case)`. By default, as many as the solution makes.
    - If the solution is random, or with any option from `summary` to `at_most`, it is judged as one
      run of an `estimator`.
    """
    demands = Demands(truth, within, at_least, at_most)
    is_estimate = any(each is not None for each in (summary, truth, within, at_least, at_most))
    if law is not None and (is_estimate or compare or rtol is not None or atol is not None):
        raise ValueError("give a variable either a law, or a way to compare its value, not both")
    if size is not None and (law is None or not isinstance(size, int) or size < 1):
        raise ValueError(f"size must be a positive whole number, given with a law, not {size!r}")
    if is_estimate and compare:
        raise ValueError("an estimate takes a summary, and not compare")

    def declare(solution: Body) -> VariableExercise:
        exercise = VariableExercise(
            solution,
            CommonOptions(cases, hidden, hidden_weight, may_use, globals, returns),
            extreme=(),
            tolerance=Tolerance(RTOL if rtol is None else rtol, atol or 0.0),
            lenient=rtol is None and atol is None,
            compare=compare,
            up_to_constant=(),
            plot=None,
        )
        exercise.law, exercise.size = law, size
        exercise.summary, exercise.demands = summary, demands
        exercise.is_random = law is not None or is_estimate or "rng" in exercise.parameters
        brief = replace(exercise.brief, is_variable=True, has_long_runs=True)
        exercise.brief = replace(brief, setting=exercise.setting())
        return exercise

    return declare


class VariableExercise(ValueExercise):
    law: Any
    size: int | None
    summary: Body | None
    demands: Demands

    def compile(self, seed: int) -> Compiled[Any]:
        rng = stream(seed, self.id, "compile")
        if self.law is not None:
            return Compiled(stored_draws(self, self.law, self.size, rng), None)
        if not (self.is_random or self._varies()):
            return Compiled(StoredValue(**vars(super().compile(seed).public)), None)
        demands = replace(self.demands, one_look=case_level(self.alpha, len(self.cases)))
        if not self.lenient:
            within = self.tolerance.atol if demands.within is None else demands.within
            demands = replace(demands, within=within, rtol=self.tolerance.rtol)
        cases = compiled_cases(self, self.summary, demands, rng)
        bodies = [self.variant(body) for body in self.mistakes]
        mistakes = Mistakes(cases, bodies, "rng" in self.parameters)
        return Compiled(StoredEstimate(self.brief, cases), mistakes)

    def set_conversions(self, conversions: Conversions) -> None:
        super().set_conversions(conversions)
        self.brief = replace(self.brief, setting=self.setting())

    def setting(self) -> dict[Language, str]:
        """Code for a template that sets the inputs as in the first case, where that is short."""
        lines: dict[Language, list[str]] = {"python": [], "r": []}
        for name, value in self._first_case().items():
            if line := assignment(self.brief, name, value):
                lines["python"].append(line)
                lines["r"].append(in_r(ast.parse(line).body[-1:], self.brief, None) or "")
        return {language: "".join(map(_wrapped, lines[language])) for language in lines}

    def _supplied(self, case: Arguments) -> Iterable[str]:
        return ("rng",)

    def _first_case(self) -> Arguments:
        case: Case = self.cases[0]
        if callable(case):
            return case(stream(PUBLIC_SEED, self.id, "template"))
        return case

    def _varies(self) -> bool:
        """Whether a solution that takes no `rng` draws by itself."""
        runner, case = LocalRunner(self.variant(self.solution), None), self._first_case()
        one, other = (as_answer(runner.call(case)) for _ in range(2))
        return not all(map(partial(np.array_equal, equal_nan=True), one, other))


def _wrapped(line: str) -> str:
    """A line of data, broken after its commas. A break within text would change it."""
    if "'" not in line and '"' not in line:
        line = textwrap.fill(line, 92, subsequent_indent="    ", break_on_hyphens=False)
    return f"{line}\n" if line else ""
