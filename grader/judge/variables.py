"""Finds the variable that answers an exercise, and has it judged.

A name may serve several questions in turn. A call then says which of its values is meant by a
comment, as in `x  # at line 22`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace as altered
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec.structs import replace

from fairdraw.assignment.tasks import Task
from fairdraw.errors import did_you_mean
from fairdraw.judge.bindings import BindingJudge, best
from fairdraw.judge.typed_in import unless_typed_in
from fairdraw.reports.records import ExerciseResult, FoundBy
from fairdraw.sandbox.signatures import variable
from fairdraw.sandbox.worker.plain import bare_name
from fairdraw.submissions.code import Definition
from fairdraw.submissions.project import words_in
from fairdraw.submissions.scripts import (
    Scripts,
    earlier_values,
    is_placeholder,
    up_to,
    variables_in,
)
from fairdraw.submissions.statements import Statement

#: How many values of the exercise's own name are tried.
_MOST_NAMED = 4
#: How many variables of other names are tried, and the CPU seconds for each.
_MOST_OTHERS = 20
_SEARCH_SECONDS = 2.0
#: How many of those that pass are named for the instructor to choose from.
_MOST_OFFERED = 3
_PLACE = re.compile(r"# *at +(?:cell +(\d+),? *)?line +(\d+)\s*$", re.IGNORECASE)
#: A number such as 3.13, or a word.
_HEADING_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]{3,}")


class _Value(NamedTuple):
    """What a variable holds at the document's end, or before it is set anew."""

    definition: Definition
    is_last: bool = True

    @property
    def place(self) -> tuple[int, int]:
        location = self.definition.statement.location
        return location.cell or 0, location.line

    @property
    def ending(self) -> Definition:
        """The same, in a document at whose end the variable holds this value."""
        return self.definition if self.is_last else up_to(self.definition)

    @property
    def needs(self) -> set[Statement]:
        document = self.ending.document
        return {*document.select([], {self.definition.name}, len(document.statements)).statements}

    @property
    def call(self) -> str:
        name = variable(self.definition.name, self.definition.document.language)
        cell, line = self.place
        if self.is_last:
            return name
        return f"{name}  # at cell {cell}, line {line}" if cell else f"{name}  # at line {line}"


