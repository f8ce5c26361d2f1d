"""What follows when an answer overwrites its arguments: a note or, where it matters, a failure."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from msgspec import structs

from fairdraw.checks.brief import listed
from fairdraw.checks.compiled import Check
from fairdraw.checks.exercise import Exercise, Kind
from fairdraw.checks.snippets import CALL, Variable, literal, snippet
from fairdraw.reports.records import Difference, ExerciseResult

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
    result: ExerciseResult, check: Check[Any], overwritten: Collection[str]
) -> ExerciseResult:
    """The result out of one point, given the arguments that the function changed in place."""
    brief = check.brief
    changed = [name for name in brief.parameters if name in overwritten]
    if not changed:
        return result
    needed = [name for name in changed if name in brief.preserved]
    if needed and result.outcome == "passed":
        message = (
            f"{brief.id} returns the right result, but overwrites {_quoted(needed)}, which its"
            " caller still needs."
        )
        return brief.result(
            "failed",
            message,
            _CREDIT,
            diagnosis=_ADVICE.format(name=needed[0]),
            differences=[Difference("overwritten", name) for name in needed],
            draws=result.draws,
            call=_before_and_after(check, needed[0]),
        )
    note = f"Your function overwrites {_quoted(changed)}. {_ADVICE.format(name=changed[0])}"
    if result.outcome == "passed":
        note += " It costs no points here."
    return structs.replace(result, notes=[*result.notes, note])


def _before_and_after(check: Check[Any], name: str) -> str | None:
    """A snippet that prints an argument once the function has had it."""
    for arguments in check.inputs():
        if given := name in arguments and literal(arguments[name]):
            script = (
                f"given = {given}\n{CALL}\n"
                f'print("Yours leaves {name} as:", given)\nprint("Right, as it was:", {given})'
            )
            return snippet(check.brief, {"size": 5, **arguments, name: Variable("given")}, script)
    return None


def _quoted(names: list[str]) -> str:
    return listed([f"`{name}`" for name in names])
