import numpy as np
import pytest
from scipy.signal import lfilter

from fairdraw.assignment.solutions import series


def autoregression(rng, memory, rows=4001):
    return lfilter([1], [1, -memory], rng.normal(size=rows))


def metropolis(rng, rows=2000):
    chain = [0.5]
    for _ in range(rows):
        now, proposal = chain[-1], chain[-1] + rng.normal()
        chain.append(proposal if rng.random() < np.exp((now**2 - proposal**2) / 2) else now)
    return np.array(chain)


@pytest.mark.parametrize("seed", range(5))
def test_independent_draws_of_any_law_look_so(seed):
    rng = np.random.default_rng(seed)
    for draws in rng.standard_cauchy(4001), rng.poisson(0.1, 4001), rng.normal(size=(4001, 3)):
        assert series.look_independent(draws)
        assert not series.has_rejections(draws)
    assert not series.has_rejections(rng.choice([0.5, 1.5, 2.5], 4001))
    assert not series.has_rejections(np.maximum(rng.normal(size=4001), 0.5))


def test_dependence_shows_in_size_in_spread_and_between_halves():
    rng = np.random.default_rng(0)
    assert not series.look_independent(autoregression(rng, 0.15))
    assert not series.look_independent(rng.normal(size=4001) * np.exp(autoregression(rng, 0.9)))
    assert not series.look_independent(np.append(rng.normal(size=2000), rng.normal(0.3, 1, 2000)))


def test_a_chain_settles_where_a_walk_or_a_sorted_mixture_does_not():
    rng = np.random.default_rng(0)
    assert series.has_rejections(metropolis(rng))
    assert series.settle([autoregression(rng, 0.9) for _ in range(4)])
    assert not series.settle([rng.normal(size=2000).cumsum() for _ in range(4)])
    assert not series.settle([rng.normal(np.repeat([0, 1], 500)) for _ in range(4)])


def test_a_chain_is_summarised_without_its_start_and_either_way_round():
    chain = np.column_stack([[99, 1, 2, 3] * 1, [99, 2, 4, 6]]).repeat(2, axis=0).astype(float)
    summary = series.ChainSummary([""], has_quantiles=False, has_memory=False)
    for quantities in summary(chain), summary(chain.T):
        assert quantities["the mean"].tolist() == [2, 4]
        assert quantities["the correlation"] == pytest.approx(1)


def test_draws_with_a_law_for_each_row_are_told_from_any_chain():
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], 2000)
    assert series.differ_by_row(signs * rng.random(2000), signs * rng.random(2000))
    for memory in 0, 0.5, 0.999:
        assert not series.differ_by_row(autoregression(rng, memory), autoregression(rng, memory))
