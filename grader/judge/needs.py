"""Whose fault it is when an answer lacks a package or a newer language.

It is the grader's, and the answer is left ungraded, unless the assignment declares its packages
and this is not one of them.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from fairdraw.assignment.tasks import Assignment
from fairdraw.reports.records import ExerciseResult, Need
from fairdraw.submissions.program import Language


def allowed_packages(assignment: Assignment, language: Language) -> list[str] | None:
    """What a worker lets the student's code load. None allows anything."""
    declared = assignment.packages
    if not declared:
        return None
    allowed = declared.allowed_in_r() if language == "r" else declared.allowed_in_python()
    return None if allowed is None else sorted(allowed)


def with_needs(
    result: ExerciseResult, needs: Sequence[Need], allowed: Sequence[str] | None = None
) -> ExerciseResult:
    """The result of one part of an exercise, given what its runner found to be lacking."""
    if result.outcome == "passed" or not needs:
        return result
    fair = [n for n in needs if n.package is None or allowed is None or n.package in allowed]
    if not fair:
        message = f"{result.message} The assignment does not allow {_listed(needs)}."
        return replace(result, message=message)
    return ExerciseResult(
        id=result.id,
        outcome="ungraded",
        score=None,
        max_score=result.max_score,
        message=f"This needs {_listed(fair)}, which this machine lacks, so it has no score yet.",
        location=result.location,
        notes=result.notes,
        needs=fair,
    )


def _listed(needs: Sequence[Need]) -> str:
    return " and ".join(map(str, needs))
