"""Asks the code under test for batches of draws."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from fairdraw.checks.calls import show_call
from fairdraw.checks.sampling.readings import Reading
from fairdraw.sandbox.runner import Arguments, Runner, TimedOut
from fairdraw.stats.draws import Draws, Shape, as_draws
from fairdraw.stats.sequential import OutOfTime


@dataclass
class Drawing:
    """A source of draws that varies how it calls, because some faults show only between calls."""

    runner: Runner
    function: str
    reading: Reading
    cases: Sequence[Arguments]
    shapes: Sequence[Shape]
    rng: Generator
    #: For each case, the latest results of making one call twice.
    twins: dict[int, tuple[Draws, Draws]] = field(default_factory=dict)
    #: The arguments of the latest call.
    latest: Arguments = field(default_factory=dict)

    @property
    def latest_call(self) -> str:
        return show_call(self.function, self.latest)

    def __call__(self, case: int, size: int, look: int) -> Draws:
        if look == 0:
            # A single draw finds an endless loop at once. Then come an odd size and an even one.
            odd = size // 2 | 1
            sizes = [1, odd, size - 1 - odd]
        elif look % 2:
            # Two equal calls meet in the battery's pairs half a batch apart, where reseeding shows.
            sizes = [size // 2, size // 2, size % 2]
        else:
            sizes = [size]
        parts = [self._call(case, part, tiny=look == 0) for part in sizes if part]
        if look % 2:
            self.twins[case] = parts[0], parts[1]
        return np.concatenate(parts)

    def _call(self, case: int, size: int, tiny: bool) -> Draws:
        sized = {"size": size} if self.reading.sized else {}
        self.latest = {**self.cases[case], **sized}
        try:
            output = self.reading.draw(self.runner, self.cases[case], size, self.rng, tiny)
        except TimedOut as error:
            if tiny:
                raise
            raise OutOfTime(str(error)) from None
        # One's own sampler may fill the same buffer again.
        return as_draws(output, size, self.shapes[case]).copy()
