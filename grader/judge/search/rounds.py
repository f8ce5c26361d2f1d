"""Screens a submission's functions on its exercises, within one budget of time."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from fairdraw.assignment.tasks import Task
from fairdraw.judge.bindings import BindingJudge
from fairdraw.judge.search.arrangements import DRAWS, Arrangement, Callee
from fairdraw.judge.search.clues import PLAIN_CLUE, SOME_CLUE, Clues
from fairdraw.judge.search.matching import Pair, heaviest_matching, mark_places
from fairdraw.judge.search.screening import (
    Candidate,
    OutOfSearchTime,
    Round,
    Screening,
    SearchTime,
    Wanted,
)
from fairdraw.reports.records import Location, Need
from fairdraw.sandbox.messages import Signature
from fairdraw.submissions.code import Definition
from fairdraw.submissions.program import Program, Unparsable
from fairdraw.submissions.programs import Programs
from fairdraw.submissions.project import words_in

#: The CPU seconds for a submission's search, unless an exercise's own `cpu_seconds` are more.
BUDGET = 60.0
#: The CPU seconds for one small call: a natural one, a guess, and one that is tried again,
#: without or with names to suggest it.
_PATIENCE = 0.1
_SHORT_PATIENCE = 0.03
_MORE_PATIENCE = 0.25
_LONG_PATIENCE = 1.5
#: On how many exercises a slow function is tried again.
_MOST_RETRIES = 2
_MOST_OWN_CALLS = 8


class Rounds:
    def __init__(self, bindings: BindingJudge) -> None:
        self._bindings, self._judge, self._code = bindings, bindings.judge, bindings.code
        tasks = self._judge.assignment.tasks
        self.budget = SearchTime(max([BUDGET, *(task.limits.cpu_seconds for task in tasks)]))
        #: The functions that no call got anything from: for want of something, or of time.
        self.needs: dict[Definition, list[Need]] = {}
        self.too_slow: set[Definition] = set()
        #: Whether the budget ran out once every function had been tried in its natural ways.
        self.is_cut_short = False
        self._incomplete: set[Definition] = set()
        self._retried: set[tuple[Definition, str]] = set()
        self._slow_statements: list[Location] = []
        self._wanted: dict[str, Wanted] = {}
        self._pairs: dict[tuple[Definition, str], Pair] = {}
        #: For each function, the program with which it has returned something.
        self._working: dict[Definition, Program] = {}

    def of_named(self, task: Task, definition: Definition) -> Pair | None:
        """The function that has the exercise's name."""
        self._screen(definition, [task], "named", _PATIENCE)
        pair = self._pairs.pop((definition, task.exercise.id), None)
        if definition in self.too_slow or (pair and pair.candidate.likeness is None):
            self._screen(definition, [task], "named", _LONG_PATIENCE)
            pair = self._pairs.pop((definition, task.exercise.id), None)
        return pair

    def of_free(
        self, tasks: Mapping[Definition, Sequence[Task]], wanting: Collection[str]
    ) -> list[Pair]:
        """Each function on its tasks, of which those with these ids are `wanting` an answer.

        Most answers are found by the few natural ways to call them. Only what is then left is
        tried in further ways, and last with more patience. Time that runs out before that raises.
        """
        tasks = {each: self._worth_trying(each, tasks[each]) for each in tasks}
        for definition in tasks:
            self._screen(definition, tasks[definition], "natural", _PATIENCE)
        try:
            for definition, left in self._left(tasks, wanting):
                self._screen(definition, left, "guessed", _SHORT_PATIENCE)
            for definition, left in self._left(tasks, wanting):
                slow = [task for task in left if self._deserves_patience(definition, task)]
                self._retry(definition, slow, _LONG_PATIENCE)
            for definition, left in self._left(tasks, wanting):
                # Nothing suggests these calls, so they must not use up the budget.
                if self.budget.spent > self.budget.seconds / 2:
                    break
                slow = [task for task in left if self._is_unscored(definition, task)]
                self._retry(definition, slow, _MORE_PATIENCE)
        except OutOfSearchTime:
            self.is_cut_short = True
        pairs = list(self._pairs.values())
        mark_places(pairs, list(self._judge.assignment.exercises), self._code.functions)
        return pairs

    def _retry(self, definition: Definition, tasks: list[Task], patience: float) -> None:
        tasks.sort(key=lambda task: -self._pairs[definition, task.exercise.id].promise)
        self._retried.update((definition, task.exercise.id) for task in tasks[:_MOST_RETRIES])
        self._screen(definition, tasks[:_MOST_RETRIES], "all", patience)

    def _worth_trying(self, definition: Definition, tasks: Sequence[Task]) -> Sequence[Task]:
        """A function that returns nothing, as one that plots, is an answer only by its names."""
        if definition.returns_something:
            return tasks
        return [task for task in tasks if self.clue(definition, task) >= PLAIN_CLUE]

    def _left(
        self, tasks: Mapping[Definition, Sequence[Task]], wanting: Collection[str]
    ) -> Iterator[tuple[Definition, list[Task]]]:
        """Each function that seems to answer nothing yet, with the tasks that nothing answers."""
        for definition in tasks:
            right = (p for p in self._pairs.values() if p.id in wanting and p.likeness == 1)
            settled = heaviest_matching(right)
            if all(pair.definition != definition for pair in settled):
                left = set(wanting) - {pair.id for pair in settled}
                yield definition, [task for task in tasks[definition] if task.exercise.id in left]

    def _deserves_patience(self, definition: Definition, task: Task) -> bool:
        """Whether a slow function should be tried again with more time.

        Most calls that do not return at once never will.
        """
        pair = self._pairs.get((definition, task.exercise.id))
        if not pair:
            return False
        if definition in self._incomplete and definition not in self._working:
            return pair.is_promising(pair.candidate)
        slow = [each for each in pair.candidates if each.likeness is None]
        if definition in self.too_slow and pair.candidate.arrangement.is_natural:
            return bool(pair.candidate.arrangement.given) or pair.clue >= SOME_CLUE
        return any(pair.is_promising(each) for each in slow)

    def _is_unscored(self, definition: Definition, task: Task) -> bool:
        """Whether a natural call of a function that works was too slow to score."""
        key = definition, task.exercise.id
        if key not in self._pairs or key in self._retried or definition not in self._working:
            return False
        candidates = self._pairs[key].candidates
        return any(each.likeness is None and each.arrangement.is_natural for each in candidates)

    def _screen(
        self, definition: Definition, tasks: Sequence[Task], round: Round, patience: float
    ) -> None:
        """Find a pair for each task, by the first program that gives the function all its names."""
        if not tasks:
            return
        callee = self._callee(definition)
        skip = [] if patience == _LONG_PATIENCE else self._slow_statements
        judge, sandbox = self._judge, self._bindings.sandbox
        for program in self._programs(definition, callee, patience):
            if not isinstance(program, Program):
                self._unparsable(definition, tasks, program)
                return
            with Screening(
                judge, sandbox, program, callee, patience, self.budget, skip
            ) as screening:
                for task in sorted(tasks, key=lambda task: -self.clue(definition, task)):
                    self._try(screening, definition, task, round)
            if screening.has_returned:
                self._working[definition] = program
                self.too_slow.discard(definition)
                self.needs.pop(definition, None)
            elif screening.needs and definition not in self._working:
                self.needs[definition] = screening.needs
            elif screening.has_timed_out and definition not in self._working:
                self.too_slow.add(definition)
            if (
                screening.has_returned
                or screening.needs
                or screening.has_timed_out
                or not screening.lacks_a_name
            ):
                return

    def _programs(
        self, definition: Definition, callee: Callee, patience: float
    ) -> Iterator[Program | Unparsable]:
        if definition in self._working:
            yield self._working[definition]
            return
        sources = (source for call in callee.own_calls for _, source in call.arguments)
        provided = {n for task in self._judge.assignment.tasks for n in task.exercise.brief.globals}
        programs = Programs(self._code, definition, words_in(sources, callee.language), provided)
        yield from programs.selections()
        # No selection gave the function all its names.
        self._incomplete.add(definition)
        if patience == _LONG_PATIENCE:
            yield from self._bindings.whole_runs(programs, definition, has_crashed=True)

    def _try(self, screening: Screening, definition: Definition, task: Task, round: Round) -> None:
        id, clue = task.exercise.id, self.clue(definition, task)
        if id not in self._wanted:
            self._wanted[id] = Wanted(self._judge, task)
        pair = self._pairs.get((definition, id))
        earlier = pair.candidates if pair and round == "guessed" else []
        if found := screening.candidates(self._wanted[id], clue, round, earlier):
            self._pairs[definition, id] = Pair.of(task, definition, clue, found)

    def _unparsable(self, definition: Definition, tasks: Sequence[Task], error: Unparsable) -> None:
        """Pair a function that does not parse with each of the exercises.

        Only its names can tell whether a function with a syntax error is the answer.
        """
        if error.needs:
            self.needs[definition] = [error.needs]
        for task in tasks:
            candidate = Candidate(f"{definition.name}()", 0.0, Arrangement())
            pair = Pair.of(task, definition, self.clue(definition, task), [candidate])
            self._pairs.setdefault((definition, task.exercise.id), pair)

    def has_returned(self, definition: Definition) -> bool:
        return definition in self._working

    def is_needed_by(self, helper: Definition, function: Definition) -> bool:
        """Whether a function, or an argument in the student's calls of it, uses another."""
        program = self._working.get(function)
        starts = {(s.file, s.cell, s.line) for s in program.snippets} if program else set()
        own = helper.statement.snippet
        return (own.file, own.cell, own.line) in starts

    def clue(self, definition: Definition, task: Task) -> float:
        return self._clues.strength(definition.name, definition.statement, task.exercise.id)

    def _callee(self, definition: Definition) -> Callee:
        return Callee(
            Signature([]),
            definition.document.language,
            definition.own_calls[:_MOST_OWN_CALLS],
            definition.globals,
            {each.name for each in self._code.functions},
            any(DRAWS.search(s.cell.text) for s in [definition.statement, *definition.reached]),
        )

    @cached_property
    def _clues(self) -> Clues:
        exercises = self._judge.assignment.exercises
        return Clues({id: exercise.brief.summary for id, exercise in exercises.items()})
