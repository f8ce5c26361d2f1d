"""Variational inference by coordinate ascent: a mixture, and topics."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import deterministic, from_scratch, in_r, preserves
from fairdraw.exercises._model_inputs import numbers
from fairdraw.reference import variational_mixture as cavi
from fairdraw.reference import variational_topics as topics
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.variational_mixture import Factors

Fit = tuple[FloatArray, FloatArray, FloatArray]


def _mixture(rng: Generator, n: int, k: int, shift: float = 0) -> dict[str, object]:
    return {
        "means": (np.linspace(-2, 2, k) + numbers(rng, -0.5, 0.5, k)).round(2),
        "sds": (rng.permutation(np.linspace(0.4, 1.4, k)) + numbers(rng, 0, 0.2, k)).round(2),
        "y": (numbers(rng, -3, 3, n) + shift * (np.arange(n) == 0)).round(2),
        "prior_sd": numbers(rng, 1.5, 4).item(),
    }


@preserves("y")
@in_r(wording={"0, …, K − 1": "1, …, K"})
@deterministic(
    cases=[partial(_mixture, n=3, k=2), partial(_mixture, n=25, k=4)],
    extreme=[partial(_mixture, n=4, k=2, shift=600)],
    floor=1e-10,
    returns=("phi", "means", "sds"),
)
def mixture_cavi_step(
    means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float
) -> Factors:
    """Take one sweep of coordinate ascent variational inference for a mixture of normals.

    The K centres μ[k] are independent N(0, prior_sd²). Each y[i] picks a label c[i] uniformly from
    0, …, K − 1, and is N(μ[c[i]], 1). The approximation has independent factors
    q(μ[k]) = N(means[k], sds[k]²) and q(c[i] = k) = phi[i, k]. `means` and `sds` have shape (K,)
    and `y` (n,), all NumPy arrays. Here n and K are at least 2.

    The best factor given the others is proportional to exp E[log p(y, μ, c)], with the expectation
    over the others. First set every q(c[i]) to its best, and then every q(μ[k]), using the new phi.

    Return the new `(phi, means, sds)`, where `phi` has shape (n, K) and the components keep their
    order. For full marks, stay accurate when y[i]·means[k] is around ±1000.
    """
    return cavi.mixture_cavi_step(means, sds, y, prior_sd)


@mixture_cavi_step.mistake
def means_plugged_in(means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float) -> Factors:
    """Your phi treats the centres as known, as EM does. E[μ²] is means² + sds²."""
    return cavi.mixture_cavi_step(means, np.ones_like(sds), y, prior_sd)


@mixture_cavi_step.mistake
def sds_as_variances(means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float) -> Factors:
    """You treat `sds` as variances, given and returned. q(μ[k]) has variance sds[k]²."""
    phi, means, sds = cavi.mixture_cavi_step(means, np.sqrt(sds), y, prior_sd)
    return phi, means, sds**2


@mixture_cavi_step.mistake
def variances_back(means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float) -> Factors:
    """Your third value holds the variances. Return their square roots."""
    phi, means, sds = cavi.mixture_cavi_step(means, sds, y, prior_sd)
    return phi, means, sds**2


@mixture_cavi_step.mistake
def prior_unsquared(means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float) -> Factors:
    """Your prior's precision is 1 / prior_sd. It should be 1 / prior_sd²."""
    return cavi.mixture_cavi_step(means, sds, y, math.sqrt(prior_sd))


@mixture_cavi_step.also_correct
def label_by_label(means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float) -> Factors:
    phi = np.zeros((len(y), len(means)))
    for i in range(len(y)):
        logs = [y[i] * m - (m * m + s * s) / 2 for m, s in zip(means, sds, strict=True)]
        weights = [math.exp(log - max(logs)) for log in logs]
        phi[i] = [weight / sum(weights) for weight in weights]
    for k in range(len(means)):
        variance = 1 / (prior_sd**-2 + sum(phi[:, k]))
        means[k], sds[k] = variance * sum(phi[:, k] * y), math.sqrt(variance)
    return phi, means, sds


