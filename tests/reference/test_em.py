"""EM, against published iterates, scikit-learn, and direct maximisation of the likelihood."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, optimize, stats
from sklearn.mixture import GaussianMixture

from fairdraw.reference.em import (
    fit_allele_frequencies,
    fit_censored_exponential,
    fit_exponential_maxima,
    fit_linkage,
)
from fairdraw.reference.mixture_em import fit_gmm, gmm_em_step
from fairdraw.reference.mixtures import gmm_log_likelihood

generators = st.integers(0, 2**32).map(np.random.default_rng)
quick = settings(max_examples=15)

MOTHS, LINKAGE, THIRDS = [85, 196, 341], [125, 18, 20, 34], np.full(3, 1 / 3)


def never_falls(trace):
    return np.diff(trace).min() > -1e-9


@pytest.mark.parametrize(
    ("n_steps", "published"),
    [(1, [0.081994, 0.23741]), (2, [0.071249, 0.19787]), (20, [0.070837, 0.18874])],
)
def test_the_published_iterates_of_the_peppered_moths(n_steps, published):
    (c, i, t), trace = fit_allele_frequencies(THIRDS, MOTHS, n_steps)
    assert [round(c, 6), round(i, 5)] == published
    phenotypes = [c * c + 2 * c * (i + t), i * i + 2 * i * t, t * t]
    assert trace[-1] == pytest.approx(stats.multinomial.logpmf(MOTHS, 622, phenotypes))


@quick
@given(generators, st.integers(2, 5))
def test_gene_counting_reaches_the_closed_form(rng, k):
    """Allele j or a more recessive one shows with probability (pⱼ + … + pₖ)²."""
    counts = rng.integers(20, 100, k)
    frequencies, trace = fit_allele_frequencies(rng.dirichlet([3] * k), counts, 200)
    assert frequencies[::-1].cumsum() ** 2 == pytest.approx(counts[::-1].cumsum() / counts.sum())
    assert never_falls(trace)


def test_an_allele_that_is_never_seen_dies_out():
    frequencies, trace = fit_allele_frequencies(THIRDS, [0, 30, 10], 60)
    assert frequencies == pytest.approx([0, 0.5, 0.5])
    assert never_falls(trace)


def test_the_published_linkage_estimate():
    theta, trace = fit_linkage(0.5, LINKAGE, 15)
    assert theta == pytest.approx(0.6268214980, abs=2e-10)
    assert theta == pytest.approx(max(np.roots([197, -15, -68])), abs=1e-12)
    assert never_falls(trace)


def test_the_linkage_likelihood_gives_the_flat_prior_mean():
    def likelihood(theta):
        return np.exp(fit_linkage(theta, LINKAGE, 0)[1][0])

    mean = (
        integrate.quad(lambda t: t * likelihood(t), 0, 1)[0] / integrate.quad(likelihood, 0, 1)[0]
    )
    assert mean == pytest.approx(0.6228061, abs=5e-8)


def test_a_fit_stops_at_the_first_gain_below_the_tolerance():
    gains = np.diff(fit_linkage(0.1, LINKAGE, 1000, tolerance=1e-6)[1])
    assert gains[-1] < 1e-6 <= gains[:-1].min()


def test_censored_exponential_agrees_with_scipy():
    lifetimes, limits = np.random.default_rng(0).exponential(3, (2, 60))
    times, censored = np.minimum(lifetimes, limits), lifetimes > limits
    rate, trace = fit_censored_exponential(5.0, times, censored, 100)
    _, scale = stats.expon.fit(stats.CensoredData.right_censored(times, censored), floc=0)
    assert rate == pytest.approx(1 / scale, rel=1e-4)
    law = stats.expon(scale=1 / rate)
    assert trace[-1] == pytest.approx(np.where(censored, law.logsf(times), law.logpdf(times)).sum())
    assert never_falls(trace)


def test_exponential_maxima_agree_with_direct_maximisation():
    pairs = np.random.default_rng(0).exponential([1 / 3, 1 / 9], (200, 2))
    z, which = pairs.max(axis=1), pairs.argmax(axis=1)

    def loss(log_rates):
        scales = np.exp(-log_rates)
        seen = stats.expon.logpdf(z, scale=scales[which])
        return -np.sum(seen + stats.expon.logcdf(z, scale=scales[1 - which]))

    best = optimize.minimize(loss, [0, 0])
    rates, trace = fit_exponential_maxima([1, 1], z, which, 200)
    assert rates == pytest.approx(np.exp(best.x), rel=1e-5)
    assert trace[-1] == pytest.approx(-best.fun)
    assert never_falls(trace)


def test_the_published_mixture_of_old_faithful(shared_data):
    waiting = np.loadtxt(shared_data / "faithful.csv", delimiter=",", skiprows=1)[:, 1:]
    weights, means, sds, trace = fit_gmm(
        [0.5, 0.5], [[55], [80]], [5, 5], waiting, 100, shared_sd=True
    )
    # The published run stopped a little short of the optimum.
    assert weights[0] == pytest.approx(0.3608498, abs=1e-6)
    assert means.ravel() == pytest.approx([54.61364, 80.09031], abs=2e-5)
    assert sds == pytest.approx([5.869089] * 2, abs=1e-5)
    assert trace[-1] == pytest.approx(-1034.002, abs=5e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@quick
@given(generators, st.integers(1, 4), st.integers(1, 3), st.integers(1, 5))
def test_mixture_steps_agree_with_scikit_learn(rng, k, d, n_steps):
    weights, means, sds = rng.dirichlet([5] * k), rng.normal(size=(k, d)), rng.uniform(1, 2, k)
    Y = rng.normal(0, 2, (60, d))
    start = {"weights_init": weights, "means_init": means, "precisions_init": sds**-2}
    theirs = GaussianMixture(
        k, covariance_type="spherical", reg_covar=0, tol=0, max_iter=n_steps, **start
    )
    theirs.set_params(init_params="random").fit(Y)
    *mixture, trace = fit_gmm(weights, means, sds, Y, n_steps)
    assert mixture[0] == pytest.approx(theirs.weights_)
    assert mixture[1] == pytest.approx(theirs.means_)
    assert mixture[2] ** 2 == pytest.approx(theirs.covariances_)
    assert trace[0] == pytest.approx(gmm_log_likelihood(weights, means, sds, Y))
    assert trace[-1] == pytest.approx(theirs.score(Y) * len(Y))
    assert never_falls(trace)


def test_a_distant_row_goes_to_the_widest_component():
    Y = np.array([[-1.0], [0.0], [1.0], [1000.0]])
    _, means, _ = gmm_em_step([0.5, 0.5], [[0], [0]], [1, 2], Y)
    assert means[0] == pytest.approx(0)
    assert means[1] > 250


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("theta", lambda: fit_linkage(1, LINKAGE, 3)),
        ("counts", lambda: fit_linkage(0.5, MOTHS, 3)),
        ("counts", lambda: fit_linkage(0.5, [0, 0, 0, 0], 3)),
        ("n_steps", lambda: fit_linkage(0.5, LINKAGE, 2.5)),
        ("tolerance", lambda: fit_linkage(0.5, LINKAGE, 3, -1)),
        ("frequencies", lambda: fit_allele_frequencies([0.5, 0.5, 0], MOTHS, 3)),
        ("counts", lambda: fit_allele_frequencies(THIRDS, [1, -2, 3], 3)),
        ("times", lambda: fit_censored_exponential(1, [1, -1], [0, 1], 3)),
        ("censored", lambda: fit_censored_exponential(1, [1, 2], [0, 2], 3)),
        ("rates", lambda: fit_exponential_maxima([1, 0], [1, 2], [0, 1], 3)),
        ("which", lambda: fit_exponential_maxima([1, 1], [1, 2], [1, 2], 3)),
        ("no row of Y", lambda: gmm_em_step([0.5, 0.5], [[0], [99]], [1, 1], [[0], [1]])),
        ("one point of Y", lambda: gmm_em_step([0.5, 0.5], [[0], [99]], [1, 1], [[0], [1], [99]])),
    ],
)
def test_impossible_arguments_are_named(name, call):
    with pytest.raises(ValueError, match=name):
        call()
