"""Variational inference, against quadrature, exact evidence, closed forms and scikit-learn."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats
from sklearn.decomposition import LatentDirichletAllocation

from fairdraw.exercises import variational_gradients as variants
from fairdraw.reference.lda import sample_lda_corpus
from fairdraw.reference.variational_gradients import (
    reparameterised_gradient,
    score_function_gradient,
)
from fairdraw.reference.variational_mixture import fit_mixture_cavi, mixture_cavi_step, mixture_elbo
from fairdraw.reference.variational_topics import fit_lda, lda_elbo, lda_mean_field, lda_svi_step

generators = st.integers(0, 2**32).map(np.random.default_rng)
few = settings(max_examples=15)

Y = np.array([-2.4, -1.1, 0.3, 1.9, 2.6])
MEANS, SDS = np.array([-1.0, 0.5]), np.array([0.6, 1.3])


def test_the_mixture_elbo_agrees_with_quadrature():
    phi = np.array([[1, 0], [0.8, 0.2], [0.5, 0.5], [0.3, 0.7], [0.1, 0.9]])
    expected = stats.entropy(phi, axis=1).sum() - len(Y) * np.log(2)
    for shares, q in zip(phi.T, map(stats.norm, MEANS, SDS), strict=True):

        def log_joint(mu, shares=shares):
            return stats.norm.logpdf(mu, 0, 3) + shares @ stats.norm.logpdf(Y, mu)

        expected += q.expect(log_joint) + q.entropy()
    assert mixture_elbo(phi, MEANS, SDS, Y, 3) == pytest.approx(expected)


def test_each_half_of_a_sweep_is_what_an_optimiser_finds():
    phi, means, sds = mixture_cavi_step(MEANS, SDS, Y, 3)

    def of_labels(logits):
        return -mixture_elbo(special.expit(np.outer(logits, [1, -1])), MEANS, SDS, Y, 3)

    def of_centres(theta):
        return -mixture_elbo(phi, theta[:2], np.exp(theta[2:]), Y, 3)

    labels = special.expit(optimize.minimize(of_labels, np.zeros(5)).x)
    assert phi[:, 0] == pytest.approx(labels, abs=1e-4)
    centres = optimize.minimize(of_centres, np.zeros(4)).x
    assert [*means, *np.log(sds)] == pytest.approx(centres, abs=1e-4)


def log_evidence(y, k, prior_sd):
    """Given the labels, y is jointly normal."""
    terms = [
        stats.multivariate_normal.logpdf(y, cov=np.eye(len(y)) + prior_sd**2 * np.equal.outer(c, c))
        for c in product(range(k), repeat=len(y))
    ]
    return special.logsumexp(terms) - len(y) * np.log(k)


@few
@given(generators, st.integers(2, 3), st.floats(0.3, 10))
def test_the_mixture_elbo_rises_and_stays_below_the_evidence(rng, k, prior_sd):
    y = rng.normal(0, 3, 4)
    *_, trace = fit_mixture_cavi(rng.normal(size=k), np.ones(k), y, prior_sd, 10)
    assert np.diff(trace).min() > -1e-10
    assert trace[-1] < log_evidence(y, k, prior_sd)


def test_with_one_component_the_bound_is_the_evidence():
    *_, trace = fit_mixture_cavi([4.0], [2.0], Y, 3, 1)
    assert trace == pytest.approx([log_evidence(Y, 1, 3)])


@pytest.fixture
def corpus():
    """Counts, and scikit-learn's model after one stochastic step on them."""
    counts = np.random.default_rng(0).poisson(1.5, (6, 9))
    model = LatentDirichletAllocation(
        3,
        doc_topic_prior=0.8,
        topic_word_prior=0.3,
        total_samples=40,
        learning_offset=2,
        max_doc_update_iter=500,
        mean_change_tol=0,
        random_state=0,
    )
    return counts, model.partial_fit(counts)


@pytest.mark.parametrize("n_steps", [1, 4, 50])
def test_mean_field_updates_and_their_bound_agree_with_scikit_learn(corpus, n_steps):
    counts, model = corpus
    model.set_params(max_doc_update_iter=n_steps)
    alpha, lam = np.full(3, 0.8), model.components_
    gamma = lda_mean_field(alpha, lam, counts, n_steps)
    assert gamma == pytest.approx(model.transform(counts, normalize=False), rel=1e-6)
    assert lda_elbo(alpha, 0.3, lam, gamma, counts) == pytest.approx(model.score(counts))


