import numpy as np
import pytest


class UniformsOnly:
    """A generator with nothing but `random`, so that any other draw raises."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed).random


@pytest.fixture
def rng():
    return UniformsOnly(2718)


@pytest.fixture
def chain_means():
    """Posterior means from many chains stepped as one batch, and bounds on their errors.

    Each chain's average is independent of the others, however slowly it mixes. So their spread
    gives the standard error with no estimate of autocorrelation, and the bound is four of those.
    """

    def means_and_bounds(step, start, chains, n_draws, burn_in, of=lambda x: x):
        x, totals = np.array([start] * chains), 0
        for done in range(burn_in + n_draws):
            x = step(x)
            totals += of(x) * (done >= burn_in)
        averages = totals / n_draws
        return averages.mean(axis=0), 4 * averages.std(axis=0, ddof=1) / np.sqrt(chains)

    return means_and_bounds
