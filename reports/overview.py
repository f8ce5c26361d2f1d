"""What is said of a class as a whole, on its page and in the terminal alike."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from fairdraw.reports.records import ExerciseResult, Outcome, Results, SubmissionResult
from fairdraw.reports.text import CUT_SHORT, points

#: The modules that pip knows by another name.
_PIP_NAMES = {
    "Bio": "biopython",
    "cv2": "opencv-python",
    "PIL": "pillow",
    "pyro": "pyro-ppl",
    "skimage": "scikit-image",
    "sklearn": "scikit-learn",
    "stan": "pystan",
    "yaml": "pyyaml",
}


class Concern(NamedTuple):
    """Something that the instructor should look at before returning grades."""

    kind: Literal["ungraded", "nothing found", "cut short", "held down"]
    submission: SubmissionResult
    exercises: list[str]
    reason: str

    @property
    def scope(self) -> str:
        everything = 1 < len(self.exercises) == len(self.submission.exercises)
        return "every exercise" if everything else ", ".join(self.exercises)


class Scores(NamedTuple):
    """The totals of the submissions that were graded in full."""

    graded: int
    mean: float
    median: float
    max_score: float
    full_marks: int


class PassRate(NamedTuple):
    exercise: str
    outcomes: Counter[Outcome]

    @property
    def graded(self) -> int:
        return self.outcomes.total() - self.outcomes["ungraded"]

    @property
    def percent(self) -> float:
        return 100 * self.outcomes["passed"] / max(self.graded, 1)


def exercise_ids(results: Results) -> list[str]:
    """Every exercise, in the assignment's order."""
    graded = (result.id for each in results.submissions for result in each.exercises)
    return list(dict.fromkeys([*results.statements, *graded]))


def score_table(results: Results) -> list[tuple[SubmissionResult, list[ExerciseResult | None]]]:
    """Each submission with its results in the order of `exercise_ids`."""
    ids = exercise_ids(results)
    table = []
    for submission in results.submissions:
        by_id = {result.id: result for result in submission.exercises}
        table.append((submission, [by_id.get(id) for id in ids]))
    return table


def scores(results: Results) -> Scores | None:
    known = list(totals(results).values())
    if not known:
        return None
    most = max(each.max_score for each in _totalled(results))
    mean, median = statistics.fmean(known), statistics.median(known)
    return Scores(len(known), mean, median, most, known.count(most))


def is_unmarked(results: Results) -> bool:
    return any(mark.score is None for each in results.submissions for mark in each.marks)


def _totalled(results: Results) -> list[SubmissionResult]:
    """The submissions with totals. Until the marking is done, those are of the exercises alone."""
    if is_unmarked(results):
        return [SubmissionResult.total(each.id, each.exercises) for each in results.submissions]
    return results.submissions


def totals(results: Results) -> dict[str, float]:
    """The totals that `scores` sums up, by id."""
    return {each.id: each.score for each in _totalled(results) if each.score is not None}


def pass_rates(results: Results) -> list[PassRate]:
    outcomes: dict[str, Counter[Outcome]] = {id: Counter() for id in exercise_ids(results)}
    for submission in results.submissions:
        for result in submission.exercises:
            outcomes[result.id][result.outcome] += 1
    return [PassRate(*entry) for entry in outcomes.items()]


def doubts(results: Results) -> list[tuple[SubmissionResult, ExerciseResult]]:
    """Each result about whose answer there is a doubt, by exercise. It is not for students."""
    order = {id: number for number, id in enumerate(exercise_ids(results))}
    found = [(each, r) for each in results.submissions for r in each.exercises if r.doubt]
    return sorted(found, key=lambda pair: order[pair[1].id])


def repairs(results: Results) -> dict[str, list[tuple[SubmissionResult, ExerciseResult]]]:
    """The results that one edit mends, by exercise. They are not for students."""
    found: dict[str, list[tuple[SubmissionResult, ExerciseResult]]] = {}
    for submission in results.submissions:
        for result in submission.exercises:
            shown = result if result.repair else result.withheld
            if shown and shown.repair:
                found.setdefault(result.id, []).append((submission, shown))
    return {id: found[id] for id in exercise_ids(results) if id in found}


def install_advice(results: Results) -> str | None:
    """One line on what this machine lacked, and how to get it."""
    ungraded = [r for each in results.submissions for r in each.exercises if r.score is None]
    needs = sorted({need for result in ungraded for need in result.needs}, key=str)
    needs = [need for need in needs if not need.compiler]
    if not needs:
        return None
    in_python = [n.package for n in needs if n.package and n.language == "python"]
    in_r = [n.package for n in needs if n.package and n.language == "r"]
    steps = [f"install {need}" for need in needs if need.version]
    if in_python:
        steps.append(f"run `pip install {' '.join(_PIP_NAMES.get(p, p) for p in in_python)}`")
    if in_r:
        quoted = ", ".join(f'"{package}"' for package in in_r)
        steps.append(f"run `install.packages(c({quoted}))` in R")
    advice = f"To grade what this machine could not, {' and '.join(steps)}, then grade again."
    if in_python or in_r:
        advice += " The names come from students' code: install only those that you know."
    return advice


def concerns(results: Results) -> list[Concern]:
    """All that the instructor should look at. The ungraded come first, having no score yet."""
    found = [concern for each in results.submissions for concern in _concerns(each)]
    return sorted(found, key=lambda concern: concern.kind != "ungraded")


def _concerns(submission: SubmissionResult) -> Iterator[Concern]:
    exercises = submission.exercises
    # An unreadable file fails every exercise for one reason, which is told once.
    ungraded = defaultdict(list)
    for result in exercises:
        if result.score is None:
            ungraded[result.message].append(result.id)
    for reason, ids in ungraded.items():
        yield Concern("ungraded", submission, ids, reason)
    if exercises and all(r.outcome == "missing" and not r.override for r in exercises):
        messages = {result.message for result in exercises}
        reason = messages.pop() if len(messages) == 1 else "Was the right file handed in?"
        yield Concern("nothing found", submission, [result.id for result in exercises], reason)
    # An override outlasts the resubmission, or the corrected exercise, that made it needless.
    for result in exercises:
        earned = result.override and result.override.automatic
        if earned and result.score is not None and earned > result.score:
            reason = f"It earns {points(earned)}, and its override gives {points(result.score)}."
            yield Concern("held down", submission, [result.id], reason)
    if hurried := [result.id for result in exercises if result.cut_short]:
        yield Concern("cut short", submission, hurried, CUT_SHORT)
