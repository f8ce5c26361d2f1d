"""Metropolis–Hastings and Gibbs, against SciPy's laws, quadrature and enumeration."""

import itertools

import numpy as np
import pytest
from scipy import integrate, special, stats

from fairdraw.reference import gibbs, metropolis

CHAINS = 20_000


@pytest.fixture
def rng():
    return np.random.default_rng(1953)


def ends(step, start, n_steps):
    """Where independent chains from one start end. These are iid, so ordinary tests apply."""
    [x] = metropolis.run_chain(step, np.array([start] * CHAINS), 1, n_steps)
    return x


def follows(draws, law):
    return stats.kstest(draws, law.cdf).pvalue > 1e-4


def test_the_linkage_posterior_mean(rng, chain_means):
    def log_posterior(p):
        p = np.where((p > 0) & (p < 1), p, np.nan)
        return 125 * np.log(2 + p) + 38 * np.log1p(-p) + 34 * np.log(p)

    mass, moment = (
        integrate.quad(lambda p, k: p**k * np.exp(log_posterior(p) - 67), 0, 1, (k,))[0]
        for k in (0, 1)
    )
    assert moment / mass == pytest.approx(0.6228061, abs=5e-8)
    for step in (
        lambda p: metropolis.random_walk_step(log_posterior, p, 0.12, rng),
        lambda p: metropolis.log_scale_step(log_posterior, p, 0.2, rng),
        lambda p: metropolis.independence_step(
            log_posterior,
            lambda n, rng: rng.beta(6, 4, n),
            lambda p: np.log(p**5 * (1 - p) ** 3),
            p,
            rng,
        ),
    ):
        mean, error = chain_means(step, 0.5, chains=2000, n_draws=300, burn_in=60)
        assert abs(mean - 0.6228061) < error < 0.0008


def test_a_random_walk_accepts_at_the_published_rate(rng):
    """On a standard normal it is (2 / π)·arctan(2 / step_size) (Gelman, Roberts and Gilks)."""
    x = rng.standard_normal(CHAINS)
    moves = np.sum(metropolis.random_walk_step(stats.norm.logpdf, x, 2.4, rng) != x)
    assert stats.binomtest(moves, CHAINS, 2 / np.pi * np.arctan(2 / 2.4)).pvalue > 1e-4


def test_a_walk_on_the_log_scale_finds_a_gamma_law(rng):
    law = stats.gamma(3)
    assert follows(ends(lambda x: metropolis.log_scale_step(law.logpdf, x, 1.2, rng), 9.0, 40), law)


@pytest.mark.parametrize("ruled_out", [np.nan, -np.inf])
def test_an_impossible_proposal_is_rejected(ruled_out, rng):
    def log_target(x):
        return np.where((x > 0).all(axis=-1), -x.sum(axis=-1), ruled_out)

    x = ends(lambda x: metropolis.random_walk_step(log_target, x, 1.2, rng), [1.0, 1.0], 100)
    assert x.min() > 0
    assert follows(x.sum(axis=1), stats.gamma(2))


def test_a_burn_in_is_the_start_of_the_same_chain():
    whole, burnt = (
        metropolis.random_walk_chain(
            lambda x: -x @ x, np.ones(2), 0.8, 30 - burn_in, burn_in, np.random.default_rng(0)
        )
        for burn_in in (0, 12)
    )
    assert whole.shape == (30, 2)
    assert np.array_equal(whole[12:], burnt)
    assert 5 < len(np.unique(whole, axis=0)) < 30


def test_gibbs_finds_the_bivariate_normal(rng):
    x = ends(lambda x: gibbs.bivariate_normal_step(-0.8, x, rng), [4.0, 4.0], 30)
    for weights, variance in ([1, 0], 1), ([0, 1], 1), ([1, 1], 0.4), ([1, -1], 3.6):
        assert follows(x @ weights, stats.norm(0, np.sqrt(variance)))


