"""The counts of agreeing signs, and their tails, against plain loops and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fairdraw.stats import tails
from fairdraw.stats.agreements import LAGS, LagCounts
from fairdraw.stats.table import MODULUS, tabulate


@pytest.mark.parametrize("size", [1, 2, 3, 4, 50, 2049, 2051, 2**16])
def test_the_transform_counts_what_a_loop_would(size):
    uniforms, counts = np.random.default_rng(size).random(size), LagCounts()
    counts.add(uniforms)
    sides = np.where(uniforms > 0.5, 1, -1)
    for column in 0, 1, 46, len(LAGS) - 1:
        products = sides[: -LAGS[column]] * sides[LAGS[column] :]
        assert (counts.sums[0, column], counts.pairs[column]) == (products.sum(), len(products))


@given(st.integers(0, 40), st.integers(1, 40), st.integers(0, 900), st.integers(1, 900))
def test_fishers_tail_is_the_hypergeometric_one(count, rest, other_count, other_rest):
    size, other_size = count + rest, other_count + other_rest
    law = stats.hypergeom(size + other_size, count + other_count, size)
    expected = min(1, 2 * min(law.cdf(count), law.sf(count - 1)))
    assert tails.fisher_two_sided(count, size, other_count, other_size) == pytest.approx(expected)


@pytest.mark.parametrize(
    "law",
    [stats.randint(-7, 130), stats.randint(5, 200_018), stats.geom(1.5e-5), stats.poisson(1e4)],
)
def test_a_wide_laws_remainders_are_the_sums_of_its_masses(law):
    values = np.arange(-60, 2_000_000)
    expected = np.bincount(values % MODULUS, law.pmf(values))
    assert tabulate(law).remainders == pytest.approx(expected, rel=1e-5)
