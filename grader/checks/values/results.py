"""Turns wrong values into a result: what was seen, in words, a figure and a snippet."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fairdraw.checks.brief import Brief, listed
from fairdraw.checks.calls import show_call, show_value
from fairdraw.checks.exercise import Body
from fairdraw.checks.snippets import CALL, Variable, literal, rounded, snippet
from fairdraw.checks.values.differences import (
    ExampleResult,
    departure,
    part_names,
    right_parts,
    wrong_parts,
)
from fairdraw.checks.values.examples import Example, as_value
from fairdraw.checks.values.probes import Probe
from fairdraw.reports.differences import ordinal, quoted
from fairdraw.reports.records import Comparison, Curves, Difference, Evidence, ExerciseResult
from fairdraw.stats.draws import FloatArray

_MOST_POINTS = 200
#: A result with fewer entries is as easily read as drawn, and one with more is not printed whole.
_LEAST_POINTS = 6
_MOST_PRINTED = 12


def failure(
    brief: Brief,
    shown: ExampleResult,
    returned: Sequence[ExampleResult],
    plot: Body | None,
    preface: str = "",
    named: Sequence[Difference] = (),
    **details: Any,
) -> ExerciseResult:
    """The result that shows one of all that was `returned`. `named` is what the diagnosis says."""
    example, call = shown.example, show_call(brief, shown.example.arguments)
    names = part_names(brief.result_names, len(shown.result))
    right = right_parts(returned) if len(names) > 1 else []
    differences = [Difference("right", names[part]) for part in right]
    if example.compare:
        got, wanted = first_wrong(shown)
        seen = (
            "returned values that no right answer gives. Once they are put in a standard form,"
            f" one of them is {contrasted(got, wanted)}"
        )
        differences.insert(0, Difference("wrong", "", _finite(got)))
        figures, code = _curves(call, plot, shown), side_by_side(brief, example)
    else:
        part = wrong_parts([shown])[0]
        index = tuple(np.argwhere(shown.wrong_entries(part))[0].tolist())
        got, wanted = shown.result[part][index], shown.right[part][index]
        seen = f"returned {contrasted(got, wanted, _place(index, names[part]))}"
        others = [Difference("wrong", names[p]) for p in wrong_parts(returned) if p != part]
        differences = [Difference("wrong", names[part], _finite(got)), *others, *differences]
        if departs := departure(returned, part, names[part]):
            differences.append(departs)
        figures = _curves(call, plot, shown) or _entries(call, shown, part, names[part])
        code = _entry_beside_right(brief, shown, part, index, names[part])
    sentences = [f"{preface}{call} {seen}.", *_scope(differences), *_elsewhere(brief, returned)]
    details.setdefault("call", code)
    return brief.result(
        "failed",
        " ".join(sentences),
        subject=call,
        differences=[*differences, *named],
        evidence=[
            comparison(brief, example, show_value(as_value(shown.result)), show_value(got)),
            *_gap(figures),
            *figures,
        ],
        **details,
    )


def first_wrong(shown: ExampleResult) -> tuple[float, float]:
    """The first value that is wrong, as it is compared, and the right one."""
    example = shown.example
    answer, right = shown.answer, example.right[0]
    part, index = example.tolerance.mismatch(answer, right) or (0, ())
    return answer[part][index], right[part][index]


def contrasted(got: float, wanted: float, place: str = "") -> str:
    """A wrong and a right number in words, with enough digits to tell them apart."""
    for digits in range(5, 18):
        if f"{got:.{digits - 1}g}" != f"{wanted:.{digits - 1}g}":
            break
    theirs, ours = (f"{x:.0f}" if _is_whole(x) else f"{x:.{digits}g}" for x in (got, wanted))
    return f"{theirs.replace('nan', 'NaN')}{place}, where {ours} is right"


def _is_whole(number: float) -> bool:
    return bool(abs(number) < 2**53 and number % 1 == 0)


def _finite(number: float) -> float | None:
    return float(number) if np.isfinite(number) else None


def _place(index: tuple[int, ...], name: str) -> str:
    owner = f" of {quoted(name)}" if name else ""
    if not index:
        return f" as {quoted(name)}" if name else ""
    if len(index) == 1:
        return f" as the {ordinal(index[0])} entry{owner}"
    if len(index) == 2:
        return f" in the {ordinal(index[0])} row and {ordinal(index[1])} column{owner}"
    return f" at the index {list(index)}{owner}, counting from 0"


def _scope(differences: Sequence[Difference]) -> list[str]:
    """What else is wrong, and what is right, so that the student knows where not to look."""
    sentences = []
    also = [quoted(each.of) for each in differences[1:] if each.kind == "wrong"]
    right = [quoted(each.of) for each in differences if each.kind == "right"]
    if also:
        sentences.append(f"{listed(also)} {'are' if also[1:] else 'is'} wrong too.")
    if right:
        sentences.append(f"{listed(right)} {'are' if right[1:] else 'is'} right.")
    for each in differences:
        number = round(each.amount or 0)
        if each.kind == "first wrong step" and number == 1:
            sentences.append("The start is right, and the very first step goes wrong.")
        elif each.kind == "first wrong step":
            sentences.append(
                f"Step {number} is the first to go wrong, so look at what one step hands on to"
                " the next."
            )
        elif each.kind == "first wrong entry":
            sentences.append(
                f"What comes before the {ordinal(number - 1)} is right on every input."
            )
    return [sentence[0].upper() + sentence[1:] for sentence in sentences]


def _elsewhere(brief: Brief, returned: Sequence[ExampleResult]) -> list[str]:
    """A sentence that says on which inputs the function is right, if those are many."""
    right = [each.example for each in returned if each.is_right]
    wrong = [each.example for each in returned if not each.is_right]
    if len(right) < 2 or 4 * len(right) < len(returned):
        return []
    sentence = f"It is right on {len(right)} of the {len(returned)} inputs tried"
    for name in brief.passed(right[0].arguments):
        for axis, noun in enumerate(("row", "column")):
            is_thin_if_right = all(_is_thin(each.arguments[name], axis) for each in right)
            if is_thin_if_right and not any(_is_thin(each.arguments[name], axis) for each in wrong):
                return [f"{sentence}: just those in which `{name}` has a single {noun}."]
    return [f"{sentence}, so look at what is special about this one."]


def _is_thin(value: Any, axis: int) -> bool:
    return isinstance(value, np.ndarray) and value.ndim == 2 and value.shape[axis] == 1


# Snippets


def side_by_side(brief: Brief, example: Example) -> str | None:
    """A snippet that prints the whole result, and then a right one."""
    right = rounded(as_value(example.result))
    script = f'print("Yours:", {CALL})\nprint("Right:", {right})' if right else f"print({CALL})"
    return snippet(brief, example.arguments, script)


def without_effect(brief: Brief, examples: Sequence[Example], probe: Probe) -> str | None:
    """A snippet that changes one argument, and prints the result before and after."""
    arguments = examples[probe.example].arguments
    script = (
        f"def yours(value):\n    return {CALL}\n\n"
        f'print("Yours:", yours({literal(arguments[probe.name])}))\n'
        f'print("With another {probe.name}:", yours({literal(probe.value)}))\n'
        'print("Right: two different results")'
    )
    return snippet(brief, {**arguments, probe.name: Variable("value")}, script)


def _entry_beside_right(
    brief: Brief, shown: ExampleResult, part: int, index: tuple[int, ...], name: str
) -> str | None:
    """A snippet that prints what is wrong, with as little else as any form of result allows."""
    right, yours, label = shown.right[part], CALL, f" for {name}" if name else ""
    if right.size > _MOST_PRINTED:
        row = f"{ordinal(index[0])} {'row' if right.ndim > 1 else 'entry'}"
        label = f"{label}, in the {row}"
        if not name and right.ndim <= 2 and 1 not in right.shape:
            yours = f"np.asarray({CALL})[{index[0]}{', :' if right.ndim > 1 else ''}]"
        right = right[index[0]]
    own_label = "" if yours == CALL else label
    script = f'print("Yours{own_label}:", {yours})\nprint("Right{label}:", {rounded(right)})'
    return snippet(brief, shown.example.arguments, script)


# Figures


def comparison(brief: Brief, example: Example, returned: str, wrong: str = "") -> Comparison:
    arguments = {name: show_value(value) for name, value in brief.passed(example.arguments).items()}
    return Comparison(brief.id, arguments, show_value(as_value(example.result)), returned, wrong)


def _curves(call: str, plot: Body | None, shown: ExampleResult) -> list[Curves]:
    """The curves that the exercise names, the furthest from the right one first."""
    if not plot:
        return []
    example = shown.example
    # A plot that a wrong result defeats is left out: the comparison still stands.
    with suppress(Exception), np.errstate(all="ignore"):
        theirs, ours = (
            plot(as_value(r), **example.arguments) for r in (shown.result, example.result)
        )
        curves = [
            Curves(call, name, np.ndim(ours[name]) == 2, _points(theirs[name]), _points(ours[name]))
            for name in ours
        ]
        return sorted(curves, key=lambda each: _distance(each) < _PLAIN_TO_SEE)
    return []


def _entries(call: str, shown: ExampleResult, part: int, name: str) -> list[Curves]:
    """One result's entries in order or, of a long matrix, those of its worst column."""
    got, wanted = shown.result[part], shown.right[part]
    quantity, across = name or "your result", "entry"
    if wanted.ndim == 2 and len(wanted) >= _LEAST_POINTS:
        column = int(np.argmax(shown.wrong_entries(part).sum(axis=0)))
        got, wanted, across = got[:, column], wanted[:, column], "row"
        quantity = f"the {ordinal(column)} column of {quantity}"
    elif wanted.ndim != 1 or len(wanted) < _LEAST_POINTS:
        return []
    return [Curves(call, quantity, False, _points(got, 1), _points(wanted, 1), across)]


