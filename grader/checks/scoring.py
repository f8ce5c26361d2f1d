"""Joins the results of an exercise's parts into one, and keeps hidden cases out of it."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from fairdraw.checks.compiled import Part
from fairdraw.reports.records import ExerciseResult

_HIDDEN = {
    "timeout": "It ran out of time on a hidden check.",
    "crashed": "It crashed on a hidden check.",
}
_HIDDEN_UNGRADED = "On a hidden check it needs what this machine lacks, so it has no score yet."


def judge_parts(
    parts: Sequence[Part], judge: Callable[[Part], ExerciseResult], show_hidden: bool
) -> ExerciseResult:
    """The result out of one point, in the words of the first part that did not pass."""
    first = judge(parts[0])
    if len(parts) == 1 or first.outcome in ("missing", "ungraded"):
        return first
    judged, credit, earned = [(parts[0], first)], first.score or 0.0, 0.0
    for part in parts[1:]:
        if part.weight or credit:  # Else it could change nothing.
            judged.append((part, result := judge(part)))
            if result.outcome == "ungraded":
                if part.hidden and not show_hidden:
                    return replace(result, message=_HIDDEN_UNGRADED, location=None, notes=[])
                return result
            if part.weight:
                earned += part.weight * (result.score or 0.0)
            else:
                credit = min(credit, result.score or 0.0)

    draws = sum(result.draws for _, result in judged)
    failures = [
        _without_details(result) if part.hidden and not show_hidden else result
        for part, result in judged
        if result.outcome != "passed"
    ]
    if not failures:
        others = dict.fromkeys("the hidden checks" if p.hidden else p.name for p in parts[1:])
        cut_short = any(result.cut_short for _, result in judged)
        message = f"{first.message} It also passed {' and '.join(others)}."
        return replace(first, message=message, cut_short=cut_short, draws=draws)
    rest = 1 - sum(part.weight or 0.0 for part in parts)
    return replace(
        failures[0],
        score=earned + rest * credit,
        message=" ".join(dict.fromkeys(failure.message for failure in failures)),
        withheld=next((failure.withheld for failure in failures if failure.withheld), None),
        draws=draws,
    )


def _without_details(result: ExerciseResult) -> ExerciseResult:
    """Nothing that the code said or did is shown, since any of it could spell out its inputs."""
    return ExerciseResult(
        id=result.id,
        outcome=result.outcome if result.outcome in _HIDDEN else "failed",
        score=result.score,
        max_score=result.max_score,
        message=_HIDDEN.get(result.outcome, "It failed a hidden check."),
        withheld=result,
    )