@preserves("y")
@in_r(wording={"0, …, K − 1": "1, …, K"})
@deterministic(
    cases=[
        lambda rng: _mixture(rng, n=5, k=2) | {"n_steps": 4},
        lambda rng: _mixture(rng, n=30, k=3) | {"n_steps": 12},
        lambda rng: _mixture(rng, n=2, k=3) | {"n_steps": 1},
    ],
    floor=1e-10,
    up_to_constant=("means", "sds"),
    plot=lambda fit, **arguments: {"The ELBO": fit[-1]},
    returns=("means", "sds", "trace"),
)
def fit_mixture_cavi(
    means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float, n_steps: int
) -> Fit:
    """Fit a mixture of normals by coordinate ascent, and trace the evidence lower bound.

    The K centres μ[k] are independent N(0, prior_sd²). Each y[i] picks a label c[i] uniformly from
    0, …, K − 1, and is N(μ[c[i]], 1). The approximation q has independent factors
    q(μ[k]) = N(means[k], sds[k]²) and q(c[i] = k) = phi[i, k]. `means` and `sds` have shape (K,)
    and `y` (n,), all NumPy arrays. Here n and K are at least 2. The ELBO is
    E[log p(y, μ, c) − log q(μ, c)] under q, with all constants.

    Take exactly `n_steps` sweeps, at least one. Each maximises the ELBO over phi, then over `means`
    and `sds`. No phi underflows to 0.

    Return `(means, sds, trace)`, with the components in their order. `trace` is an array of
    `n_steps` ELBOs, one at the end of each sweep, from that sweep's phi and its new means and sds.
    """
    return cavi.fit_mixture_cavi(means, sds, y, prior_sd, n_steps)


def _sweeps(
    means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float, n_steps: int
) -> list[Factors]:
    path = [cavi.mixture_cavi_step(means, sds, y, prior_sd)]
    while len(path) < n_steps:
        path.append(cavi.mixture_cavi_step(*path[-1][1:], y, prior_sd))
    return path


@fit_mixture_cavi.mistake
def no_label_entropy(
    means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float, n_steps: int
) -> Fit:
    """Your trace leaves out the labels' entropy. Add −Σ phi·log phi."""
    entropies = [special.entr(phi).sum() for phi, _, _ in _sweeps(means, sds, y, prior_sd, n_steps)]
    means, sds, trace = cavi.fit_mixture_cavi(means, sds, y, prior_sd, n_steps)
    return means, sds, trace - entropies


@fit_mixture_cavi.mistake
def no_label_prior(means: FloatArray, sds: FloatArray, y: FloatArray, **rest: Any) -> Fit:
    """Your trace is too high by n·log K. Each label has prior probability 1 / K."""
    means, sds, trace = cavi.fit_mixture_cavi(means, sds, y, **rest)
    return means, sds, trace + len(y) * math.log(len(means))


@fit_mixture_cavi.also_correct
def term_by_term(
    means: FloatArray, sds: FloatArray, y: FloatArray, prior_sd: float, n_steps: int
) -> Fit:
    trace = np.zeros(n_steps)
    for t in range(n_steps):
        phi, means, sds = label_by_label(means, sds, y, prior_sd)
        for k, (m, s) in enumerate(zip(means, sds, strict=True)):
            trace[t] -= math.log(2 * math.pi * prior_sd**2) / 2 + (m**2 + s**2) / prior_sd**2 / 2
            trace[t] += math.log(2 * math.pi * math.e * s**2) / 2
            for p, value in zip(phi[:, k], y, strict=True):
                trace[t] -= p * (math.log(2 * math.pi) + (value - m) ** 2 + s**2) / 2
                trace[t] -= p * (math.log(len(means)) + math.log(p))
    return means, sds, trace


def _corpus(rng: Generator, d: int, k: int, v: int, n_steps: int) -> dict[str, object]:
    """Documents that each repeat a word and lack another."""
    counts = rng.integers(4, size=(d, v))
    counts[:, :2] = [0, 2]
    return {
        "alpha": numbers(rng, 0.2, 1.5, k),
        "lam": numbers(rng, 0.3, 5, k, v),
        "counts": rng.permuted(counts, axis=1),
        "n_steps": n_steps,
    }


def _with_a_new_word(rng: Generator) -> dict[str, object]:
    lam = np.column_stack([[0.001, 0.001], numbers(rng, 0.3, 5, 2, 2)])
    counts = rng.integers(1, 4, size=(1, 3))
    return _corpus(rng, d=1, k=2, v=3, n_steps=2) | {"lam": lam, "counts": counts}


