import numpy as np
import pytest
from scipy import integrate, stats

from fairdraw import check_draws, check_rate
from fairdraw.reference import estimation

COUNTS = np.array([125, 18, 20, 34])


@pytest.mark.parametrize("method", ["tail_by_counting", "tail_by_weighting", "tail_by_pairing"])
def test_an_interval_covers_the_normal_tail_as_often_as_it_says(method):
    def covers(rng):
        _, lower, upper = getattr(estimation, method)(1.0, 500, rng)
        return lower <= 0.158655254 <= upper

    assert check_rate(covers, at_least=0.93, at_most=0.96, effect=0.03, seed=1)


def test_the_posterior_moments_agree_with_adaptive_quadrature():
    def integral(power):
        def integrand(t):
            chances = [0.5 + t / 4, (1 - t) / 4, (1 - t) / 4, t / 4]
            return t**power * stats.multinomial.pmf(COUNTS, 197, chances) * stats.beta.pdf(t, 1, 5)

        return integrate.quad(integrand, 0, 1, epsabs=0)[0]

    mean = integral(1) / integral(0)
    sd = np.sqrt(integral(2) / integral(0) - mean**2)
    assert estimation.linkage_moments(COUNTS, (1, 5)) == pytest.approx((mean, sd))
    assert estimation.linkage_moments(COUNTS)[0] == pytest.approx(0.6228, abs=5e-5)  # Published.


def test_the_linkage_samplers_agree_with_each_other_and_with_quadrature():
    rng = np.random.default_rng(1)
    thinned = estimation.linkage_chain(COUNTS, 20_000, rng)[10::10]
    assert check_draws(
        thinned, lambda size, rng: estimation.sample_linkage(COUNTS, size, rng), seed=1
    )
    right = estimation.linkage_moments(COUNTS, (1, 5))[0]
    assert estimation.linkage_mean(COUNTS, (1, 5), 20_000, rng) == pytest.approx(right, abs=0.002)


def test_the_linkage_estimate_is_raos():
    assert estimation.linkage_mle(COUNTS) == pytest.approx(0.626821, abs=1e-6)


def test_rejection_from_a_laplace_gives_normals():
    draws = estimation.normal_from_laplace(50_000, np.random.default_rng(1))
    assert check_draws(draws, stats.norm(), seed=1)
