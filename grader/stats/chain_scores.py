"""The scale of one quantity of a chain's state, from a pilot sample: its cuts and its scores.

Nothing here need be accurate. The tests of chains hold for any fixed function of the state, and a
pilot sample only chooses telling ones. They must, though, be blind to rounding errors: a step that
stays put may return exp(log(x)). So cuts lie just off the sample's values, and scores are
continuous.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from fairdraw.stats.draws import FloatArray

#: Scores stop this many sd from the mean, so that they are bounded.
_FARTHEST = 3.0
_KNOT_LEVELS = special.ndtr(np.linspace(-_FARTHEST, _FARTHEST, 37))


@dataclass(frozen=True)
class Scale:
    #: Differences below this are taken for rounding errors.
    tolerance: float
    #: Some increasing values, and their normal scores, standardised on the pilot sample.
    knots: FloatArray
    heights: FloatArray

    @classmethod
    def fit(cls, pilot: FloatArray, noise: float = 0.0) -> "Scale":
        """`noise` is the rounding error of a quantity that is derived from larger numbers."""
        ordered = np.sort(np.clip(pilot, -1e300, 1e300))
        tolerance = max(_tolerance(ordered), noise)
        knots = quantiles(ordered, _KNOT_LEVELS)
        knots = knots[np.diff(knots, prepend=-np.inf) > tolerance]
        below = ordered.searchsorted(knots - tolerance, "left")
        through = ordered.searchsorted(knots + tolerance, "right")
        heights = special.ndtri((below + through) / 2 / len(ordered)).clip(-_FARTHEST, _FARTHEST)
        scores = np.interp(ordered, knots, heights)
        return cls(tolerance, knots, (heights - scores.mean()) / (scores.std() or 1))

    @property
    def varies(self) -> bool:
        return len(self.knots) > 1

    def scores(self, values: FloatArray) -> FloatArray:
        """The values, transformed to about a standard normal. An atom gets its middle rank."""
        return np.asarray(np.interp(values, self.knots, self.heights))

    def cuts(self, pilot: FloatArray, levels: FloatArray) -> FloatArray:
        """A cut beside each quantile, on its outer side."""
        ordered = np.sort(np.clip(pilot, -1e300, 1e300))
        return quantiles(ordered, levels) + np.where(levels < 0.5, -1, 1) * self.tolerance


def quantiles(ordered: FloatArray, levels: FloatArray) -> FloatArray:
    return np.take(ordered, np.round(levels * (len(ordered) - 1)).astype(np.intp))


def _tolerance(ordered: FloatArray) -> float:
    """Fine beside the values' spread, and coarse beside rounding errors in numbers of that size."""
    least, low, middle, high, most = quantiles(ordered, np.array([0, 0.1, 0.5, 0.9, 1]))
    rounding = 1e-12 * abs(middle)
    for spread in high - low, most - least:
        if spread > rounding:
            return float(max(1e-5 * spread, rounding))
    return float(1e-4 * abs(middle)) or 1e-12
