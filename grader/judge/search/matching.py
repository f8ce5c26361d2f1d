"""Gives each exercise its own function.

Each pair of a function and an exercise has a weight, from how nearly the function behaves as an
answer and how plainly its names say that it is one. A matching of greatest weight then finds wrong
answers too, as the nearest functions that no other exercise has a better claim to. The pairs that
it picks are judged in full. One that only seemed right loses weight, and the matching is redone.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fairdraw.assignment.tasks import Task
from fairdraw.checks.likeness import KNOWN_MISTAKE
from fairdraw.judge.search.clues import PLAIN_CLUE, SOME_CLUE
from fairdraw.judge.search.screening import Candidate
from fairdraw.reports.records import ExerciseResult
from fairdraw.submissions.code import Definition

#: How many calls are judged in full for one pair.
_MOST_VERDICTS = 3
#: The evidence from which a function that does not pass counts as an attempt.
_LEAST_EVIDENCE = 0.75
#: The weight that the order of the answers outranks.
_SMALL_LOSS = 0.15


@dataclass(eq=False)
class Pair:
    """A function as the answer to an exercise."""

    task: Task
    definition: Definition
    clue: float
    #: The ways to call it, the best first.
    candidates: list[Candidate]
    #: The one that stands for them all: the first, unless a later one has passed.
    candidate: Candidate
    result: ExerciseResult | None = None
    #: Whether it stands between the answers to the questions before and after this one.
    is_in_place: bool = False
    #: The exercise's number in the assignment, and the function's in the submission.
    order: tuple[int, int] = (0, 0)

    @classmethod
    def of(cls, task: Task, definition: Definition, clue: float, found: list[Candidate]) -> "Pair":
        ranked = sorted(found, key=lambda candidate: -candidate.merit)
        return cls(task, definition, clue, ranked, ranked[0])

    @property
    def id(self) -> str:
        return self.task.exercise.id

    @property
    def likeness(self) -> float:
        """1 if it has passed or may yet pass."""
        score = self.candidate.likeness or 0.0
        if self.result is None:
            return score
        return 1.0 if self.result.outcome == "passed" else min(score, KNOWN_MISTAKE)

    @property
    def evidence(self) -> float:
        """How sure it is that a function which does not pass was meant for the exercise."""
        evidence = self.likeness + self._name_evidence + 0.18 * self._fit
        evidence -= 0.3 * len(self.candidate.arrangement.guesses)
        if self.is_in_place:
            evidence += 0.15
        if self.definition.is_helper:
            evidence -= 0.15
        return evidence

    @property
    def is_attempt(self) -> bool:
        if self.likeness == 1 or self._name_evidence >= PLAIN_CLUE:
            return True
        return self.evidence >= _LEAST_EVIDENCE

    @property
    def weight(self) -> float:
        """How much the matching gains by this pair.

        One that passes outweighs one that does not, unless names plainly say otherwise.
        """
        if self.likeness == 1:
            return 1 + self.clue + 0.05 * (self._fit + self.is_in_place)
        weight = 0.6 * self.likeness + self._name_evidence + 0.15 * self._fit
        return max(0.01, weight + 0.05 * self.is_in_place)

    @property
    def _fit(self) -> float:
        """How well its parameters suit the exercise's arguments, by their names and their order."""
        arrangement = self.candidate.arrangement
        return min(2.0, arrangement.score) - 0.4 * arrangement.built_in

    @property
    def _name_evidence(self) -> float:
        """What the names say. A helper's count half: it is often named after its caller."""
        return self.clue / 2 if self.definition.is_helper else self.clue

    @property
    def promise(self) -> float:
        """How strongly names suggest the calls that were too slow to score, or else any call."""
        slow = [each for each in self.candidates if each.likeness is None] or self.candidates
        return self.clue + 0.18 * max(each.arrangement.score for each in slow)

    def is_promising(self, candidate: Candidate) -> bool:
        """Whether names suggest a call, apart from anything that it does."""
        arrangement = candidate.arrangement
        if arrangement.guesses:
            return self.clue >= PLAIN_CLUE
        return self.clue >= SOME_CLUE or arrangement.score >= (0.5 if candidate.has_the_form else 1)

    def judge(self, judged: Callable[[Task, Definition, str], ExerciseResult]) -> ExerciseResult:
        """Judge the best call and, if that fails, the others that look right."""
        self.result = judged(self.task, self.definition, self.candidate.call)
        for other in self.candidates[1:_MOST_VERDICTS]:
            if other.likeness == 1 and self.result.outcome not in ("passed", "ungraded"):
                result = judged(self.task, self.definition, other.call)
                if result.outcome == "passed":
                    self.candidate, self.result = other, result
        return self.result


