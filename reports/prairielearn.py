"""One submission as the `results.json` of a PrairieLearn external grader."""

from typing import Any

import msgspec

from fairdraw.reports.notices import earned, feedback, heading, notices
from fairdraw.reports.records import Results, SubmissionResult

#: A file above 1 MiB fails the job. A character takes at most 4 bytes, and the rest needs room too.
_FEEDBACK_CHARACTERS = 200_000


def results_json(results: Results) -> bytes:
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
    """What is not gradable earns nothing, and costs the student no attempt.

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
