"""Mixtures, topics, exponential families and the Dirichlet process, against SciPy and theory."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from fairdraw.reference.dirichlet_process import sample_chinese_restaurant, sample_stick_breaking
from fairdraw.reference.exponential_families import (
    bernoulli_exponential_family,
    gaussian_exponential_family,
)
from fairdraw.reference.lda import lda_log_likelihood, sample_lda_corpus
from fairdraw.reference.mixtures import sample_gmm

generators = st.integers(0, 2**32).map(np.random.default_rng)
quick = settings(max_examples=25)

ALPHA, TOPICS = np.array([0.6, 1.7]), np.array([[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]])


def test_a_projection_of_the_mixture_follows_scipys_mixture(rng):
    weights, means, sds = [0.3, 0.7], np.array([[-2.0, 1.0], [1.0, 3.0]]), [0.5, 2.0]
    direction = np.array([0.6, 0.8])
    components = [stats.Normal(mu=m, sigma=s) for m, s in zip(means @ direction, sds, strict=True)]
    law = stats.Mixture(components, weights=weights)
    draws = sample_gmm(weights, means, sds, 20_000, rng)
    assert stats.kstest(draws @ direction, law.cdf).pvalue > 1e-3


def test_the_lda_marginal_equals_an_integral_over_the_shares():
    words = [0, 2, 2, 1, 0, 2]

    def likelihood(share):
        return np.prod(([share, 1 - share] @ TOPICS)[words])

    integral, _ = integrate.quad(likelihood, 0, 1, weight="alg", wvar=ALPHA - 1)
    expected = np.log(integral) - special.betaln(*ALPHA)
    assert lda_log_likelihood(ALPHA, TOPICS, words) == pytest.approx(expected)


@quick
@given(generators, st.integers(1, 4), st.integers(1, 12))
def test_topics_of_one_word_each_give_the_dirichlet_multinomial(rng, k, n):
    alpha, words = 10 ** rng.uniform(-2, 3, k), rng.integers(k, size=n)
    counts = np.bincount(words, minlength=k)
    log_orders = special.gammaln(n + 1) - special.gammaln(counts + 1).sum()
    expected = stats.dirichlet_multinomial.logpmf(counts, alpha, n) - log_orders
    assert lda_log_likelihood(alpha, np.eye(k), words) == pytest.approx(expected, abs=1e-9)


def test_a_word_of_no_topic_is_impossible():
    assert lda_log_likelihood([1], [[1, 0]], [1, 0]) == -np.inf


def assert_frequencies(draws, probability):
    rows, counts = np.unique(draws, axis=0, return_counts=True)
    expected = len(draws) * np.array([probability(row) for row in rows])
    assert stats.chisquare(counts, expected).pvalue > 1e-3


def test_documents_are_as_frequent_as_their_marginal_says(rng):
    corpus = sample_lda_corpus(ALPHA, TOPICS, 3, 30_000, rng)
    assert_frequencies(corpus, lambda words: np.exp(lda_log_likelihood(ALPHA, TOPICS, words)))


def test_seatings_follow_ewens_formula(rng):
    def ewens(tables):
        return np.prod(1.5 * special.gamma(np.bincount(tables))) / special.poch(1.5, 5)

    assert_frequencies(sample_chinese_restaurant(1.5, 5, 30_000, rng), ewens)


def test_each_break_takes_a_beta_share_of_what_is_left(rng):
    weights = sample_stick_breaking(2.5, 4, 10_000, rng)
    shares = weights / (1 - weights.cumsum(axis=1) + weights)
    assert stats.kstest(shares.ravel(), stats.beta(1, 2.5).cdf).pvalue > 1e-3
    assert np.corrcoef(shares.T) == pytest.approx(np.eye(4), abs=0.04)


def assert_gradient_of_the_log_partition(terms, nearby):
    change = np.sum((terms.grad_A + nearby.grad_A) / 2 * (nearby.eta - terms.eta), axis=1)
    assert change == pytest.approx(nearby.A - terms.A, rel=1e-5)


@quick
@given(generators)
def test_the_bernoulli_family_rebuilds_scipys_masses(rng):
    p, x = rng.uniform(0.01, 0.99, 3), np.array([0, 1, 1, 0])
    terms = bernoulli_exponential_family(p, x)
    assert terms.log_density() == pytest.approx(stats.bernoulli(p[:, None]).logpmf(x))
    assert terms.grad_A[:, 0] == pytest.approx(p)
    assert_gradient_of_the_log_partition(terms, bernoulli_exponential_family(p + 1e-6, x))


@quick
@given(generators)
def test_the_gaussian_family_rebuilds_scipys_density(rng):
    means, sds, x = rng.normal(size=3), rng.uniform(0.2, 3, 3), rng.normal(size=4)
    terms = gaussian_exponential_family(means, sds, x)
    assert terms.log_density() == pytest.approx(stats.norm(means[:, None], sds[:, None]).logpdf(x))
    assert terms.grad_A == pytest.approx(np.column_stack([means, means**2 + sds**2]))
    nearby = gaussian_exponential_family(means + 2e-6, sds + 1e-6, x)
    assert_gradient_of_the_log_partition(terms, nearby)


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        (sample_gmm, ([1], [[0]], [-1], 1, None), "sds"),
        (sample_gmm, ([1], [0], [1], 1, None), "means"),
        (sample_lda_corpus, ([0, 1], TOPICS, 1, 1, None), "alpha"),
        (sample_lda_corpus, (ALPHA, TOPICS, 0, 1, None), "n_words"),
        (lda_log_likelihood, (ALPHA, TOPICS.T, [0]), "topics"),
        (lda_log_likelihood, (ALPHA, [[1, 0], [1, 1]], [0]), "each row of topics"),
        (lda_log_likelihood, (ALPHA, TOPICS, [3]), "words"),
        (lda_log_likelihood, (ALPHA, TOPICS, [-1]), "words"),
        (bernoulli_exponential_family, ([1], [0]), "p"),
        (bernoulli_exponential_family, ([0.5], [2]), "x"),
        (gaussian_exponential_family, ([0], [0], [1]), "sds"),
        (sample_chinese_restaurant, (0, 1, 1, None), "alpha"),
        (sample_chinese_restaurant, (1, 0, 1, None), "n_customers"),
        (sample_stick_breaking, (1, 2.5, 1, None), "n_weights"),
    ],
)
def test_an_impossible_argument_is_named(function, arguments, name):
    with pytest.raises(ValueError, match=f"^{name} must"):
        function(*arguments)
