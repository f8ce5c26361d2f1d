"""Vectors that keep their R attributes, such as names or a factor's levels, on the way back to R.

To all other code, and to an answer in Python, they are plain arrays and lists.
"""

from typing import Any

import numpy as np


class _Numbers(np.ndarray):
    attributes = ""

    def __array_finalize__(self, source: Any) -> None:
        """A copy keeps them. A slice or a sum does not."""
        if np.shape(source) == self.shape:
            self.attributes = attributes_of(source)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return with_attributes, (np.asarray(self), self.attributes)


class _Texts(list[str]):
    attributes = ""


def attributes_of(value: Any) -> str:
    """R's code for the list of them, or nothing for a plain value."""
    return value.attributes if isinstance(value, _Numbers | _Texts) else ""


def with_attributes(value: Any, attributes: str) -> Any:
    if not attributes:
        return value
    vector = value.view(_Numbers) if isinstance(value, np.ndarray) else _Texts(value)
    vector.attributes = attributes
    return vector
