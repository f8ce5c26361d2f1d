"""Each chain against a posterior that is worked out with no draws."""

from itertools import product

import numpy as np
import pytest
from scipy import special, stats

from fairdraw.reference import change_point, ising, latent_fields


@pytest.mark.slow
@pytest.mark.parametrize("block_size", [1, 7])
def test_the_rainfall_chain_agrees_with_the_nested_laplace_approximation(block_size):
    rng, years = np.random.default_rng(1), np.full(30, 39)
    wet = rng.binomial(years, special.expit(np.sin(np.arange(30) / 6) - 0.5))
    variances, chances = latent_fields.rainfall_chain(wet, years, (2, 0.05), block_size, 15000, rng)
    logits = special.logit(chances[1000:])
    posterior = latent_fields.rainfall_posterior(wet, years, (2, 0.05))
    assert logits.mean(axis=0) == pytest.approx(posterior.means, abs=0.04)
    assert logits.std(axis=0) == pytest.approx(posterior.sds, rel=0.1)
    assert -np.log(variances[1000:]).mean() == pytest.approx(posterior.log_precisions[0], abs=0.06)


@pytest.mark.slow
def test_the_disease_chain_agrees_with_the_nested_laplace_approximation():
    rng, expected = np.random.default_rng(1), np.linspace(30, 90, 12)
    model = rng.poisson(expected * np.linspace(0.5, 2, 12)), expected, ising.grid_neighbours(3, 4)
    precisions, log_risks = latent_fields.disease_chain(*model, (3, 0.2), 15000, rng)
    posterior = latent_fields.disease_posterior(*model, (3, 0.2))
    assert log_risks[500:].mean(axis=0) == pytest.approx(posterior.means, abs=0.035)
    assert log_risks[500:].std(axis=0) == pytest.approx(posterior.sds, rel=0.08)
    assert np.log(precisions[500:]).mean(axis=0) == pytest.approx(
        posterior.log_precisions, abs=0.04
    )


def test_the_change_point_chain_agrees_with_quadrature_under_the_improper_prior():
    model = np.array([0.2, 0.5, 0.9, 1.1, 1.8, 2.1, 2.3, 2.9, 5.5, 7.4]), 8.0, np.array([0.0, 1.0])
    chain = change_point.chain(*model, 2.0, 20_000, np.random.default_rng(1))
    means, sds = change_point.posterior_moments(*model)
    assert (chain.mean(axis=0) - means) / sds == pytest.approx(np.zeros(4), abs=0.1)
    assert chain.std(axis=0) == pytest.approx(sds, rel=0.12)


def test_the_ising_marginals_agree_with_a_sum_over_every_image():
    rng = np.random.default_rng(1)
    image = rng.normal(0.5, 0.8, (3, 4))
    scenes = np.reshape(list(product((0, 1), repeat=12)), (-1, 3, 4))
    equal = sum(np.sum(np.diff(scenes, axis=axis) == 0, axis=(1, 2)) for axis in (1, 2))
    weights = special.softmax(0.6 * equal + stats.norm.logpdf(image, scenes, 0.7).sum(axis=(1, 2)))
    right = np.tensordot(weights, scenes, 1)
    assert ising.exact_marginals(image, 0.6, 0.7) == pytest.approx(right)
    assert ising.gibbs_marginals(image, 0.6, 0.7, 5000, rng) == pytest.approx(right, abs=0.04)
