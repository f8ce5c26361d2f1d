"""Tables, ranks and views must give uniforms that are exactly iid when the draws are right."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from fairdraw.stats.draws import Malformed, as_draws
from fairdraw.stats.laws import compile_law
from fairdraw.stats.table import Cells, tabulate
from fairdraw.stats.trial import Ranking, Trial
from fairdraw.stats.views import ListSummaries

floats = st.floats(allow_nan=False)


@given(
    arrays(float, st.integers(1, 30), elements=floats, unique=True),
    arrays(float, 40, elements=floats),
)
def test_the_guide_finds_the_cell_that_a_search_would(edges, values):
    edges = np.sort(edges)
    cells = Cells.lumpy(edges, np.linspace(0, 1, len(edges)))
    values = np.concatenate([values, edges, np.nextafter(edges, 0)])
    assert cells.locate(values).tolist() == np.searchsorted(edges, values).tolist()


@pytest.mark.parametrize("law", [stats.gamma(3), stats.t(1), stats.poisson(4), stats.geom(0.001)])
def test_a_table_holds_the_laws_own_probabilities(law):
    cells = tabulate(law).double
    assert cells.cumulative[1:-1] == pytest.approx(law.cdf(cells.edges), abs=1e-12)


def test_ranks_among_a_tiny_pool_are_still_independent_uniforms():
    rng, runs = np.random.default_rng(1), []
    for _ in range(4000):
        ranking = Ranking(np.sort(rng.random(3)))
        runs.append([*ranking.uniforms(rng.random(2), rng), *ranking.uniforms(rng.random(2), rng)])
    runs = np.array(runs)
    assert min(stats.kstest(column, stats.uniform.cdf).pvalue for column in runs.T) > 1e-3
    assert np.corrcoef(runs.T) == pytest.approx(np.eye(4), abs=0.06)


@given(st.lists(st.lists(st.integers(-9, 9), max_size=4), min_size=1, max_size=6))
def test_list_summaries_match_a_plain_loop(lists):
    found = ListSummaries().quantities(as_draws(lists, len(lists), None), None)
    for i, entries in enumerate(lists):
        assert found["the length"][i] == len(entries)
        assert found["the last entry"][i] == (entries[-1] if entries else -np.inf)
        assert found["the largest step between entries"][i] == max(
            np.diff(entries), default=-np.inf
        )


@pytest.mark.parametrize("output", [[1, 2, 3], (1.0, 2, 3), [[1], [2], [3]], np.array([[1, 2, 3]])])
def test_any_container_of_the_right_numbers_is_draws(output):
    assert as_draws(output, 3, ()).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("output", "shape", "words"),
    [
        ([1, 2, 3, 4], (), "4 values when asked for 3"),
        (None, (), "None"),
        ([1, np.nan, 3], (), "NaN"),
        (np.ones((2, 3)), (2,), "one draw per row"),
        ([[1], [2, 3], [4]], (), "returned 3 values .*, but an array of shape .3,. is needed"),
    ],
)
def test_other_output_is_malformed_and_described(output, shape, words):
    with pytest.raises(Malformed, match=words):
        as_draws(output, 3, shape)


@pytest.mark.parametrize("law", [stats.norm(), stats.poisson(2), stats.dirichlet([1, 2, 3])])
def test_right_draws_are_rejected_less_often_than_the_level(law):
    rng = np.random.default_rng(1)
    compiled = compile_law(law, 0, rng)
    trials = (
        Trial.of([law.rvs(1500, random_state=rng) * 1.0], [compiled], rng) for _ in range(200)
    )
    assert np.mean([not trial.passes(0.2) for trial in trials]) <= 0.2
