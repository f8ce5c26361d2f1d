"""Whose fault it is when an answer lacks a package or a newer language.

It is the grader's, and the answer is left ungraded, unless the assignment declares its packages
and this is not one of them.
"""

import re
from collections.abc import Sequence
from importlib.util import find_spec

from msgspec.structs import replace

from fairdraw.assignment.packages import Packages
from fairdraw.reports.records import ExerciseResult, Need
from fairdraw.submissions.program import Language


def allowed_packages(declared: Packages | None, language: Language) -> list[str] | None:
    """What a worker lets the student's code load. None allows anything."""
    if not declared:
        return None
    allowed = declared.allowed_in_r() if language == "r" else declared.allowed_in_python()
    return None if allowed is None else sorted(allowed)


def with_needs(
    result: ExerciseResult, needs: Sequence[Need], declared: Packages | None = None
) -> ExerciseResult:
    """The result of one part of an exercise, given what its runner found to be lacking."""
    if result.outcome == "passed" or not needs:
        return result
    lacking = list(dict.fromkeys(fair for need in needs for fair in _lacking(need, declared)))
    if not lacking:
        message = f"{result.message} The assignment does not allow {_listed(needs)}."
        return replace(result, message=message)
    why = "grading does not run" if any(n.compiler for n in lacking) else "this machine lacks"
    return ExerciseResult(
        id=result.id,
        outcome="ungraded",
        score=None,
        max_score=result.max_score,
        message=f"This needs {_listed(lacking)}, which {why}, so it has no score yet.",
        location=result.location,
        notes=result.notes,
        needs=lacking,
    )


def _lacking(need: Need, declared: Packages | None) -> list[Need]:
    """What the grader must get to meet a need. Nothing, if the assignment rules it out."""
    allowed = allowed_packages(declared, need.language)
    if not declared or allowed is None or need.package is None or need.package in allowed:
        return [need]
    # A package's modules, such as scikit-learn's `sklearn`, are unknown until it is installed.
    if need.language == "python" and "." not in need.package and not find_spec(need.package):
        return [Need("python", re.split(r"[^\w.-]", name)[0]) for name in declared.not_installed()]
    return []


def _listed(needs: Sequence[Need]) -> str:
    return " and ".join(map(str, needs))
