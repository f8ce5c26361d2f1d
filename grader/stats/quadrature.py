"""The law of one number, from its unnormalised log-density.

The line is first cut at a pilot's quantiles and at powers of two, out to where the tails hold
nothing. Each peak of the log-density among the cuts is closed in on, which finds narrow modes that
the pilot missed. Simpson's rule then halves every panel until its mass is settled, which closes in
on jumps and poles too. Within a panel the density is taken to be Simpson's parabola.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fairdraw.stats.density import LogDensity
from fairdraw.stats.draws import FloatArray

#: The error allowed in one panel, and in all those that floats are too coarse to halve.
_TOLERANCE = 1e-10
_UNSETTLED = 1e-6
_MOST_PANELS = 100_000
_FARTHEST = 1e100

#: Simpson's weights on five points, as two panels and as one.
_FINE = np.array([1, 4, 2, 4, 1]) / 12
_COARSE = np.array([1, 0, 4, 0, 1]) / 6

NO_INTEGRAL = (
    "log_density has no finite integral, for it does not fall away towards {}. It must give the"
    " logarithm of the density, and -inf outside the support"
)


@dataclass(frozen=True)
class Integrated:
    """A law with as many methods of SciPy's random variables as a table needs."""

    log_density: LogDensity
    log_total: float
    bounds: tuple[float, float]
    #: The panels' edges, the mass below each edge, and each panel's density times its width at its
    #: start, middle and end.
    edges: FloatArray
    below: FloatArray
    heights: FloatArray

    def support(self) -> tuple[float, float]:
        return self.bounds

    def pdf(self, x: float) -> float:
        return float(np.exp(_at(self.log_density, x) - self.log_total))

    def cdf(self, x: Any) -> FloatArray:
        panel = np.clip(self.edges.searchsorted(x) - 1, 0, len(self.heights) - 1)
        start, end = self.edges[panel], self.edges[panel + 1]
        t = (np.clip(x, start, end) - start) / (end - start)
        first, middle, last = self.heights[panel].T
        cubed = 2 / 3 * (first - 2 * middle + last)
        mass = t * (first + t * ((4 * middle - 3 * first - last) / 2 + t * cubed))
        return np.asarray(
            np.clip(self.below[panel] + mass, self.below[panel], self.below[panel + 1])
        )

    def icdf(self, levels: FloatArray) -> FloatArray:
        panel = np.clip(self.below.searchsorted(levels) - 1, 0, len(self.heights) - 1)
        low, high = self.edges[panel], self.edges[panel + 1]
        for _ in range(32):
            middle = (low + high) / 2
            is_above = self.cdf(middle) >= levels
            low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
        return high


@np.errstate(all="ignore")
def integrate(log_density: LogDensity, pilot: FloatArray) -> Integrated:
    """The pilot only shows where to look. It need not follow the law."""
    cuts = _first_cuts(pilot.ravel().astype(float))
    logs = _at(log_density, cuts)
    if not np.isfinite(logs).any():
        raise ValueError("log_density is -inf or NaN at every point that was tried")
    cuts, logs = _with_tails(log_density, *_with_peaks(log_density, cuts, logs))
    points, logs = _settled_panels(log_density, cuts, logs)

    # Each panel is two of Simpson's.
    edges = np.append(points[:, [0, 2]].ravel(), points[-1, -1])
    scaled = logs[:, [0, 1, 2, 2, 3, 4]].reshape(-1, 3) + np.log(np.diff(edges))[:, None]
    heights = np.exp(scaled - scaled.max())
    below = np.append(0, np.cumsum(heights @ _COARSE[::2]))
    points, logs = points.ravel(), logs.ravel()
    bounds = _bound(log_density, points, logs), _bound(log_density, points[::-1], logs[::-1])
    log_total = float(scaled.max() + np.log(below[-1]))
    return Integrated(log_density, log_total, bounds, edges, below / below[-1], heights / below[-1])


def _at(log_density: LogDensity, points: Any) -> Any:
    return log_density(np.reshape(points, (-1, 1))).reshape(np.shape(points))[()]


def _first_cuts(pilot: FloatArray) -> FloatArray:
    ordered = np.sort(np.append(pilot[np.abs(pilot) < _FARTHEST / 1e20], 0))
    quantiles = np.quantile(ordered, np.linspace(0, 1, 129), method="nearest")
    # A rare mode of the pilot's lies beside one of its widest gaps.
    widest = np.argsort(np.diff(ordered))[-32:]
    powers = 2.0 ** np.arange(-20, 40.1, 0.25)
    steps = (quantiles[96] - quantiles[32]) * powers[72::2]
    around = [powers, -powers, quantiles[64] + steps, quantiles[64] - steps]
    return np.unique(
        np.concatenate([[0], quantiles, ordered[widest], ordered[widest + 1], *around])
    )


