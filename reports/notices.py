"""What every platform tells a student. A platform has no empty score, so words must stand in."""

from fairdraw.reports.records import ExerciseResult, SubmissionResult
from fairdraw.reports.text import OUTCOMES, explain, points, printable


def earned(submission: SubmissionResult) -> float:
    """The points for what was graded."""
    return round(sum(result.score or 0.0 for result in submission.exercises), 6)


def heading(result: ExerciseResult) -> str:
    word = "NOT GRADED" if result.score is None else OUTCOMES[result.outcome][1].lower()
    return f"{printable(result.id)}: {word}"


def feedback(result: ExerciseResult, length: int = 8000) -> str:
    return cut(explain(result), length)


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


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
