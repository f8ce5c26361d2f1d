"""Smooth scores, as step functions on cells, so that each has a finite, known distribution."""

import numpy as np
from numpy.polynomial import hermite_e, legendre
from scipy import special

from fairdraw.stats.grid import LEVELS, WIDTHS, FloatArray
from fairdraw.stats.tally import PAIR_BINS


def _standardised(scores: FloatArray, masses: FloatArray) -> FloatArray:
    centred: FloatArray = scores - scores @ masses
    return centred / float(np.sqrt(centred**2 @ masses))


def _hermite(degree: int, levels: FloatArray) -> FloatArray:
    """The mean over each cell of a Hermite polynomial of the normal score: ∫Heₖφ = -Heₖ₋₁φ."""
    z = special.ndtri(levels[1:-1])
    integral = -hermite_e.HermiteE.basis(degree - 1)(z) * np.exp(-(z**2) / 2)
    masses = np.diff(levels)
    return _standardised(np.diff(integral, prepend=0, append=0) / masses, masses)


def _pair_product(degree: int) -> FloatArray:
    score = _hermite(degree, np.linspace(0, 1, PAIR_BINS + 1))
    return np.outer(score, score).ravel()


_MIDDLES = (LEVELS[:-1] + LEVELS[1:]) / 2

MARGINAL: dict[str, FloatArray] = {
    "location": _hermite(1, LEVELS),
    "spread": _hermite(2, LEVELS),
    "skewness": _hermite(3, LEVELS),
    "kurtosis": _hermite(4, LEVELS),
    "log u": _standardised(np.log(_MIDDLES), WIDTHS),
    "log(1 - u)": _standardised(np.log1p(-_MIDDLES), WIDTHS),
} | {
    f"Legendre {degree}": _standardised(legendre.Legendre.basis(degree)(2 * _MIDDLES - 1), WIDTHS)
    for degree in range(1, 9)
}

PAIRED: dict[str, FloatArray] = {
    "correlation": _pair_product(1),
    "correlation of squares": _pair_product(2),
}
