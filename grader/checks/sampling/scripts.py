"""Writes the snippet that draws afresh from a student's sampler, and counts what was wrong."""

import math
from typing import NamedTuple

import numpy as np

from fairdraw.checks.brief import Brief
from fairdraw.checks.pairing.comparison import Divergence
from fairdraw.checks.sampling.ranges import Bins, Range
from fairdraw.checks.sampling.readers import DrawForm, Reader, numbers_of
from fairdraw.checks.snippets import CALL, rounded, snippet
from fairdraw.checks.values.examples import as_value, conform
from fairdraw.reports.differences import ordinal
from fairdraw.sandbox.runner import Arguments
from fairdraw.stats.draws import Malformed, WrongForm
from fairdraw.stats.laws import Law
from fairdraw.stats.views import DRAWS, coordinate

#: Stands for `size` fresh values of the quantity, in a script's lines.
YOURS = "YOURS"

#: Python for a quantity of a draw of fixed length, with {} for the draw.
_OF_A_VECTOR = {
    "the smallest coordinate": "np.min(np.ravel({}))",
    "the largest coordinate": "np.max(np.ravel({}))",
}
#: The same for the one draw `x`, of any length.
_OF_A_LIST = {
    "the length": "np.size(x)",
    "the first entry": "x[0] if len(x) > 0 else -np.inf",
    "the last entry": "x[-1] if len(x) > 0 else -np.inf",
    "the mean entry": "np.mean(x) if len(x) > 0 else -np.inf",
    "the smallest entry": "np.min(x) if len(x) > 0 else -np.inf",
    "the largest entry": "np.max(x) if len(x) > 0 else -np.inf",
    "the smallest step between entries": "np.min(np.diff(x)) if len(x) > 1 else -np.inf",
    "the largest step between entries": "np.max(np.diff(x)) if len(x) > 1 else -np.inf",
}
_FEW = 5
_CALLS = 100
_LONGEST_EXAMPLE = 400


class Script(NamedTuple):
    size: int
    lines: str
    #: A quantity's name, a coordinate's number, or None for whole draws, one to a row.
    quantity: str | int | None = DRAWS


def code_of(law: Law, quantity: str) -> str | int:
    """The number of the coordinate that a quantity is, or else its name."""
    width = law.shape[0] if law.shape and has_columns(law) else 0
    return next((i for i in range(width) if coordinate(i) == quantity), quantity)


def name_of(law: Law, quantity: str) -> str:
    """A quantity, in words that mean the same in Python and in R."""
    code = code_of(law, quantity)
    return f"the {ordinal(code)} coordinate" if isinstance(code, int) else code


def has_code(quantity: str | int, form: DrawForm | None) -> bool:
    return _drawing(Script(1, "", quantity), False, form) is not None


def enough_to_see(size: int, z: float) -> int:
    """A round number of draws that shows beyond doubt what `size` of them showed by `z` sds."""
    needed = min(max(size * (8 / max(z, 1e-3)) ** 2, 1000), 4e6)
    unit = 10 ** math.floor(math.log10(needed))
    return int(math.ceil(needed / unit) * unit)


def counting(values: Range, size: int, quantity: str | int) -> Script:
    lines = (
        f"yours = {YOURS}\n"
        f'print("How many of {size:,} are {values.words}?")\n'
        f'print("Yours:", np.sum({values.condition("yours")}))\n'
        f'print("Right: about", {values.mass * size:.0f})'
    )
    return Script(size, lines, quantity)


def malformed(error: Malformed, size: int, law: Law, is_sized: bool) -> Script:
    """A snippet for a call for `size` draws, whose result could not be read as that."""
    if error.symptom == "NaN" and is_sized:
        lines = f'print("Yours, NaN:", np.sum(np.isnan(np.ravel({CALL}))))\nprint("Right:", 0)'
    elif isinstance(error, WrongForm) and error.symptom != "type" and is_sized and law.shape == ():
        counts = f"np.array([np.size({CALL}) for _ in range(8)])"
        lines = f'print("Yours, in 8 calls:", {counts})\nprint("Right:", np.array({[size] * 8}))'
        lines = f'print("How many values come back?")\n{lines}'
    elif isinstance(error, WrongForm) and error.symptom != "type" and has_columns(law):
        rows = [size] if is_sized else []
        shape = ", ".join(map(str, [*rows, *(law.shape or ())])) or "one number"
        lines = f'print("Yours, shape:", np.shape({CALL}))\nprint("Right:", "{shape}")'
    else:
        lines = f"print({CALL})"
    return Script(size, lines)


