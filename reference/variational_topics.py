"""Mean-field and stochastic variational inference for latent Dirichlet allocation.

Each of K topics is βₖ ~ Dirichlet(eta, …, eta) on V words, and each of D documents has topic shares
θ ~ Dirichlet(alpha). Document d holds word w counts[d, w] times. The factors are q(βₖ) =
Dirichlet(lam[k]), q(θ) = Dirichlet(gamma[d]), and for the topic of each word

    φ[d, w, k] ∝ exp(E[log θₖ] + E[log βₖ[w]]).

That is a document's term times a word's, so sums over φ are matrix products and φ is never stored.
"""

import numpy as np
from numpy.random import Generator
from scipy import sparse, special

from fairdraw.reference._arguments import (
    require_integer,
    require_positive,
    require_positive_vector,
    require_probability,
    require_shape,
    require_that,
)
from fairdraw.reference.arrays import FloatArray, IntArray


def lda_mean_field(
    alpha: FloatArray, lam: FloatArray, counts: IntArray, n_steps: int
) -> FloatArray:
    """`gamma`, of shape (D, K), after `n_steps` updates γ[d] ← alpha + Σ counts[d, w]·φ[d, w]."""
    _require_corpus(alpha, lam, counts)
    require_integer(0, n_steps=n_steps)
    words = _word_terms(lam)
    gamma, present = np.ones((len(counts), len(alpha))), sparse.coo_array(counts)
    for _ in range(n_steps):
        shares = special.softmax(expected_logs(gamma), axis=1)
        gamma = alpha + shares * (_normalised(present, shares, words) @ words)
    return gamma


def topic_word_counts(gamma: FloatArray, lam: FloatArray, counts: IntArray) -> FloatArray:
    """Σ counts[d, w]·φ[d, w, k] over d, of shape (K, V): how often each topic gave each word."""
    shares = special.softmax(expected_logs(gamma), axis=1)
    words = _word_terms(lam)
    expected: FloatArray = words * (_normalised(sparse.coo_array(counts), shares, words).T @ shares)
    return expected.T


def lda_svi_step(
    alpha: FloatArray,
    eta: float,
    lam: FloatArray,
    counts: IntArray,
    n_documents: int,
    step_size: float,
    n_steps: int,
) -> FloatArray:
    """Move `lam` towards its optimum for a corpus of `n_documents` that resemble this batch.

    That is a natural-gradient step. With the whole corpus and a step of 1, it is coordinate ascent.
    """
    require_positive(eta=eta)
    require_probability(step_size=step_size)
    gamma = lda_mean_field(alpha, lam, counts, n_steps)
    require_integer(len(counts), n_documents=n_documents)
    optimum = eta + n_documents / len(counts) * topic_word_counts(gamma, lam, counts)
    return lam + step_size * (optimum - lam)


def fit_lda(
    alpha: FloatArray,
    eta: float,
    counts: IntArray,
    rng: Generator,
    *,
    n_batches: int = 200,
    batch_size: int = 32,
    n_steps: int = 20,
) -> FloatArray:
    """`lam` after `n_batches` stochastic steps from a random start, of size (t + 1)^−0.7."""
    require_shape((None, None), counts=counts)
    require_integer(1, n_batches=n_batches, batch_size=batch_size)
    lam = rng.uniform(0.5, 1.5, (len(alpha), np.shape(counts)[1]))
    for t in range(1, n_batches + 1):
        batch = rng.choice(counts, min(batch_size, len(counts)), replace=False)
        lam = lda_svi_step(alpha, eta, lam, batch, len(counts), (t + 1) ** -0.7, n_steps)
    return lam


def fit_lda_by_ascent(
    alpha: FloatArray,
    eta: float,
    counts: IntArray,
    rng: Generator,
    *,
    n_starts: int = 5,
    n_steps: int = 60,
) -> tuple[FloatArray, FloatArray]:
    """(lam, gamma) by coordinate ascent on a small corpus: the best of several random starts."""
    require_shape((None, None), counts=counts)
    require_positive_vector(alpha=alpha)
    require_positive(eta=eta)
    require_integer(1, n_starts=n_starts, n_steps=n_steps)
    lam = rng.uniform(0.5, 1.5, (n_starts, len(alpha), np.shape(counts)[1]))
    gamma = np.ones((n_starts, len(counts), len(alpha)))
    for _ in range(n_steps):
        shares = special.softmax(expected_logs(gamma), axis=2)
        words = special.softmax(expected_logs(lam), axis=1)
        normalised = counts / (shares @ words)
        gamma, lam = (
            alpha + shares * (normalised @ words.mT),
            eta + words * (shares.mT @ normalised),
        )
    best = np.argmax([lda_elbo(alpha, eta, lam[i], gamma[i], counts) for i in range(n_starts)])
    return lam[best], gamma[best]


def lda_elbo(
    alpha: FloatArray, eta: float, lam: FloatArray, gamma: FloatArray, counts: IntArray
) -> float:
    """The bound on the log-probability of the words in their order, with φ at its optimum."""
    _require_corpus(alpha, lam, counts)
    require_positive(eta=eta)
    require_shape((len(counts), len(alpha)), gamma=gamma)
    require_positive_vector(gamma=np.ravel(gamma))
    d, w = np.nonzero(counts)
    log_words = special.logsumexp(expected_logs(gamma)[d] + expected_logs(lam).T[w], axis=1)
    divergence = _divergence(gamma, alpha) + _divergence(lam, np.full(np.shape(lam)[1], eta))
    return float(np.asarray(counts)[d, w] @ log_words - divergence)


def expected_logs(a: FloatArray) -> FloatArray:
    """E[log x] = ψ(a) − ψ(Σ a) for x ~ Dirichlet(a), row by row."""
    logs: FloatArray = special.digamma(a) - special.digamma(np.sum(a, axis=-1, keepdims=True))
    return logs


def _divergence(rows: FloatArray, prior: FloatArray) -> float:
    """Σ KL(Dirichlet(row) ‖ Dirichlet(prior))."""

    def log_beta(a: FloatArray) -> FloatArray:
        return np.asarray(special.gammaln(a).sum(axis=-1) - special.gammaln(np.sum(a, axis=-1)))

    tilts = np.subtract(rows, prior) * expected_logs(rows)
    return float(np.sum(log_beta(prior) - log_beta(rows)) + tilts.sum())


def _word_terms(lam: FloatArray) -> FloatArray:
    """exp E[log β], with one row for each word, scaled so that no row underflows."""
    return np.ascontiguousarray(special.softmax(expected_logs(lam), axis=0).T)


def _normalised(
    counts: sparse.coo_array, shares: FloatArray, words: FloatArray
) -> sparse.coo_array:
    """Each count over the sum that normalises its φ. Most words are absent from most documents."""
    d, w = counts.coords
    sums = np.einsum("ik,ik->i", shares.take(d, axis=0), words.take(w, axis=0))
    return sparse.coo_array((counts.data / sums, (d, w)), counts.shape)


def _require_corpus(alpha: FloatArray, lam: FloatArray, counts: IntArray) -> None:
    require_positive_vector(alpha=alpha)
    require_shape((len(alpha), None), lam=lam)
    require_that(np.size(lam) > 0 and np.min(lam) > 0, "lam must hold positive numbers")
    require_shape((None, np.shape(lam)[1]), counts=counts)
    require_that(len(counts) > 0 and np.min(counts) >= 0, "counts must hold rows, none negative")
