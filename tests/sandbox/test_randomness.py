"""The generator that students are handed is NumPy's in all but speed."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairdraw.sandbox.worker.randomness import Buffered

KINDS = Buffered, np.random.Generator
NUMBERS = st.floats() | st.integers(-9, 9) | st.floats(-9, 9).map(np.float64)


def outcome(rng, method, arguments):
    try:
        return [getattr(rng, method)(*arguments) for _ in range(40)]
    except (ValueError, OverflowError) as error:
        return repr(error)


@pytest.mark.filterwarnings("ignore:overflow")
@given(st.sampled_from(["uniform", "normal"]), st.lists(NUMBERS, max_size=2))
def test_single_draws_and_errors_are_numpys(method, arguments):
    ours, numpys = (outcome(kind(np.random.PCG64(1)), method, arguments) for kind in KINDS)
    assert ours == (numpys if isinstance(numpys, str) else pytest.approx(numpys, nan_ok=True))


def test_no_draw_is_served_twice():
    rng = Buffered(np.random.PCG64(1))
    draws = [x for _ in range(5000) for x in (rng.random(), rng.uniform(), *rng.random(2))]
    assert len(set(draws)) == len(draws)


def test_a_saved_state_or_a_copy_gives_the_same_draws_again():
    rng, other = Buffered(np.random.PCG64(1)), Buffered(np.random.PCG64(2))
    rng.random(), other.normal()
    state = rng.bit_generator.state
    first = rng.random(), rng.normal()
    rng.bit_generator.state = state
    assert (rng.random(), rng.normal()) == first
    assert copy.deepcopy(other).normal() == other.normal()


def test_threads_that_share_it_get_different_draws():
    rng = Buffered(np.random.PCG64(1))

    def work(_):
        return [x for _ in range(30_000) for x in (rng.random(), rng.normal())]

    with ThreadPoolExecutor(4) as pool:
        draws = [x for part in pool.map(work, range(4)) for x in part]
    assert len(set(draws)) == 240_000
