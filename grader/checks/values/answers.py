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

    def mismatches(self, returned: Answer, expected: Answer) -> list[tuple[int, tuple[int, ...]]]:
        """For each part that differs, its number and the index of its first wrong element."""
        found = []
        for part, (got, wanted) in enumerate(zip(returned, expected, strict=True)):
            rtol = max(self.rtol, 1e-5) if got.dtype == np.float32 else self.rtol
            close = np.isclose(got.astype(float), wanted, rtol, self.atol, equal_nan=True)
            if not close.all():
                found.append((part, tuple(np.argwhere(~close)[0].tolist())))
        return found

    def agree(self, returned: Answer, expected: Answer) -> bool:
        shapes_agree = [part.shape for part in returned] == [part.shape for part in expected]
        return shapes_agree and not self.mismatches(returned, expected)


def as_answer(value: Any) -> Answer:
    """A trusted function's result, in which a tuple means several values."""
    return tuple(
        np.asarray(part, dtype=float) for part in (value if isinstance(value, tuple) else [value])
    )


def conform(value: Any, expected: Answer) -> Answer:
    """`value` in the shapes of `expected`, whatever containers and axes of length 1 it came in."""
    parts = [value]
    if len(expected) > 1:
        if not (isinstance(value, list | tuple) or np.ndim(value)) or len(value) != len(expected):
            raise Malformed(
                f"returned {show_value(value):.80}, not {len(expected)} values", "shape"
            )
        parts = list(value)
    conformed = []
    for number, (part, wanted) in enumerate(zip(parts, expected, strict=True), start=1):
        array = as_floats(part)
        if array.squeeze().shape != wanted.squeeze().shape:
            which = f" as value {number}" if len(expected) > 1 else ""
            raise Malformed(
                f"returned {_kind(array)}{which}, but {_kind(wanted)} is needed", "shape"
            )
        conformed.append(array.reshape(wanted.shape))
    return tuple(conformed)


def show_answer(answer: Answer) -> str:
    return show_value(answer if len(answer) > 1 else answer[0])


def _kind(array: FloatArray) -> str:
    return f"an array of shape {array.shape}" if array.ndim else "one number"