class VariableJudge:
    """Serves one submission."""

    def __init__(self, bindings: BindingJudge) -> None:
        self._bindings, self._code = bindings, bindings.code
        self._assignment = bindings.judge.assignment

    def as_told(self, task: Task, expression: str) -> ExerciseResult | None:
        """By the instructor's expression. None if that names no variable of the submission's."""
        inputs, stated = task.exercise.brief.parameters, _PLACE.search(expression)
        code = _PLACE.sub("", expression)
        found: dict[object, _Value] = {}
        for each in variables_in(self._code):
            if each.name in words_in([code], each.document.language).difference(inputs):
                values = _values_of(each)
                if stated:
                    values = [v for v in values if v.place <= (int(stated[1] or 0), int(stated[2]))]
                if values:
                    found.setdefault(each.document, values[0])
        return self._best(task, [*found.values()], expression, "instructor") if found else None

    def result(self, task: Task) -> ExerciseResult | None:
        """By the exercise's name in any spelling, or else by a search. None if there is none."""
        id, brief = task.exercise.id, task.exercise.brief
        every = variables_in(self._code)
        others = {*self._assignment.exercises, *brief.parameters, *brief.globals} - {id}
        named = [v for v in every if bare_name(v.name) == bare_name(id) and v.name not in others]
        named.sort(key=lambda each: each.name != id)
        if written := [each for each in named if not is_placeholder(each.statement)]:
            return self._by_name(task, written)
        if named:
            message = f"{id} is still the template, at {named[0].statement.location}."
            return brief.result("missing", message)
        return None if self._assignment.exact_names else self._searched(task, every)

    def absence(self, task: Task) -> str:
        id = task.exercise.id
        message = f"{self._code.submission.name} leaves nothing in a variable {id}."
        if self._code.definitions(id):
            return f"{message} It has a function of that name: store its result there instead."
        others = {each.name for each in variables_in(self._code)}
        return message + did_you_mean(id, others - self._assignment.exercises.keys())

    def _by_name(self, task: Task, named: list[Definition]) -> ExerciseResult:
        """The last value under each heading may be the answer, and the best counts."""
        values: dict[object, _Value] = {}
        for each in named:
            for value in _values_of(each):
                heading = value.definition.statement.cell.heading
                values.setdefault((each.name, each.document, heading), value)
        result = self._best(task, [*values.values()], None, "name")
        if not result.binding:
            return result
        if _PLACE.sub("", result.binding.call).strip() != _Value(named[0]).call:
            # `S` and `s` are often two quantities.
            return task.exercise.brief.result(
                "ungraded",
                "Two variables may hold this answer, so the instructor must choose which counts.",
                doubt=f"`{named[0].name}` does not pass, but `{result.binding.call}` may. Bind what"
                " was meant.",
            )
        if _PLACE.search(result.binding.call):
            doubt = f"It is set anew under a later heading. {result.doubt or ''}"
            return replace(result, doubt=doubt.strip())
        return result

    def _best(
        self, task: Task, values: Sequence[_Value], expression: str | None, found_by: FoundBy
    ) -> ExerciseResult:
        results = []
        for value in values[:_MOST_NAMED]:
            results.append(self._judged(task, value, expression, found_by))
            if results[-1].outcome in ("passed", "ungraded"):
                return results[-1]
        return best(results)

    def _judged(
        self, task: Task, value: _Value, expression: str | None, found_by: FoundBy
    ) -> ExerciseResult:
        definition = value.ending
        brief, language = task.exercise.brief, definition.document.language
        call = expression or value.call
        names = words_in([_PLACE.sub("", call)], language).difference(brief.inputs)
        scripts = Scripts(self._code, definition, names, brief.globals, brief.inputs)
        result = self._bindings.result_of_scripts(task, definition, scripts, call, found_by)
        if result.outcome == "passed" and brief.sheet_data:
            data = list(brief.sheet_data.values)
            scripts = Scripts(self._code, definition, names.difference(data), brief.globals, data)
            return unless_typed_in(result, task, scripts, call, self._bindings)
        return result

    def _searched(self, task: Task, every: list[Definition]) -> ExerciseResult | None:
        """A variable of another name that passes, of those that the document works out."""
        id, brief = task.exercise.id, task.exercise.brief
        taken = {*self._assignment.exercises, *brief.parameters, *brief.globals}
        others = [value for each in every if each.name not in taken for value in _values_of(each)]
        others = [value for value in others if value.definition.statement.kind == "code"]
        others.sort(key=lambda value: _promise(value.definition, task), reverse=True)
        seconds = min(task.limits.cpu_seconds, _SEARCH_SECONDS)
        hurried = altered(task, limits=replace(task.limits, cpu_seconds=seconds))
        offered: list[_Value] = []
        too_slow: list[_Value] = []
        for value in others[:_MOST_OTHERS]:
            if any(slow.needs <= value.needs for slow in too_slow):
                continue
            name, result = value.definition.name, self._judged(hurried, value, None, "search")
            if result.outcome == "timeout":
                too_slow.append(value)
            if result.outcome != "passed":
                continue
            if not result.draws:
                doubt = f"`{name}` was taken for it by its value alone. {result.doubt or ''}"
                return replace(result, doubt=doubt.strip())
            # A library's sample, or an exact value, often stands beside the real answer.
            offered.append(value)
            if len(offered) == _MOST_OFFERED:
                break
        if not (offered or too_slow):
            return None
        doubts = []
        if offered:
            doubts.append(f"It would pass with {_any_of(offered)}.")
        if too_slow:
            doubts.append(f"There was no time to try {_any_of(too_slow[:_MOST_OFFERED])}.")
        return brief.result(
            "ungraded",
            f"There is no variable {id}, so the instructor must choose which one counts.",
            doubt=" ".join([*doubts, "Bind what was meant."]),
        )


def _any_of(values: Sequence[_Value]) -> str:
    return " or ".join(f"`{each.call}` ({each.definition.statement.location})" for each in values)


def _values_of(last: Definition) -> list[_Value]:
    return [_Value(last), *(_Value(each, is_last=False) for each in earlier_values(last))]


def _promise(value: Definition, task: Task) -> tuple[int, float]:
    """How well its heading suits the statement, and then its name the exercise's."""
    asked = set(_HEADING_WORD.findall(task.exercise.brief.summary.lower()))
    shared = asked.intersection(_HEADING_WORD.findall(value.statement.cell.heading.lower()))
    return len(shared), SequenceMatcher(None, task.exercise.id, value.name.lower()).ratio()
