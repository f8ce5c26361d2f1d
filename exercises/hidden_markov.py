"""Hidden Markov models."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import deterministic, from_scratch, in_r, preserves
from fairdraw.reference import hidden_markov
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.hidden_markov import Model


def _laws(rng: Generator, count: int, size: int) -> FloatArray:
    """Rows of probabilities with two decimals, none below 0.1."""
    return (10 + rng.multinomial(100 - 10 * size, rng.dirichlet([1] * size, count))) / 100


def _hmm(rng: Generator, k: int, m: int, length: int) -> dict[str, object]:
    tables = {"transition": _laws(rng, k, k), "emission": _laws(rng, k, m)}
    observations = rng.permutation(np.append(range(m), rng.integers(m, size=length - m)))
    return {"initial": _laws(rng, 1, k)[0], **tables, "observations": observations}


_CASES = [partial(_hmm, k=2, m=3, length=4), partial(_hmm, k=3, m=4, length=30)]

#: So long that the probability of the observations is below 1e-324, whatever the model.
_LONG = partial(_hmm, k=2, m=8, length=700)


def _always_moving(rng: Generator) -> dict[str, object]:
    """Two times only, with a symbol that is never shown and moves that cannot happen."""
    transition = np.array([[0, 0.3, 0.7], [0.6, 0, 0.4], [0.9, 0.1, 0]])
    edges = {"transition": transition, "observations": rng.permutation(2)}
    return _hmm(rng, k=3, m=3, length=3) | edges


def _first_state(result: tuple[FloatArray, float], **arguments: object) -> dict[str, FloatArray]:
    return {"The probability of state 0": result[0][:, 0]}


def _passes(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The textbook's α and β, which are scaled at each time, and the scales."""
    alpha, beta = np.ones((2, len(observations), len(initial)))
    scales, predicted = np.ones(len(observations)), initial
    for t, symbol in enumerate(observations):
        scales[t] = predicted @ emission[:, symbol]
        alpha[t] = predicted * emission[:, symbol] / scales[t]
        predicted = alpha[t] @ transition
    for t in range(len(observations) - 1, 0, -1):
        beta[t - 1] = transition @ (emission[:, observations[t]] * beta[t]) / scales[t]
    return alpha, beta, scales


