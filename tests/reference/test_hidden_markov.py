"""Hidden Markov models, against a sum over every path and against statsmodels."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.tsa.regime_switching.markov_switching import (
    cy_hamilton_filter_log,
    cy_kim_smoother_log,
)

from fairdraw.reference.hidden_markov import baum_welch_step, fit_hmm, forward_backward

generators = st.integers(0, 2**32).map(np.random.default_rng)
quick = settings(max_examples=30)


def random_hmm(rng, k, length):
    tables = rng.dirichlet([2] * k), rng.dirichlet([2] * k, k), rng.dirichlet([2] * 4, k)
    return *tables, rng.integers(4, size=length)


def every_path(initial, transition, emission, observations):
    """Each path, as (T, K) indicators, with its joint probability."""
    paths = np.array(list(product(range(len(initial)), repeat=len(observations))))
    moves, showings = transition[paths[:, :-1], paths[:, 1:]], emission[paths, observations]
    return np.eye(len(initial))[paths], initial[paths[:, 0]] * moves.prod(1) * showings.prod(1)


@quick
@given(generators, st.integers(1, 3), st.integers(1, 7), st.booleans())
def test_forward_backward_agrees_with_enumeration(rng, k, length, left_to_right):
    initial, transition, *rest = random_hmm(rng, k, length)
    if left_to_right:
        initial, transition = (
            np.eye(k)[0],
            np.triu(transition) / np.triu(transition).sum(1)[:, None],
        )
    paths, joint = every_path(initial, transition, *rest)
    states, log_likelihood = forward_backward(initial, transition, *rest)
    assert states == pytest.approx(np.average(paths, axis=0, weights=joint))
    assert log_likelihood == pytest.approx(np.log(joint.sum()))


@quick
@given(generators, st.integers(1, 3), st.integers(2, 7))
def test_baum_welch_agrees_with_enumeration(rng, k, length):
    hmm = random_hmm(rng, k, length)
    paths, joint = every_path(*hmm)
    counts = (
        joint @ paths[:, 0],
        np.einsum("p,pti,ptj->ij", joint, paths[:, :-1], paths[:, 1:]),
        np.einsum("p,pti,tm->im", joint, paths, np.eye(4)[hmm[-1]]),
    )
    for table, count in zip(baum_welch_step(*hmm), counts, strict=True):
        assert table == pytest.approx(count / count.sum(axis=-1, keepdims=True))


def test_a_long_sequence_agrees_with_statsmodels():
    initial, transition, emission, observations = random_hmm(np.random.default_rng(0), 3, 5000)
    moves, emitted = transition.T[..., None], np.log(emission[:, observations])
    filtered = cy_hamilton_filter_log(initial, moves, np.repeat(emitted[:, None], 3, axis=1), 0)
    _, expected = cy_kim_smoother_log(moves, *filtered[4:])
    # Their chain makes two moves before its first observation.
    states, log_likelihood = forward_backward(
        initial @ transition @ transition, transition, emission, observations
    )
    assert np.allclose(states, expected.T, rtol=1e-9, atol=0)
    assert log_likelihood == pytest.approx(filtered[2].sum(), rel=1e-12)


def test_a_state_that_cannot_be_reached_drowns_no_other():
    emission = [[0.01, 0.99], [0.99, 0.01]]
    states, log_likelihood = forward_backward([1, 0], np.eye(2), emission, [0] * 3000)
    assert (states == [1, 0]).all()
    assert log_likelihood == pytest.approx(3000 * np.log(0.01))


@quick
@given(generators, st.integers(2, 4))
def test_the_trace_of_a_fit_never_falls(rng, k):
    *start, observations = random_hmm(rng, k, 60)
    *fitted, trace = fit_hmm(*start, observations, 8)
    assert np.diff(trace).min() > 0
    assert trace[-1] == pytest.approx(forward_backward(*fitted, observations)[1])


HALVES = np.full((2, 2), 0.5)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("initial", ([0.5, 0.6], HALVES, HALVES, [0, 1])),
        ("transition", ([0.5, 0.5], [[0.9, 0.2], [0.1, 0.8]], HALVES, [0, 1])),
        ("emission", ([0.5, 0.5], HALVES, [[0.5, 0.5]], [0, 1])),
        ("observations must hold", ([0.5, 0.5], HALVES, HALVES, [0, 2])),
        ("observations must not be empty", ([0.5, 0.5], HALVES, HALVES, [])),
        ("observations must be possible", ([1, 0], np.eye(2), np.eye(2), [0, 1, 0, 0])),
        ("observations must let", ([0.5, 0.5], HALVES, HALVES, [0])),
    ],
)
def test_impossible_arguments_are_named(name, arguments):
    with pytest.raises(ValueError, match=name):
        baum_welch_step(*arguments)
