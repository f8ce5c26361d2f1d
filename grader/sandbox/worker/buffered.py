"""A generator that serves single draws from a buffer, which is what students' loops ask for."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.random import BitGenerator, Generator

_LARGEST_BUFFER = 4096
_DOUBLE = np.float64
_NUMBERS = float, int, _DOUBLE


class Buffered(Generator):
    """NumPy's generator in all but speed. Other draws, and all errors, are NumPy's own."""

    def __init__(self, bits: BitGenerator) -> None:
        super().__init__(bits)
        self._uniform = _buffered(lambda size: Generator.random(self, size))
        self._normal = _buffered(lambda size: Generator.normal(self, size=size))

    def random(self, size: Any = None, dtype: Any = np.float64, out: Any = None) -> Any:
        if size is None and dtype is _DOUBLE and out is None:
            return self._uniform()
        return Generator.random(self, size, dtype, out)

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        plain = size is None and type(low) in _NUMBERS and type(high) in _NUMBERS
        if plain and 0 <= (width := float(high - low)) < 1e308:
            return float(low) + width * self._uniform()
        return Generator.uniform(self, low, high, size)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        if size is None and type(loc) in _NUMBERS and type(scale) in _NUMBERS and scale > 0:
            return float(loc + scale * self._normal())
        return Generator.normal(self, loc, scale, size)

    @property
    def bit_generator(self) -> BitGenerator:
        """Whoever takes the state may restore it, and must then get the same draws again."""
        self._stop_buffering()
        return super().bit_generator

    def __reduce__(self) -> Any:
        self._stop_buffering()
        return super().__reduce__()

    def _stop_buffering(self) -> None:
        self._uniform, self._normal = super().random, super().normal


def _buffered(draw: Callable[[int], np.ndarray]) -> Callable[[], float]:
    def buffers() -> Iterator[list[float]]:
        size = 16
        while True:
            yield draw(size).tolist()
            size = min(4 * size, _LARGEST_BUFFER)

    return chain.from_iterable(buffers()).__next__
