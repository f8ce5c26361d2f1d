"""The recorded inputs and answers of a deterministic function, and how answers are compared."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fairdraw.checks.calls import show_value
from fairdraw.checks.exercise import Body
from fairdraw.sandbox.runner import Arguments
from fairdraw.stats.draws import Malformed, as_floats
from fairdraw.stats.grid import FloatArray

#: One array for each value that the function returns.
Answer = tuple[FloatArray, ...]


@dataclass(frozen=True)
class Tolerance:
    rtol: float
    atol: float
    #: What the conditioning of one problem allows besides, element by element.
    slack: Answer = ()

    def mismatch(self, returned: Answer, expected: Answer) -> tuple[int, tuple[int, ...]] | None:
        """The number of the first part that differs, and the index of its first wrong element."""
        for part, (got, wanted) in enumerate(zip(returned, expected, strict=True)):
            rtol = max(self.rtol, 1e-5) if got.dtype == np.float32 else self.rtol
            # A mistake's answer may have another shape, and then no slack is known for it.
            known = [slack.shape for slack in self.slack] == [array.shape for array in expected]
            atol = self.atol + (self.slack[part] if known else 0)
            close = np.isclose(got.astype(float), wanted, rtol, atol, equal_nan=True)
            if not close.all():
                return part, tuple(np.argwhere(~close)[0].tolist())
        return None

    def agree(self, returned: Answer | None, expected: Answer | None) -> bool:
        """Whether two answers are the same. None stands for an arithmetic error."""
        if returned is None or expected is None:
            return returned is expected
        shapes_agree = [part.shape for part in returned] == [part.shape for part in expected]
        return shapes_agree and not self.mismatch(returned, expected)


def as_answer(value: Any) -> Answer:
    """A trusted function's result, in which a tuple means several values."""
    parts = value if isinstance(value, tuple) else [value]
    try:
        return tuple(as_floats(part).astype(float) for part in parts)
    except Malformed:
        hint = " Name a dictionary's keys with `returns`." if isinstance(value, dict) else ""
        raise TypeError(
            f"a result must be real numbers, or a tuple of arrays, not {value!r:.60}.{hint}"
        ) from None


def as_value(answer: Answer) -> Any:
    return answer if len(answer) > 1 else answer[0]


def conform(value: Any, expected: Answer) -> Answer:
    """`value` in the shapes of `expected`, whatever containers and axes of length 1 it came in."""
    parts = [value]
    if len(expected) > 1:
        if isinstance(value, dict):
            value = list(value.values())
        if not (isinstance(value, list | tuple) or np.ndim(value)) or len(value) != len(expected):
            shown = f"{show_value(value):.80}"
            raise Malformed(f"returned {shown}, not {len(expected)} values", "shape")
        parts = list(value)
    conformed = []
    for number, (part, wanted) in enumerate(zip(parts, expected, strict=True), start=1):
        array = as_floats(part)
        if array.squeeze().shape != wanted.squeeze().shape:
            got = _kind(array) + (f" as value {number}" if len(expected) > 1 else "")
            raise Malformed(f"returned {got}, but {_kind(wanted)} is needed", "shape")
        conformed.append(array.reshape(wanted.shape))
    return tuple(conformed)


def _kind(array: FloatArray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "one number"


@dataclass(frozen=True)
class Example:
    """One input, with the right answers and each known mistake's."""

    arguments: Arguments
    #: What the solution returns.
    result: Answer
    #: The exercise's `compare`. The answers below have all been through it.
    compare: Body | None
    #: The solution's answer, then that of each other convention.
    right: list[Answer]
    #: Each declared mistake's answer, by its message; None where it raises.
    mistaken: dict[str, Answer | None]
    tolerance: Tolerance
    #: How far rounding alone may move each mistake's answer, on an extreme input.
    noise: dict[str, Answer] = field(default_factory=dict)
    #: The same data with other parameters, which reveals an error that is only a constant.
    sibling: "Example | None" = None

    def accepts(self, answer: Answer | None) -> bool:
        return any(self.tolerance.agree(answer, right) for right in self.right)

    def gives(self, mistake: str, answer: Answer | None) -> bool:
        noisy = replace(self.tolerance, slack=self.noise.get(mistake, ()))
        return any(t.agree(answer, self.mistaken[mistake]) for t in (self.tolerance, noisy))

    def changes_rightly(self, answer: Answer, at_sibling: Answer) -> bool:
        """Whether two answers differ as right ones do, by some one convention."""
        assert self.sibling

        def alike(
            got: FloatArray, got_there: FloatArray, right: FloatArray, there: FloatArray
        ) -> bool:
            margin = self.tolerance.atol + self.tolerance.rtol * (abs(right) + abs(there))
            return bool(np.all(abs(got - got_there - (right - there)) <= 10 * margin))

        with np.errstate(all="ignore"):
            return any(
                all(map(alike, answer, at_sibling, right, there))
                for right, there in zip(self.right, self.sibling.right, strict=True)
            )

    def comparable(self, result: Answer) -> Answer:
        """A result of the right shapes, as it is compared."""
        try:
            answer = through(self.compare, result, self.arguments)
        except Exception:  # The exercise's own code cannot be expected to take every wrong value.
            answer = ()
        if [part.shape for part in answer] != [part.shape for part in self.right[0]]:
            raise Malformed("returned values that make no sense for this problem", "sense")
        return answer


def through(compare: Body | None, result: Answer, arguments: Arguments) -> Answer:
    if not compare:
        return result
    with np.errstate(all="ignore"):
        return as_answer(compare(as_value(result), **arguments))