def chosen(
    pairs: Sequence[Pair], judged: Callable[[Task, Definition, str], ExerciseResult]
) -> list[Pair]:
    """Choose and judge the pairs: at most one for each exercise and for each function."""
    while True:
        matching = heaviest_matching(pairs)
        pending = [pair for pair in matching if pair.result is None]
        if not pending:
            return matching
        # Those that look right go first: if one fails, the others may be matched otherwise.
        for pair in [pair for pair in pending if pair.likeness == 1] or pending:
            pair.judge(judged)


def mark_places(pairs: Sequence[Pair], ids: Sequence[str], functions: Sequence[Definition]) -> None:
    """Say which pairs are in place, given the exercises and the functions in their order."""
    question = {id: number for number, id in enumerate(ids)}
    place = {function: number for number, function in enumerate(functions)}
    for pair in pairs:
        pair.order = question[pair.id], place[pair.definition]
    right = heaviest_matching(pair for pair in pairs if pair.likeness == 1)
    answers = sorted(pair.order for pair in right)
    if answers:
        for pair in pairs:
            before = [at for number, at in answers if number < question[pair.id]]
            after = [at for number, at in answers if number > question[pair.id]]
            low, high = before[-1] if before else -1, after[0] if after else len(functions)
            pair.is_in_place = bool(before or after) and low < place[pair.definition] < high


def heaviest_matching(pairs: Iterable[Pair]) -> list[Pair]:
    pairs = [pair for pair in pairs if pair.is_attempt]
    if not pairs:
        return []
    from scipy.optimize import linear_sum_assignment  # It is slow to import, and seldom needed.

    rows = {id: row for row, id in enumerate(dict.fromkeys(pair.id for pair in pairs))}
    columns = {each: n for n, each in enumerate(dict.fromkeys(p.definition for p in pairs))}
    by_place = {(rows[pair.id], columns[pair.definition]): pair for pair in pairs}
    right = [pair for pair in pairs if pair.likeness == 1]
    weights = np.zeros((len(rows), len(columns)))
    for (row, column), pair in by_place.items():
        weights[row, column] = 1.0 if _is_special_case(pair, right) else pair.weight
    places = zip(*linear_sum_assignment(weights, maximize=True), strict=True)
    return _in_order([by_place[place] for place in places if place in by_place], pairs)


def _in_order(matching: list[Pair], pairs: Sequence[Pair]) -> list[Pair]:
    """Answers come in the order of the questions, where little else tells them apart.

    So it is with three ways to draw from one law. Two functions trade exercises, if that costs
    almost no weight and neither stops passing.
    """
    known = {(pair.id, pair.definition): pair for pair in pairs}
    matching = sorted(matching, key=lambda pair: pair.order)
    for first, second in combinations(range(len(matching)), 2):
        one, other = matching[first], matching[second]
        earlier = known.get((one.id, other.definition))
        later = known.get((other.id, one.definition))
        if earlier and later and other.order[1] < one.order[1]:
            loss = one.weight + other.weight - earlier.weight - later.weight
            passes = [pair.likeness == 1 for pair in (one, other)]
            if loss < _SMALL_LOSS and passes == [pair.likeness == 1 for pair in (later, earlier)]:
                matching[first], matching[second] = earlier, later
    return matching


def _is_special_case(pair: Pair, right: Sequence[Pair]) -> bool:
    """Whether a function passes with a parameter held fixed that another exercise varies."""
    given = pair.candidate.arrangement.given.keys()
    return pair.likeness == 1 and any(
        other.definition == pair.definition and given < other.candidate.arrangement.given.keys()
        for other in right
    )
