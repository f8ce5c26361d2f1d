"""Pseudo-random numbers.

Write each function's body, and check it with `fairdraw check generators.py`.
"""

import numpy as np


def lcg(a, c, m, seed, size):
    """Run a linear congruential generator for `size` steps.

    The state starts at x₀ = `seed`, and each step is xᵢ₊₁ = (a·xᵢ + c) mod m. Return the `size`
    numbers x₁/m, x₂/m, …, which leave out the seed itself.

    All arguments are Python integers. `c` and `seed` may be 0, and `size` may exceed the period.
    For full marks the states must stay exact when a·x needs more than 64 bits, as with a = 13¹³ and
    m = 2⁵⁹.
    """
    raise NotImplementedError
