"""Searches one submission, and says what the instructor should look at.

`rounds` screens each function on each exercise, and `matching` picks among them.
"""

from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from fairdraw.assignment.tasks import Task
from fairdraw.checks.likeness import SLIP
from fairdraw.judge.bindings import BindingJudge
from fairdraw.judge.missing_packages import with_needs
from fairdraw.judge.search.clues import SOME_CLUE
from fairdraw.judge.search.matching import Pair, chosen
from fairdraw.judge.search.rounds import Rounds
from fairdraw.judge.search.screening import OutOfSearchTime
from fairdraw.judge.search.sheet import Sheet
from fairdraw.reports.records import ExerciseResult
from fairdraw.submissions.code import Definition
from fairdraw.submissions.project import words_in

_MOST_LOOPS = 4


class Search:
    def __init__(self, bindings: BindingJudge) -> None:
        self._bindings, self._code = bindings, bindings.code
        self._rounds = Rounds(bindings)
        self._sheet = Sheet(bindings.judge.assignment, bindings.code)
        #: What the instructor should know about each exercise for which nothing was taken.
        self.doubts: dict[str, str] = {}

    def called_otherwise(
        self, task: Task, definition: Definition, failure: ExerciseResult
    ) -> ExerciseResult:
        """The result of a function with the exercise's name, which failed when called as usual."""
        words = words_in([definition.statement.cell.text], definition.document.language)
        has_the_names = set(task.exercise.brief.parameters) - {"rng"} <= words
        usual = failure.binding.call if failure.binding else ""
        if failure.withheld or (
            has_the_names and failure.outcome == "failed" and not failure.wrong_form
        ):
            return failure
        try:
            pair = self._rounds.of_named(task, definition)
        except OutOfSearchTime:
            return self._out_of_time(task)
        if not pair or pair.candidate.call == usual:
            return failure
        # A call that fails too is shown only where the usual one could not be judged at all.
        was_judged = any(each.call == usual and each.has_the_form for each in pair.candidates)
        if pair.likeness < 1 and (was_judged or not pair.candidate.has_the_form or failure.score):
            return failure
        result = pair.judge(self._judged)
        if result.outcome == "passed" and pair.candidate.rival:
            return _undecided(pair, pair.candidate.rival)
        if result.outcome != "passed" and (was_judged or failure.score):
            return failure
        return _with_doubts(result, pair.candidate.guesses)

    def results(
        self, unanswered: Sequence[Task], failed: Sequence[Task], claimed: Collection[Definition]
    ) -> dict[str, ExerciseResult]:
        """The results of those `unanswered` tasks that are not simply missing.

        The `failed` tasks keep their answers, but another function that would pass one is a doubt.
        """
        tasks = [*unanswered, *failed]
        open_ids = {task.exercise.id for task in unanswered}
        # Whoever kept a template, or answered under its name, wrote no helper as the answer to it.
        helpers = {statement for each in claimed for statement in each.reached}
        free_form = [task for task in unanswered if not self._code.has_stub(task.exercise.id)]
        trials = {}
        for each in self._code.functions:
            if each not in claimed:
                trials[each] = free_form if each.statement in helpers else tasks
        try:
            pairs = self._rounds.of_free(trials, open_ids)
        except OutOfSearchTime:
            # Any function that was not tried may be the answer that was meant.
            return {task.exercise.id: self._out_of_time(task) for task in unanswered}

        matching = chosen([pair for pair in pairs if pair.id in open_ids], self._judged)
        taken = {pair.definition: pair for pair in matching}
        found = {}
        for task in tasks:
            id = task.exercise.id
            others = [pair for pair in pairs if pair.id == id and pair not in matching]
            others.sort(key=lambda pair: -pair.evidence)
            own = next((pair for pair in matching if pair.id == id), None)
            if self._rounds.is_cut_short and id in open_ids and not (own and own.likeness == 1):
                found[id] = self._out_of_time(task)
            elif own:
                found[id] = self._result(own, others, taken)
            elif id in open_ids and (waiting := self._untried(task, others, taken)):
                found[id] = waiting
            elif doubt := self._doubt(id, others, taken, is_free_form=task in free_form):
                self.doubts[id] = doubt
        return found

    def _judged(self, task: Task, definition: Definition, call: str) -> ExerciseResult:
        return self._bindings.result(task, definition, call, "search")

    def _result(
        self, pair: Pair, others: list[Pair], taken: dict[Definition, Pair]
    ) -> ExerciseResult:
        """The result of a pair, given the other functions on its exercise."""
        assert pair.result
        rivals = [other for other in others if other.definition not in taken]
        if pair.result.outcome == "passed":
            if pair.candidate.rival:
                return _undecided(pair, pair.candidate.rival)
            for other in others:
                is_meant = other in rivals and self._may_be_meant_instead(other, pair)
                if is_meant or _completes(other, pair, taken.get(other.definition)):
                    return _undecided(pair, _named(other))
        return _with_doubts(pair.result, [*pair.candidate.guesses, *_doubts(pair, rivals)])

    def _may_be_meant_instead(self, rival: Pair, passed: Pair) -> bool:
        """Whether a function that fails looks as much like the answer as one that passes."""
        one, other = rival.definition, passed.definition
        is_related = self._rounds.is_needed_by(one, other) or other.statement in one.reached
        if self._rounds.has_returned(one):
            is_draft = rival.is_attempt or _have_one_signature(rival, passed)
            is_near = (0.3 if is_draft else SLIP) <= rival.likeness < 1
        else:
            is_near = rival.is_attempt
        if is_related or one.is_helper or not is_near:
            return False
        if rival.clue > passed.clue + 0.1:
            return True
        return passed.clue < SOME_CLUE and one.document is other.document

    def _untried(
        self, task: Task, others: list[Pair], taken: Collection[Definition]
    ) -> ExerciseResult | None:
        """An ungraded result, if the answer may be a function that could not be tried."""
        for pair in others:
            if pair.definition in taken or not pair.is_promising(pair.candidate):
                continue
            if needs := self._rounds.needs.get(pair.definition):
                packages = self._bindings.judge.assignment.packages
                result = with_needs(task.exercise.brief.result("missing", ""), needs, packages)
                if result.outcome == "ungraded":
                    return result
            if pair.candidate.likeness is None:
                return self._out_of_time(task, f"{_named(pair)} is too slow to try out.")
        return None

    def _doubt(
        self, id: str, others: list[Pair], taken: dict[Definition, Pair], is_free_form: bool
    ) -> str | None:
        """What to tell the instructor of an exercise for which the search chose nothing."""
        others = [
            pair
            for pair in others
            if pair.definition in taken or not self._sheet.holds(pair.definition.statement)
        ]
        for pair in others:
            if pair.likeness == 1 and pair.definition in taken:
                return f"{_named(pair)} may pass, but it answers {taken[pair.definition].id}."
            if pair.likeness == 1:
                return f"{_named(pair)} may pass."
        if not is_free_form:
            return None
        free = [pair for pair in others if pair.definition not in taken]
        if free and free[0].evidence >= 0.35:
            return f"The nearest function is {_named(free[0])}."
        # Where no function was asked for, a script may be the answer.
        if self._sheet.names(id) or not (loops := self._sheet.own_loops()):
            return None
        places = "; ".join(str(loop.location) for loop in loops[:_MOST_LOOPS])
        return f"A script may answer it, with no function. There are loops at {places}."

    def _out_of_time(self, task: Task, doubt: str = "") -> ExerciseResult:
        seconds = self._rounds.budget.seconds
        message = "The search for this answer ran out of time, so it has no score yet."
        doubt = doubt or f"The search used all its {seconds:g} CPU seconds."
        return task.exercise.brief.result("ungraded", message, doubt=doubt)


