"""The Python interface: what it refuses, and how a verdict explains itself."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from fairdraw import check_draws, check_sampler

DRAWS = np.random.default_rng(1).standard_normal(500)


@pytest.mark.parametrize(
    ("draws", "law", "words"),
    [
        ([], stats.norm(), "draws is empty"),
        (3.0, stats.norm(), "draws must be an array"),
        (np.ones((5, 2)), stats.norm(), "draws must have"),
        (DRAWS, stats.multivariate_normal([0, 0]), "draws must have"),
        (["a", "b"], stats.norm(), "draws must be numbers"),
        (np.ma.masked_less(DRAWS, 0), stats.norm(), "draws has masked"),
        (DRAWS, stats.gaussian_kde(DRAWS), "law must be a SciPy distribution"),
        (DRAWS, stats.norm(np.nan), "law has parameters"),
        (DRAWS, stats.norm(0, -1), "law has parameters"),
        (DRAWS, stats.norm(0, np.inf), "law has parameters"),
        (DRAWS, stats.poisson(np.nan), "law has parameters"),
        (DRAWS, stats.Normal(mu=np.nan), "law has parameters"),
        (DRAWS, stats.multivariate_normal([0, np.nan]), "law has parameters"),
        (DRAWS, stats.norm([0, 1]), "law must be one distribution"),
        (DRAWS, stats.gamma, "law needs its parameters"),
        (DRAWS, "norm", "law must be a SciPy distribution"),
        (DRAWS, lambda n, rng: rng.random(3), "law returned 3 values"),
        (DRAWS, lambda n, rng: np.full(n, np.nan), "law returned NaN"),
        (DRAWS, lambda n, rng: None, "law returned None"),
    ],
)
def test_nonsense_raises_an_error_that_names_the_argument(draws, law, words):
    with pytest.raises((ValueError, TypeError), match=words):
        check_draws(draws, law)


@pytest.mark.parametrize("options", [{"alpha": 0}, {"alpha": 1}, {"alpha": np.nan}, {"effect": 0}])
def test_impossible_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        check_sampler(lambda n, rng: rng.random(n), stats.uniform(), **options)


def test_an_array_in_place_of_a_sampler_is_named():
    with pytest.raises(TypeError, match="sample must be a function"):
        check_sampler(DRAWS, stats.norm())


def test_ones_own_exception_is_not_swallowed():
    with pytest.raises(ZeroDivisionError):
        check_sampler(lambda n, rng: 1 / 0, stats.norm())


@pytest.mark.filterwarnings("error")
@settings(max_examples=60)
@given(
    arrays(st.sampled_from([np.float64, np.float32]), st.integers(1, 80)),
    st.sampled_from([stats.norm(), stats.poisson(3), stats.expon(), lambda n, rng: rng.random(n)]),
)
def test_any_array_of_floats_gets_a_verdict_that_draws_itself(draws, law):
    assert check_draws(draws, law, seed=1)._repr_html_()


def test_the_seed_of_a_verdict_repeats_it():
    def sample(size, rng):
        return rng.normal(0.3, 1, size)

    first = check_sampler(sample, stats.norm())
    assert check_sampler(sample, stats.norm(), seed=first.seed) == first


def test_a_pass_shows_the_taught_tests_its_plots_and_what_it_rules_out():
    verdict = check_draws(DRAWS, stats.norm(), seed=1)
    assert (verdict.passed, verdict.draws) == (True, 500)
    assert "A shift of 0.31" in str(verdict)
    page = verdict._repr_html_()
    assert all(part in page for part in ("<svg", "Kolmogorov", "chi-square"))


def test_a_failed_assert_explains_itself_in_pytest(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import fairdraw\nfrom scipy import stats\n"
        "def test_mine():\n"
        "    verdict = fairdraw.check_sampler(lambda n, rng: rng.normal(0, 2, n), stats.norm())\n"
        "    assert verdict\n"
    )
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "the draws are too spread out" in run.stdout
    assert "seed=" in run.stdout
