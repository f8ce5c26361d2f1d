"""A whole mean-field fit of latent Dirichlet allocation."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import estimator, from_scratch
from fairdraw.reference import variational_topics
from fairdraw.reference.arrays import FloatArray, IntArray

Fit = tuple[FloatArray, FloatArray]


def _corpus(seed: int, n_documents: int, alpha: float, eta: float) -> dict[str, Any]:
    """Three topics, each with four words of its own, so that the best fit is easy to find."""
    rng = np.random.default_rng(seed)
    topics = np.eye(3).repeat(4, axis=1) / 4
    counts = rng.multinomial(30, rng.dirichlet([0.3] * 3, n_documents) @ topics)
    return {"alpha": np.full(3, alpha), "eta": eta, "counts": counts}


def _in_order(fit: Sequence[FloatArray], **case: object) -> dict[str, FloatArray]:
    """Topics come in any order, so they are sorted by where their words lie."""
    lam, gamma = fit
    order = np.argsort(lam @ np.arange(lam.shape[1]) / lam.sum(axis=1))
    return {"lam (topics sorted)": lam[order], "gamma (topics sorted)": gamma[:, order]}


def _best(**case: Any) -> dict[str, FloatArray]:
    rng = np.random.default_rng(0)
    return _in_order(variational_topics.fit_lda_by_ascent(rng=rng, n_steps=200, **case))


@from_scratch("models")
@estimator(
    cases=[_corpus(1, n_documents=20, alpha=0.6, eta=0.3)],
    summary=_in_order,
    truth=_best,
    within=0.25,
    returns=("lam", "gamma"),
)
def fit_lda_mean_field(alpha: FloatArray, eta: float, counts: IntArray, rng: Generator) -> Fit:
    """Fit latent Dirichlet allocation by mean-field variational inference.

    Document d holds word w counts[d, w] times. There are D documents, V words, and K topics, one
    for each entry of `alpha`. A topic's law on the words has the prior Dirichlet(eta, …, eta), and
    a document's shares of the topics have Dirichlet(alpha). `alpha` and `eta` are positive.

    Give each topic a Dirichlet factor, whose parameters are a row of the K × V matrix `lam`. Give
    each document one, in a row of the D × K matrix `gamma`, and each word a factor for its topic.
    Maximise the ELBO, with the updates in any order and from random starts of your own.

    Return (lam, gamma). The topics may come in any order. Every entry must be within 0.25 of its
    value at the ELBO's maximum. One start may end at a lesser peak, but the best of three, with
    100 sweeps each, is enough.
    """
    return variational_topics.fit_lda_by_ascent(alpha, eta, counts, rng)


def _ascend(
    alpha: FloatArray,
    eta: float,
    counts: IntArray,
    lam: FloatArray,
    logs: Callable[[FloatArray], FloatArray] = variational_topics.expected_logs,
) -> Fit:
    gamma = np.ones((len(counts), len(alpha)))
    for _ in range(80):
        phi = special.softmax(logs(gamma)[:, :, None] + logs(lam), axis=1)
        expected = counts[:, None] * phi
        lam, gamma = eta + expected.sum(axis=0), alpha + expected.sum(axis=2)
    return lam, gamma


def _best_of_three(rng: Generator, case: dict[str, Any], **options: Any) -> Fit:
    starts = rng.gamma(100, 0.01, (3, len(case["alpha"]), case["counts"].shape[1]))
    fits = [_ascend(lam=lam, **case, **options) for lam in starts]
    return max(fits, key=lambda fit: variational_topics.lda_elbo(lam=fit[0], gamma=fit[1], **case))


@fit_lda_mean_field.mistake
def identical_topics(alpha: FloatArray, eta: float, counts: IntArray) -> Fit:
    """Your topics are all alike. Those that start equal stay equal, so start `lam` at random."""
    return _ascend(alpha, eta, counts, np.ones((len(alpha), counts.shape[1])))


@fit_lda_mean_field.mistake
def log_of_the_mean(rng: Generator, **case: Any) -> Fit:
    """You weight topics by the factors' means. Use exp E[log xⱼ], which is exp(ψ(aⱼ) − ψ(Σ a))."""
    return _best_of_three(rng, case, logs=lambda a: np.log(a / a.sum(axis=1, keepdims=True)))


@fit_lda_mean_field.also_correct
def storing_every_factor(rng: Generator, **case: Any) -> Fit:
    return _best_of_three(rng, case)
