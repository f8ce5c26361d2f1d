"""One submission's results in the formats of Gradescope, PrairieLearn and Classroom 50.

A platform has no empty score, so words must stand in for what was not graded.
"""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from fairdraw.reports.ci import escaped, step_summary
from fairdraw.reports.records import ExerciseResult, Results, SubmissionResult
from fairdraw.reports.text import OUTCOMES, feedback, points, printable


def gradescope_json(results: Results) -> bytes:
    (submission,) = results.submissions
    document = {
        # With a score here, a test that was not graded may go without one.
        "score": earned(submission),
        "output": "\n".join(notices(submission)),
        # The default would read this text as HTML.
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "extra_data": {"ungraded": [r.id for r in submission.exercises if r.score is None]},
        "tests": [_gradescope_test(result) for result in submission.exercises],
    }
    return msgspec.json.encode(document)


def _gradescope_test(result: ExerciseResult) -> dict[str, Any]:
    scores = {} if result.score is None else {"score": result.score, "max_score": result.max_score}
    status = "passed" if result.outcome == "passed" else "failed"
    return {"name": heading(result), "status": status, **scores, "output": feedback(result)}


#: A file above 1 MiB fails the job. A character takes at most 4 bytes, and the rest needs room too.
_FEEDBACK_CHARACTERS = 200_000


def prairielearn_json(results: Results) -> bytes:
    (submission,) = results.submissions
    length = min(8000, _FEEDBACK_CHARACTERS // len(submission.exercises))
    tests = [
        {
            "name": heading(result),
            # Without a number here, PrairieLearn shows the points of no test.
            "points": result.score or 0.0,
            "max_points": result.max_score,
            "message": feedback(result, length),
        }
        for result in submission.exercises
    ]
    return msgspec.json.encode(_standing(submission) | {"tests": tests})


def _standing(submission: SubmissionResult) -> dict[str, Any]:
    """The fields of PrairieLearn's results that give the score, or say that there is none.

    What is not gradable earns nothing, and costs the student no attempt.

    That is for a fault of ours, or when nothing was graded. Were it for any ungraded exercise, one
    unreadable file would buy free feedback on the others.
    """
    exercises = submission.exercises
    if any(r.grader_fault for r in exercises) or all(r.score is None for r in exercises):
        error = "This could not be graded, and has cost you no attempt. The tests below say why."
        return {"gradable": False, "format_errors": [error]}
    if submission.max_score:
        score = min(earned(submission) / submission.max_score, 1.0)
    else:
        score = sum(result.outcome == "passed" for result in exercises) / len(exercises)
    return {"gradable": True, "score": score, "message": "\n".join(notices(submission))}


#: GitHub refuses a release whose text is longer than 125,000 characters. Notices follow this.
_BODY_BYTES = 100_000


def classroom50_json(results: Results, environment: Mapping[str, str]) -> bytes:
    """Classroom 50's results.

    Its runner puts its own values in `owner`, `assignment_type` and `datetime`.
    """
    (submission,) = results.submissions
    scale = _scale(submission)
    tests = [_classroom50_test(result, scale) for result in submission.exercises]
    document = {
        "schema": "classroom50/result/v1",
        "classroom": environment["CLASSROOM"],
        "assignment": environment["ASSIGNMENT"],
        "assignment_type": environment["ASSIGNMENT_TYPE"],
        "owner": environment["OWNER"],
        "submission": environment["SUBMISSION_TAG"],
        "commit": environment["COMMIT_URL"],
        "release": environment["RELEASE_URL"],
        "review": environment.get("REVIEW_URL") or environment["COMMIT_URL"],
        "datetime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "score": sum(test["score"] for test in tests),
        "max-score": sum(test["max-score"] for test in tests),
        "tests": tests,
    }
    return msgspec.json.encode(document)


def classroom50_release_body(results: Results) -> str:
    (submission,) = results.submissions
    remarks = notices(submission)
    if (scale := _scale(submission)) > 1:
        remarks.append(f"Classroom 50 takes whole numbers, so it shows {scale} for each point.")
    return step_summary(results, _BODY_BYTES) + "".join(f"\n{escaped(r)}\n" for r in remarks)


def _classroom50_test(result: ExerciseResult, scale: int) -> dict[str, Any]:
    return {
        # The top level allows no key of ours, and only a test's name is sure to be shown.
        "test-name": f"{heading(result)} (provisional)",
        "passed": result.outcome == "passed",
        "score": math.floor(round((result.score or 0) * scale, 4)),
        "max-score": math.floor(round(result.max_score * scale, 4)),
        "outcome": result.outcome,
        "points": result.score,
        "provisional": True,
    }


def _scale(submission: SubmissionResult) -> int:
    """The factor that turns scores into the integers that the platform needs.

    It rests on the maxima alone, so it is the same for all.
    """
    for scale in 1, 10:
        if all(round(r.max_score * scale, 4) % 1 == 0 for r in submission.exercises):
            return scale
    return 100


def earned(submission: SubmissionResult) -> float:
    """The points for what was graded."""
    return round(sum(result.score or 0.0 for result in submission.exercises), 6)


def heading(result: ExerciseResult) -> str:
    word = "NOT GRADED" if result.score is None else OUTCOMES[result.outcome][1].lower()
    return f"{printable(result.id)}: {word}"


def notices(submission: SubmissionResult) -> list[str]:
    """What the score leaves out."""
    ungraded = [(r.id, r.max_score) for r in submission.exercises if r.score is None]
    by_hand = [(mark.item, mark.max_score) for mark in submission.marks]
    kinds = [
        ("THIS SCORE IS INCOMPLETE. It counts nothing yet for what was not graded", ungraded),
        ("Marked by hand, and not part of this score", by_hand),
    ]
    return [f"{words}: {_listed(items)}." for words, items in kinds if items]


def _listed(items: list[tuple[str, float]]) -> str:
    return ", ".join(f"{printable(name)} (worth {points(worth)})" for name, worth in items)
