"""Each tail probability against an exact value, a published one, or a simulation."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from fairdraw.stats import battery, tails
from fairdraw.stats.tally import WIDTHS


@given(st.floats(0.001, 0.999), st.integers(1, 10**6), st.floats(0.001, 1))
def test_the_bound_on_a_mean_is_above_the_exact_binomial_tail(p, size, reach):
    count = int(np.ceil(size * (p + (1 - p) * reach**4)))
    score = (np.array([0, 1]) - p) / np.sqrt(p * (1 - p))
    mean = (count / size - p) / np.sqrt(p * (1 - p))
    bound = tails.mean_tail(score, np.array([1 - p, p]), size, mean)
    assert bound >= stats.binom.sf(count - 1, size, p) * (1 - 1e-9)


def test_the_bound_on_a_mean_is_nearly_exact_for_large_samples():
    size, z = 100_000, 5.5
    bound = tails.mean_tail(battery.MARGINAL_SCORES["location"], WIDTHS, size, z / np.sqrt(size))
    assert 1 < bound / stats.norm.sf(z) < 1.15


@pytest.mark.parametrize("name", battery.MARGINAL_SCORES)
@pytest.mark.parametrize("sign", [1, -1])
def test_the_bound_holds_for_each_score_by_exact_convolution(name, sign):
    # Rounding the score down to a lattice gives a lower bound on its tail that is exact.
    score, size, step = sign * battery.MARGINAL_SCORES[name], 12, 0.02
    lattice = np.floor(score / step).astype(int)
    masses = np.bincount(lattice - lattice.min(), WIDTHS)
    total = masses
    for _ in range(size - 1):
        total = np.convolve(total, masses)
    tail = np.cumsum(total[::-1])[::-1]
    for level in 1e-3, 1e-7, 1e-11:
        place = np.flatnonzero(tail >= level)[-1]
        mean = (place + size * lattice.min()) * step / size
        assert tails.mean_tail(score, WIDTHS, size, mean) >= tail[place]


def test_scores_are_centred_and_of_unit_variance():
    for score in battery.MARGINAL_SCORES.values():
        assert (score @ WIDTHS, score**2 @ WIDTHS) == pytest.approx((0, 1), abs=1e-12)
    for score in battery.PAIRED_SCORES.values():
        assert (score.mean(), score.var()) == pytest.approx((0, 1), abs=1e-12)


@given(st.integers(1, 10**6), st.floats(1e-7, 0.5), st.floats(0, 1))
def test_binomial_tails_agree_with_scipy(size, mass, share):
    count = round(size * share**6)
    side = (
        stats.binom.sf(count - 1, size, mass)
        if count > size * mass
        else stats.binom.cdf(count, size, mass)
    )
    ours = tails.binomial_two_sided(np.array([float(count)]), size, np.array([mass]))
    assert ours[0] == pytest.approx(min(1, 2 * side), rel=1e-6, abs=1e-200)


def test_the_kolmogorov_bound_is_above_the_published_tail():
    published = 1 - 0.6284796154565043  # K(10, 0.274), from Marsaglia, Tsang and Wang.
    assert stats.kstwo.sf(0.274, 10) == pytest.approx(published)
    assert published < tails.kolmogorov_tail(0.274, 10) < 1.25 * published


@pytest.mark.parametrize("size", [20, 140, 5000])
def test_the_kolmogorov_band_has_at_most_its_level(size):
    assert stats.kstwo.sf(tails.kolmogorov_band(1e-8, size), size) <= 1e-8


def test_the_bayes_factor_is_valid_over_every_possible_table():
    bins, size = 3, 40
    tables = [
        (a, b, size - a - b)
        for a, b in itertools.product(range(size + 1), repeat=2)
        if a + b <= size
    ]
    chances = stats.multinomial(size, [1 / bins] * bins).pmf(tables)
    p_values = np.array([tails.bayes_factor_tail(np.array(table, float)) for table in tables])
    assert p_values.min() < 1e-12
    for level in 0.1, 1e-3, 1e-6, 1e-10:
        assert chances[p_values <= level].sum() <= level


def test_the_repeats_bound_is_above_the_exact_occupancy_tail():
    cells, size = 5000, 200
    distinct = np.zeros(size + 1)
    distinct[0] = 1
    for _ in range(size):
        stays = distinct * np.arange(size + 1) / cells
        distinct = stays + np.roll(distinct - stays, 1)
    for repeats in 1, 5, 15, 25:
        exact = distinct[: size - repeats + 1].sum()
        assert exact <= tails.repeats_tail(repeats, size, 1 / cells) < 1e3 * exact


def test_chi_square_keeps_its_margin_and_its_floor():
    assert tails.chi_square_tail(130, 64) == tails.CHI_SQUARE_MARGIN * special.chdtrc(63, 130)
    assert tails.chi_square_tail(1e4, 64) == tails.CHI_SQUARE_LEAST_P
