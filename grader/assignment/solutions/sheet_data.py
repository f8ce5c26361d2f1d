"""Finds the data from which a variable is worked out, and other data that gives another value.

With those the judge sees whether a student's value was typed in: see `judge/typed_in.py`.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from fairdraw.assignment.solutions.extra_case import really_differ
from fairdraw.assignment.solutions.functions import LecturersAnswer
from fairdraw.assignment.solutions.given_data import stated_data
from fairdraw.assignment.solutions.helper_calls import FrameColumns
from fairdraw.assignment.solutions.kinds import SolutionForm, SolutionRuns
from fairdraw.assignment.solutions.nearby_values import nearby, numbers_in
from fairdraw.assignment.solutions.options import SolutionOptions
from fairdraw.assignment.solutions.solution_file import Solution, frames_among
from fairdraw.assignment.solutions.workers import SolutionFailed, Unsuitable
from fairdraw.checks.brief import SheetData
from fairdraw.sandbox.attributes import attributes_of, with_attributes
from fairdraw.stats.draws import FloatArray


def sheet_data(
    solution: Solution, given: Mapping[str, Any], options: SolutionOptions, form: SolutionForm
) -> SheetData | None:
    """The data from which a variable is worked out, and other data to try it on.

    None if it is worked out from no data, or does not change with it.
    """
    values, is_handed_out = _starting_values(solution, given)
    # Beside data, a single number is a setting, such as its length.
    data = {n: v for n, v in values.items() if not isinstance(v, int | float)}
    if not data and form.kind == "values":
        data, is_handed_out = values, False
    if not data:
        return None
    conversions = frames_among([given, data])
    job = replace(solution.job(solution.script(given, list(data)), given), conversions=conversions)
    answer = LecturersAnswer(job, solution.name, solution.location, {})
    trials = SolutionRuns(answer, options, None)
    for others in _other_data(data):
        with suppress(SolutionFailed, Unsuitable):
            result = trials.values(data, form.keys)
            if really_differ(result, trials.values(others, form.keys)):
                is_computed = form.kind == "values" and not _is_plain_to_see(result, data)
                must_be_used = is_handed_out and is_computed and not options.by_hand
                return SheetData(data, others, must_be_used, conversions)
    return None


def _starting_values(solution: Solution, given: Mapping[str, Any]) -> tuple[dict[str, Any], bool]:
    """The numbers and tables that need no other variable, and whether students surely get them."""
    *statements, last = solution.statements(given)
    read = {name for s in [*statements, last] for name in s.reads | s.body_reads}
    values = {name: value for name, value in given.items() if name in read}
    known, is_handed_out = set(values), True
    for statement in statements:
        if statement.kind not in ("code", "constant"):
            continue
        is_given = solution.file.is_given(statement)
        if is_given is not False and not statement.reads & known:
            is_handed_out &= bool(is_given)
            for name in sorted(statement.sets & read - {solution.name}):
                with suppress(SolutionFailed, Unsuitable):
                    values |= stated_data(solution, [name])
        if _holds_numbers(values, statement.sets) or statement.reads & known:
            known |= statement.sets
    return {n: v for n, v in values.items() if _holds_numbers(values, {n})}, is_handed_out


def _holds_numbers(values: Mapping[str, Any], names: set[str]) -> bool:
    found = [values[name] for name in names & values.keys()]
    return any(isinstance(value, FrameColumns) or numbers_in(value) is not None for value in found)


def _other_data(data: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Nearby values, and then ones for a result that those leave alone, as a correlation."""
    near = {name: [*nearby(value), value][0] for name, value in data.items()}
    return [near, {name: _with_repeats(value) for name, value in data.items()}]


def _with_repeats(value: Any) -> Any:
    """Data whose first half stands in for its second."""
    if isinstance(value, FrameColumns):
        return FrameColumns({name: _with_repeats(column) for name, column in value.items()})
    if isinstance(value, int | float):
        return value
    rows = [value[row % ((len(value) + 1) // 2)] for row in range(len(value))]
    repeated = np.array(rows) if isinstance(value, np.ndarray) else rows
    return with_attributes(repeated, attributes_of(value))


def _is_plain_to_see(result: list[FloatArray], data: Mapping[str, Any]) -> bool:
    """Whether each number is whole, has three digits at most, or is one of the data."""
    columns = [
        c for v in data.values() for c in (v.values() if isinstance(v, FrameColumns) else [v])
    ]
    arrays = [array for array in map(numbers_in, columns) if array is not None]
    seen = {number for array in arrays for number in abs(array).ravel().tolist()}
    for number in abs(np.concatenate([part.ravel() for part in result])).tolist():
        short = [round(number), float(f"{number:.3g}")] if np.isfinite(number) else [number]
        if number not in seen and not np.isclose(number, short, rtol=1e-9).any():
            return False
    return True
