"""Runs long chains until their law is known to be wrong, or to be within the stated effect.

A pilot doubles its chains until they have settled, which gives the length. Batches of fresh chains
then go to the bets of `stats/long_run.py`. If even the most steps allowed could not reject an error
as small as the stated effect, the run aims at the least that they could, and the pass says so.
"""

import math

import numpy as np

from fairdraw.checks.kernels.walks import Walker
from fairdraw.stats.draws import FloatArray
from fairdraw.stats.long_run import LARGEST_EFFECT, LongRunTest, has_settled

_SHORTEST = 4
_PILOT_CHAINS = 64
#: Fewer chains would estimate their own variance too roughly.
_LEAST_CHAINS = 150
#: The exact draws that each chain is set beside.
_EXACT_DRAWS = 24
#: The steps that may be taken, times the square of the effect: a million by default. Only a kernel
#: that is both slow and faintly wrong takes more than a quarter of them.
_MOST_STEPS = 2500


class LongRun:
    """The long chains of one case. `advance` them until they are `finished`."""

    def __init__(
        self, walker: Walker, least_length: int, effect: float, alpha: float, longest: int = 256
    ) -> None:
        self.walker, self.effect = walker, effect
        scales = walker.target.scales
        #: The quantities that vary, and their rows among the target's.
        self.names = [name for name, scale in scales.items() if scale.varies]
        self._rows = [list(scales).index(name) for name in self.names]
        self.level = alpha / max(2 * len(self.names), 1)
        self.length = max(_SHORTEST, least_length)
        self._longest = longest
        self._most_steps = _MOST_STEPS / effect**2 * max(1, least_length / 100)
        self.test: LongRunTest | None = None
        #: Each quantity's mean and mean square, about `centres`, by step and over exact draws.
        self._centres = np.array([np.median(scales[name].knots) for name in self.names])
        self._by_step, self._exact = np.zeros((2, 1, 1)), np.zeros((2, 1))

    @property
    def chains(self) -> int:
        return self.test.chains if self.test else 0

    @property
    def fails(self) -> bool:
        return self.test is not None and bool(self.test.p_values.min() <= self.level)

    @property
    def finished(self) -> bool:
        if not self.names or self.fails or self.chains >= self._most_chains:
            return True
        if not self.test:
            return False
        aims = np.maximum(self.effect, self.test.catchable(self._most_chains, self.level))
        return bool(np.all((self.test.ruled_out() <= aims) | (aims > LARGEST_EFFECT)))

    def effects(self) -> FloatArray:
        """The errors that would have been caught: in each quantity's mean, and then in each sd."""
        assert self.test
        chains = self._most_chains if self.finished else self.chains
        catchable = self.test.catchable(chains, self.level)
        return np.asarray(np.maximum(self.effect, np.maximum(catchable, self.test.ruled_out())))

    def advance(self) -> None:
        """Run one more batch of chains."""
        test = self.test or self.pilot()
        scores, exact = [], []
        by_step, of_exact = self._by_step, self._exact
        for chains in self.walker.batches(max(_LEAST_CHAINS, test.chains // 6), self.length):
            walks = self.walker.walk(chains, self.length)
            draws = self.walker.target.exact(chains * _EXACT_DRAWS, self.walker.rng)
            scores.append(self._scores(walks.values))
            exact.append(self._scores(draws.reshape(-1, chains, _EXACT_DRAWS)))
            by_step = by_step + self._powers(walks.values)
            of_exact = of_exact + self._powers(draws[..., None])[..., 0] / _EXACT_DRAWS
        test.add(np.concatenate(scores, axis=1), np.concatenate(exact, axis=1))
        self.test, self._by_step, self._exact = test, by_step, of_exact

    @np.errstate(all="ignore")
    def moments(self, quantity: int) -> tuple[FloatArray, FloatArray]:
        """A quantity's mean and sd over the chains, step by step; and over exact draws."""
        found = []
        for sums in self._by_step, self._exact:
            mean, square = sums[:, quantity] / self.chains
            found.append(np.array([self._centres[quantity] + mean, np.sqrt(abs(square - mean**2))]))
        return found[0], found[1]

    @property
    def _most_chains(self) -> int:
        return max(10 * _LEAST_CHAINS, math.ceil(self._most_steps / self.length))

    def pilot(self) -> LongRunTest:
        """Double the `length` until chains have settled, and set up the bets."""
        target = self.walker.target
        walks = self.walker.walk(_PILOT_CHAINS, self.length)
        scores = self._scores(walks.values)
        while not (settled := has_settled(scores, target.has_data)) and self.length < self._longest:
            ends = walks.starts | {target.state: walks.states[:, -1]}
            walks = self.walker.walk(_PILOT_CHAINS, self.length, ends)
            scores = np.concatenate([scores, self._scores(walks.values)[..., 1:]], axis=2)
            self.length *= 2
        extremes = np.array([target.scales[name].heights[[0, -1]] for name in self.names])
        return LongRunTest(scores, extremes, settled and target.has_data)

    def _scores(self, values: FloatArray) -> FloatArray:
        scales = self.walker.target.scales
        rows = zip(self.names, self._rows, strict=True)
        return np.array([scales[name].scores(values[row]) for name, row in rows])

    @np.errstate(all="ignore")
    def _powers(self, values: FloatArray) -> FloatArray:
        centred = values[self._rows] - self._centres[:, None, None]
        return np.array([centred.sum(axis=1), np.sum(centred**2, axis=1)])
