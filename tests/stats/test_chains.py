import numpy as np
import pytest
from scipy import stats

from fairdraw.stats.budget import KERNEL_SHARES, PAIRS_SHARE
from fairdraw.stats.chain_counts import balance_p_values, crossing_test, rate_bounds
from fairdraw.stats.chain_scores import Scale
from fairdraw.stats.long_run import LongRunTest


def test_a_kernels_tests_spend_all_of_alpha_and_no_more():
    assert PAIRS_SHARE + sum(KERNEL_SHARES.values()) == pytest.approx(1)


@pytest.mark.parametrize(("entries", "exits"), [(0, 0), (0, 30), (12, 5), (400, 520)])
def test_balance_is_scipys_sign_test(entries, exits):
    right = stats.binomtest(entries, entries + exits).pvalue if exits else 1
    assert balance_p_values(np.array([entries]), np.array([exits])) == pytest.approx([right])


@pytest.mark.parametrize("count", [0, 1, 370, 1000])
def test_the_bounds_on_a_rate_are_scipys(count):
    right = stats.binomtest(count, 1000).proportion_ci(1 - 1e-4)
    assert np.ravel(rate_bounds(np.array([count]), 1000, 1e-4)) == pytest.approx(right, abs=1e-9)


def test_a_mirror_crosses_the_median_every_time_although_that_is_only_estimated():
    rng = np.random.default_rng(0)
    for _ in range(50):
        starts = rng.standard_normal(1000)
        paths = np.column_stack([starts, -starts])
        assert crossing_test(paths, rng.standard_normal(4000), 0.999, 1e-8) == (1000, 1)


def test_scores_and_cuts_are_blind_to_rounding_at_atoms():
    values = 0.1 * np.random.default_rng(0).poisson(3, 2000)
    scale, rounded = Scale.fit(values), np.log(np.exp(values))
    assert np.any(rounded != values)
    assert scale.scores(rounded) == pytest.approx(scale.scores(values), abs=1e-9)
    for cut in scale.cuts(values, np.linspace(0, 1, 11)):
        assert np.array_equal(rounded > cut, values > cut)


def test_bets_on_right_chains_seldom_win_however_often_they_are_read():
    rng, wins = np.random.default_rng(0), 0

    def chains(count):
        scores = rng.standard_normal((1, count, 9))
        for step in range(1, 9):
            scores[..., step] = 0.8 * scores[..., step - 1] + 0.6 * scores[..., step]
        return scores.clip(-3, 3)

    for _ in range(100):
        test, least = LongRunTest(chains(20), np.array([[-3.0, 3.0]]), False), np.ones(2)
        for _ in range(8):
            test.add(chains(50), rng.standard_normal((1, 50, 4)).clip(-3, 3))
            least = np.minimum(least, test.p_values)
        wins += np.sum(least <= 0.1)
    assert wins <= 20
