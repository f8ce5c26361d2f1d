"""Gives each exercise its own function.

Each pair of a function and an exercise has a weight, from how nearly the function behaves as an
answer and how plainly its names say that it is one. A matching of greatest weight then finds wrong
answers too, as the nearest functions that no other exercise has a better claim to. The pairs that
it picks are judged in full. One that only seemed right loses weight, and the matching is redone.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from fairdraw.assignment.tasks import Task
from fairdraw.checks.likeness import KNOWN_MISTAKE
from fairdraw.judge.search.clues import PLAIN_CLUE
from fairdraw.judge.search.screening import Candidate
from fairdraw.reports.records import ExerciseResult
from fairdraw.submissions.code import Definition

#: How many calls are judged in full for one pair.
_MOST_VERDICTS = 3
#: What likeness and clue must add up to, for a function that does not pass to count as an attempt.
_LEAST_EVIDENCE = 0.6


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
        return self.likeness + self.clue - 0.2 * len(self.candidate.arrangement.guesses)

    @property
    def weight(self) -> float:
        """0 for a function that is no attempt at the exercise."""
        if self.likeness < 1 and self.evidence < _LEAST_EVIDENCE and self.clue < PLAIN_CLUE:
            return 0.0
        behaviour = 1.0 if self.likeness == 1 else 0.7 * self.likeness
        return max(0.01, behaviour + self.clue + 0.1 * min(0, self.candidate.arrangement.score))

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
    """At most one pair for each exercise and for each function, all of them judged."""
    while True:
        matching = heaviest_matching(pairs)
        pending = [pair for pair in matching if pair.result is None]
        if not pending:
            return matching
        # Those that look right go first: if one fails, the others may be matched otherwise.
        for pair in [pair for pair in pending if pair.likeness == 1] or pending:
            pair.judge(judged)


def heaviest_matching(pairs: Iterable[Pair]) -> list[Pair]:
    pairs = [pair for pair in pairs if pair.weight]
    if not pairs:
        return []
    from scipy.optimize import linear_sum_assignment  # It is slow to import, and seldom needed.

    rows = {id: row for row, id in enumerate(dict.fromkeys(pair.id for pair in pairs))}
    columns = {each: n for n, each in enumerate(dict.fromkeys(p.definition for p in pairs))}
    by_place = {(rows[pair.id], columns[pair.definition]): pair for pair in pairs}
    weights = np.zeros((len(rows), len(columns)))
    for (row, column), pair in by_place.items():
        # Where all else is equal, answers come in the order of the questions.
        disorder = (row / len(rows) - column / len(columns)) ** 2
        weights[row, column] = pair.weight - 0.005 * disorder
    places = zip(*linear_sum_assignment(weights, maximize=True), strict=True)
    return [by_place[place] for place in places if place in by_place]
