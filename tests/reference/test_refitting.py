import numpy as np
import pytest
from scipy import optimize, stats

from fairdraw.reference import bootstrap, refitting

# Bliss's beetles: the log of the dose, the number exposed and the number killed.
DOSE = np.array([1.6907, 1.7242, 1.7552, 1.7842, 1.8113, 1.8369, 1.8610, 1.8839])
EXPOSED = np.array([59, 60, 62, 56, 63, 59, 62, 60])
KILLED = np.array([6, 13, 18, 28, 52, 53, 61, 60])


def test_the_binomial_fit_gives_the_published_estimates():
    assert refitting.fit_binomial(DOSE, EXPOSED, KILLED) == pytest.approx([-60.72, 34.27], abs=5e-3)


def test_weights_stand_for_repeated_rows():
    weights = refitting.row_weights(8, 3, np.random.default_rng(1))
    assert weights.sum(axis=1).tolist() == [8, 8, 8]
    fits = refitting.fit_binomial(DOSE, EXPOSED, KILLED, weights)
    for counts, fit in zip(weights.astype(int), fits, strict=True):
        columns = (column.repeat(counts) for column in (DOSE, EXPOSED, KILLED))
        assert fit == pytest.approx(refitting.fit_binomial(*columns))


def test_the_intervals_agree_with_scipys():
    data = np.random.default_rng(1).lognormal(size=25)
    jackknife = (data.sum() - data[:, None]) / 24
    for method in "percentile", "BCa":
        theirs = stats.bootstrap([data], np.mean, n_resamples=500, method=method, random_state=1)
        replicates = theirs.bootstrap_distribution[:, None]
        ours = refitting.percentile_intervals(replicates, 0.95)
        if method == "BCa":
            ours = refitting.bca_intervals(replicates, [data.mean()], jackknife, 0.95)
        assert ours[0] == pytest.approx(theirs.confidence_interval)


def test_em_finds_the_maximum_of_the_likelihood():
    x, y = np.random.default_rng(1).exponential([0.3, 0.8], (60, 2)).T
    z, u = np.maximum(x, y), (x >= y).astype(int)

    def loss(log_means):
        seen, hidden = np.exp(log_means[1 - u]), np.exp(log_means[u])
        return -np.sum(stats.expon.logpdf(z, scale=seen) + stats.expon.logcdf(z, scale=hidden))

    best = np.exp(-optimize.minimize(loss, np.zeros(2)).x)
    assert refitting.fit_maxima(z, u) == pytest.approx(best, rel=1e-4)


def test_the_ar2_bootstrap_has_the_textbooks_large_sample_variance():
    rng = np.random.default_rng(1)
    series = bootstrap.run_ar2(np.array([0.5, -0.3]), np.zeros(2), rng.normal(size=(1, 400)))
    beta = bootstrap.fit_ar2(series[0])[0]
    assert refitting.ar2_coefficients(series)[0] == pytest.approx(beta)
    variances = refitting.ar2_replicates(series[0], 2000, rng).var(axis=0)
    assert variances == pytest.approx(np.full(2, (1 - beta[1] ** 2) / 400), rel=0.12)


def test_the_permutation_test_agrees_with_scipys_exact_one():
    samples = [1.2, 3.4, 0.7], [2.9, 4.4], [5.1, 3.0, 6.3]
    values, groups = np.concatenate(samples), np.repeat([1, 2, 3], [3, 2, 3])

    def f(*samples, axis=0):
        return stats.f_oneway(*samples, axis=axis).statistic

    assert refitting.f_statistic(values, groups) == pytest.approx(f(*samples))
    exact = stats.permutation_test(samples, f, alternative="greater").pvalue
    ours = refitting.permutation_f_test(values, groups, 20_000, np.random.default_rng(1))
    assert ours == pytest.approx(exact, abs=0.01)