def _with_an_empty_document(rng: Generator) -> dict[str, object]:
    """Beside it is a document of one word."""
    return _corpus(rng, d=2, k=2, v=3, n_steps=2) | {"counts": np.array([[0, 0, 0], [0, 1, 0]])}


@preserves("alpha", "lam", "counts")
@from_scratch("models")
@in_r(wording={"gamma[d])": "gamma[d, ])", "lam[k])": "lam[k, ])"})
@deterministic(
    cases=[partial(_corpus, d=2, k=2, v=3, n_steps=1), partial(_corpus, d=4, k=3, v=7, n_steps=5)],
    extreme=[_with_a_new_word, _with_an_empty_document],
)
def lda_mean_field(
    alpha: FloatArray, lam: FloatArray, counts: IntArray, n_steps: int
) -> FloatArray:
    """Infer documents' topic shares under latent Dirichlet allocation, by mean-field updates.

    Document d holds word w counts[d, w] times, and its shares θ have the prior Dirichlet(alpha) and
    the factor Dirichlet(gamma[d]). Topic k's law β[k] on the words has the fixed factor
    Dirichlet(lam[k]). `alpha` has shape (K,), `lam` (K, V) and `counts` (D, V), all NumPy arrays. D
    and `n_steps` may be 1, and a document may be empty.

    Start with `gamma` all 1, and repeat these two updates exactly `n_steps` times:

    1. phi[d, w, k] ∝ exp(E[log θ[k]] + E[log β[k, w]]), summing to 1 over k.
    2. gamma[d, k] = alpha[k] + Σ counts[d, w]·phi[d, w, k], summed over w.

    Under Dirichlet(a), E[log x[j]] = ψ(a[j]) − ψ(Σ a), where ψ is `scipy.special.digamma`.

    Return `gamma`, of shape (D, K). For full marks, stay accurate when a word's `lam` is 0.001 in
    every topic, so that the exponentials underflow to 0.
    """
    return topics.lda_mean_field(alpha, lam, counts, n_steps)


def _iterate(
    alpha: FloatArray, log_words: FloatArray, counts: IntArray, n_steps: int
) -> FloatArray:
    """The updates, if `log_words` were E[log β]."""
    gamma = np.ones((len(counts), len(alpha)))
    for _ in range(n_steps):
        phi = special.softmax(special.digamma(gamma)[:, None] + log_words.T, axis=2)
        gamma = alpha + np.einsum("dw,dwk->dk", counts, phi)
    return gamma


@lda_mean_field.mistake
def log_of_the_mean(lam: FloatArray, **rest: Any) -> FloatArray:
    """Your phi uses E[β], the rows of `lam` normalised. It needs exp E[log β], through ψ."""
    return _iterate(log_words=np.log(lam / lam.sum(axis=1, keepdims=True)), **rest)


@lda_mean_field.mistake
def no_row_total(alpha: FloatArray, lam: FloatArray, counts: IntArray, n_steps: int) -> FloatArray:
    """Your E[log β] lacks −ψ(Σ lam[k]). It differs between topics, so it does not cancel."""
    return _iterate(alpha, special.digamma(lam), counts, n_steps)


@lda_mean_field.mistake
def words_once(alpha: FloatArray, lam: FloatArray, counts: IntArray, n_steps: int) -> FloatArray:
    """Your gamma counts each distinct word once. Weight phi[d, w] by counts[d, w]."""
    return topics.lda_mean_field(alpha, lam, np.sign(counts), n_steps)


def _phi(gamma: FloatArray, lam: FloatArray, word: int) -> FloatArray:
    logs = special.digamma(gamma) + special.digamma(lam[:, word]) - special.digamma(lam.sum(axis=1))
    weights: FloatArray = np.exp(logs - max(logs))
    return weights / sum(weights)


@lda_mean_field.also_correct
def word_by_word(alpha: FloatArray, lam: FloatArray, counts: IntArray, n_steps: int) -> FloatArray:
    gamma = np.ones((len(counts), len(alpha)))
    for d, document in enumerate(counts):
        for _ in range(n_steps):
            gamma[d] = alpha + sum(n * _phi(gamma[d], lam, w) for w, n in enumerate(document))
    return gamma


