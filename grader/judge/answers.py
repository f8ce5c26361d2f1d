"""Finds a submission's answer to each exercise, and judges it.

The instructor's binding comes first, and then a function with the exercise's own name. The search
takes the exercises and the functions that are left. One function earns one exercise's points.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from fairdraw.assignment.tasks import Task
from fairdraw.checks.imported import ImportedQuestion
from fairdraw.errors import did_you_mean
from fairdraw.judge.added_case import reconsidered, without_added_cases
from fairdraw.judge.bindings import BindingJudge
from fairdraw.judge.lines.pointing import LineFinder
from fairdraw.judge.running import ProgramJudge, ungraded
from fairdraw.judge.variables import VariableJudge
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.sandbox import Sandbox
from fairdraw.submissions.code import Code, Definition
from fairdraw.submissions.program import Unreadable
from fairdraw.submissions.project import words_in
from fairdraw.submissions.statements import Statement

if TYPE_CHECKING:
    from fairdraw.judge.imported.answers import ImportedAnswers
    from fairdraw.judge.search.search import Search

#: How many definitions of one name are tried.
_MOST_DEFINITIONS = 8


class Found(NamedTuple):
    result: ExerciseResult
    #: The function that was judged, which no other exercise may have.
    definition: Definition | None = None


class Answers:
    def __init__(
        self, judge: ProgramJudge, code: Code, sandbox: Sandbox, calls: Mapping[str, str]
    ) -> None:
        self._assignment, self._code, self._calls = judge.assignment, code, calls
        self._bindings = BindingJudge(judge, code, sandbox)
        self._variables = VariableJudge(self._bindings)
        self._pointer = LineFinder(self._bindings, self._answered_by)
        self._known: dict[str, Found | None] = {}
        #: What the search found for the tasks without an answer. It takes them all at once.
        self._searched_for: dict[str, ExerciseResult] | None = None

    # Most self-checks need neither of these, and should not wait for their imports.
    @cached_property
    def _search(self) -> "Search":
        from fairdraw.judge.search.search import Search

        return Search(self._bindings)

    @cached_property
    def _imported(self) -> "ImportedAnswers":
        from fairdraw.judge.imported.answers import ImportedAnswers

        return ImportedAnswers(self._bindings.judge, self._code.submission, self._bindings.sandbox)

    def results(self, tasks: Sequence[Task]) -> list[ExerciseResult]:
        """A result out of one point for each of these tasks."""
        answers = {task.exercise.id: self._without_search(task) for task in tasks}
        found: dict[str, ExerciseResult] = {}
        if not self._assignment.exact_names:
            try:
                found = self._searched(answers)
            except Exception as error:  # The answers that were found by name still count.
                found = {
                    t.exercise.id: ungraded(t, error) for t in tasks if not answers[t.exercise.id]
                }
        results = []
        for task in tasks:
            answer = answers[task.exercise.id]
            result = found.get(task.exercise.id) or (answer and answer.result)
            result = result or self._missing(task)
            if task.exercise.brief.added_case and self._assignment.at_grading is None:
                has_template = bool(self._assignment.document and self._written(task))
                result = reconsidered(task, result, self._on_own_calls, has_template)
            results.append(result)
        return [self._pointer.with_line(*pair) for pair in zip(tasks, results, strict=True)]

    def _on_own_calls(self, task: Task) -> ExerciseResult:
        """The result that a task has without the case that was added to the lecturer's calls."""
        judge = without_added_cases(self._bindings.judge)
        [own] = [t for t in judge.assignment.tasks if t.exercise.id == task.exercise.id]
        return Answers(judge, self._code, self._bindings.sandbox, self._calls).results([own])[0]

    def _answered_by(self, statement: Statement) -> Iterator[tuple[Task, ExerciseResult]]:
        """The tasks for which the function in this statement was graded."""
        for task in self._assignment.tasks:
            id = task.exercise.id
            result = (self._searched_for or {}).get(id)
            if not result and (id in self._calls or self._written(task)):
                is_near = id in self._calls or statement in [
                    d.statement for d in self._written(task)
                ]
                answer = self._without_search(task) if is_near else None
                result = answer and answer.result
            if result and result.binding and result.binding.location == statement.location:
                yield task, result

    def _without_search(self, task: Task) -> Found | None:
        id = task.exercise.id
        if id not in self._known:
            try:
                if isinstance(task.exercise, ImportedQuestion):
                    self._known[id] = Found(self._imported.result(task))
                elif id in self._calls:
                    self._known[id] = self._as_told(task)
                else:
                    self._known[id] = self._by_name(task)
            except Exception as error:  # Whatever went wrong, the other exercises are still graded.
                self._known[id] = Found(ungraded(task, error))
        return self._known[id]

    def _as_told(self, task: Task) -> Found:
        """By the instructor's binding, with the first function that it names."""
        brief, call = task.exercise.brief, self._calls[task.exercise.id]
        if not call:
            return Found(brief.result("missing", "The instructor found no answer to this."))
        if brief.is_variable:
            result = self._variables.as_told(task, call)
            answer = result and Found(result)
        else:
            answer = self._best_of(
                self._named_in(task, call),
                lambda definition: self._bindings.result(task, definition, call, "instructor"),
            )
        if not answer:
            self._require_all_read()
            return Found(_unusable(task, call, "it names nothing that this submission defines"))
        # A hidden check's location is withheld with its other details.
        details = answer.result.withheld or answer.result
        if answer.result.outcome == "crashed" and not details.location:
            return Found(_unusable(task, call, answer.result.message), answer.definition)
        return answer

    def _named_in(self, task: Task, call: str) -> list[Definition]:
        """The definitions of the first function that a call names, or else of a variable."""
        found = []
        for language in "python", "r":
            for word in words_in([call], language) - set(task.exercise.brief.parameters):
                for each in self._code.definitions(word):
                    is_function = each.statement.kind in ("function", "class")
                    if each.name == word and each.document.language == language:
                        is_import = each.statement.kind == "import"
                        found.append(((not is_function, is_import, call.find(word)), each))
        first = min((rank for rank, _ in found), default=None)
        return [each for rank, each in found if rank == first]

    def _by_name(self, task: Task) -> Found | None:
        """By a function with the exercise's name, called as usual or, if that fails, as it fits."""
        if task.exercise.brief.is_variable:
            return Found(self._variables.result(task) or self._missing(task))
        definitions = self._written(task)

        def judged(definition: Definition) -> ExerciseResult | None:
            result = self._bindings.result(task, definition, None, "name")
            if definition.statement.kind == "code" and result.outcome == "missing":
                return None  # The name holds data.
            if result.outcome in ("failed", "crashed") and self._is_searched_for(task):
                return self._search.called_otherwise(task, definition, result)
            return result

        return self._best_of(definitions, judged)

    def _written(self, task: Task) -> list[Definition]:
        brief = task.exercise.brief
        found = self._code.definitions(brief.id)
        if brief.method and not found:
            owners = self._code.definitions(brief.method[0])
            found = [each for each in owners if each.statement.kind == "class"]
        if brief.usage and not found and not self._assignment.exact_names:
            found = [each for each in self._code.functions if self._resembles(each, task)]
        return [each for each in found if each.statement.kind != "stub"]

    def _resembles(self, definition: Definition, task: Task) -> bool:
        """Whether a class has nearly the name that an exercise asks for, and all its methods."""
        brief, name = task.exercise.brief, definition.name
        assert brief.usage
        words = words_in([definition.statement.cell.text], definition.document.language)
        has_methods = {method.name for method in brief.usage.methods} <= words
        return has_methods and name not in self._assignment.exercises and _is_near(name, brief.id)

    def _is_searched_for(self, task: Task) -> bool:
        """The search knows only how to call functions and single methods."""
        return not (self._assignment.exact_names or task.exercise.brief.usage)

    def _best_of(
        self, definitions: list[Definition], judged: Callable[[Definition], ExerciseResult | None]
    ) -> Found | None:
        """The best result of any definition. Of equals, that of the likeliest."""
        answers: list[Found] = []
        for definition in definitions[:_MOST_DEFINITIONS]:
            if result := judged(definition):
                answers.append(Found(result, definition))
                if result.outcome in ("passed", "ungraded"):
                    break
        if not answers:
            return None
        chosen = max(answers, key=lambda answer: _worth(answer.result))
        assert chosen.definition
        notes = [*_on_the_others(chosen.definition, definitions), *chosen.result.notes]
        result = replace(chosen.result, notes=notes)
        if chosen is not answers[0] and (first := answers[0].definition):
            place = first.statement.location
            result = replace(result, doubt=f"The {first.name} at {place} does not pass.")
        return Found(result, chosen.definition)

    def _searched(self, answers: dict[str, Found | None]) -> dict[str, ExerciseResult]:
        """What the search finds, and its doubts about the answers that failed under their name."""
        failed = {
            id: answer.result
            for id, answer in answers.items()
            if answer and answer.definition and id not in self._calls
            if answer.result.outcome in ("failed", "crashed")
        }
        if not failed and all(answers.values()):
            return {}
        # The other exercises have a claim too, even where they are not asked about.
        claimed, unanswered = [], []
        for task in self._assignment.without_imported().tasks:
            written, id = self._written(task), task.exercise.id
            is_plain = len(written) == 1 and written[0].statement.kind == "function"
            if is_plain and id not in self._calls:
                claimed += written
            elif task.exercise.brief.is_variable:
                continue  # It claims no function, and is slow to look for.
            elif answer := self._without_search(task):
                claimed += [answer.definition] if answer.definition else []
            elif self._is_searched_for(task):
                unanswered.append(task)
        for id in self._assignment.at_grading or ():
            claimed += self._code.definitions(id) if id not in self._assignment.exercises else []
        tasks = {task.exercise.id: task for task in self._assignment.tasks}
        if self._searched_for is not None:
            unanswered = []
        rivalled = [tasks[id] for id in failed if self._is_searched_for(tasks[id])]
        found = self._search.results(unanswered, rivalled, claimed)
        found |= self._searched_for or {}
        self._searched_for = dict(found)
        for id, doubt in self._search.doubts.items():
            if id in failed:
                found[id] = replace(failed[id], doubt=doubt)
        return found

    def _missing(self, task: Task) -> ExerciseResult:
        id, brief = task.exercise.id, task.exercise.brief
        try:
            self._require_all_read()
        except Unreadable as refusal:
            return ungraded(task, refusal)
        if brief.is_variable:
            return brief.result("missing", self._variables.absence(task))
        doubt = self._search.doubts.get(id)
        if stubs := [d for d in self._code.definitions(id) if d.statement.kind == "stub"]:
            message = f"{id} is still the template, at {stubs[0].statement.location}."
            return brief.result("missing", message, doubt=doubt)
        wanted = f"class {id}" if brief.usage else f"function {id}"
        if brief.method:
            wanted = f"method {'.'.join(brief.method)}"
        message = f"{self._code.submission.name} has no {wanted}"
        if self._code.functions and self._is_searched_for(task):
            message += ", and no other that behaves like an answer to it"
        others = self._code.names - self._assignment.exercises.keys()
        near = [name for name in others if _is_near(name, id)]
        return brief.result("missing", f"{message}.{did_you_mean(id, near)}", doubt=doubt)

    def _require_all_read(self) -> None:
        """What seems to be missing may be in a file that could not be read."""
        for refusal in self._code.unreadable.values():
            raise Unreadable(*refusal.args)


def _worth(result: ExerciseResult) -> float:
    """What could not be judged might have earned more than anything but a pass."""
    return 0.999 if result.score is None else result.score


def _unusable(task: Task, call: str, reason: str) -> ExerciseResult:
    """A slip of the instructor's is no zero for the student."""
    doubt = f"Your binding {call} cannot be used: {reason.removesuffix('.')}."
    message = "The instructor's way to call this answer needs mending, so it has no score yet."
    return task.exercise.brief.result("ungraded", message, doubt=doubt)


def _on_the_others(chosen: Definition, definitions: list[Definition]) -> list[str]:
    """A note that says which of several definitions counted."""
    others = [d.statement for d in definitions if d.statement.kind == "function" and d != chosen]
    if not others:
        return []
    places = "; ".join(str(statement.location) for statement in others[:3])
    return [f"Graded the {chosen.name} at {chosen.statement.location}, not the one at {places}."]


def _is_near(name: str, id: str) -> bool:
    """Near enough to be the same function, where other exercises' names share a first word."""
    name, id = name.lower(), id.lower()
    if 3 < len(name) < 100 and (name in id or id in name):
        return True
    return bool(get_close_matches(id, [name], cutoff=0.8))
