"""`grades.csv`, for a spreadsheet or a gradebook."""

import re

from fairdraw.reports import overview
from fairdraw.reports.records import Results
from fairdraw.reports.text import printable

# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[-=+@＝＋－＠])""")


def grades_csv(results: Results) -> bytes:
    import pandas as pd  # Slow to import, and `check` never needs it.

    rows = [
        [
            _label(submission.id),
            *(_score(result.score) if result else "" for result in exercises),
            _score(submission.score),
            _score(submission.max_score),
        ]
        for submission, exercises in overview.score_table(results)
    ]
    columns = ["id", *map(_label, overview.exercise_ids(results)), "score", "max_score"]
    table = pd.DataFrame(rows, columns=columns).to_csv(index=False, lineterminator="\r\n")
    # Excel reads UTF-8 only after a byte-order mark, which some other programs stumble on.
    return table.encode("ascii" if table.isascii() else "utf-8-sig")


def _label(text: str) -> str:
    return _FORMULA.sub("'", printable(text))


def _score(score: float | None) -> str:
    """A word for no score, because a formula takes an empty cell for 0."""
    return "ungraded" if score is None else f"{round(score, 6):.15g}"
