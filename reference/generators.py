"""Where uniform numbers come from: arithmetic that only looks random."""

import numpy as np

from fairdraw.reference._arguments import require_integer
from fairdraw.reference.arrays import FloatArray


def lcg(a: int, c: int, m: int, seed: int, size: int) -> FloatArray:
    """A linear congruential generator: x₁/m, x₂/m, …, for xᵢ₊₁ = (a·xᵢ + c) mod m and x₀ = seed."""
    require_integer(1, m=m)
    require_integer(0, a=a, c=c, seed=seed, size=size)
    # Python's integers are exact at any size, where NumPy's wrap around at 64 bits.
    a, c, m, state = int(a), int(c), int(m), int(seed)
    draws = np.empty(size)
    for i in range(size):
        state = (a * state + c) % m
        draws[i] = state / m
    return draws
