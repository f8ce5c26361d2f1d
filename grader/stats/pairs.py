"""The paired test: bets that draws made from the same random numbers differ in one direction.

Let X be the draw under test and Y a right one, however the two depend on each other. If X has the
right law, d = g(X) − g(Y) has mean zero for every score g between 0 and 1. So the wealth ∏(1 + λ·d)
is a martingale, for any stake |λ| < 1 and score that were chosen before the pair was drawn, and by
Ville's inequality it ever reaches 1/α with probability at most α.

Each round is played with the bet that would have won most on the earlier ones. Where X and Y nearly
coincide, d has almost no noise, and an error that moves a share ε of the mass shows after about
log(1/α)/ε pairs. Unpaired draws need a multiple of 1/ε².
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from fairdraw.stats.draws import FloatArray
from fairdraw.stats.table import LawTable

#: Where draws lie in their law, from 0 to 255: a row for each draw, a column for each quantity.
Levels = NDArray[np.uint8]

#: A mean difference this small may be rounding, so each pair pays it as a fee.
TOLERANCE = 1e-4
#: A bet is pursued as if it had won this many more nats, so that a rare difference has its chance.
_OPTIMISM = 2.0
#: A quantity in which some bet would have won so many nats is worth telling.
_CLEAR = 12.0
#: The bet is chosen afresh after so many pairs.
_ROUND = 100

_STAKES = np.array([0.98, 0.5, 0.15, -0.15, -0.5, -0.98])


def _scores() -> FloatArray:
    """Each rises over an eighth of the law: past a level, away from the median, or into a band."""
    level = (np.arange(256) + 0.5) / 256
    centres = np.arange(1, 16)[:, None] / 16
    past, away = (np.clip(8 * (x - centres) + 0.5, 0, 1) for x in (level, abs(2 * level - 1)))
    bands = [low - high for low, high in combinations(past[::2], 2)]
    return np.vstack([past, away, bands, level])


_SCORES = _scores()


def levels_of(values: FloatArray, table: LawTable) -> Levels:
    """Each value's quantile under the law, as a level from 0 to 255.

    It goes by the cells of single precision, whose edges no honest rounding crosses.
    """
    cells = table.single
    located = cells.locate(values)
    middles = (cells.cumulative[located] + cells.cumulative[located + 1]) / 2
    return np.minimum(256 * middles, 255).astype(np.uint8)


class Bettor:
    """Bets on the pairs of one case."""

    def __init__(self) -> None:
        self.pairs = 0
        #: What each bet would have won on all pairs so far, by quantity, score and stake.
        self._hindsight = np.zeros((1, len(_SCORES), len(_STAKES)))

    def add(self, theirs: Levels, right: Levels) -> float:
        """Play some pairs, and return the logarithm of what that multiplies the wealth by."""
        starts = range(0, len(theirs), _ROUND)
        return sum(self._play(theirs[i : i + _ROUND], right[i : i + _ROUND]) for i in starts)

    def _play(self, theirs: Levels, right: Levels) -> float:
        gains = np.array([_gains(*columns) for columns in zip(theirs.T, right.T, strict=True)])
        won = gains.flat[self._hindsight.argmax()] if self._hindsight.max() > 0 else 0.0
        self._hindsight = self._hindsight + gains
        self.pairs += len(theirs)
        return float(won)

    @property
    def promise(self) -> float:
        """A hopeful guess at the nats that each further pair will win."""
        return (max(float(self._hindsight.max()), 0) + _OPTIMISM) / self.pairs

    @property
    def quantity(self) -> int:
        """The first, and so plainest, column in which the draws clearly differ."""
        gains = self._hindsight.max(axis=(1, 2))
        return int(np.argmax(gains >= min(gains.max(), gains.max() / 2, _CLEAR)))


def _gains(theirs: Levels, right: Levels) -> FloatArray:
    """The logarithm of what each bet multiplies its wealth by, on one quantity's pairs."""
    kinds, counts = np.unique(256 * theirs.astype(int) + right, return_counts=True)
    differences = _SCORES[:, kinds // 256] - _SCORES[:, kinds % 256]
    stakes = _STAKES[:, None]
    gains: FloatArray = np.log1p(differences[:, None] * stakes - TOLERANCE * abs(stakes)) @ counts
    return gains
