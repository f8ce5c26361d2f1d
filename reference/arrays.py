"""Names for the types that recur in signatures, and the packing of arrays. No method is here."""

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


def join(*parts: FloatArray) -> FloatArray:
    """The state made of some numbers and then a vector, or of a batch of each."""
    *numbers, vector = parts
    return np.concatenate([np.stack(numbers, axis=-1), vector], axis=-1)
