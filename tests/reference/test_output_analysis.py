import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import signal, stats
from statsmodels.tsa.stattools import acf

from fairdraw.reference.output_analysis import (
    autocorrelation,
    batch_means_standard_error,
    effective_sample_size,
    split_r_hat,
)


def autoregression(memory, *shape, seed=0):
    return 3 + signal.lfilter([1], [1, -memory], np.random.default_rng(seed).normal(size=shape))


@pytest.mark.parametrize(("n", "max_lag"), [(2, 1), (7, 0), (50, 49), (1001, 40)])
def test_autocorrelation_agrees_with_statsmodels_and_arviz(n, max_lag):
    chain = autoregression(0.8, n)
    found = autocorrelation(chain, max_lag)
    assert found == pytest.approx(acf(chain, nlags=max_lag, fft=False), abs=1e-12)
    assert found == pytest.approx(array_stats.autocorr(chain)[: max_lag + 1], abs=1e-12)


@pytest.mark.parametrize("memory", [-0.95, -0.3, 0, 0.5, 0.95])
def test_effective_sample_size_is_close_to_arviz(memory):
    # ArviZ lowers each correlation by about 1/n, and adds half of the first pair that it drops.
    chain = autoregression(memory, 20_000)
    expected = array_stats.ess(chain[None], method="identity")
    assert effective_sample_size(chain) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("memory", [-0.3, 0.8])
def test_both_errors_of_the_mean_approach_an_autoregressions(memory):
    chain = autoregression(memory, n := 400_000)
    assert effective_sample_size(chain) == pytest.approx(n * (1 - memory) / (1 + memory), rel=0.05)
    error = 1 / (1 - memory) / np.sqrt(n)
    assert batch_means_standard_error(chain, 400) == pytest.approx(error, rel=0.07)


@pytest.mark.parametrize("shape", [(2, 4), (3, 11), (4, 1000)])
def test_split_r_hat_agrees_with_arviz(shape):
    chains = autoregression(0.9, *shape)
    assert split_r_hat(chains) == pytest.approx(array_stats.rhat(chains, method="split"), rel=1e-12)


def test_split_r_hat_sees_a_drift_in_a_single_chain():
    chain = autoregression(0, 1, 1000)
    assert split_r_hat(chain) < 1.01 < 1.3 < split_r_hat(chain + np.linspace(0, 4, 1000))


def test_batch_means_drop_the_incomplete_batch():
    chain = np.array([1.0, 3, 2, 6, 8, 10, 1000])
    assert batch_means_standard_error(chain, 2) == pytest.approx(stats.sem([2, 4, 9]))


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("chain", lambda: autocorrelation(np.ones(5), 2)),
        ("chain", lambda: effective_sample_size(np.array([]))),
        ("chain", lambda: effective_sample_size(np.array([1, np.nan, 2]))),
        ("max_lag", lambda: autocorrelation(np.arange(5.0), 5)),
        ("chains", lambda: split_r_hat(np.arange(8.0))),
        ("chains", lambda: split_r_hat(np.eye(3))),
        ("chains", lambda: split_r_hat(np.ones((2, 8)))),
        ("batch_size", lambda: batch_means_standard_error(np.arange(5.0), 3)),
    ],
)
def test_impossible_arguments_are_named(name, call):
    with pytest.raises(ValueError, match=f"^{name} must"):
        call()
