"""Proposes values near one of the lecturer's, which the sheet should allow just as well.

What a sheet allows is said only in its prose, so a move keeps all that the value itself shows: its
type and sign, its side of 1, whether it is whole and even, and whether it adds up to 1.
"""

from typing import Any

import numpy as np

from fairdraw.assignment.solutions.helper_calls import FrameColumns
from fairdraw.sandbox.attributes import attributes_of, with_attributes

_SMALLER, _LARGER = 0.8, 1.2


def nearby(value: Any) -> list[Any]:
    """The safest first. There are none for text, a truth value or a function."""
    if isinstance(value, FrameColumns):
        return [
            FrameColumns(zip(value, columns, strict=True))
            for columns in _near_table([*value.values()])
        ]
    numbers = numbers_in(value)
    if numbers is None or not np.isfinite(numbers).any():
        return []
    if numbers.ndim == 0:
        return [type(value)(each) for each in _near_number(value)]
    arrays = _near_vector(numbers) if numbers.ndim == 1 else _near_matrix(numbers)
    if isinstance(value, list):
        return [array.tolist() for array in arrays]
    return [with_attributes(array, attributes_of(value)) for array in arrays]


def numbers_in(value: Any) -> np.ndarray | None:
    """A number, or a regular array or list of them, as an array."""
    try:
        array = np.asarray(value)
    except ValueError:  # Its rows differ in length.
        return None
    return array if array.dtype.kind in "if" else None


def is_whole(numbers: np.ndarray) -> bool:
    return np.array_equal(numbers, numbers.round(), equal_nan=True)


def _near_number(value: float) -> list[float]:
    size, sign = abs(value), -1 if value < 0 else 1
    if size == round(size):
        step = 2 * max(1, round(size / 10))
        sizes = [size + step, size - step] if size - step > 1 else [size + step]
    else:
        sizes = [float(f"{size * factor:.3g}") for factor in (_SMALLER, _LARGER)]
        sizes = [each for each in sizes if each != 1 and (each < 1) == (size < 1)]
    return [sign * each for each in sizes]


def _near_vector(vector: np.ndarray) -> list[np.ndarray]:
    if _are_measurements(vector):
        return [vector * _factor(vector)]
    return _near_labels(vector) if is_whole(vector) else [vector[::-1].copy()]


def _near_table(columns: list[Any]) -> list[list[Any]]:
    """Tables near this one.

    Its measurements move by one factor, since one column may be a bound on another.
    """
    measured = [column for column in columns if _are_measurements(column)]
    if not measured:
        return []
    factor = _factor(np.concatenate(measured))
    return [[column * factor if _are_measurements(column) else column for column in columns]]


def _are_measurements(values: Any) -> bool:
    """Whether they are numbers, but neither counts nor probabilities that add up to 1."""
    if not isinstance(values, np.ndarray) or numbers_in(values) is None:
        return False
    return not (is_whole(values) or np.isclose(values.sum(), 1))


def _factor(measurements: np.ndarray) -> float:
    return _SMALLER if np.any(abs(measurements) < 1) else _LARGER


def _near_labels(vector: np.ndarray) -> list[np.ndarray]:
    """Counts or labels, in which half of the commonest value becomes its neighbour."""
    values, counts = np.unique(vector[np.isfinite(vector)], return_counts=True)
    commonest = counts.argmax()
    if len(values) < 2 or counts[commonest] < 2:
        return []
    places, moved = np.flatnonzero(vector == values[commonest]), vector.copy()
    half = len(places) // 2
    if commonest:  # Either way a sorted vector stays sorted.
        moved[places[:half]] = values[commonest - 1]
    else:
        moved[places[-half:]] = values[1]
    return [moved]


def _near_matrix(matrix: np.ndarray) -> list[np.ndarray]:
    """Matrices near this one, if it is a covariance, or data with a row for each case.

    Other matrices have too many kinds of rule.
    """
    if matrix.ndim != 2 or any(np.allclose(matrix.sum(axis), 1) for axis in (0, 1)):
        return []
    if len(matrix) > matrix.shape[1]:
        return [np.column_stack(columns) for columns in _near_table([*matrix.T])]
    is_covariance = np.array_equal(matrix, matrix.T) and np.all(matrix.diagonal() > 0)
    return [2 * matrix] if is_covariance and np.any(matrix.diagonal() != 1) else []
