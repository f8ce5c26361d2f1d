"""Results as plain text, and the means to keep users' text from acting on what displays it."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal

from fairdraw.reports.records import Comparison, ExerciseResult, Outcome, Person, SubmissionResult

#: A symbol and a word for each outcome, so that none is told by colour alone.
OUTCOMES: dict[Outcome, tuple[str, str]] = {
    "passed": ("✓", "Passed"),
    "failed": ("✗", "Failed"),
    "missing": ("○", "Missing"),
    "crashed": ("!", "Crashed"),
    "timeout": ("…", "Timed out"),
    "ungraded": ("?", "Ungraded"),
}
CUT_SHORT = "Time ran out before all the planned draws were made, so this pass rules out less."

Role = Literal["message", "diagnosis", "warning", "detail", "aside"]

# Controls, Unicode's line separators, bidirectional controls, and what UTF-8 or XML cannot hold.
_ACTIVE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029"
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# CI runners obey `##[name]` and `##vso[name]` anywhere, and `::name::` at the start of a line,
# where wrapping may put it. A slice such as `x[::2]` names no command, and is left as it is.
_COMMAND = re.compile(
    r"##(?=\[|vso\[)|(?<!:):{2,}+(?=[a-z-]{3,}(?:::|\s|$))|^\s*+:{2,}", re.IGNORECASE
)


def visible(text: str) -> str:
    """Spell out, as Python would, each character that acts instead of showing. Lines stay."""
    if text.replace("\n", "").isprintable():  # Far quicker than searching a whole page.
        return text
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def printable(text: str) -> str:
    """`text` as one line that neither a terminal nor a CI log will act on."""
    line = visible(text).replace("\r", r"\r").replace("\n", r"\n").expandtabs(4)
    return _COMMAND.sub(lambda found: re.sub(r"(?<=[:#])(?=[:#])", " ", found[0]), line)


def printable_lines(text: str) -> list[str]:
    return [printable(line) for line in visible(text).splitlines()]


def points(score: float) -> str:
    return f"{round(score, 3):.10g}"


def signed(change: float) -> str:
    return f"{'−' if change < 0 else '+'}{points(abs(change))}" if change else "0"


def round_step(least: Decimal) -> Decimal:
    steps = (Decimal(digit).scaleb(least.adjusted()) for digit in (1, 2, 5, 10))
    return next(step for step in steps if step >= least)


def worth(score: float) -> str:
    return "1 point" if score == 1 else f"{points(score)} points"


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def percent(share: float, digits: int = 10) -> str:
    return f"{100 * share:.{digits}g}%"


def some_of(names: list[str], most: int = 5) -> str:
    """The first few, and how many more there are."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed


def id_and_name(person: Person) -> str:
    if person.name not in ("", person.id):
        return f"{person.id} ({person.name})"
    return person.id


def name_of(submission: SubmissionResult) -> str:
    """The names of those who handed it in, or else its id."""
    people = submission.hand_in.people if submission.hand_in else []
    return ", ".join(person.name for person in people if person.name) or submission.id


def what_was_graded(result: ExerciseResult) -> str | None:
    """Which function was taken for the answer and how it was called, unless its name said so."""
    binding = result.binding
    if not binding or binding.found_by == "name":
        return None
    sentence = f"Graded `{binding.call}`"
    if binding.location:
        sentence += f", from {binding.location}"
    if binding.found_by == "instructor":
        sentence += ", as the instructor chose"
    return f"{sentence}."


def location_heading(result: ExerciseResult) -> str:
    if result.line_is_faulty:
        return "Look at this line"
    return "Where it was running" if result.outcome == "timeout" else "Your code"


def cause(result: ExerciseResult) -> str:
    return (
        f"This fails only because it calls your answer to `{result.caused_by}`, which is wrong."
        " Mend that, and check this one again."
    )


def how_many_draws(result: ExerciseResult) -> str:
    """Why a plot's counts are not the number of draws that the verdict took."""
    sentence = f"The verdict took {counted(result.draws, 'run' if result.margin else 'draw')}"
    if result.draws_examined > result.draws:
        sentence += f", and describing the fault {result.draws_examined:,} in all"
    return f"{sentence}. Each plot shows those for the arguments that it names."


def explain(result: ExerciseResult) -> str:
    """What was observed and why, as a failed `assert verdict` shows it."""
    return "\n".join(line for _, line in explanation(result))


def explanation(result: ExerciseResult) -> Iterator[tuple[Role, str]]:
    """The printable lines of `explain`, each with the part that it plays."""
    for role, passage in _passages(result):
        for line in printable_lines(passage):
            yield role, line


def _passages(result: ExerciseResult) -> Iterator[tuple[Role, str]]:
    if graded := what_was_graded(result):
        yield "detail", graded
    yield "message", result.message
    if result.diagnosis:
        yield "diagnosis", f"Likely mistake: {result.diagnosis}"
    if result.caused_by:
        yield "diagnosis", cause(result)
    if result.cut_short:
        yield "warning", CUT_SHORT
    if result.ruled_out:
        yield "message", result.ruled_out
    if result.location:
        lead = "Look at" if result.line_is_faulty else "In"
        if result.outcome == "timeout" and not result.line_is_faulty:
            lead = "It was running in"
        ending = ":" if result.location.code else "."
        yield "detail", f"{lead} {result.location}{ending}"
        yield "detail", _gutter(result.location.code.strip())
    for figure in result.evidence:
        if isinstance(figure, Comparison) and result.outcome != "passed":
            yield "detail", _comparison(figure)
    if result.call:
        yield "detail", f"To see it yourself:\n{_gutter(result.call)}"
    for note in result.notes:
        yield "aside", f"Note: {note}"
    if result.output.strip():
        yield "aside", f"It printed:\n{_gutter(result.output.rstrip())}"


def _comparison(figure: Comparison) -> str:
    rows = [(f"{name} = ", value) for name, value in figure.arguments.items()]
    rows += [("expected: ", figure.expected), ("returned: ", figure.returned)]
    lines = [label + value.replace("\n", "\n" + " " * len(label)) for label, value in rows]
    return f"{figure.subject}:\n" + _gutter("\n".join(lines))


def _gutter(text: str) -> str:
    """Set quoted text apart, so that it cannot pass for a line of the report."""
    return "\n".join(f"  | {line}" for line in visible(text).splitlines())


def feedback(result: ExerciseResult, length: int = 8000) -> str:
    return cut(explain(result), length)


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def not_checked(id: str, rule: str) -> str:
    """For the instructor: a rule of an exercise's statement that no check enforces."""
    return f"Not checked, in {id}: {rule}."
