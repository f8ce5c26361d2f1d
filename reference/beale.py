"""Beale's function, a test for optimisers: steep walls around a flat, bent valley.

f(x, y) = Σ (cₖ − x + x·yᵏ)² over k = 1, 2, 3, with c = (1.5, 2.25, 2.625). It is 0 at (3, ½).
"""

import numpy as np

from fairdraw.reference._arguments import require_shape
from fairdraw.reference.arrays import FloatArray

POWERS = np.array([1, 2, 3])


def residuals(point: FloatArray) -> FloatArray:
    """The three terms whose squares sum to f."""
    require_shape((2,), point=point)
    x, y = point
    terms: FloatArray = np.array([1.5, 2.25, 2.625]) - x + x * y**POWERS
    return terms


def gradient(point: FloatArray) -> FloatArray:
    x, y = point
    slopes = np.array([y**POWERS - 1, x * POWERS * y ** (POWERS - 1)])
    return np.asarray(2 * slopes @ residuals(point))
