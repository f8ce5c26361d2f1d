"""Reduces whatever a function returned to numbers, arrays, lists and dictionaries."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from decimal import Decimal
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from fairdraw.sandbox.messages import Other
from fairdraw.sandbox.protocol import DEEPEST_VALUE, MOST_ROWS
from fairdraw.sandbox.runner import as_array

#: A longer list of unlike things is cut short. No check asks for so many at once.
_MOST_ITEMS = 1000


def plain(value: Any, depth: int = 0) -> Any:
    """A copy of `value` that shares nothing with it. What is not plain data becomes an Other."""
    if value is None or type(value) in (bool, float) or isinstance(value, Other):
        return value
    if type(value) is np.ndarray and depth < DEEPEST_VALUE // 2 and _is_numeric(value):
        return value.copy()
    if isinstance(value, int) and value.bit_length() < 1000:
        return int(value)
    if isinstance(value, str):
        return Other(ascii(value[:60]))
    if depth < DEEPEST_VALUE // 2:
        if isinstance(value, Iterator):
            value = list(islice(value, MOST_ROWS))
        if (numbers := _numbers(value)) is not None:
            return numbers
        if isinstance(value, Mapping):
            items = islice(value.items(), _MOST_ITEMS)
            return {str(key)[:60]: plain(item, depth + 1) for key, item in items}
        if isinstance(value, Sequence) or (isinstance(value, np.ndarray) and value.ndim):
            return _uneven(value, depth)
    kind = value.dtype if isinstance(value, np.ndarray | np.generic) else type(value).__name__
    return Other(f"an object of type {str(kind)[:60]}")


def in_order(result: Any, names: Sequence[str], keep_names: bool = False) -> Any:
    """Several named results as a tuple, in the order of the exercise's `names`.

    If some of those are absent, the student's own order stands. With `keep_names`, the results
    stay a dictionary then, and the check works out which is which.
    """
    if not names or type(result) is tuple:
        return result
    if isinstance(result, tuple) and hasattr(result, "_asdict"):
        result = result._asdict()
    elif is_dataclass(result):
        result = {field.name: getattr(result, field.name) for field in fields(result)}
    elif hasattr(result, "iloc") and _has_labels(result, names):
        result = dict(result.items())
    if not isinstance(result, Mapping):
        return result
    theirs = {bare_name(str(key)): value for key, value in result.items()}
    if len(theirs) == len(result) and all(name and bare_name(name) in theirs for name in names):
        return tuple(theirs[bare_name(name)] for name in names)
    return result if keep_names else tuple(result.values())


def _has_labels(table: Any, names: Sequence[str]) -> bool:
    """Whether a data frame's columns, or a series' entries, bear all these names."""
    return set(map(bare_name, names)) <= {bare_name(str(label)) for label in table.axes[-1]}


def without_tensors(result: Any) -> Any:
    """A trusted function's result, with an array for each tensor or data frame in it."""
    if isinstance(result, tuple):
        return tuple(map(without_tensors, result))
    if isinstance(result, list):
        return list(map(without_tensors, result))
    return as_array(result) if hasattr(result, "__array__") else result


def bare_name(name: str) -> str:
    """`log_dets`, `log.dets` and `logDets` are one name."""
    return name.lower().replace("_", "").replace(".", "").replace(" ", "")


def _numbers(value: Any) -> np.ndarray | None:
    try:
        array = np.array(as_array(value))
        if array.dtype == object and all(isinstance(x, Real | Decimal) for x in array.flat):
            array = array.astype(float)
    except (ValueError, TypeError, OverflowError):
        return None
    return array if _is_numeric(array) else None


def _is_numeric(array: np.ndarray) -> bool:
    return array.dtype.kind in "biuf" and array.ndim <= 8


def _uneven(items: Sequence[Any] | np.ndarray, depth: int) -> Any:
    """Parts of unequal shapes. Many lists of numbers travel as one object array, for speed."""
    if len(items) > 8:
        rows = [_numbers(item) for item in items]
        flat = [row.ravel() for row in rows if row is not None and row.squeeze().ndim <= 1]
        if len(flat) == len(rows):
            single = all(row.size == 1 for row in flat)
            if single:
                return np.concatenate(flat)
            return np.fromiter(flat, object, len(flat))
    return [plain(item, depth + 1) for item in items[:_MOST_ITEMS]]
