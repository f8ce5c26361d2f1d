"""Exact uniforms from a trusted sampler, by ranking among one pool of its draws."""

import numpy as np
from numpy.random import Generator

from fairdraw.stats.grid import FloatArray


class Ranking:
    """Ranks each batch among the pool and all earlier batches, none of which may tie.

    If all come from one law, a batch's ranks are a random subset in random order, independent of
    every earlier rank. Giving rank r the r-th of as many sorted uniforms then yields iid uniforms.
    That holds at any pool size: a small pool costs power, never validity.
    """

    def __init__(self, pool: FloatArray) -> None:
        self._seen = pool

    def uniforms(self, values: FloatArray, rng: Generator) -> FloatArray:
        # A batch that is ranked mostly among itself would hide its own departure from the pool.
        parts = 1 + min(8 * len(values) // len(self._seen), 63)
        return np.concatenate([self._rank(part, rng) for part in np.array_split(values, parts)])

    def _rank(self, values: FloatArray, rng: Generator) -> FloatArray:
        order = np.argsort(values)
        places = np.searchsorted(self._seen, values[order])
        self._seen = np.insert(self._seen, places, values[order])
        ranks = places + np.arange(1, len(values) + 1)
        # Uniform order statistics are ratios of partial sums of exponentials.
        sums = np.cumsum(rng.standard_gamma(np.diff(ranks, prepend=0, append=len(self._seen) + 1)))
        uniforms = np.empty(len(values))
        uniforms[order] = sums[:-1] / sums[-1]
        return uniforms
