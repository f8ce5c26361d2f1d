"""Whatever a sampler returned, as an array with one draw per row."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]

#: Floats of shape (n,) or (n, d), n objects that are each a list of floats, or n records of floats.
Draws = NDArray[Any]
#: The shape of one draw: () for a number, (d,) for a vector, None for a list of any length, and
#: the fields' names for a record.
Shape = tuple[Any, ...] | None


class Malformed(ValueError):
    """The output is not what was asked for. Like faults have an equal `symptom`.

    Where a symptom cannot tell mistakes apart, `explained_by` says whether one accounts for it.
    """

    def __init__(
        self, message: str, symptom: str, explained_by: Callable[[Any], bool] | None = None
    ) -> None:
        super().__init__(message)
        self.symptom, self.explained_by = symptom, explained_by
        #: The mistake, where whoever raises this already knows it.
        self.diagnosis: str | None = None
        #: For a resampler: its result, and the one that follows from its own resamples, if known.
        self.returned: Any = None
        self.due: Any = None


class WrongForm(Malformed):
    """The output is not even of the kind, shape or count that was asked for."""


def describe(value: Any) -> str:
    """The form of a value, in words: "2 values (an array of shape (4, 2), one number)"."""
    if isinstance(value, dict):
        return f"a dictionary with the keys {', '.join(map(str, value)):.80}"
    if isinstance(value, list | tuple) and 1 < len(value) <= 8:
        if all(isinstance(part, Real) or getattr(part, "shape", None) == () for part in value):
            return f"{len(value)} numbers"
        return f"{len(value)} values ({', '.join(map(describe, value)):.200})"
    try:
        array = np.asarray(value)
    except ValueError:
        return f"{len(value):,} values of unequal shapes"
    if array.dtype.kind in "biuf":
        return describe_shape(array.shape)
    if array.ndim:
        return f"{len(array):,} values that make no array"
    return f"{value!r:.60}"


def describe_shape(shape: tuple[int, ...]) -> str:
    return f"an array of shape {shape}" if shape else "one number"


def shape_of(output: Any) -> Shape:
    """The shape of one draw in a trusted sampler's output. Matrices count as flat vectors."""
    if isinstance(output, np.ndarray) and output.dtype.kind in "OV":
        names: Shape = output.dtype.names
        return names
    try:
        array = np.asarray(output, dtype=float)
    except (TypeError, ValueError):
        return None
    width = array[:1].size if array.ndim > 1 else 1
    if width == 0:
        return None
    return () if width == 1 else (width,)


def as_draws(output: Any, size: int, shape: Shape) -> Draws:
    """Exactly `size` draws of the given shape, or a Malformed that says what came instead."""
    if shape is None:
        return _as_lists(output, size)
    if isinstance(output, np.ndarray) and output.dtype.names:
        if output.dtype.names != shape:
            raise WrongForm("gave a draw that does not have the form that is asked", "shape")
        return output
    wanted = (size, *shape)
    array = _without_nan(as_floats(output, wanted))
    if array.squeeze().shape == tuple(length for length in wanted if length != 1):
        return array.reshape(wanted)
    matrices = size == 1 or (array.ndim > 2 and len(array) == size)
    if shape and matrices and array.size == size * shape[0]:
        return array.reshape(wanted)
    if not shape and array.squeeze().ndim <= 1:
        raise _wrong_count(array.size, size)
    raise WrongForm(
        f"returned an array of shape {array.shape}, but {wanted} is needed: one draw per row",
        "shape",
    )


def as_floats(output: Any, wanted: tuple[int, ...] | None = None) -> NDArray[Any]:
    """`output` as an array of floats. The `wanted` shape serves only to word the error."""
    needed = "an array" if wanted is None else describe_shape(wanted)
    try:
        array = np.asarray(output)
    except ValueError:
        message = f"returned {describe(output)}, but {needed} is needed"
        raise WrongForm(message, "shape") from None
    if array.dtype.kind == "O" and all(isinstance(item, Real) for item in array.flat):
        with suppress(OverflowError):
            array = array.astype(float)
    if array.dtype.kind not in "biuf":
        message = f"returned {describe(output)}, which is not numbers"
        raise WrongForm(message if wanted is None else f"{message}: {needed} is needed", "type")
    return array if array.dtype == np.float32 else array.astype(float, copy=False)


def _without_nan(array: NDArray[np.floating]) -> NDArray[Any]:
    if np.isnan(array).any():
        raise Malformed("returned NaN", "NaN")
    return array


def require_count(output: Any, size: int) -> Any:
    """`output`, if it is a sequence of `size` draws."""
    if not (isinstance(output, Sequence) or np.ndim(output)):
        raise WrongForm(f"returned {describe(output)}, which is not a list of draws", "type")
    if len(output) != size:
        raise _wrong_count(len(output), size)
    return output


def _as_lists(output: Any, size: int) -> Draws:
    rows = (_without_nan(as_floats(row)).ravel() for row in require_count(output, size))
    return np.fromiter(rows, dtype=object, count=size)


def _wrong_count(count: int, size: int) -> Malformed:
    values = "value" if count == 1 else "values"
    symptom = f"{count - size:+d} values" if abs(count - size) == 1 else "count"
    return WrongForm(f"returned {count:,} {values} when asked for {size:,}", symptom)


def is_single_precision(values: NDArray[np.floating]) -> bool:
    """Whether the values are float32, even if they were widened on their way here."""
    if values.dtype == np.float32:
        return True
    head = values[:64].astype(float)
    unused_bits = head.view(np.uint64) & (2**29 - 1)  # float32 has 29 fewer bits of mantissa.
    return not unused_bits.any() and bool(np.any((head != head.round()) | (abs(head) > 2**24)))
