import numpy as np
import pytest
from scipy import integrate, stats

from fairdraw import check_draws
from fairdraw.reference import continuous, estimation, tries

COUNTS = np.array([125, 18, 20, 34])


def test_logistic_draws_have_scipys_law(rng):
    assert check_draws(continuous.logistic(-2, 0.7, 5000, rng), stats.logistic(-2, 0.7), seed=1)


@pytest.mark.parametrize(
    ("method", "shape"), [("rejection", 0.05), ("rejection", 0.7), ("ratio", 1.1), ("ratio", 2000)]
)
def test_gamma_draws_have_scipys_law_and_take_the_expected_tries(method, shape, rng):
    draws, count = getattr(tries, f"gamma_by_{method}")(shape, 5000, rng)
    mean = getattr(tries, f"mean_tries_by_{method}")(shape)
    assert check_draws(draws, stats.gamma(shape), seed=1)
    assert count / 5000 == pytest.approx(mean, abs=4 * np.sqrt(mean * (mean - 1) / 5000))


def test_tries_end_at_the_last_draw(rng):
    def every_fourth(size):
        return np.arange(size), np.where(np.arange(size) % 4 == 3, 0, -np.inf)

    draws, count = tries.accept_until(3, every_fourth, rng)
    assert (draws.tolist(), count) == ([3, 7, 11], 12)
    assert tries.accept_until(300, every_fourth, rng).tries == 1200
    with pytest.raises(ValueError, match="almost no proposal"):
        tries.accept_until(1, lambda size: (np.zeros(size), np.full(size, -np.inf)), rng)


def test_the_linkage_tries_agree_with_adaptive_quadrature(rng):
    def likelihood(t):
        return stats.multinomial.pmf(COUNTS, 197, np.array([2 + t, 1 - t, 1 - t, t]) / 4)

    mean = likelihood(estimation.linkage_mle(COUNTS)) / integrate.quad(likelihood, 0, 1)[0]
    assert tries.mean_tries_for_linkage(COUNTS) == pytest.approx(mean, rel=1e-4)
    assert tries.linkage_by_rejection(COUNTS, 5000, rng).tries == pytest.approx(5000 * mean, 0.06)