@preserves("initial", "transition", "emission", "observations")
@from_scratch("models")
@in_r(indices=["observations"], wording={"from 0 to M − 1": "from 1 to M"})
@deterministic(
    cases=_CASES,
    extreme=[_LONG, _always_moving],
    plot=_first_state,
    returns=("posterior", "log_likelihood"),
)
def forward_backward(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> tuple[FloatArray, float]:
    """Find the posterior law of each state of a hidden Markov model, and the log-likelihood.

    The model has K states and M symbols. The first state is i with probability initial[i], state i
    is followed by j with probability transition[i, j], and state i shows symbol m with probability
    emission[i, m]. `observations` holds the T symbols shown, one by each state from the first on,
    as integers from 0 to M − 1. All four are NumPy arrays. T is at least 2. Some moves may have
    probability 0, and some symbols may never be shown.

    Return `(posterior, log_likelihood)`. `posterior` has shape (T, K): its entry [t, i] is the
    probability that state t is i, given all the observations. `log_likelihood` is the logarithm of
    the observations' probability. For full marks, stay accurate when that underflows to 0.
    """
    return hidden_markov.forward_backward(initial, transition, emission, observations)


@forward_backward.mistake
def forward_only(**rest: Any) -> tuple[FloatArray, float]:
    """Your row t is given only the observations up to t. Multiply by the backward pass's β."""
    alpha, _, scales = _passes(**rest)
    return alpha, float(np.log(scales).sum())


@forward_backward.mistake
def moves_before_the_start(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> tuple[FloatArray, float]:
    """Your chain moves once before the first symbol. `initial` is the law of the first state."""
    return hidden_markov.forward_backward(initial @ transition, transition, emission, observations)


@forward_backward.mistake
def transition_transposed(transition: FloatArray, **rest: Any) -> tuple[FloatArray, float]:
    """You read transition[i, j] as a move from j to i. It is the move from i to j."""
    alpha, beta, scales = _passes(transition=transition.T, **rest)
    return alpha * beta, float(np.log(scales).sum())


@forward_backward.mistake
def passes_underflow(**rest: Any) -> tuple[FloatArray, float]:
    """Your α underflows to 0. Scale it to sum to 1 at each time, and add up the scales' logs."""
    posterior, total = hidden_markov.forward_backward(**rest)
    return (posterior, total) if math.exp(total) else (posterior * np.nan, -math.inf)


@forward_backward.also_correct
def scaled_passes(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> tuple[FloatArray, float]:
    alpha, beta, scales = _passes(initial, transition, emission, observations)
    return alpha * beta, sum(math.log(scale) for scale in scales)


def _in_order(model: Model, **arguments: object) -> Model:
    """The states in an order that ignores their labels, and that rounding cannot change."""
    initial, transition, emission = model
    # Irrational weights keep two different states from getting the same key.
    order = np.argsort(initial + emission @ np.exp(range(emission.shape[1])))
    return initial[order], transition[order][:, order], emission[order]


#: Each state shows symbols of its own, so the best tables are the observed shares.
_AT_THE_OPTIMUM = {
    "initial": np.array([1.0, 0.0]),
    "transition": np.array([[0.5, 0.5], [0.25, 0.75]]),
    "emission": np.array([[0.75, 0.25, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]),
    "observations": np.array([0, 1, 2, 2, 2, 0, 0, 2, 2]),
}


@preserves("observations")
@from_scratch("models")
@in_r(indices=["observations"], wording={"from 0 to M − 1": "from 1 to M"})
@deterministic(
    cases=[*_CASES, _AT_THE_OPTIMUM],
    extreme=[_LONG, _always_moving],
    floor=1e-10,
    compare=_in_order,
    returns=("initial", "transition", "emission"),
)
def baum_welch_step(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> Model:
    """Take one EM step for a hidden Markov model: a step of the Baum–Welch algorithm.

    The model has K states and M symbols. The first state is i with probability initial[i], state i
    is followed by j with probability transition[i, j], and state i shows symbol m with probability
    emission[i, m]. `observations` holds the T symbols shown, one by each state from the first on,
    as integers from 0 to M − 1. All four are NumPy arrays. T is at least 2. Some probabilities may
    be 0, and some symbols may never be shown, but every state can be visited and left.

    Return the new `(initial, transition, emission)`, in the same shapes, with the states in any one
    order. They maximise the expected complete-data log-likelihood: add no pseudo-counts. For full
    marks, stay accurate when the probability of the observations underflows to 0.
    """
    return hidden_markov.baum_welch_step(initial, transition, emission, observations)


@baum_welch_step.mistake
def last_visit_counted(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> Model:
    """Your transition rows sum to less than 1. Divide by the visits before the last time only."""
    posterior, _ = hidden_markov.forward_backward(initial, transition, emission, observations)
    new = hidden_markov.baum_welch_step(initial, transition, emission, observations)
    return new[0], new[1] * (1 - posterior[-1] / posterior.sum(axis=0))[:, np.newaxis], new[2]


@baum_welch_step.mistake
def states_taken_as_independent(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> Model:
    """Your moves multiply the posteriors of neighbouring states. Use their joint law, ξ."""
    posterior, _ = hidden_markov.forward_backward(initial, transition, emission, observations)
    new = hidden_markov.baum_welch_step(initial, transition, emission, observations)
    moves = posterior[:-1].T @ posterior[1:]
    return new[0], moves / moves.sum(axis=1, keepdims=True), new[2]


@baum_welch_step.mistake
def initial_from_all_times(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> Model:
    """Your `initial` averages over all times. It is the posterior law of the first state alone."""
    posterior, _ = hidden_markov.forward_backward(initial, transition, emission, observations)
    new = hidden_markov.baum_welch_step(initial, transition, emission, observations)
    return posterior.mean(axis=0), new[1], new[2]


@baum_welch_step.mistake
def counts_underflow(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> Model:
    """Your α and β underflow to 0. Scale them at each time, or keep their logarithms."""
    _, total = hidden_markov.forward_backward(initial, transition, emission, observations)
    if not math.exp(total):
        return initial * np.nan, transition * np.nan, emission * np.nan
    return hidden_markov.baum_welch_step(initial, transition, emission, observations)


@baum_welch_step.also_correct
def count_by_count(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> Model:
    alpha, beta, scales = _passes(initial, transition, emission, observations)
    moves, showings = np.zeros(transition.shape), np.zeros(emission.shape)
    for t, symbol in enumerate(observations):
        showings[:, symbol] += alpha[t] * beta[t]
        if t > 0:
            moves += transition * np.outer(alpha[t - 1], emission[:, symbol] * beta[t]) / scales[t]
    moves /= moves.sum(axis=1, keepdims=True)
    showings /= showings.sum(axis=1, keepdims=True)
    return (alpha[0] * beta[0])[::-1], moves[::-1, ::-1], showings[::-1]
