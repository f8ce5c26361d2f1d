"""What an effect in the battery's uniforms amounts to in the draws themselves.

A pass rules out a small move in the mean of the normal scores, or of their squares. Two things make
the fault behind such a move larger than the move. A law with atoms shows only the part of a shift
that carries draws from one atom to another, and for a rare event a shift one way may show nothing
at all. And draws that are ranked among a pool are ranked among each other too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from fairdraw.stats.draws import FloatArray
from fairdraw.stats.table import Cells

#: Past these, the normal approximations that size the looks no longer hold.
_LARGEST_SHIFT = 3.0
_LARGEST_SCALE_ERROR = 0.5
#: Ranking a batch in parts, and not draw by draw, dilutes a fault by up to this much more.
_RANKED_IN_PARTS = 1.07


@dataclass(frozen=True)
class Sensitivity:
    """The least faults that are ruled out, in a normal variable behind the draws. None is none."""

    shift_up: float | None
    shift_down: float | None
    scale_error: float | None


def dilution(draws: int, pool: int) -> float:
    """The factor by which ranking draws among a finite pool weakens a fault.

    After t draws, a fault shows at pool / (pool + t) of its size. This inverts the mean.
    """
    return _RANKED_IN_PARTS * (draws / pool) / math.log1p(draws / pool)


def sensitivity(cells: Sequence[Cells], weights: Sequence[float], effect: float) -> Sensitivity:
    """The faults that move the scores as far as `effect` would if the law were continuous.

    Each case has its `cells`, and its share of the draws among `weights`.
    """
    edges = [special.ndtri(np.unique(each.cumulative)) for each in cells]
    seen = float(np.dot(weights, [_resolution(z, degree=2) for z in edges]))
    scale_error = effect / seen if seen > 0.9 and effect <= _LARGEST_SCALE_ERROR else None
    seen = float(np.dot(weights, [_resolution(z, degree=1) for z in edges]))
    if seen > 0.99:  # So smooth a law moves in proportion.
        shift = effect / seen if effect <= _LARGEST_SHIFT else None
        return Sensitivity(shift, shift, scale_error)
    up, down = (_least_shift(edges, weights, effect, side) for side in (1, -1))
    return Sensitivity(up, down, scale_error)


def _mean_scores(edges: FloatArray, degree: int) -> tuple[FloatArray, FloatArray]:
    """Each cell's mass, and its mean of z or of (z² - 1) / √2."""
    masses = np.maximum(np.diff(special.ndtr(edges)), 1e-300)
    z = edges.clip(-40, 40)
    integral = -((z / math.sqrt(2)) ** (degree - 1)) * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    return masses, np.where(masses > 1e-12, np.diff(integral) / masses, 0.0)


def _resolution(edges: FloatArray, degree: int) -> float:
    """The share of a small shift, or of a small scale error, that shows through the cells."""
    masses, scores = _mean_scores(edges, degree)
    return float(masses @ scores**2)


def _least_shift(
    edges: Sequence[FloatArray], weights: Sequence[float], effect: float, side: int
) -> float | None:
    scores = [_mean_scores(z, degree=1)[1] for z in edges]

    def shows(shift: float) -> bool:
        masses = [np.diff(special.ndtr(z - side * shift)) for z in edges]
        return bool(side * np.dot(weights, list(map(np.dot, masses, scores))) >= effect)

    low, high = min(effect, _LARGEST_SHIFT), _LARGEST_SHIFT
    if not shows(high):
        return None
    while high > 1.005 * low:
        middle = math.sqrt(low * high)
        low, high = (low, middle) if shows(middle) else (middle, high)
    return high