def _batch(rng: Generator, d: int, k: int, v: int, n_steps: int) -> dict[str, object]:
    return _corpus(rng, d, k, v, n_steps) | {
        "eta": numbers(rng, 0.1, 0.9).item(),
        "n_documents": int(d * rng.integers(3, 20) + 1),
        "step_size": numbers(rng, 0.1, 0.4).item(),
    }


@preserves("alpha", "counts")
@from_scratch("models")
@in_r(wording={"gamma[d])": "gamma[d, ])", "lam[k])": "lam[k, ])"})
@deterministic(
    cases=[
        partial(_batch, d=2, k=2, v=3, n_steps=2),
        partial(_batch, d=4, k=3, v=7, n_steps=5),
        lambda rng: _batch(rng, d=2, k=3, v=4, n_steps=1) | {"n_documents": 2, "step_size": 1.0},
    ]
)
def lda_svi_step(
    alpha: FloatArray,
    eta: float,
    lam: FloatArray,
    counts: IntArray,
    n_documents: int,
    step_size: float,
    n_steps: int,
) -> FloatArray:
    """Take one step of stochastic variational inference for latent Dirichlet allocation.

    Topic k's law β[k] on the words has the prior Dirichlet(eta, …, eta) and the factor
    Dirichlet(lam[k]). A document's shares θ have the prior Dirichlet(alpha) and the factor
    Dirichlet(gamma[d]). `counts` is a batch of B out of `n_documents` documents: document d holds
    word w counts[d, w] times. `alpha` has shape (K,), `lam` (K, V) and `counts` (B, V), all NumPy
    arrays. Under Dirichlet(a), E[log x[j]] = ψ(a[j]) − ψ(Σ a), where ψ is `scipy.special.digamma`.

    Start with `gamma` all 1, and repeat these two updates exactly `n_steps` times:

    1. phi[d, w, k] ∝ exp(E[log θ[k]] + E[log β[k, w]]), summing to 1 over k.
    2. gamma[d, k] = alpha[k] + Σ counts[d, w]·phi[d, w, k], summed over w.

    Keep the last phi, or compute it once more from the last gamma: either passes. The best `lam`
    for this batch alone would be eta + Σ counts[d, w]·phi[d, w, k], summed over d. Find the best
    for a corpus of `n_documents`, in which the batch recurs n_documents / B times.

    Return the new `lam`, of shape (K, V): the old one, moved towards that best by the fraction
    `step_size` of the way. Here 0 < step_size ≤ 1, 2 ≤ B ≤ n_documents, and `n_steps` may be 1.
    """
    return topics.lda_svi_step(alpha, eta, lam, counts, n_documents, step_size, n_steps)


@lda_svi_step.mistake
def batch_not_scaled(
    alpha: FloatArray, eta: float, lam: FloatArray, counts: IntArray, step_size: float, n_steps: int
) -> FloatArray:
    """Your step takes the batch for the whole corpus. Multiply its counts by n_documents / B."""
    return topics.lda_svi_step(alpha, eta, lam, counts, len(counts), step_size, n_steps)


@lda_svi_step.mistake
def prior_scaled_too(eta: float, counts: IntArray, n_documents: int, **rest: Any) -> FloatArray:
    """Your step multiplies `eta` by n_documents / B as well. The prior counts only once."""
    eta *= n_documents / len(counts)
    return topics.lda_svi_step(eta=eta, counts=counts, n_documents=n_documents, **rest)


@lda_svi_step.mistake
def weights_swapped(step_size: float, **rest: Any) -> FloatArray:
    """Your step gives the old `lam` the weight `step_size`. It should get 1 − step_size."""
    return topics.lda_svi_step(step_size=1 - step_size, **rest)


@lda_svi_step.convention
def with_the_last_phi(
    alpha: FloatArray,
    eta: float,
    lam: FloatArray,
    counts: IntArray,
    n_documents: int,
    step_size: float,
    n_steps: int,
) -> FloatArray:
    best: FloatArray = np.full(lam.shape, eta)
    for document, gamma in zip(counts, word_by_word(alpha, lam, counts, n_steps - 1), strict=True):
        for w, count in enumerate(document):
            best[:, w] += n_documents / len(counts) * count * _phi(gamma, lam, w)
    return (1 - step_size) * lam + step_size * best
