import numpy as np
import pytest
from scipy import special, stats

from fairdraw.reference import binary_posteriors, logistic_chains, probit_chains

X = np.column_stack([np.ones(10), np.linspace(-2, 2, 10)])
Y = np.array([0, 0, 1, 0, 0, 1, 0, 1, 1, 1])


def weighted_moments(values, chances):
    """Of draws from a prior, weighted by the likelihood of their chances of a 1."""
    weights = np.prod(np.where(Y, chances, 1 - chances), axis=1)
    mean = np.average(values, axis=0, weights=weights)
    return np.array([mean, np.average((values - mean) ** 2, axis=0, weights=weights) ** 0.5])


def moments(chain):
    return np.array([chain.mean(axis=0), chain.std(axis=0)])


def test_the_logistic_grid_agrees_with_weighted_draws_from_the_prior():
    theta = 0.8 * stats.norm.ppf(stats.qmc.Sobol(2, seed=1).random(2**14))
    expected = weighted_moments(theta, special.expit(theta @ X.T))
    found = binary_posteriors.logistic_posterior(X, Y, 0.8).moments()
    assert np.array(found) == pytest.approx(expected, abs=0.002)


def test_the_grid_with_a_variance_agrees_with_weighted_draws_from_the_prior():
    u = stats.qmc.Sobol(3, seed=1).random(2**15)
    variance = stats.invgamma(4, scale=6).ppf(u[:, 2:])
    ratios = 1.5 * stats.norm.ppf(u[:, :2]) / np.sqrt(variance)
    values = np.hstack([ratios, np.log(variance)])
    found = binary_posteriors.probit_variance_posterior(X, Y, 1.5, 4, 6).moments()
    expected = weighted_moments(values, special.ndtr(ratios @ X.T))
    assert np.array(found) == pytest.approx(expected, abs=0.005)


def test_the_probit_chains_find_their_posteriors():
    rng = np.random.default_rng(1)
    chain = probit_chains.rescaled_chain(X, Y, 5000, rng)
    expected = binary_posteriors.probit_posterior(X, Y).moments()
    assert moments(chain) == pytest.approx(np.array(expected), abs=0.04)

    chain = probit_chains.variance_chain(X, Y, 1.5, 4, 6, 5000, rng)
    values = np.column_stack([chain[:, :2] / np.sqrt(chain[:, 2:]), np.log(chain[:, 2])])
    expected = binary_posteriors.probit_variance_posterior(X, Y, 1.5, 4, 6).moments()
    assert moments(values) == pytest.approx(np.array(expected), abs=0.04)


def test_the_gradient_chains_find_the_logistic_posterior():
    rng, posterior = np.random.default_rng(1), logistic_chains.Posterior(X, Y, 0.8)
    expected = np.array(binary_posteriors.logistic_posterior(X, Y, 0.8).moments())
    chain = logistic_chains.hmc_chain(posterior, 0.4, rng.integers(1, 4, 2000), rng)
    assert moments(chain) == pytest.approx(expected, abs=0.05)
    for thermostat in False, True:
        batches = posterior.batches(5, 15_000, rng)
        chain = logistic_chains.friction_chain(
            posterior, batches, 0.004, 0.15, rng, thermostat=thermostat
        )
        assert moments(chain) == pytest.approx(expected, abs=0.07)


def test_a_thermostat_drains_the_heat_of_noisy_gradients():
    rng, posterior = np.random.default_rng(1), logistic_chains.Posterior(X, Y, 0.8)
    _, sd = binary_posteriors.logistic_posterior(X, Y, 0.8).moments()
    arguments = posterior, posterior.batches(1, 8000, rng), 0.005, 0.02, rng
    assert np.all(logistic_chains.friction_chain(*arguments).std(axis=0) > 1.5 * sd)
    cooled = logistic_chains.friction_chain(*arguments, thermostat=True)
    assert cooled.std(axis=0) == pytest.approx(sd, rel=0.25)
