"""What follows when an answer overwrites its arguments: a note or, where it matters, a failure."""

from collections.abc import Callable, Collection
from dataclasses import replace

from msgspec import structs

from fairdraw.checks.brief import Brief, listed
from fairdraw.checks.exercise import Exercise, Kind
from fairdraw.reports.records import ExerciseResult

#: What an answer earns that is right, but overwrites what its caller still needs.
_CREDIT = 0.5
_ADVICE = (
    "`+=`, `x[i] = …`, `sort` and `shuffle` change the caller's array, also after `y = x`."
    " Begin with a copy, as in `{name} = {name}.copy()`."
)


def preserves(*names: str) -> Callable[[Kind], Kind]:
    """Require that the exercise declared below leaves these arguments as it found them.

    The statement gains a sentence that says so. To overwrite any other argument earns only a note.
    """

    def declare(exercise: Kind) -> Kind:
        if not isinstance(exercise, Exercise):
            raise TypeError("@preserves goes above the decorator that declares the exercise")
        for name in names:
            if name not in exercise.parameters:
                raise ValueError(f"@preserves names {name!r}, which {exercise.id} does not take")
        exercise.brief = replace(exercise.brief, preserved=frozenset(names))
        return exercise

    return declare


def with_overwritten(
    result: ExerciseResult, brief: Brief, overwritten: Collection[str]
) -> ExerciseResult:
    """The result out of one point, given the arguments that the function changed in place."""
    changed = [name for name in brief.parameters if name in overwritten]
    if not changed:
        return result
    needed = [name for name in changed if name in brief.preserved]
    if needed and result.outcome == "passed":
        message = (
            f"{brief.id} returns the right result, but overwrites {_quoted(needed)}, which its"
            " caller still needs."
        )
        diagnosis = _ADVICE.format(name=needed[0])
        return brief.result("failed", message, _CREDIT, diagnosis=diagnosis, draws=result.draws)
    note = f"Your function overwrites {_quoted(changed)}. {_ADVICE.format(name=changed[0])}"
    if result.outcome == "passed":
        note += " It costs no points here."
    return structs.replace(result, notes=[*result.notes, note])


def _quoted(names: list[str]) -> str:
    return listed([f"`{name}`" for name in names])