def test_a_stochastic_step_agrees_with_scikit_learn(corpus):
    # Its gamma starts at random, so the two agree only once the documents have converged.
    counts, model = corpus
    step_size = (model.learning_offset + model.n_batch_iter_) ** -model.learning_decay
    lam = lda_svi_step(np.full(3, 0.8), 0.3, model.components_, counts[:4], 40, step_size, 500)
    assert lam == pytest.approx(model.partial_fit(counts[:4]).components_, rel=1e-6)


def test_tiny_concentrations_do_not_underflow():
    lam = np.array([[5, 1e-4], [1e-4, 5]])
    gamma = lda_mean_field(np.full(2, 1e-4), lam, np.array([[3, 0]]), 5)
    assert gamma[0] == pytest.approx([3.0001, 0.0001])


def test_stochastic_inference_recovers_the_topics():
    rng = np.random.default_rng(1)
    alpha, topics = np.full(3, 0.3), np.kron(np.eye(3), [0.5, 0.3, 0.2])
    counts = np.eye(9, dtype=int)[sample_lda_corpus(alpha, topics, 30, 400, rng)].sum(axis=1)
    lam = fit_lda(alpha, 0.1, counts, rng)
    found = lam / lam.sum(axis=1, keepdims=True)
    assert found[np.argsort(found.argmax(axis=1))] == pytest.approx(topics, abs=0.06)


PRECISION, CENTRE = np.array([[2.0, 0.7], [0.7, 1.0]]), np.array([1.0, -2.0])


def log_normal(z):
    return -(z - CENTRE) @ PRECISION @ (z - CENTRE) / 2


def grad_log_normal(z):
    return PRECISION @ (CENTRE - z)


@pytest.mark.parametrize(
    ("estimator", "model", "n_draws"),
    [
        (score_function_gradient, log_normal, 1),
        (variants.exact_entropy, log_normal, 1),
        (variants.leave_one_out_baseline, log_normal, 2),
        (variants.baseline_and_exact_entropy, log_normal, 2),
        (reparameterised_gradient, grad_log_normal, 1),
        (variants.path_derivative, grad_log_normal, 1),
    ],
)
def test_every_admitted_estimator_is_unbiased(estimator, model, n_draws):
    # For a normal target each is a quartic in the noise, which three Hermite nodes average exactly.
    nodes, weights = special.roots_hermitenorm(3)
    mean, log_sd, expectation = np.array([0.3, -0.5]), np.array([-0.4, 0.6]), 0
    for index in map(list, product(range(3), repeat=2 * n_draws)):
        estimate = estimator(model, mean, log_sd, nodes[index].reshape(n_draws, 2))
        expectation += np.prod(weights[index] / weights.sum()) * np.array(estimate)
    exact = [grad_log_normal(mean), 1 - np.diag(PRECISION) * np.exp(2 * log_sd)]
    assert expectation == pytest.approx(np.array(exact))


ALPHA, LAM, COUNTS = np.ones(2), np.ones((2, 3)), np.array([[1, 0, 2], [0, 1, 1]])


@pytest.mark.parametrize(
    ("function", "arguments", "name"),
    [
        (mixture_cavi_step, (MEANS, -SDS, Y, 1), "sds"),
        (mixture_cavi_step, (Y, SDS, Y, 1), "means"),
        (mixture_cavi_step, (MEANS, SDS, Y, 0), "prior_sd"),
        (mixture_elbo, (np.ones((5, 2)), MEANS, SDS, Y, 1), "phi"),
        (fit_mixture_cavi, (MEANS, SDS, Y, 1, 0), "n_steps"),
        (lda_mean_field, (ALPHA, 0 * LAM, COUNTS, 1), "lam"),
        (lda_mean_field, (ALPHA, LAM, -COUNTS, 1), "counts"),
        (lda_svi_step, (ALPHA, 0, LAM, COUNTS, 9, 0.5, 1), "eta"),
        (lda_svi_step, (ALPHA, 1, LAM, COUNTS, 1, 0.5, 1), "n_documents"),
        (lda_svi_step, (ALPHA, 1, LAM, COUNTS, 9, 1.5, 1), "step_size"),
        (lda_elbo, (ALPHA, 1, LAM, np.zeros((2, 2)), COUNTS), "gamma"),
        (score_function_gradient, (log_normal, MEANS, SDS, np.ones((0, 2))), "noise"),
        (reparameterised_gradient, (grad_log_normal, MEANS, Y, np.ones((1, 2))), "log_sd"),
    ],
)
def test_impossible_arguments_are_named(function, arguments, name):
    with pytest.raises(ValueError, match=f"{name} must"):
        function(*arguments)
