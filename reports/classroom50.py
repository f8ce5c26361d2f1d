"""One submission as Classroom 50's `result.json`, and as the text of its release."""

import math
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from fairdraw.reports.github import escaped, step_summary
from fairdraw.reports.notices import heading, notices
from fairdraw.reports.records import ExerciseResult, Results, SubmissionResult

#: GitHub refuses a release whose text is longer than 125,000 characters. Notices follow this.
_BODY_BYTES = 100_000


def result_json(results: Results, environment: Mapping[str, str]) -> bytes:
    """The runner puts its own values in `owner`, `assignment_type` and `datetime`."""
    (submission,) = results.submissions
    scale = _scale(submission)
    tests = [_test(result, scale) for result in submission.exercises]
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
        **{key: sum(test[key] for test in tests) for key in ("score", "max-score")},
        "tests": tests,
    }
    return msgspec.json.encode(document)


def release_body(results: Results) -> str:
    (submission,) = results.submissions
    remarks = notices(submission)
    if (scale := _scale(submission)) > 1:
        remarks.append(f"Classroom 50 takes whole numbers, so it shows {scale} for each point.")
    return step_summary(results, _BODY_BYTES) + "".join(f"\n{escaped(r)}\n" for r in remarks)


def _test(result: ExerciseResult, scale: int) -> dict[str, Any]:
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
    """Scores must be integers. The unit rests on the maxima alone, so it is the same for all."""
    for scale in 1, 10:
        if all(round(r.max_score * scale, 4) % 1 == 0 for r in submission.exercises):
            return scale
    return 100
