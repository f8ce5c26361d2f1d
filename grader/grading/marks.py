"""Adds the instructor's marks, comments and overrides to what was graded automatically."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from fairdraw.errors import InputError
from fairdraw.grading.decisions import Decision, Decisions
from fairdraw.grading.scores import RESULTS, ExerciseScore, Scores, SubmissionScore, read_scores
from fairdraw.reports.jsonfile import from_json
from fairdraw.reports.records import ExerciseResult, Mark, Override, Results, SubmissionResult

if TYPE_CHECKING:  # It brings in SciPy, which a gradebook has no use for.
    from fairdraw.assignment.tasks import Assignment

Class = TypeVar("Class", Results, Scores)
Submission = TypeVar("Submission", SubmissionResult, SubmissionScore)
Exercise = TypeVar("Exercise", ExerciseResult, ExerciseScore)


def with_marks(
    results: Results, assignment: "Assignment", paths: Mapping[str, Path], out: Path
) -> Results:
    """Apply the files in `out`, and make them ready for what is still to be marked.

    Marks that `results` already have are replaced. A bad file raises, and nothing is written.
    """
    from fairdraw.grading.sheets import Sheet, write_overrides

    recorded = read_scores(out).submissions if (out / RESULTS).exists() else []
    try:
        decisions = Decisions(out, results.submissions, assignment.manual, recorded)
        marked = _marked(results, decisions)
        sheet = Sheet(out, decisions)
        rewritten = sheet.update(results.submissions, paths, _answer_reader(assignment))
    except InputError as error:
        raise InputError(f"{error} The grading is kept: run the same command again.") from None
    write_overrides(out, decisions)
    return replace(marked, rewritten=rewritten)


def current_scores(folder: Path) -> Scores:
    """The last run's scores, with the marks as they stand now."""
    return _refreshed(read_scores(folder), folder)


def current_results(folder: Path) -> Results:
    """The last run's results in full, with the marks as they stand now."""
    read_scores(folder)  # It names whatever is wrong with the folder.
    try:
        return _refreshed(from_json((folder / RESULTS).read_bytes()), folder)
    except ValueError as error:
        raise InputError(f"{folder / RESULTS}: {error}.") from None


def _refreshed(graded: Class, folder: Path) -> Class:
    items = {mark.item: mark.max_score for each in graded.submissions for mark in each.marks}
    return _marked(graded, Decisions(folder, graded.submissions, items, graded.submissions))


def _marked(graded: Class, decisions: Decisions) -> Class:
    marked = [_decided(s, decisions.by_id[s.id], decisions.items) for s in graded.submissions]
    return replace(graded, submissions=marked)


def _decided(submission: Submission, decision: Decision, items: Mapping[str, float]) -> Submission:
    exercises = [
        _overridden(each, decision) if each.override or each.id in decision.overrides else each
        for each in submission.exercises
    ]
    marks = [
        replace(decision.marks[item], max_score=most)
        if item in decision.marks
        else Mark(item=item, score=None, max_score=most)
        for item, most in items.items()
    ]
    scores = [each.score for each in exercises] + [mark.score for mark in marks]
    return replace(
        submission,
        exercises=exercises,
        marks=marks,
        comment=decision.comment,
        score=None if None in scores else round(sum(filter(None, scores), 0.0), 6),
        max_score=round(sum([each.max_score for each in exercises], sum(items.values(), 0.0)), 6),
    )


def _overridden(exercise: Exercise, decision: Decision) -> Exercise:
    automatic = exercise.override.automatic if exercise.override else exercise.score
    if exercise.id not in decision.overrides:
        return replace(exercise, score=automatic, override=None)
    score, reason = decision.overrides[exercise.id]
    return replace(exercise, score=score, override=Override(automatic=automatic, reason=reason))


def _answer_reader(assignment: "Assignment") -> Callable[[Path], str]:
    """Most regrades read no answers, so the release's words are gathered only when needed."""
    from fairdraw.submissions.prose import Given, written_answers

    @cache
    def given() -> Given:
        from fairdraw.publish.handouts import handouts

        return Given(handouts(assignment))

    ignored = {"requirements.txt", *(Path(name).name for name in assignment.data_files)}
    return lambda path: written_answers(path, given(), ignored)
