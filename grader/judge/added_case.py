"""Sees that a case which was added to the lecturer's own calls fails no right answer.

The sheet may have asked for only the one value, or have stated a range in its prose. So an answer
that is right on all the lecturer's calls passes if it has no parameter for what the added case
varies. It waits for the instructor if it may be right wherever the sheet asks it to be.
"""

from collections.abc import Callable
from dataclasses import replace as altered
from functools import lru_cache

from msgspec.structs import replace

from fairdraw.assignment.solutions.helper_calls import same
from fairdraw.assignment.tasks import Task
from fairdraw.checks.brief import Brief, listed
from fairdraw.checks.calls import show_call
from fairdraw.judge.running import ProgramJudge
from fairdraw.reports.records import ExerciseResult
from fairdraw.submissions.project import variables_in_call


def reconsidered(
    task: Task,
    result: ExerciseResult,
    on_own_calls: Callable[[Task], ExerciseResult],
    has_template: bool,
) -> ExerciseResult:
    """What stands, given the `result` on all cases. A template showed every parameter."""
    brief = task.exercise.brief
    if result.outcome in ("passed", "ungraded") or not _varied(brief):
        return result
    is_by_name = result.binding is not None and result.binding.found_by == "name"
    may_be_built_in = not has_template and (not is_by_name or bool(_left_out(brief, result)))
    may_be_in_range = _may_be_right_in_range(task, result)
    if not (may_be_built_in or may_be_in_range):
        return result
    again = on_own_calls(task)
    if again.outcome != "passed":
        return result
    names = _left_out(brief, again)
    if names and may_be_built_in:
        doubt = f"It takes no {listed(names)}, so it was tried only on your own calls."
        return replace(again, doubt=f"{doubt} {again.doubt or ''}".strip())
    if names or not may_be_in_range:
        return result
    return brief.result(
        "ungraded",
        "It is right on the sheet's own calls, but not on one more, so the instructor must decide.",
        binding=again.binding,
        doubt=f"It fails only on the case that was added: {result.message} If the sheet rules"
        " that case out, write your own `cases`. If not, override its score.",
    )


@lru_cache(1)
def without_added_cases(judge: ProgramJudge) -> ProgramJudge:
    """A judge that has only the lecturer's own calls."""
    tasks = []
    for task in judge.assignment.tasks:
        if _varied(task.exercise.brief):
            brief = altered(task.exercise.brief, added_case=None)
            exercise = task.declared.altered(cases=_own_cases(task), brief=brief)
            task = altered(task, exercise=exercise)
        tasks.append(altered(task, find_lines=False))
    return ProgramJudge(altered(judge.assignment, tasks=tasks), judge.seed, prepare=())


def _varied(brief: Brief) -> dict[str, object]:
    """The added case's own values, less any that the assignment has fixed since."""
    values = brief.added_case.values if brief.added_case else {}
    return {name: value for name, value in values.items() if name not in brief.fixed}


def _own_cases(task: Task) -> list[dict[str, object]]:
    added = _varied(task.exercise.brief)
    return [case for case in task.declared.cases if not same({n: case[n] for n in added}, added)]


def _left_out(brief: Brief, result: ExerciseResult) -> list[str]:
    """The arguments that the added case varies, and that an answer's call does not pass."""
    passed = variables_in_call(result.binding.call if result.binding else "", "python")
    return [f"`{name}`" for name in sorted(_varied(brief).keys() - passed)]


def _may_be_right_in_range(task: Task, result: ExerciseResult) -> bool:
    """Whether a failure may be no more than that of a value which the sheet rules out."""
    brief = task.exercise.brief
    assert brief.added_case
    if result.outcome == "missing" or result.withheld:
        return False
    if result.subject in [show_call(brief, case) for case in _own_cases(task)]:
        return False
    if result.outcome != "failed":  # A careful answer refuses such a value.
        return True
    return brief.added_case.may_be_out_of_range and not (result.diagnosis or result.score)