def _with_doubts(result: ExerciseResult, doubts: Sequence[str]) -> ExerciseResult:
    return replace(result, doubt=" ".join(filter(None, [result.doubt, *doubts])) or None)


def _have_one_signature(one: Pair, other: Pair) -> bool:
    """Whether two functions take the same arguments by the same names, as two drafts do."""
    given = one.candidate.arrangement.given
    return len(given) > 1 and given == other.candidate.arrangement.given


def _completes(caller: Pair, passed: Pair, elsewhere: Pair | None) -> bool:
    """Whether a wrong sampler is built on one that passes, but gives only a draw or a transform.

    The sampler may have been taken `elsewhere`, which stands if it passes or names say so.
    """
    if passed.definition.statement not in caller.definition.reached:
        return False
    if elsewhere and (elsewhere.likeness == 1 or elsewhere.clue > caller.clue):
        return False
    outer, inner = caller.candidate.arrangement, passed.candidate.arrangement
    if not outer.names_the_size or inner.names_the_size:
        return False
    takes_just_these = outer.is_natural and set(outer.filled.values()) <= {"rng"}
    return takes_just_these and caller.candidate.has_the_form and caller.likeness < 1


def _undecided(passed: Pair, rival: str) -> ExerciseResult:
    message = "This has more than one possible answer, so the instructor must choose which counts."
    doubt = f"{_named(passed)} passes, but {rival} does not. Bind the one that was meant."
    return passed.task.exercise.brief.result("ungraded", message, doubt=doubt)


def _doubts(pair: Pair, rivals: list[Pair]) -> Iterator[str]:
    if pair.likeness < 1:
        yield "It does not pass, and was taken as the nearest function."
        if right := next((rival for rival in rivals if rival.likeness == 1), None):
            yield f"{_named(right)} may pass."
    elif wrong := next((r for r in rivals if r.likeness < 1 and r.is_attempt), None):
        yield f"{_named(wrong)} comes near too, and does not pass."


def _named(pair: Pair) -> str:
    return f"{pair.candidate.call} ({pair.definition.statement.location})"
