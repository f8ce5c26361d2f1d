"""Screens a submission's functions on its exercises, within one budget of time."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain

from fairdraw.assignment.tasks import Task
from fairdraw.judge.bindings import BindingJudge
from fairdraw.judge.search.arrangements import Arrangement, Callee
from fairdraw.judge.search.clues import Clues
from fairdraw.judge.search.matching import PLAIN_CLUE, Pair
from fairdraw.judge.search.screening import Budget, Candidate, Screening, Wanted
from fairdraw.reports.records import Location, Need
from fairdraw.sandbox.messages import Signature
from fairdraw.submissions.code import Definition
from fairdraw.submissions.program import Program
from fairdraw.submissions.programs import Programs
from fairdraw.submissions.project import words_in

#: The CPU seconds for a submission's search, unless an exercise's own `cpu_seconds` are more.
BUDGET = 60.0
#: The CPU seconds for one small call: at first, and at a second try.
_PATIENCE = 0.1
_LONG_PATIENCE = 2.0
_MOST_OWN_CALLS = 8


class Trials:
    def __init__(self, bindings: BindingJudge) -> None:
        self._bindings, self._judge, self._code = bindings, bindings.judge, bindings.code
        tasks = self._judge.assignment.tasks
        self.budget = Budget(max([BUDGET, *(task.limits.cpu_seconds for task in tasks)]))
        #: The functions that no call got anything from: for want of something, or of time.
        self.needs: dict[Definition, list[Need]] = {}
        self.too_slow: set[Definition] = set()
        self._slow_statements: list[Location] = []
        self._wanted: dict[str, Wanted] = {}

    def of_named(self, task: Task, definition: Definition) -> Pair | None:
        """The function that has the exercise's name."""
        pairs = self._screened(definition, [task], _PATIENCE, is_named=True)
        if definition in self.too_slow or any(p.candidate.likeness is None for p in pairs):
            pairs = self._screened(definition, [task], _LONG_PATIENCE, is_named=True)
        return pairs[0] if pairs else None

    def of_free(self, tasks: Mapping[Definition, Sequence[Task]], pairs: list[Pair]) -> None:
        """Add each function's pairs to a list, which so keeps them if the budget runs out.

        Most calls that do not return at once never will. So only those functions get more time
        that may answer an exercise which nothing else seems to.
        """
        for definition in tasks:
            pairs += self._screened(definition, tasks[definition], _PATIENCE)
        for definition in tasks:
            answered = {pair.id for pair in pairs if pair.likeness == 1}
            own = [p for p in pairs if p.definition == definition and p.id not in answered]
            if slow := [pair for pair in own if self._deserves_patience(pair)]:
                slow.sort(key=lambda pair: -pair.evidence)
                again = self._screened(definition, [pair.task for pair in slow], _LONG_PATIENCE)
                pairs[:] = [pair for pair in pairs if pair not in slow] + again

    def _deserves_patience(self, pair: Pair) -> bool:
        slow = [each for each in pair.candidates if each.likeness is None]
        if any(each.has_the_form for each in slow):
            return True
        is_plausible = any(not each.arrangement.guesses for each in slow)
        if pair.definition in self.too_slow:
            return is_plausible or bool(self._slow_statements and pair.clue)
        return is_plausible and pair.clue >= PLAIN_CLUE

    def _screened(
        self, definition: Definition, tasks: Sequence[Task], patience: float, is_named: bool = False
    ) -> list[Pair]:
        """A pair for each task, by the first program with which the function has all its names."""
        if not tasks:
            return []
        callee = self._callee(definition)
        sources = (source for call in callee.own_calls for _, source in call.arguments)
        provided = {name for task in tasks for name in task.exercise.brief.globals}
        programs = Programs(self._code, definition, words_in(sources, callee.language), provided)
        whole_runs = self._bindings.whole_runs(programs, definition, has_crashed=True)
        skip = self._slow_statements if patience == _PATIENCE else []
        first: list[Pair] = []
        for program in chain(programs.selections(), whole_runs):
            if not isinstance(program, Program):
                return first or [self._unparsable(task, definition) for task in tasks]
            judge, sandbox = self._judge, self._bindings.sandbox
            with Screening(judge, sandbox, program, callee, patience, self.budget, skip) as trial:
                pairs = self._pairs(trial, definition, tasks, is_named)
            if trial.has_returned:
                self.too_slow.discard(definition)
                return pairs
            first = first or pairs
            if trial.needs:
                self.needs[definition] = trial.needs
            elif trial.has_timed_out:
                self.too_slow.add(definition)
            if trial.needs or trial.has_timed_out or not trial.lacks_a_name:
                break
        return first

    def _pairs(
        self, trial: Screening, definition: Definition, tasks: Sequence[Task], is_named: bool
    ) -> list[Pair]:
        pairs = []
        for task in tasks:
            id = task.exercise.id
            if id not in self._wanted:
                self._wanted[id] = Wanted(self._judge, task)
            clue = self.clue(definition, task)
            if found := trial.candidates(self._wanted[id], clue, is_named):
                pairs.append(Pair.of(task, definition, clue, found))
        return pairs

    def _unparsable(self, task: Task, definition: Definition) -> Pair:
        """Only its names can tell whether a function with a syntax error is the answer."""
        candidate = Candidate(f"{definition.name}()", 0.0, Arrangement())
        return Pair.of(task, definition, self.clue(definition, task), [candidate])

    def clue(self, definition: Definition, task: Task) -> float:
        return self._clues.strength(definition.name, definition.statement, task.exercise.id)

    def _callee(self, definition: Definition) -> Callee:
        return Callee(
            Signature([]),
            definition.document.language,
            definition.own_calls[:_MOST_OWN_CALLS],
            definition.globals,
            {each.name for each in self._code.functions},
        )

    @cached_property
    def _clues(self) -> Clues:
        exercises = self._judge.assignment.exercises
        return Clues({id: exercise.brief.summary for id, exercise in exercises.items()})
