"""A worker's random numbers: each source is seeded, and the `rng` argument is made quick."""

import random
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.random import BitGenerator, Generator

_LARGEST_BUFFER = 4096
_DOUBLE = np.float64
_NUMBERS = float, int, _DOUBLE


class Seeding:
    """Makes every source of randomness a function of the exercise's seed."""

    def __init__(self, seed: int) -> None:
        given, hidden = np.random.SeedSequence(seed).spawn(2)
        #: The generator that the function is handed.
        self.rng: Generator = Buffered(np.random.PCG64(given))
        self._entropy = np.random.default_rng(hidden)

        # Unseeded generators would otherwise ask the operating system, and never replay.
        vars(np.random.bit_generator)["randbits"] = self._bits
        seed_standard = random.Random.seed

        def seed_from_stream(generator: random.Random, a: Any = None, version: int = 2) -> None:
            seed_standard(generator, self._bits(128) if a is None else a, version)

        setattr(random.Random, "seed", seed_from_stream)  # noqa: B010
        vars(random)["seed"] = vars(random)["_inst"].seed
        self.reseed_globals()

    def reseed_globals(self) -> None:
        """Forks share the global generators' state, and top-level code may have fixed it."""
        np.random.seed(self._entropy.integers(2**32, size=4))
        random.seed()

    def fresh_generator(self) -> Generator:
        return np.random.default_rng(self._bits(128))

    def _bits(self, count: int) -> int:
        return int.from_bytes(self._entropy.bytes(count // 8))


class Buffered(Generator):
    """Serves single draws, which students' loops ask for, from a buffer.

    Other draws, and all errors, are NumPy's own.
    """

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
