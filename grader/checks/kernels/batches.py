"""Plays a whole tape in one call, to a kernel that takes a step from every row of a batch.

That is a hundred times as fast as a call for each row. Each request for random numbers must then
be one for the whole batch, and is served the tape's next columns.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.exercise import Body
from fairdraw.checks.kernels.walks import ShadowRunner
from fairdraw.sandbox.runner import Arguments, Chains, Runner, Stopped
from fairdraw.sandbox.tapes import GivenGenerator, OffTape, Tape, TapeGenerator, drawing_from


@dataclass(frozen=True)
class BatchRunner(Runner):
    """Raises `Stopped` if the shadow draws in any other way, or needs more than the tape holds."""

    shadow: Body
    rng: Generator

    def call(
        self, arguments: Arguments, *, repeat: int | None = None, chains: Chains | None = None
    ) -> Any:
        tape: Tape = arguments["rng"]
        generator = _ColumnGenerator(tape, self.rng.bit_generator)
        given = GivenGenerator(generator)
        rest = {name: drawing_from(given, arguments[name]) for name in arguments if name != "rng"}
        try:
            result = ShadowRunner(self.shadow, generator).call(rest, chains=chains)
        except Exception as error:
            raise Stopped(f"raised {error!r} on a tape") from error
        tape.used.extend([generator._used] * len(result["paths"]))
        return result


class _ColumnGenerator(TapeGenerator):
    def _take(self, stream: str, size: Any, *parameters: Any) -> Any:
        shape = np.broadcast(*parameters, 0).shape if size is None else np.atleast_1d(size)
        rows, start = self._tape.rows[stream], self._used[stream]
        end = start + math.prod(map(int, shape[1:]))
        if not len(shape) or shape[0] != len(rows) or end > rows.shape[1]:
            raise OffTape
        self._used[stream] = end
        return rows[:, start:end].reshape(shape).copy()