#: Two curves that are nearer than this share of the plot's height look like one.
_PLAIN_TO_SEE = 0.04


def _distance(curves: Curves) -> float:
    if len(curves.returned) != len(curves.expected) or not curves.expected:
        return np.inf
    theirs, ours = np.array(curves.returned), np.array(curves.expected)
    spans = np.ptp(ours, axis=0)
    return float(np.max(abs(theirs - ours) / np.where(spans, spans, 1)))


def _gap(figures: Sequence[Curves]) -> list[Evidence]:
    """The gap between two curves, if even the first pair look like one."""
    if not figures or not 0 < _distance(first := figures[0]) < _PLAIN_TO_SEE:
        return []
    theirs, ours = np.array(first.returned), np.array(first.expected)
    steps, gaps = ours[:, 0], theirs[:, 1] - ours[:, 1]
    quantity = f"error in {first.quantity}"
    if first.is_path:
        steps, gaps = np.arange(len(ours)), np.hypot(*(theirs - ours).T)
        quantity = "distance from the right path"
    returned, expected = (_points(np.column_stack([steps, y])) for y in (gaps, 0 * gaps))
    return [Curves(first.subject, quantity, False, returned, expected, first.across)]


def _points(values: FloatArray, first: int = 0) -> list[tuple[float, float]]:
    values = np.asarray(values, dtype=float)
    steps = first + np.arange(len(values))
    points = values[:, :2] if values.ndim == 2 else np.column_stack([steps, values])
    shown = points[:: 1 + len(points) // _MOST_POINTS]
    return [(float(f"{x:.7g}"), float(f"{y:.7g}")) for x, y in shown[np.all(abs(shown) < 1e300, 1)]]
