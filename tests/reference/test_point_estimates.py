import numpy as np
import pytest
from scipy import optimize, special, stats

from fairdraw.reference import beale, glm, incomplete_data, optimisers, variational_topics


def test_beales_function_has_its_published_minimum_and_the_heavy_ball_finds_it():
    def f(point):
        return np.sum(beale.residuals(point) ** 2)

    assert (f(np.array([3, 0.5])), f(np.ones(2))) == (0, 14.203125)
    point = np.array([1.3, -0.7])
    assert beale.gradient(point) == pytest.approx(optimize.approx_fprime(point, f), rel=1e-5)
    path = optimisers.heavy_ball(beale.gradient, np.ones(2), 0.005, 0.9, 1000)
    assert path[-1] == pytest.approx([3, 0.5], abs=1e-4)


def test_many_logistic_fits_agree_with_single_ones_and_with_their_asymptotic_law():
    rng, theta = np.random.default_rng(1), np.array([0.5, -1.0])
    X = rng.normal(0.5, 1, (400, 2))
    Y = rng.binomial(1, special.expit(X @ theta), (1000, 400))
    estimates = glm.fit_logistic_rows(X, Y)
    assert estimates[7] == pytest.approx(glm.fit_logistic(X, Y[7]).theta)
    assert np.cov(estimates.T) == pytest.approx(glm.logistic_covariance(X, theta), rel=0.2)


def test_the_source_rate_and_its_information_agree_with_scipys_likelihood():
    data = np.array([1.0, 2.5, 1.5]), np.array([3.0, 1.0, 4.0]), np.array([9, 8, 13])

    def loss(rate):
        return -stats.poisson.logpmf(data[2], data[0] * rate + data[1]).sum()

    rate = incomplete_data.fit_source_rate(*data)
    assert rate == pytest.approx(optimize.minimize_scalar(loss, bounds=(0, 20)).x, abs=1e-4)
    curvature = (loss(rate + 1e-3) - 2 * loss(rate) + loss(rate - 1e-3)) / 1e-6
    assert incomplete_data.source_information(rate, *data) == pytest.approx(curvature, rel=1e-5)


def test_the_folded_normal_agrees_with_scipys():
    y, start = abs(np.random.default_rng(1).normal(2, 1.5, 200)), np.array([1.0, 2.0])

    def loss(point):
        sd = np.sqrt(point[1])
        return -stats.foldnorm.logpdf(y, point[0] / sd, scale=sd).mean()

    slopes = optimize.approx_fprime(start, loss)
    assert incomplete_data.folded_gradient(y, start) == pytest.approx(slopes, abs=1e-6)
    best = optimize.minimize(loss, start, method="Nelder-Mead").x
    assert incomplete_data.folded_em(y, start, 300)[-1] == pytest.approx(best, abs=1e-3)


def test_coordinate_ascent_finds_the_topics_and_a_fixed_point_of_the_stochastic_step():
    rng, alpha, topics = np.random.default_rng(1), np.full(2, 0.5), np.eye(2).repeat(3, axis=1) / 3
    counts = rng.multinomial(50, rng.dirichlet(alpha, 30) @ topics)
    lam, _ = variational_topics.fit_lda_by_ascent(alpha, 0.2, counts, rng, n_steps=200)
    means = (lam / lam.sum(axis=1, keepdims=True))[np.argsort(-lam[:, 0])]
    assert means == pytest.approx(topics, abs=0.05)
    stepped = variational_topics.lda_svi_step(alpha, 0.2, lam, counts, 30, 1.0, 50)
    assert stepped == pytest.approx(lam, rel=1e-3)
