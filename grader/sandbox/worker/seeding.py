"""Makes every source of randomness in a worker a function of the exercise's seed."""

import random
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.sandbox.worker.buffered import Buffered


class Seeding:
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
