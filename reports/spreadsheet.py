"""`grades.csv`, and the means to keep users' text from acting in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from fairdraw.reports import overview
from fairdraw.reports.records import Results, SubmissionResult
from fairdraw.reports.text import printable, visible

#: A pattern for the characters with which a spreadsheet takes a cell for a formula.
FORMULA_START = "[-=+@＝＋－＠]"
# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
_FORMULA = re.compile(rf"""(?:^|(?<=;))(?=[\s"]*{FORMULA_START})""")
_AFTER_COMMA = re.compile(rf""",(?="*{FORMULA_START})""")


def grades_csv(results: Results) -> bytes:
    items = list(dict.fromkeys(mark.item for each in results.submissions for mark in each.marks))
    rows = [["id", *map(as_text, [*overview.exercise_ids(results), *items]), "score", "max_score"]]
    for submission, exercises in overview.score_table(results):
        scores = [as_score(result.score) if result else "" for result in exercises]
        scores += _marks(submission, items)
        total = as_score(submission.score, "unmarked" if _is_graded(submission) else "ungraded")
        rows.append([as_text(submission.id), *scores, total, as_score(submission.max_score)])
    return to_csv(rows)


def to_csv(rows: Iterable[Sequence[str]]) -> bytes:
    table = io.StringIO()
    csv.writer(table).writerows(rows)
    text = table.getvalue()
    # Excel reads UTF-8 only after a byte-order mark, which some other programs stumble on.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def as_text(text: str) -> str:
    """One line that no spreadsheet takes for a formula."""
    return _FORMULA.sub("'", printable(text))


def as_passage(text: str) -> str:
    """Lines that stay text even if the file is split at the wrong separator, or at every line."""
    lines = _AFTER_COMMA.sub(", ", visible(text)).expandtabs(4).splitlines()
    return "\n".join(_FORMULA.sub("'", re.sub(r"^ *[-+] ", "• ", line.rstrip())) for line in lines)


def as_score(score: float | None, otherwise: str = "ungraded") -> str:
    """A word for no score, because a formula takes an empty cell for 0."""
    return otherwise if score is None else f"{round(score, 6):.15g}"


def _is_graded(submission: SubmissionResult) -> bool:
    return all(result.score is not None for result in submission.exercises)


def _marks(submission: SubmissionResult, items: list[str]) -> list[str]:
    scores = {mark.item: mark.score for mark in submission.marks}
    return [as_score(scores.get(item), "unmarked") for item in items]
