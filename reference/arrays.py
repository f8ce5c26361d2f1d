"""Names for the types that recur in signatures."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]

Elementwise = Callable[[FloatArray], FloatArray]
"""A function of a real number, applied to each element of an array."""

Sampler = Callable[[int, Generator], FloatArray]
"""`sample(size, rng)`, which returns `size` independent draws."""
