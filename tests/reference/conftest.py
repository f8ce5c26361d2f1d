import numpy as np
import pytest


class UniformsOnly:
    """A generator with nothing but `random`, so that any other draw raises."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed).random


@pytest.fixture
def rng():
    return UniformsOnly(2718)
