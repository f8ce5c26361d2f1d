"""Values on their way to and from R, which has no single numbers and counts from 1."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, repeat
from numbers import Real
from typing import Any

import numpy as np

from fairdraw.sandbox.attributes import attributes_of, without_attributes

#: What stands for a function's result among the places that hold indices.
RESULT = "return"

_LARGEST_INTEGER = 2**31 - 1
#: The calls that `handles.R` may ask for at once, and the numbers that each may give.
_MOST_ROWS, _LONGEST_ROW = 1024, 64


def to_r(value: Any) -> Any:
    """Numbers as arrays, since R's parser may round their text, in the three types that R has."""
    if attributes := attributes_of(value):
        return {".attributes": attributes, "entries": to_r(without_attributes(value))}
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Real):
        if isinstance(value, int | np.integer) and int(float(value)) != value:
            raise ValueError(f"R has no number that holds {value} exactly")
        return np.array(float(value))
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        small = value.dtype.kind != "f" and np.all(abs(value) <= _LARGEST_INTEGER)
        return value if small else value.astype(float, copy=False)
    if isinstance(value, list | tuple | np.ndarray):
        with suppress(ValueError):
            if _holds_only_numbers(value):
                return np.array(value, dtype=float)
        return [to_r(item) for item in value]
    if isinstance(value, dict):
        return {key: to_r(item) for key, item in value.items()}
    return value


def shifted(value: Any, by: int) -> Any:
    """Indices that count from elsewhere, as integers if they are whole. Anything else stays."""
    if isinstance(value, list | tuple):
        return [shifted(item, by) for item in value]
    if not isinstance(value, Real | np.ndarray) or np.asarray(value).dtype.kind not in "biuf":
        return value
    return _integers_if_whole(np.asarray(value) + by)[()]


def _integers_if_whole(array: np.ndarray) -> np.ndarray:
    whole = np.all((abs(array) < 2**53) & (array == np.round(array)))
    return np.asarray(array, dtype=np.int64 if whole else None)


def shapes_in(value: Any) -> Iterator[tuple[int, ...]]:
    if isinstance(value, np.ndarray):
        yield value.shape
    elif isinstance(value, list | tuple):
        for item in value:
            yield from shapes_in(item)


class FunctionArgument:
    """A function argument, as R calls it.

    R cannot tell a number from a vector of one, and its `%*%` makes a matrix of a vector. So each
    is read as the simpler thing, unless the exercise's own arguments have such `shapes`.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        shapes: Collection[tuple[int, ...]],
        indices: Collection[str],
    ) -> None:
        self.function, self._indices = function, indices
        self._has_vector_of_one = (1,) in shapes
        self._widths = {shape[-1] for shape in shapes if len(shape) > 1}
        self._parameters: dict[str, inspect.Parameter] = {}
        with suppress(ValueError):  # A compiled function may not say.
            self._parameters.update(inspect.signature(function).parameters)
        #: Whether it draws, from a generator that the judge adds.
        self.draws = self._parameters.pop("rng", None) is not None

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def arguments(self, args: list[Any], kwargs: Mapping[str, Any]) -> list[Any]:
        """A call's arguments in the function's order. An unknown name counts as none."""
        if len(args) == 1 and not kwargs:
            return [self._read(args[0], next(iter(self._parameters), ""))]
        args = [*args, *(kwargs[name] for name in kwargs if name not in self._parameters)]
        for place, name in enumerate(self._parameters):
            if name in kwargs:
                args.insert(place, kwargs[name])
        names = chain(self._parameters, repeat(""))
        return [self._read(value, name) for value, name in zip(args, names, strict=False)]

    def result(self, value: Any) -> Any:
        return to_r(shifted(value, 1) if RESULT in self._indices else value)

    def _read(self, value: Any, name: str) -> Any:
        if isinstance(value, np.ndarray | np.generic):
            shape: tuple[int, ...] = value.shape
            if len(shape) == 2 and 1 in shape and shape[1] not in self._widths:
                value = value.ravel()
            if value.size == 1 and value.ndim <= 1:
                value = value.reshape(1) if self._is_vector(name) else _number(value.item())
        return shifted(value, -1) if name in self._indices else value

    def _is_vector(self, name: str) -> bool:
        if not self._has_vector_of_one or name in ("n", "size"):
            return False
        annotation = getattr(self._parameters.get(name), "annotation", None)
        return annotation not in (int, float, "int", "float")


@dataclass(frozen=True)
class EachRow:
    """Calls a function of one argument on each row of an array, which spares round trips."""

    given: FunctionArgument

    def __call__(self, call: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]) -> Any:
        """The results of `call(args, kwargs)`, in the rows of one array."""
        [(name, rows)] = kwargs.items() or [("", each) for each in args]
        if len(rows) > _MOST_ROWS:
            raise ValueError("too many rows")
        results = []
        for row in rows:
            result = call([], {name: row}) if name else call([row], {})
            if not isinstance(result, np.ndarray | bool) or not 0 < np.size(result) <= _LONGEST_ROW:
                raise ValueError("its results make no rows")
            results.append(result)
        return np.stack(results, casting="no")


def _number(number: float) -> float:
    """A whole number as an `int`.

    In R, 5 is a double. NumPy takes an integer for a float, but not a float for a size.
    """
    return int(number) if abs(number) < 2**53 and number == int(number) else number


def _holds_only_numbers(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_holds_only_numbers, value))
    return isinstance(value, Real)
