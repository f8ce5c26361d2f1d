"""Monte Carlo estimates, against SciPy and exact integrals."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from fairdraw.reference import monte_carlo

generators = st.integers(0, 2**32).map(np.random.default_rng)
N = 200_000


@given(generators, st.integers(2, 50), st.floats(-1e6, 1e6))
def test_average_agrees_with_scipy(rng, n, offset):
    terms = offset + rng.normal(size=n)
    assert monte_carlo.average(terms) == pytest.approx((terms.mean(), stats.sem(terms)))


def test_plain_estimate_of_the_integral_of_exp(rng):
    estimate, error = monte_carlo.plain(np.exp, lambda n, rng: rng.random(n), N, rng)
    assert estimate == pytest.approx(np.e - 1, abs=4 * error)
    assert N * error**2 == pytest.approx(0.2420, rel=0.01)  # Ross, Simulation.


def test_antithetic_pairs_cut_that_variance_to_the_published_figure(rng):
    estimate, error = monte_carlo.antithetic(np.exp, N, rng)
    assert estimate == pytest.approx(np.e - 1, abs=4 * error)
    assert N * error**2 == pytest.approx(0.0039, rel=0.02)


@pytest.mark.parametrize(("threshold", "rate"), [(4, 4), (4, 2.5), (-1, 0.5), (12, 12)])
def test_normal_tail_has_the_exact_mean_and_variance(threshold, rate, rng):
    tail, proposal = stats.norm.sf(threshold), stats.expon(threshold, 1 / rate)
    second_moment, _ = integrate.quad(
        lambda x: (stats.norm.pdf(x) / tail) ** 2 / proposal.pdf(x), threshold, threshold + 10
    )
    estimate, error = monte_carlo.normal_tail(threshold, rate, N, rng)
    assert abs(estimate - tail) < 4 * error
    assert N * (error / tail) ** 2 == pytest.approx(second_moment - 1, rel=0.1)


@given(generators, st.floats(-2000, 2000))
def test_weights_agree_with_scipy_whatever_the_constant(rng, constant):
    log_weights = np.append(rng.normal(size=5), -np.inf)
    weights = monte_carlo.normalised_weights(log_weights + constant)
    assert weights == pytest.approx(special.softmax(log_weights))


def test_self_normalised_standard_error_is_the_spread_over_runs():
    draws = np.random.default_rng(1).normal(0, 2, (2000, 500))
    log_weights = -((draws - 1) ** 2) / 2 + draws**2 / 8
    estimates, errors = np.transpose(list(map(monte_carlo.self_normalised, draws, log_weights)))
    assert estimates.mean() == pytest.approx(1, abs=0.005)
    assert errors.mean() == pytest.approx(estimates.std(), rel=0.05)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("terms", lambda rng: monte_carlo.average(np.ones(1))),
        ("n", lambda rng: monte_carlo.plain(np.exp, None, 1, rng)),
        ("threshold", lambda rng: monte_carlo.normal_tail(np.nan, 4, 10, rng)),
        ("rate", lambda rng: monte_carlo.normal_tail(4, 0, 10, rng)),
        ("n_pairs", lambda rng: monte_carlo.antithetic(np.exp, 2.5, rng)),
        ("log_weights", lambda rng: monte_carlo.normalised_weights(np.full(3, -np.inf))),
        ("values", lambda rng: monte_carlo.self_normalised(np.ones(2), np.ones(3))),
    ],
)
def test_impossible_arguments_are_named(name, call, rng):
    with pytest.raises(ValueError, match=f"^{name} must"):
        call(rng)
