"""Bootstraps and the permutation test, against SciPy, statsmodels and published values."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal, stats
from statsmodels.tsa.ar_model import AutoReg

from fairdraw.reference import bootstrap

seeds = st.integers(0, 2**32)


@pytest.fixture
def rng():
    return np.random.default_rng(1979)


def correlation(rows):
    return np.corrcoef(rows.T)[0, 1]


def gap(x, y):
    return np.mean(x) - np.mean(y)


def test_the_law_schools(shared_data, rng):
    law = np.loadtxt(shared_data / "law.csv", delimiter=",", skiprows=1)
    assert correlation(law) == pytest.approx(0.7763745, abs=5e-8)
    error = bootstrap.standard_error(correlation, law, 20_000, rng)
    assert error == pytest.approx(0.133, abs=0.003)
    theirs = stats.bootstrap(
        tuple(law.T),
        lambda x, y, axis: stats.pearsonr(x, y, axis=axis).statistic,
        paired=True,
        n_resamples=20_000,
        rng=rng,
    )
    assert error == pytest.approx(theirs.standard_error, abs=0.004)


def test_the_standard_error_of_a_mean_tends_to_the_plug_in_formula(rng):
    data = rng.exponential(size=6)
    error = bootstrap.standard_error(np.mean, data, 20_000, rng)
    assert error == pytest.approx(stats.sem(data, ddof=0), rel=0.02)


@pytest.mark.parametrize(
    ("method", "interval"),
    [("percentile", bootstrap.percentile_interval), ("BCa", bootstrap.bca_interval)],
)
@settings(max_examples=15)
@given(seeds, st.floats(0.5, 0.99), st.sampled_from([np.mean, np.var, np.median]))
def test_intervals_equal_scipys_on_the_same_replicates(method, interval, seed, level, statistic):
    data = np.random.default_rng(seed).exponential(size=25)
    values = bootstrap.replicates(statistic, data, 200, np.random.default_rng(seed))
    theirs = stats.bootstrap(
        (data,),
        statistic,
        n_resamples=0,
        confidence_level=level,
        method=method,
        bootstrap_result=SimpleNamespace(bootstrap_distribution=values),
    )
    ours = interval(statistic, data, level, 200, np.random.default_rng(seed))
    assert ours == pytest.approx(tuple(theirs.confidence_interval))


def test_parametric_bootstrap_of_a_rate_follows_the_inverse_gamma_law(rng):
    data = rng.exponential(3, size=12)
    exact = stats.invgamma(len(data), scale=len(data) / data.mean())
    bias, error = bootstrap.parametric(lambda x: 1 / x.mean(), data, 20_000, rng)
    assert bias == pytest.approx(exact.mean() - 1 / data.mean(), rel=0.1)
    assert error == pytest.approx(exact.std(), rel=0.03)


@settings(max_examples=15)
@given(seeds)
def test_ar2_fit_agrees_with_statsmodels_and_its_residuals_rebuild_the_series(seed):
    series = np.random.default_rng(seed).normal(size=30).cumsum()
    beta, residuals = bootstrap.fit_ar2(series)
    theirs = AutoReg(series, 2, trend="n").fit()
    assert beta == pytest.approx(theirs.params)
    assert residuals == pytest.approx(theirs.resid)
    assert bootstrap.run_ar2(beta, series[:2], residuals[None])[0] == pytest.approx(series)


def test_residual_bootstrap_of_a_long_series_meets_the_asymptotic_standard_error(rng):
    series = signal.lfilter([1], [1, -0.6, 0.3], rng.laplace(size=1000))
    error = bootstrap.ar2_standard_error(lambda x: bootstrap.fit_ar2(x)[0][0], series, 2000, rng)
    assert error == pytest.approx(AutoReg(series, 2, trend="n").fit().bse[0], rel=0.06)


def test_permutation_test_tends_to_scipys_enumeration_even_with_ties(rng):
    x, y = np.array([0.1, 0.7, 0.3, 0.6]), np.array([0.2, 0.1, 0.3, 0.4, 0.6])
    exact = stats.permutation_test((x, y), gap, alternative="greater", n_resamples=np.inf).pvalue
    assert bootstrap.permutation_test(gap, x, y, 20_000, rng) == pytest.approx(exact, abs=0.012)


def test_a_permutation_p_value_is_never_zero(rng):
    assert bootstrap.permutation_test(gap, np.ones(30), np.zeros(30), 99, rng) == 0.01


DATA = np.arange(1.0, 9.0)


@pytest.mark.parametrize(
    ("name", "function", "arguments"),
    [
        ("n_resamples", bootstrap.standard_error, (np.mean, DATA, 1)),
        ("data", bootstrap.standard_error, (np.mean, DATA[:1], 10)),
        ("level", bootstrap.percentile_interval, (np.mean, DATA, 95, 10)),
        ("statistic", bootstrap.bca_interval, (np.mean, np.ones(5), 0.9, 10)),
        ("data", bootstrap.parametric, (np.mean, -DATA, 10)),
        ("series", bootstrap.ar2_standard_error, (np.mean, DATA[:4], 10)),
        ("x and y", bootstrap.permutation_test, (gap, DATA, DATA[:0], 10)),
        ("statistic", bootstrap.permutation_test, (gap, DATA, DATA * np.nan, 10)),
    ],
)
def test_impossible_arguments_are_named(name, function, arguments, rng):
    with pytest.raises(ValueError, match=f"^{name} must"):
        function(*arguments, rng)
