"""Vectors that keep their R attributes, such as names or a factor's levels, on the way back to R.

To all other code, and to an answer in Python, they are plain arrays, lists and texts.
"""

import re
from typing import Any

import numpy as np

_QUOTED = r'"((?:[^"\\]|\\.)*)"'


class _Numbers(np.ndarray):
    attributes = ""

    def __array_finalize__(self, source: Any) -> None:
        """A copy keeps them. A slice or a sum does not."""
        if np.shape(source) == self.shape:
            self.attributes = attributes_of(source)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return with_attributes, (np.asarray(self), self.attributes)


class _Texts(list[str | None]):
    attributes = ""


class _Text(str):
    attributes = ""


class MissingText(_Text):
    """A single NA among texts. An answer in Python gets None, which R would take for NULL."""

    def __repr__(self) -> str:
        return "None"


def attributes_of(value: Any) -> str:
    """R's code for the list of them, or nothing for a plain value."""
    return value.attributes if isinstance(value, _Numbers | _Texts | _Text) else ""


def with_attributes(value: Any, attributes: str) -> Any:
    if not attributes:
        return value
    vector: _Numbers | _Texts | _Text
    if isinstance(value, np.ndarray):
        vector = value.view(_Numbers)
    elif value is None:
        vector = MissingText()
    else:
        vector = _Text(value) if isinstance(value, str) else _Texts(value)
    vector.attributes = attributes
    return vector


def without_attributes(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if isinstance(value, MissingText):
        return [None]
    return str(value) if isinstance(value, str) else list(value)


def names_of(value: Any) -> list[str]:
    """Those of its entries, if it has names and no other attribute."""
    names = re.fullmatch(rf"list\(names = c\(((?:{_QUOTED},? *)+)\)\)", attributes_of(value))
    return re.findall(_QUOTED, names[1]) if names else []
