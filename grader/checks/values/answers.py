"""Compares what a deterministic function returned with what it should have."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairdraw.checks.calls import show_value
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
        raise TypeError(
            f"a result must be real numbers, or a tuple of arrays, not {value!r:.60}"
        ) from None


def as_value(answer: Answer) -> Any:
    return answer if len(answer) > 1 else answer[0]


def conform(value: Any, expected: Answer) -> Answer:
    """`value` in the shapes of `expected`, whatever containers and axes of length 1 it came in."""
    parts = [value]
    if len(expected) > 1:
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
