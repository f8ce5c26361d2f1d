"""The sentences that name a difference as a mistake, and say what to try."""

from collections.abc import Sequence
from typing import Literal

from fairdraw.reports.records import Difference, DifferenceKind

#: `{yours}` stands for the values or the draws, and `{of}` for an argument.
_ADVICE: dict[DifferenceKind, str] = {
    "factor": "{yours} are {how} {amount:.6g} times the right ones. Check each factor.",
    "spread factor": "{yours} have the right centre, but lie {how} {amount:.6g} times as far from"
    " it as they should. Check what sets their spread.",
    "offset": "{yours} are all off by {how} {amount:+.6g}. Check the constants.",
    "offset per observation": "{yours} are off by {amount:+.6g} an observation. Check constants.",
    "mean for sum": "{yours} are means over the observations. The exercise asks for their sum.",
    "sum for mean": "{yours} are sums over the observations. The exercise asks for their mean.",
    "n for n - 1": "{yours} are what dividing by n gives. The exercise divides by n − 1.",
    "n - 1 for n": "{yours} are what dividing by n − 1 gives. The exercise divides by n.",
    "exponential": "{yours} are the exponentials of the right ones. Return the logarithm.",
    "logarithm": "{yours} are the logarithms of the right ones. Return them on the original scale.",
    "square": "{yours} are the squares of the right ones. Is a square root missing?",
    "square root": "{yours} are the square roots of the right ones. Did you mix up a variance and"
    " an sd?",
    "reciprocal": "{yours} are the reciprocals of the right ones. Is a fraction upside down?",
    "matrix inverse": "{yours} make the inverse of the right matrix. Look at which of the two the"
    " exercise asks for.",
    "transpose": "{yours} make the transpose of the right matrix. Swap its rows and columns.",
    "equal rows": "{yours} are the same in every row. Do you store one array again and again, and"
    " go on changing it? Or does the update never take effect?",
    "whole numbers": "{yours} are all whole numbers, and the right ones are not. Look for rounding,"
    " for a division that drops the remainder, or for an array of integers, which cuts off the"
    " fraction of whatever is stored in it.",
    "no effect": "{yours} do not change when `{of}` does, and the right ones do. Is `{of}` unused,"
    " or overwritten inside your function?",
    "not finite": "Some step of your code has no finite result: a power or `exp` that"
    " overflows, a division by 0, or the log or root of a number that is not positive. Print each"
    " step's result to find the first.",
}
STOPPED_ON_NAN = (
    "R stopped on a value that is NaN or NA. NaN comes from a power or `exp` that overflows, from"
    " 0 / 0, or from the log or root of a negative number. NA comes from an index past the end of a"
    " vector. Print each step's result to find the first."
)
_WRONG_SIGN = "{yours} have the wrong sign. Did you return the negative of what is asked?"


def advice(
    differences: Sequence[Difference],
    noun: Literal["values", "draws"] = "values",
    is_estimate: bool = False,
) -> str | None:
    """The first two of these differences that point to a mistake, in words."""
    sentences = []
    for difference in filter(names_a_mistake, differences):
        template = _ADVICE[difference.kind]
        if (difference.kind, difference.amount) == ("factor", -1):
            template = _WRONG_SIGN
        yours = f"Your {noun}"
        if difference.of and difference.kind != "no effect":
            yours += f" in {quoted(difference.of)}"
        how = "about" if is_estimate else "exactly"
        sentences.append(
            template.format(yours=yours, how=how, of=difference.of, amount=difference.amount)
        )
    return " ".join(sentences[:2]) or None


def names_a_mistake(difference: Difference) -> bool:
    return difference.kind in _ADVICE


def quoted(name: str) -> str:
    """A name as code, but a phrase as it is."""
    return f"`{name}`" if name.isidentifier() else name


def ordinal(index: int) -> str:
    """The 1st for 0. Unlike an index, it means the same in Python and in R."""
    number = index + 1
    ending = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{ending}"