def shifted(error: Malformed, form: DrawForm) -> Script | None:
    """A snippet that counts how often a resampler's result is high, if that shows the fault."""
    if error.returned is None or form.numbers is None:
        return None
    try:
        theirs = numbers_of(conform(error.returned, form.parts))
    except Malformed:
        return None
    # In standard deviations. Beside what its own resamples give, a result has no noise of its own.
    right, plain = np.median(form.numbers, axis=0), 4.0
    if error.due is not None:
        right, plain = numbers_of(error.due), 1.5
    with np.errstate(all="ignore"):
        shifts = np.nan_to_num(abs(theirs - right) / form.numbers.std(axis=0))
    place = int(np.argmax(shifts))
    if shifts[place] < plain:
        return None
    middle = float(f"{np.median(form.numbers[:, place]):.4g}")
    number = f"a {ordinal(place)} number" if len(theirs) > 1 else "a result"
    lines = (
        f"yours = np.array([numbers_of({CALL})[{place}] for _ in range({_CALLS})])\n"
        f'print("One of yours:", yours[0])\n'
        f'print("How many of {_CALLS} calls give {number} above {middle:g}?")\n'
        f'print("Yours:", np.sum(yours > {middle!r}))\n'
        f'print("Right: about", {_CALLS * np.mean(form.numbers[:, place] > middle):.0f})'
    )
    return Script(1, lines)


def at_place(script: Script | None, size: int, index: int, law: Law) -> Script:
    """The script on the draws at one place in many calls, each for `size` draws."""
    draws = script and law.shape is not None and _drawing(script, is_sized=False)
    if not (script and draws):
        return Script(size, f"print({CALL})")
    one = f"np.asarray({CALL})[{index}, :]" if law.shape else f"np.ravel({CALL})[{index}]"
    return Script(size, script.lines.replace(YOURS, draws.replace(CALL, one)))


def has_columns(law: Law) -> bool:
    """Whether a draw is a number, or a vector of a fixed length."""
    return law.shape is not None and all(isinstance(length, int) for length in law.shape)


def written(
    brief: Brief, reader: Reader, case: Arguments, form: DrawForm | None, script: Script | None
) -> str | None:
    """The snippet. For a quantity with no public code, it prints a few draws to look at."""
    is_sized = reader.sized and not brief.one_draw
    draws = script and _drawing(script, is_sized, form)
    size, lines = _FEW, f"print({CALL})"
    if script and draws:
        size, lines = script.size, script.lines.replace(YOURS, draws)
    elif form and (examples := [rounded(as_value(each), 4) for each in form.examples]):
        size, calls = len(examples), 1 if is_sized else len(examples)
        lines = f'for _ in range({calls}):\n    print("Yours:", {CALL})'
        if all(example and len(example) < _LONGEST_EXAMPLE for example in examples):
            lines += "".join(f'\nprint("A right one:", {example})' for example in examples)
    return snippet(brief, reader.arguments(case, size, np.random.default_rng(0)), lines)


def _drawing(script: Script, is_sized: bool, form: DrawForm | None = None) -> str | None:
    codes = {**_OF_A_VECTOR, **(form.codes if form else {})}
    times = f"for _ in range({script.size})"
    draws = CALL if is_sized else f"[{CALL} {times}]"
    match script.quantity:
        case None if is_sized:
            return f"np.asarray({CALL})"
        case None:
            return f"np.stack([np.ravel({CALL}) {times}])"
        case int(column) if is_sized:
            return f"np.asarray({CALL})[:, {column}]"
        case int(column):
            return f"np.array([np.ravel({CALL})[{column}] {times}])"
        case str(name) if name == DRAWS:
            return f"np.ravel({draws})"
        case str(name) if name in codes and is_sized:
            return f"np.array([{codes[name].format('x')} for x in list({CALL})])"
        case str(name) if name in codes:
            return f"np.array([{codes[name].format(CALL)} {times}])"
        case str(name) if name in _OF_A_LIST:
            return f"np.array([{_OF_A_LIST[name]} for x in {draws}])"
    return None


def of_pairs(divergence: Divergence, law: Law) -> Script | None:
    """A count of ordinary draws, so many that the small difference shows without pairs."""
    theirs, right = (
        np.cumsum(np.bincount(levels, minlength=256)) / len(levels)
        for levels in (divergence.their_levels, divergence.right_levels)
    )
    z = abs(theirs - right) / np.sqrt(np.maximum(right * (1 - right), 0.05))
    level = int(np.argmax(z))
    bins = Bins.at(np.array([(level + 0.5) / 256]), law, divergence.quantity)
    # A pool's probabilities may be less sure than the difference is large.
    pool = law.pools.get(divergence.quantity)
    if not bins.cuts or (pool is not None and z[level] < 6 / np.sqrt(len(pool))):
        return None
    side = Range(bins, 0, 1) if bins.masses[0] < 0.5 else Range(bins, 1, 2)
    return counting(side, enough_to_see(1, z[level]), code_of(law, divergence.quantity))