def _with_cuts(
    log_density: LogDensity, cuts: FloatArray, logs: FloatArray, more: FloatArray
) -> tuple[FloatArray, FloatArray]:
    cuts, first = np.unique(np.append(cuts, more), return_index=True)
    return cuts, np.append(logs, _at(log_density, more))[first]


def _with_peaks(
    log_density: LogDensity, cuts: FloatArray, logs: FloatArray
) -> tuple[FloatArray, FloatArray]:
    for _ in range(60):
        before, at, after = logs[:-2], logs[1:-1], logs[2:]
        is_peak = (at > before) & (at >= after) & (np.minimum(before, after) < at - 1)
        peaks = np.flatnonzero(is_peak) + 1
        if not len(peaks):
            break
        middles = np.append(cuts[peaks - 1] + cuts[peaks], cuts[peaks] + cuts[peaks + 1]) / 2
        cuts, logs = _with_cuts(log_density, cuts, logs, middles)
    return cuts, logs


def _with_tails(
    log_density: LogDensity, cuts: FloatArray, logs: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Go further out only while a tail has mass, since many formulas break down far out."""
    for end, name in (0, "-inf"), (-1, "+inf"):
        while True:
            largest = np.max(np.minimum(logs[:-1], logs[1:]) + np.log(np.diff(cuts)))
            if not logs[end] + np.log(abs(cuts[end])) > largest + np.log(_TOLERANCE / 100):
                break
            if abs(cuts[end]) > _FARTHEST:
                raise ValueError(NO_INTEGRAL.format(name))
            cuts, logs = _with_cuts(log_density, cuts, logs, cuts[end] * 2.0 ** np.arange(1, 9))
    return cuts, logs


def _settled_panels(
    log_density: LogDensity, cuts: FloatArray, at_cuts: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Five evenly spaced points for each panel, in order, and the log-density at them."""
    points = np.linspace(cuts[:-1], cuts[1:], 5, axis=1)
    logs = np.column_stack([at_cuts[:-1], _at(log_density, points[:, 1:4]), at_cuts[1:]])
    while len(points) < _MOST_PANELS:
        widths = points[:, -1] - points[:, 0]
        scaled = logs + np.log(widths)[:, None]
        heights = np.exp(scaled - scaled.max())
        errors = np.abs(heights @ (_FINE - _COARSE)) / np.sum(heights @ _FINE)
        can_halve = widths > np.maximum(16 * np.spacing(np.abs(points).max(axis=1)), 1 / _FARTHEST)
        halved = (errors > _TOLERANCE) & can_halve
        if not halved.any():
            if errors[~can_halve].sum() > _UNSETTLED:
                raise ValueError(
                    f"log_density cannot be integrated near {points[errors.argmax(), 2]:.6g}: its"
                    " integral is infinite there, or its peak too narrow for floats"
                )
            order = np.argsort(points[:, 0])
            return points[order], logs[order]
        halves = _halves(points[halved], (points[halved, :-1] + points[halved, 1:]) / 2)
        new_logs = _halves(logs[halved], _at(log_density, halves[:, 1::2].reshape(-1, 4)))
        points, logs = np.vstack([points[~halved], halves]), np.vstack([logs[~halved], new_logs])
    raise ValueError("log_density is too rough to be integrated")


def _halves(old: FloatArray, between: FloatArray) -> FloatArray:
    """Rows of five values, each with four more between them, as twice as many rows of five."""
    nine = np.empty((len(old), 9))
    nine[:, ::2], nine[:, 1::2] = old, between
    return nine[:, [0, 1, 2, 3, 4, 4, 5, 6, 7, 8]].reshape(-1, 5)


def _bound(log_density: LogDensity, points: FloatArray, logs: FloatArray) -> float:
    """The end of the support on the side where the points begin."""
    first = int(np.isfinite(logs).argmax())
    if not first:
        return float(np.copysign(np.inf, points[0]))
    outside, inside = points[first - 1], points[first]
    for _ in range(60):
        middle = (outside + inside) / 2
        if _at(log_density, middle) > -np.inf:
            inside = middle
        else:
            outside = middle
    is_last = _at(log_density, np.nextafter(inside, outside)) == -np.inf
    return float(inside if is_last else outside)
