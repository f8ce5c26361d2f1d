"""One submission as Gradescope's `results.json`."""

from typing import Any

import msgspec

from fairdraw.reports.notices import earned, feedback, heading, notices
from fairdraw.reports.records import ExerciseResult, Results


def results_json(results: Results) -> bytes:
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
        "tests": [_test(result) for result in submission.exercises],
    }
    return msgspec.json.encode(document)


def _test(result: ExerciseResult) -> dict[str, Any]:
    scores = {} if result.score is None else {"score": result.score, "max_score": result.max_score}
    status = "passed" if result.outcome == "passed" else "failed"
    return {"name": heading(result), "status": status, **scores, "output": feedback(result)}