def test_probit_agrees_with_quadrature(rng, chain_means):
    X, y = np.column_stack([np.ones(6), [-1, 0, 0.5, 1, 2, 3]]), np.array([0, 1, 0, 1, 1, 1])
    grid = np.stack(np.meshgrid(*[np.linspace(-9, 9, 121)] * 2), axis=-1).reshape(-1, 2)
    likelihood = stats.bernoulli.pmf(y, stats.norm.cdf(grid @ X.T).clip(1e-99)).prod(axis=1)
    posterior = likelihood * stats.norm.pdf(grid, scale=1.5).prod(axis=1)

    def moments(theta):
        return np.concatenate([theta, theta**2], axis=-1)

    means, errors = chain_means(
        lambda theta: gibbs.probit_step(X, y, 1.5, theta, rng), [0.0, 0.0], 2000, 300, 100, moments
    )
    assert (abs(means - np.average(moments(grid), 0, posterior)) < errors).all()
    assert errors.max() < 0.06


def test_latent_values_stay_exact_far_in_the_tail(rng):
    z = gibbs.draw_latents(np.full(CHAINS, -40.0), np.ones(CHAINS, int), rng)
    assert follows(z, stats.truncnorm(40, np.inf, loc=-40))


def test_collapsed_gibbs_agrees_with_enumeration(rng):
    words, alpha, beta = np.array([[0, 0, 1], [2, 1, 2]]), 0.7, 0.4

    def log_sequence(values, length, concentration):
        """The probability of values in their order: that of their counts, over the orders."""
        counts, n = np.bincount(values, minlength=length), len(values)
        orders = special.gammaln(n + 1) - special.gammaln(counts + 1).sum()
        return (
            n and stats.dirichlet_multinomial.logpmf(counts, [concentration] * length, n) - orders
        )

    log_joint = [
        sum(log_sequence(row, 2, alpha) for row in z)
        + sum(log_sequence(words[z == k], 3, beta) for k in (0, 1))
        for z in np.reshape(list(itertools.product([0, 1], repeat=6)), (-1, 2, 3))
    ]
    z = ends(lambda z: gibbs.collapsed_topic_step(words, 2, 3, alpha, beta, z, rng), words % 2, 25)
    found = np.bincount(z.reshape(CHAINS, 6) @ 2 ** np.arange(5, -1, -1), minlength=64)
    assert stats.chisquare(found, CHAINS * special.softmax(log_joint)).pvalue > 1e-4


ONES, PAIR = np.ones((2, 2), int), np.ones(2)


@pytest.mark.parametrize(
    ("step", "arguments", "name"),
    [
        (metropolis.random_walk_step, (np.sum, PAIR, 0), "step_size"),
        (metropolis.log_scale_step, (np.log, -1.0, 1), "x"),
        (metropolis.random_walk_chain, (np.sum, PAIR, 1, 0, 5), "n_draws"),
        (metropolis.random_walk_chain, (np.sum, PAIR, 1, 5, -1), "burn_in"),
        (metropolis.random_walk_chain, (lambda x: -np.inf, PAIR, 1, 5, 1), "x"),
        (gibbs.bivariate_normal_step, (1.0, PAIR), "rho"),
        (gibbs.bivariate_normal_step, (0.5, np.ones(3)), "x"),
        (gibbs.probit_step, (ONES, [0, 2], 1, PAIR), "y"),
        (gibbs.probit_step, (ONES, [0, 1], 0, PAIR), "prior_sd"),
        (gibbs.probit_step, (ONES, [0, 1], 1, np.ones(3)), "theta"),
        (gibbs.collapsed_topic_step, (ONES, 1, 2, 1, 1, ONES), "z"),
        (gibbs.collapsed_topic_step, (ONES, 2, 1, 1, 1, ONES), "words"),
        (gibbs.collapsed_topic_step, (ONES, 2, 2, 1, 0, ONES), "beta"),
        (gibbs.collapsed_topic_step, (ONES[:1], 2, 2, 1, 1, ONES), "words and z"),
    ],
)
def test_an_impossible_argument_is_named(step, arguments, name, rng):
    with pytest.raises(ValueError, match=f"^{name} must"):
        step(*arguments, rng)
