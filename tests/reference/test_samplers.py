"""The samplers of numbers and vectors, against SciPy's laws and published values."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from fairdraw.reference import continuous, discrete, gammas, generators, multivariate, rejection

N = 100_000
LEVEL = 1e-4
seeds = st.integers(0, 2**32)


def assert_follows(draws, cdf):
    assert stats.kstest(draws, cdf).pvalue > LEVEL
    assert abs(stats.spearmanr(draws[1:], draws[:-1]).statistic) < 4.5 / np.sqrt(len(draws))
    assert len(np.unique(draws)) == len(draws)


def assert_counts_follow(draws, law):
    values, counts = np.unique(draws, return_counts=True)
    assert law.pmf(values).min() > 0
    common = law.pmf(values) * len(draws) > 20
    observed, expected = counts[common], law.pmf(values[common])
    assert stats.binomtest(observed.sum(), len(draws), min(expected.sum(), 1)).pvalue > LEVEL
    assert stats.chisquare(observed, expected / expected.sum() * observed.sum()).pvalue > LEVEL


def test_the_minimal_standard_generator_reaches_park_and_millers_state():
    m = 2**31 - 1
    assert generators.lcg(16807, 0, m, 1, 10_000)[-1] == 1_043_618_065 / m


@given(st.integers(2, 2**62), st.integers(0, 2**62), st.integers(2, 2**62), st.integers(0, 2**62))
def test_lcg_matches_its_closed_form_even_when_given_numpy_integers(a, c, m, seed):
    states = [(a**k * seed + c * (a**k - 1) // (a - 1)) % m for k in range(1, 6)]
    draws = generators.lcg(*np.array([a, c, m, seed]), 5)
    assert draws.tolist() == [state / m for state in states]


CONTINUOUS = [
    (continuous.uniform, (-2, 5), stats.uniform(-2, 7)),
    (continuous.exponential, (0.4,), stats.expon(scale=2.5)),
    (continuous.cauchy, (), stats.cauchy()),
    (continuous.normal, (-3, 0.2), stats.norm(-3, 0.2)),
    (continuous.erlang, (1, 4), stats.expon(scale=0.25)),
    (continuous.erlang, (6, 0.5), stats.gamma(6, scale=2)),
    (continuous.chi_square, (1,), stats.chi2(1)),
    (continuous.chi_square, (6,), stats.chi2(6)),
    (continuous.gamma_half_integer, (5, 4), stats.gamma(2.5, scale=0.25)),
    *[
        (gammas.gamma, (shape, 4), stats.gamma(shape, scale=0.25))
        for shape in (0.05, 0.6, 1, 1 + 1e-12, 1.1, 4.5, 2000, 1e9)
    ],
    (gammas.log_gamma, (0.3,), stats.loggamma(0.3)),
    (multivariate.beta, (2.5, 6), stats.beta(2.5, 6)),
    (multivariate.beta, (0.4, 0.7), stats.beta(0.4, 0.7)),
]
VALUES, PROBS = np.array([4.5, -1, 7, 0.25]), np.array([0.2, 0.5, 0, 0.3])
TWO_DICE = stats.rv_discrete(values=(range(2, 13), np.convolve([1 / 6] * 6, [1 / 6] * 6)))
DISCRETE = [
    (discrete.finite, (VALUES, PROBS), stats.rv_discrete(values=(VALUES, PROBS))),
    (discrete.countable, (stats.poisson(40).pmf,), stats.poisson(40)),
    (discrete.countable, (stats.zipf(3).pmf,), stats.zipf(3)),
    (discrete.dice_sum, (), TWO_DICE),
    (discrete.bernoulli, (0.2,), stats.bernoulli(0.2)),
    (discrete.binomial, (25, 0.7), stats.binom(25, 0.7)),
    (discrete.geometric, (0.15,), stats.geom(0.15)),
    (discrete.negative_binomial, (4, 0.4), stats.nbinom(4, 0.4, loc=4)),
    (discrete.poisson, (0.7,), stats.poisson(0.7)),
    (discrete.poisson, (30,), stats.poisson(30)),
]


@pytest.mark.parametrize(("sample", "arguments", "law"), CONTINUOUS)
def test_continuous_samplers_follow_scipy(sample, arguments, law, rng):
    assert_follows(sample(*arguments, N, rng), law.cdf)


@pytest.mark.parametrize(("sample", "arguments", "law"), DISCRETE)
def test_discrete_samplers_follow_scipy(sample, arguments, law, rng):
    assert_counts_follow(sample(*arguments, N, rng), law)


@pytest.mark.parametrize(("sample", "arguments"), [row[:2] for row in CONTINUOUS + DISCRETE])
def test_samplers_return_the_size_asked_for(sample, arguments, rng):
    for size in (0, 1, 2, 7):
        assert sample(*arguments, size, rng).shape == (size,)
    with pytest.raises(ValueError, match="size"):
        sample(*arguments, -1, rng)


@pytest.mark.parametrize("alpha", [0.3, 2.5])
def test_power_exponential_inverts_the_integral_of_its_density(alpha):
    def area(x):
        power = integrate.quad(lambda t: t ** (alpha - 1), 0, min(x, 1))[0]
        return power + integrate.quad(lambda t: np.exp(-t), 1, max(x, 1))[0]

    u = np.linspace(0.01, 0.99, 30)
    draws = continuous.power_exponential(alpha, len(u), SimpleNamespace(random=lambda size: u))
    assert [area(x) / area(np.inf) for x in draws] == pytest.approx(u)


@pytest.mark.parametrize("u", [0.0, 1 - 2**-53])
def test_the_extreme_uniforms_give_possible_values(u):
    rng = SimpleNamespace(random=lambda size: np.full(size, u))
    tenths = np.array([0, *[0.1] * 10, 0])
    assert 1 <= discrete.categorical(tenths, 1, rng)[0] <= 10
    assert 1 <= discrete.die(1, rng)[0] <= 6
    assert discrete.geometric(0.5, 1, rng)[0] >= 1
    assert discrete.geometric(1, 1, rng)[0] == 1
    assert discrete.binomial(3, 0, 1, rng)[0] == 0
    assert discrete.binomial(3, 1, 1, rng)[0] == 3
    assert np.isfinite(continuous.normal(0, 1, 2, rng)).all()
    assert np.isfinite(continuous.power_exponential(0.3, 1, rng)).all()


def test_box_muller_pairs_are_independent(rng):
    cosines, sines = continuous.standard_normal(N, rng).reshape(2, -1)
    assert_follows(cosines**2 + sines**2, stats.chi2(2).cdf)
    assert_follows(cosines + sines, stats.norm(scale=np.sqrt(2)).cdf)


def test_rejection_sampling_with_a_tight_bound(rng):
    draws = rejection.rejection_sample(
        lambda x: np.exp(-(x**2) / 2),
        lambda size, rng: continuous.exponential(1, size, rng),
        stats.expon.pdf,
        np.exp(0.5),
        N,
        rng,
    )
    assert_follows(draws, stats.halfnorm.cdf)


@pytest.mark.parametrize(
    ("core", "complaint"), [(np.exp, "bound is too small"), (np.zeros_like, "never accepted")]
)
def test_rejection_sampling_refuses_a_useless_envelope(core, complaint, rng):
    with pytest.raises(ValueError, match=complaint):
        rejection.rejection_sample(core, lambda n, rng: rng.random(n), np.ones_like, 2, 500, rng)


def test_dirichlet_has_beta_margins_and_scipys_covariance(rng):
    alpha = np.array([0.5, 2, 4])
    draws = multivariate.dirichlet(alpha, N, rng)
    for column, shape in zip(draws.T, alpha, strict=True):
        assert_follows(column, stats.beta(shape, alpha.sum() - shape).cdf)
    assert np.cov(draws.T) == pytest.approx(stats.dirichlet(alpha).cov(), rel=0.06)


@given(st.lists(st.floats(1e-6, 1e6), min_size=1, max_size=5), seeds)
def test_dirichlet_stays_on_the_simplex_at_any_shape(alpha, seed):
    draws = multivariate.dirichlet(np.array(alpha), 20, np.random.default_rng(seed))
    assert draws.min() >= 0
    assert draws.sum(axis=1) == pytest.approx(np.ones(20))


@given(st.floats(-1.5, 6), st.floats(-3, 3), seeds)
def test_gamma_follows_its_law_at_any_shape_and_rate(log_shape, log_rate, seed):
    shape, rate = 10**log_shape, 10**log_rate
    draws = gammas.gamma(shape, rate, 2000, np.random.default_rng(seed))
    assert stats.kstest(special.gammainc(shape, rate * draws), lambda u: u).pvalue > 1e-7


def test_multivariate_normal_has_normal_projections_and_a_chi_square_radius(rng):
    mean, cov = np.array([1, -2, 5.0]), np.array([[4, -1.5, 1], [-1.5, 1, 0], [1, 0, 2]])
    draws = multivariate.multivariate_normal(mean, cov, N, rng)
    for w in [*np.eye(3), np.array([1, 2, -1])]:
        assert_follows(draws @ w, stats.norm(mean @ w, np.sqrt(w @ cov @ w)).cdf)
    law = stats.multivariate_normal(mean, cov)
    assert_follows(2 * (law.logpdf(mean) - law.logpdf(draws)), stats.chi2(3).cdf)


@pytest.mark.parametrize(
    ("sample", "arguments", "name"),
    [
        (continuous.uniform, (2, 2), "high"),
        (continuous.uniform, (-np.inf, 2), "low"),
        (continuous.exponential, (0,), "rate"),
        (continuous.exponential, (np.nan,), "rate"),
        (continuous.power_exponential, (-1,), "alpha"),
        (continuous.normal, (np.nan, 1), "mean"),
        (continuous.normal, (0, -1), "sd"),
        (continuous.erlang, (2.5, 1), "shape"),
        (continuous.chi_square, (0,), "df"),
        (continuous.gamma_half_integer, (0, 1), "n"),
        (gammas.gamma, (np.inf, 1), "shape"),
        (discrete.finite, ([1, 2], [0.5, 0.6]), "probs"),
        (discrete.finite, ([1, 2], [1.5, -0.5]), "probs"),
        (discrete.finite, ([1, 2, 3], [0.5, 0.5]), "values"),
        (discrete.countable, (lambda k: (k == 0) / 100,), "pmf"),
        (discrete.bernoulli, (1.2,), "p"),
        (discrete.binomial, (-1, 0.5), "n"),
        (discrete.geometric, (0,), "p"),
        (discrete.negative_binomial, (0, 0.5), "r"),
        (discrete.poisson, (-2,), "rate"),
        (multivariate.beta, (1, 0), "b"),
        (multivariate.dirichlet, ([1, 0],), "alpha"),
        (multivariate.dirichlet, ([],), "alpha"),
        (multivariate.multivariate_normal, ([0, 0], np.eye(3)), "cov"),
        (multivariate.multivariate_normal, ([0, 0], [[1, 2], [2, 1]]), "cov"),
        (multivariate.multivariate_normal, ([0, 0], [[1, 0.5], [0, 1]]), "cov"),
    ],
)
def test_an_impossible_argument_is_named(sample, arguments, name, rng):
    with pytest.raises(ValueError, match=f"^{name} must"):
        sample(*arguments, 5, rng)
