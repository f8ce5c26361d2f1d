"""Counts of how often two numbers lie on the same side, for dependence between any two.

Each number is reduced to two signs: whether it is above its median, and whether it is outside its
quartiles. Products of independent fair signs are again independent and fair, so long as the pairs
close no cycle. So the agreements at one lag, or between two coordinates, are exactly binomial, and
one Fourier transform or matrix product counts them for thousands of lags or pairs at once.
Bonferroni's correction for so many costs little, because the tails fall so fast.

Where the right dependence is known only from trusted draws, Fisher's exact test compares the two
counts.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairdraw.stats import tails
from fairdraw.stats.draws import FloatArray

Signs = NDArray[np.float32]

#: Neighbours have sharper tests of their own.
LAGS = np.arange(2, 2049)
#: A batch is also folded in half, about its middle and these few places beside it.
_FOLDS = np.arange(-2, 3)
#: Sums of this many signs stay exact in single precision, through a Fourier transform too.
_BLOCK = 2**16


class Agreement(NamedTuple):
    """The most surprising count."""

    #: The lag, or nothing for a batch folded in half; or the names of one or two coordinates.
    between: tuple[int | str, ...]
    #: Whether it compares distances from the median, and not sides of it.
    of_spread: bool
    #: The share of pairs that agree, and the share that should.
    seen: float
    due: float
    z: float
    p_value: float


def _signs(values: FloatArray, low: FloatArray, middle: FloatArray, high: FloatArray) -> Signs:
    sides = np.stack([values > middle, (values <= low) | (values > high)])
    return sides.astype(np.float32) * np.float32(2) - np.float32(1)


@dataclass
class LagCounts:
    """Agreements between uniforms that are any of LAGS apart, or mirror each other in a batch."""

    #: Agreements less disagreements: a row for sides and one for spreads, a column for each lag.
    sums: FloatArray = field(default_factory=lambda: np.zeros((2, len(LAGS) + len(_FOLDS))))
    pairs: FloatArray = field(default_factory=lambda: np.zeros(len(LAGS) + len(_FOLDS)))

    def add(self, uniforms: FloatArray) -> None:
        signs = _signs(uniforms, *np.array([0.25, 0.5, 0.75]))
        for start in range(0, len(uniforms), _BLOCK):
            block = signs[:, start : start + _BLOCK]
            size = block.shape[1]
            lags = LAGS[: max(size - 2, 0)]
            # The padding keeps the transform from wrapping round, and its length quick to factor.
            length = min(k << ((size + len(lags) + 2) // k).bit_length() for k in (1, 3, 5))
            spectrum = np.fft.rfft(block, length)
            products = np.fft.irfft(spectrum * spectrum.conj(), length)
            self.sums[:, : len(lags)] += products[:, lags].round()
            self.pairs[: len(lags)] += size - lags
        for column, fold in enumerate(_FOLDS, len(LAGS)):
            part = signs[:, fold:] if fold >= 0 else signs[:, :fold]
            half = part.shape[1] // 2
            self.sums[:, column] += (part[:, :half] * part[:, ::-1][:, :half]).sum(axis=1)
            self.pairs[column] += half

    def __add__(self, other: "LagCounts") -> "LagCounts":
        return LagCounts(self.sums + other.sums, self.pairs + other.pairs)

    def worst(self) -> Agreement:
        z = self.sums / np.sqrt(np.maximum(self.pairs, 1))
        row, column = divmod(int(abs(z).argmax()), len(self.pairs))
        pairs = int(self.pairs[column])
        agreed = (pairs + int(self.sums[row, column])) // 2
        p_value = min(1.0, z.size * tails.fair_coin_two_sided(agreed, pairs))
        lag = (int(LAGS[column]),) if column < len(LAGS) else ()
        return Agreement(lag, row == 1, agreed / max(pairs, 1), 0.5, float(z[row, column]), p_value)


@dataclass(frozen=True)
class JointLaw:
    """How often any two coordinates of a right draw agree."""

    names: Sequence[str]
    #: Each coordinate's lower quartile, median and upper quartile, or values near those.
    cuts: FloatArray
    #: The agreements among so many trusted draws. With none, the signs are independent and fair.
    trusted: FloatArray | None = None
    trusted_size: int = 0

    def agreements(self, coordinates: Mapping[str, FloatArray]) -> FloatArray:
        """How many rows agree, for every two of these signs: a constant, the sides, the spreads.

        Agreement with the constant tests each coordinate alone.
        """
        columns = np.column_stack([coordinates[name] for name in self.names])
        sums = np.zeros((1 + 2 * len(self.names),) * 2)
        for start in range(0, len(columns), _BLOCK // 8):
            sides, spreads = _signs(columns[start : start + _BLOCK // 8], *self.cuts)
            signs = np.hstack([np.ones((len(sides), 1), np.float32), sides, spreads])
            sums += signs.T @ signs
        return (sums + len(columns)) / 2


@dataclass
class JointCounts:
    """Agreements between the coordinates of the draws under test."""

    law: JointLaw
    agreed: FloatArray | float = 0.0
    size: int = 0

    def add(self, coordinates: Mapping[str, FloatArray]) -> None:
        self.agreed = self.agreed + self.law.agreements(coordinates)
        self.size += len(coordinates[self.law.names[0]])

    def worst(self) -> Agreement:
        law, width = self.law, len(self.law.names)
        rows, columns = np.triu_indices(1 + 2 * width, k=1)
        agreed = np.asarray(self.agreed)[rows, columns]
        if law.trusted is None:
            due = np.full(len(agreed), 0.5)
            variance = due**2 / self.size
        else:
            trusted = law.trusted[rows, columns]
            due = trusted / law.trusted_size
            both = (agreed + trusted + 0.5) / (self.size + law.trusted_size + 1)
            variance = both * (1 - both) * (1 / self.size + 1 / law.trusted_size)
        z = (agreed / self.size - due) / np.sqrt(variance)
        best = int(abs(z).argmax())
        count = int(agreed[best])
        if law.trusted is None:
            p_value = tails.fair_coin_two_sided(count, self.size)
        else:
            p_value = tails.fisher_two_sided(count, self.size, int(trusted[best]), law.trusted_size)
        signs = [int(sign) for sign in (rows[best], columns[best]) if sign]
        names = tuple(dict.fromkeys(law.names[(sign - 1) % width] for sign in signs))
        seen, p_value = count / self.size, min(1.0, len(z) * p_value)
        return Agreement(names, signs[-1] > width, seen, float(due[best]), float(z[best]), p_value)
