"""Hidden Markov models with K states and M symbols.

The first state is i with probability initial[i], state i is followed by j with probability
transition[i, j], and state i shows symbol m with probability emission[i, m]. Only the T symbols in
`observations` are seen. Inside this module, time is the last axis of every array.
"""

from collections.abc import Callable

import numpy as np

from fairdraw.reference._arguments import (
    require_distribution,
    require_indices,
    require_shape,
    require_stochastic,
    require_that,
)
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.em import run_em

Model = tuple[FloatArray, FloatArray, FloatArray]
"""The initial, transition and emission probabilities."""


def forward_backward(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> tuple[FloatArray, float]:
    """The (T, K) table of P(state t is i | all observations), and the log-likelihood."""
    states, _, log_likelihood = _smooth(initial, transition, emission, observations)
    return states.T, log_likelihood


def baum_welch_step(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> Model:
    """One step of EM: each probability becomes the expected share of times that it was used."""
    counts, _ = _expected_counts(initial, transition, emission, observations)
    return _shares(counts)


def fit_hmm(
    initial: FloatArray,
    transition: FloatArray,
    emission: FloatArray,
    observations: IntArray,
    n_steps: int,
    tolerance: float = 0.0,
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """The three tables that Baum–Welch reaches, and its log-likelihood trace."""
    model, trace = run_em(
        lambda model: _expected_counts(*model, observations),
        _shares,
        (initial, transition, emission),
        n_steps,
        tolerance,
    )
    return *model, trace


def _expected_counts(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> tuple[Model, float]:
    """The E-step: the expected starts in i, moves from i to j, and showings of m by i."""
    states, moves, log_likelihood = _smooth(initial, transition, emission, observations)
    showings = np.array([np.bincount(observations, row, len(emission[0])) for row in states], float)
    return (states[:, 0], moves, showings), log_likelihood


def _shares(counts: Model) -> Model:
    """The M-step."""
    starts, moves, showings = counts
    require_that(moves.any(axis=1).all(), "observations must let each state occur before the end")
    return starts, _normalise(moves, axis=1), _normalise(showings, axis=1)


def _smooth(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> tuple[FloatArray, FloatArray, float]:
    """The posterior law γₜ of each state, the expected moves from i to j, and the log-likelihood.

    Backward from γ_T ∝ α_T: γₜ(i) = Σⱼ γₜ₊₁(j)·Rₜ(j, i). Here Rₜ(j, i) ∝ αₜ(i)·transition[i, j] is
    the probability of having come from i, given that state t + 1 is j.
    """
    log_alpha = _forward(initial, transition, emission, observations)
    log_evidence = np.logaddexp.reduce(log_alpha)
    require_that(np.isfinite(log_evidence[-1]), "observations must be possible under the model")
    filtered = np.exp(log_alpha - log_evidence)
    reverse = _normalise(np.transpose(transition)[..., np.newaxis] * filtered[:, :-1], axis=1)
    states = _running_products(filtered[np.newaxis, :, -1:], reverse[..., ::-1], _product)
    states = _normalise(states[0, :, ::-1], axis=0)
    return states, np.einsum("jt,jit->ij", states[:, 1:], reverse), float(log_evidence[-1])


def _forward(
    initial: FloatArray, transition: FloatArray, emission: FloatArray, observations: IntArray
) -> FloatArray:
    """The logarithm of αₜ(j) = P(y₁, …, yₜ, and state t is j).

    Forward from α₁(j) = initial[j]·emission[j, y₁]:
    αₜ(j) = Σᵢ αₜ₋₁(i)·transition[i, j]·emission[j, yₜ].
    """
    require_distribution(initial=initial)
    require_shape((len(initial), len(initial)), transition=transition)
    require_shape((len(initial), None), emission=emission)
    require_stochastic(transition=transition, emission=emission)
    require_shape((None,), observations=observations)
    require_that(len(observations) > 0, "observations must not be empty")
    require_indices(len(emission[0]), observations=observations)
    with np.errstate(divide="ignore"):  # What is impossible has log-probability −∞.
        log_emitted = np.log(emission).take(observations, axis=1)
        first = np.log(initial)[np.newaxis, :, np.newaxis] + log_emitted[:, :1]
        steps = np.log(transition)[..., np.newaxis] + log_emitted[:, 1:]
        log_alpha: FloatArray = _running_products(first, steps, _log_product)[0]
    return log_alpha


def _running_products(
    row: FloatArray, matrices: FloatArray, multiply: Callable[[FloatArray, FloatArray], FloatArray]
) -> FloatArray:
    """row, row·M₁, row·M₁·M₂, …, which is what both passes compute.

    A loop over time would be slow in Python. Multiplying neighbours in pairs gives a problem of
    half the length, whose answer is every second term. One more product fills the gaps.
    """
    if not matrices.size:
        return row
    odd, even = matrices[..., ::2], matrices[..., 1::2]
    rows = np.empty((*row.shape[:2], matrices.shape[2] + 1))
    rows[..., ::2] = _running_products(row, multiply(matrices[..., :-1:2], even), multiply)
    rows[..., 1::2] = multiply(rows[..., :-1:2], odd)
    return rows


def _product(a: FloatArray, b: FloatArray) -> FloatArray:
    product: FloatArray = np.einsum("ijt,jkt->ikt", a, b)
    return product


def _log_product(a: FloatArray, b: FloatArray) -> FloatArray:
    """log(eᵃ·eᵇ), with the largest term of each row taken out so that no row underflows."""
    floor = -1e300  # Stands in for the peak of a row of −∞, since −∞ + ∞ is NaN.
    b_peaks = b.max(axis=1, keepdims=True, initial=floor)
    a = a + b_peaks.swapaxes(0, 1)
    a_peaks = a.max(axis=1, keepdims=True, initial=floor)
    product: FloatArray = a_peaks + np.log(_product(np.exp(a - a_peaks), np.exp(b - b_peaks)))
    return product


def _normalise(weights: FloatArray, axis: int) -> FloatArray:
    """Weights scaled to sum to 1 along `axis`, or left at 0 where there are none."""
    totals = weights.sum(axis=axis, keepdims=True)
    shares: FloatArray = weights / np.where(totals, totals, 1)
    return shares
