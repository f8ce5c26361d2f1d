"""A user's unnormalised log-density, which takes one point, as a function of many points."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fairdraw.stats.draws import FloatArray

#: How many points show whether the function can take many at once. No draw is likely to be so long.
_TRIED = 67


@dataclass(frozen=True)
class LogDensity:
    """NaN and an error of arithmetic, as from the log of a negative number, mean no density."""

    function: Callable[[Any], Any]
    #: The shape of one point.
    shape: tuple[int, ...]
    #: Which coordinates are whole numbers, in which the function gives masses.
    whole: NDArray[np.bool_]
    #: If the function also takes many points, as the rows of an array or as its columns.
    layout: Literal["rows", "columns"] | None = None

    @classmethod
    def fit(cls, function: Callable[[Any], Any], pilot: np.ndarray) -> "LogDensity":
        """Try the function on draws, one per row, and refuse it if it is no log-density."""
        points = pilot.reshape(len(pilot), -1).astype(float)
        # Every large float is whole.
        whole = np.all(points == points.round(), axis=0) & (np.median(abs(points), axis=0) < 2**40)
        density, points = cls(function, pilot.shape[1:], whole), points[:_TRIED]
        values = density._one_by_one(points)
        if not np.isfinite(values).any():
            with np.errstate(all="ignore"):
                density._at(pilot[0], forgiven=())
        if np.mean(values == np.inf) > 0.5:
            raise ValueError("log_density is +inf at most draws. Does it overflow?")
        if not np.allclose(values, density._one_by_one(points), rtol=1e-9, equal_nan=True):
            raise ValueError("log_density must give the same value whenever it gets the same point")
        for twin in replace(density, layout="columns"), replace(density, layout="rows"):
            together = twin._together(points)
            if together is not None and np.allclose(together, values, rtol=1e-9, equal_nan=True):
                return twin
        return density

    @property
    def is_discrete(self) -> bool:
        return bool(self.whole.any())

    def __call__(self, points: FloatArray) -> FloatArray:
        """The value at each row: finite, or else -inf, which also stands for a pole."""
        values = self._together(points) if self.layout else None
        if values is None:
            values = self._one_by_one(points)
        return np.where(np.isfinite(values), values, -np.inf)

    def _as_drawn(self, points: FloatArray) -> np.ndarray:
        """A copy in the type and the shape of the draws."""
        rounded = np.where(self.whole, points.round(), points)
        typed = rounded.astype(int) if self.whole.all() else rounded
        return typed.reshape(len(points), *self.shape)

    def _together(self, points: FloatArray) -> FloatArray | None:
        drawn = self._as_drawn(points)
        # Whatever goes wrong, one point at a time is what the function was written for.
        with (
            suppress(Exception),
            np.errstate(all="ignore"),
            warnings.catch_warnings(action="ignore"),
        ):
            values = self.function(drawn if self.layout == "rows" else np.moveaxis(drawn, 0, -1))
            if np.shape(values) == (len(points),):
                return np.asarray(values, dtype=float)
        return None

    @np.errstate(all="ignore")
    def _one_by_one(self, points: FloatArray) -> FloatArray:
        values = [self._at(point) for point in self._as_drawn(points)]
        return np.array(values, dtype=float)

    def _at(
        self, point: Any, forgiven: tuple[type[Exception], ...] = (ValueError, ArithmeticError)
    ) -> float:
        try:
            value = self.function(point)
        except forgiven:
            return -np.inf
        except Exception as error:
            shown = np.array2string(np.asarray(point), threshold=8, precision=4, separator=", ")
            raise ValueError(f"log_density raised {error!r} at the point {shown}") from error
        if isinstance(value, float):
            return value
        array = np.asarray(value)
        if array.size != 1 or array.dtype.kind not in "iuf":
            raise ValueError(f"log_density must return one number for one point, not {value!r:.60}")
        return float(array.item())
