"""Finds the variable that answers an exercise, and has it judged."""

from collections.abc import Iterable
from dataclasses import replace as altered
from difflib import SequenceMatcher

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
from fairdraw.submissions.scripts import Scripts, is_placeholder, variables_in

#: How many documents' variables of one name are tried.
_MOST_DOCUMENTS = 4
#: How many variables of other names are tried, and the CPU seconds for each.
_MOST_OTHERS = 12
_SEARCH_SECONDS = 2.0


class VariableJudge:
    """Serves one submission."""

    def __init__(self, bindings: BindingJudge) -> None:
        self._bindings, self._code = bindings, bindings.code
        self._assignment = bindings.judge.assignment

    def as_told(self, task: Task, expression: str) -> ExerciseResult | None:
        """By the instructor's expression. None if that names no variable of the submission's."""
        inputs = task.exercise.brief.parameters
        found: dict[object, Definition] = {}
        for each in variables_in(self._code):
            if each.name in words_in([expression], each.document.language).difference(inputs):
                found.setdefault(each.document, each)
        return self._best(task, found.values(), expression, "instructor") if found else None

    def result(self, task: Task) -> ExerciseResult | None:
        """By the exercise's name in any spelling, or else by a search. None if there is none."""
        id, brief = task.exercise.id, task.exercise.brief
        every = variables_in(self._code)
        named = [each for each in every if each.name == id]
        if all(is_placeholder(each.statement) for each in named):
            named += [each for each in every if bare_name(each.name) == bare_name(id)]
        if written := [each for each in named if not is_placeholder(each.statement)]:
            return self._best(task, written, None, "name")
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

    def _best(
        self, task: Task, found: Iterable[Definition], expression: str | None, found_by: FoundBy
    ) -> ExerciseResult:
        results = []
        for definition in list(found)[:_MOST_DOCUMENTS]:
            results.append(self._judged(task, definition, expression, found_by))
            if results[-1].outcome in ("passed", "ungraded"):
                return results[-1]
        return best(results)

    def _judged(
        self, task: Task, definition: Definition, expression: str | None, found_by: FoundBy
    ) -> ExerciseResult:
        brief, language = task.exercise.brief, definition.document.language
        call = expression or variable(definition.name, language)
        names = words_in([call], language).difference(brief.inputs)
        scripts = Scripts(self._code, definition, names, brief.globals, brief.inputs)
        result = self._bindings.result_of_scripts(task, definition, scripts, call, found_by)
        if result.outcome == "passed" and brief.sheet_data:
            data = list(brief.sheet_data.values)
            scripts = Scripts(self._code, definition, names.difference(data), brief.globals, data)
            return unless_typed_in(result, task, scripts, call, self._bindings)
        return result

    def _searched(self, task: Task, every: list[Definition]) -> ExerciseResult | None:
        """The first variable of another name that passes, of those that the document works out."""
        id, brief = task.exercise.id, task.exercise.brief
        taken = {*self._assignment.exercises, *brief.parameters, *brief.globals}
        others = [e for e in every if e.name not in taken and e.statement.kind == "code"]
        others.sort(key=lambda each: -SequenceMatcher(None, id, each.name.lower()).ratio())
        seconds = min(task.limits.cpu_seconds, _SEARCH_SECONDS)
        hurried = altered(task, limits=replace(task.limits, cpu_seconds=seconds))
        for each in others[:_MOST_OTHERS]:
            result = self._judged(hurried, each, None, "search")
            if result.outcome != "passed":
                continue
            if not result.draws:
                doubt = f"`{each.name}` was taken for it by its value alone. {result.doubt or ''}"
                return replace(result, doubt=doubt.strip())
            # A library's sample, or an exact value, often stands beside the real answer.
            return brief.result(
                "ungraded",
                f"There is no variable {id}, so the instructor must choose which one counts.",
                doubt=f"{each.name} ({each.statement.location}) passes. Bind it if it was meant.",
            )
        return None
