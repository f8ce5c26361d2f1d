"""Models with a hidden label behind each observation: mixtures and topics."""

import math
from functools import partial
from itertools import product
from operator import eq
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import deterministic, from_scratch, in_r, preserves, sampler
from fairdraw.exercises._model_inputs import numbers, probabilities
from fairdraw.reference import discrete, lda, mixtures
from fairdraw.reference.arrays import FloatArray, IntArray


@preserves("weights", "means", "sds")
@from_scratch("models")
@in_r(wording={"means[k]": "means[k, ]"})
@sampler(
    cases=[
        {
            "weights": np.array([0.3, 0.7]),
            "means": np.array([[-2.0], [1.5]]),
            "sds": np.array([0.5, 2.0]),
        },
        {
            "weights": np.array([0.5, 0.15, 0.35]),
            "means": np.array([[0.0, 3.0], [4.0, -1.0], [-3.0, -2.0]]),
            "sds": np.array([1.5, 0.4, 0.8]),
        },
    ],
    effect=0.03,
)
def sample_gmm(
    weights: FloatArray, means: FloatArray, sds: FloatArray, size: int, rng: Generator
) -> FloatArray:
    """Draw `size` independent points from a mixture of spherical Gaussians.

    `weights` and `sds` have shape (K,) and `means` (K, d), all NumPy arrays. Each point picks
    component k with probability weights[k], and is then normal with mean means[k] and covariance
    sds[k]²·I. The weights and sds are positive, K ≥ 2, and d may be 1.

    Return an array of shape (size, d), with one point in each row. Do not return the components,
    and do not group the rows by them.
    """
    return mixtures.sample_gmm(weights, means, sds, size, rng)


@sample_gmm.mistake
def weighted_sum(
    weights: FloatArray, means: FloatArray, sds: FloatArray, size: int, rng: Generator
) -> FloatArray:
    """Your points are weighted sums of one draw from every component. Pick one component each."""
    return weights @ rng.normal(means, sds[:, None], (size, *means.shape))


@sample_gmm.mistake
def sds_as_variances(sds: FloatArray, **rest: Any) -> FloatArray:
    """Your points treat `sds` as variances. Component k has covariance sds[k]²·I."""
    return mixtures.sample_gmm(sds=np.sqrt(sds), **rest)


@sample_gmm.mistake
def weights_ignored(weights: FloatArray, **rest: Any) -> FloatArray:
    """Your points come from every component equally often. Pick with probabilities `weights`."""
    return mixtures.sample_gmm(np.ones_like(weights) / len(weights), **rest)


@sample_gmm.mistake
def one_normal_per_point(
    weights: FloatArray, means: FloatArray, sds: FloatArray, size: int, rng: Generator
) -> FloatArray:
    """Your points add the same noise to every coordinate. Draw d normals for each point."""
    k = rng.choice(len(weights), size, p=weights)
    return means[k] + rng.normal(0, sds[k])[:, None]


@sample_gmm.also_correct
def point_by_point(
    weights: FloatArray, means: FloatArray, sds: FloatArray, size: int, rng: Generator
) -> FloatArray:
    points = []
    for _ in range(size):
        k = rng.choice(len(weights), p=weights)
        points.append([rng.normal(mean, sds[k]) for mean in means[k]])
    return np.array(points)


def _usage(words: FloatArray, topics: FloatArray, n_words: int, **_: object) -> dict[str, float]:
    vocabulary = range(topics.shape[1])
    if np.shape(words) != (n_words,) or not set(words.tolist()) <= set(vocabulary):
        raise ValueError(f"it must be {n_words} words, each from 0 to {vocabulary[-1]}")
    document = words.tolist()
    return {
        "the count of word 0": document.count(0),
        "the count of word 1": document.count(1),
        "the count of word 2": document.count(2),
        "the count of the commonest word": max(map(document.count, vocabulary)),
        "the first word": document[0],
        "the number of words that repeat the one before": sum(map(eq, document, document[1:])),
    }


@preserves("alpha", "topics")
@in_r(indices=["return"], wording={"0, …, V − 1": "1, …, V", "topics[k]": "topics[k, ]"})
@sampler(
    cases=[
        {
            "alpha": np.array([0.4, 0.2]),
            "topics": np.array([[0.8, 0.15, 0.05], [0.05, 0.25, 0.7]]),
            "n_words": 3,
        },
        {
            "alpha": np.array([0.5, 2.0, 0.8]),
            "topics": np.array([[0.7, 0.3, 0.0, 0.0], [0.1, 0.5, 0.4, 0.0], [0.0, 0.0, 0.1, 0.9]]),
            "n_words": 4,
        },
        # A long document, with topics that share no word, shows its shares almost directly.
        {
            "alpha": np.array([1.5, 0.9]),
            "topics": np.array([[0.6, 0.4, 0.0], [0.0, 0.0, 1.0]]),
            "n_words": 20,
        },
    ],
    summary=_usage,
    effect=0.05,
)
def sample_lda_corpus(
    alpha: FloatArray, topics: FloatArray, n_words: int, size: int, rng: Generator
) -> IntArray:
    """Draw `size` independent documents from latent Dirichlet allocation.

    `alpha` has shape (K,) and `topics` (K, V), both NumPy arrays. Row k of `topics` is topic k's
    law on the words 0, …, V − 1. Some of its probabilities may be 0, and `alpha` is positive. Each
    document draws its own topic shares from Dirichlet(alpha). Each of its `n_words` ≥ 2 words then
    draws its own topic k from those shares, and is drawn from topics[k].

    Return an integer array of shape (size, n_words). Each row holds one document's words in the
    order drawn, not their counts.
    """
    return lda.sample_lda_corpus(alpha, topics, n_words, size, rng)


@sample_lda_corpus.mistake
def one_topic_per_document(
    alpha: FloatArray, topics: FloatArray, n_words: int, size: int, rng: Generator
) -> IntArray:
    """Your documents each keep to a single topic. Draw a new topic for every word."""
    laws = topics[rng.choice(len(alpha), size, p=alpha / alpha.sum())]
    return np.column_stack([discrete.categorical_rows(laws, rng) for _ in range(n_words)])


@sample_lda_corpus.mistake
def shares_per_word(
    alpha: FloatArray, topics: FloatArray, n_words: int, size: int, rng: Generator
) -> IntArray:
    """Your words are independent within a document. Draw the shares once for each document."""
    return rng.choice(topics.shape[1], (size, n_words), p=alpha @ topics / alpha.sum())


@sample_lda_corpus.also_correct
def word_by_word(
    alpha: FloatArray, topics: FloatArray, n_words: int, size: int, rng: Generator
) -> IntArray:
    corpus = np.zeros((size, n_words), dtype=np.int64)
    for document in corpus:
        shares = rng.dirichlet(alpha)
        for i in range(n_words):
            topic = topics[rng.choice(len(shares), p=shares)]
            document[i] = rng.choice(len(topic), p=topic)
    return corpus


def _document(rng: Generator, k: int, v: int, n: int, scale: float = 1) -> dict[str, object]:
    topics = np.array([probabilities(rng, v) for _ in range(k)])
    alpha = (scale * numbers(rng, 0.2, 2.5, k)).round(2)
    return {"alpha": alpha, "topics": topics, "words": rng.integers(v, size=n)}


@preserves("alpha", "topics", "words")
@in_r(indices=["words"], wording={"0, …, V − 1": "1, …, V"})
@deterministic(
    cases=[
        partial(_document, k=2, v=3, n=2),
        partial(_document, k=3, v=4, n=4),
        partial(_document, k=2, v=5, n=6),
    ],
    extreme=[partial(_document, k=2, v=3, n=3, scale=1000), partial(_document, k=3, v=3, n=1)],
    up_to_constant=("alpha",),
)
def lda_log_likelihood(alpha: FloatArray, topics: FloatArray, words: IntArray) -> float:
    """Compute the exact log-probability of one short document under latent Dirichlet allocation.

    `alpha` has shape (K,), `topics` (K, V) and `words` (n,), all NumPy arrays, with n from 1 to 6
    and K at most 3. No probability is 0. The document draws topic shares from Dirichlet(alpha).
    Each word then draws its own topic k from those shares, and is w with probability topics[k, w],
    for w in 0, …, V − 1.

    Return the logarithm of the probability of `words` in this order, with the shares and the topics
    summed out. An assignment of topics to the words that uses topic k counts[k] times has prior
    probability B(alpha + counts) / B(alpha), where B(a) = ∏ Γ(a[k]) / Γ(Σ a[k]).

    For full marks it must stay accurate when `alpha` is in the thousands, where Γ overflows.
    """
    return lda.lda_log_likelihood(alpha, topics, words)


def _assignments(topics: FloatArray, words: IntArray) -> tuple[IntArray, FloatArray]:
    """For each way to give the words topics: the topics' counts, and the words' probability."""
    assignments = np.array(list(product(range(len(topics)), repeat=len(words))))
    counts = np.eye(len(topics), dtype=np.int64)[assignments].sum(axis=1)
    return counts, topics[assignments, words].prod(axis=1)


@lda_log_likelihood.mistake
def mean_shares(alpha: FloatArray, topics: FloatArray, words: IntArray) -> float:
    """Your value fixes the shares at their mean, so the words are independent. Sum them out."""
    return float(np.log(alpha @ topics[:, words] / alpha.sum()).sum())


@lda_log_likelihood.mistake
def single_topic(alpha: FloatArray, topics: FloatArray, words: IntArray) -> float:
    """Your value gives the whole document one topic. Each word has its own."""
    return math.log(alpha @ topics[:, words].prod(axis=1) / alpha.sum())


@lda_log_likelihood.mistake
def any_order(alpha: FloatArray, topics: FloatArray, words: IntArray) -> float:
    """Your value counts every ordering of the words. Leave out the multinomial coefficient."""
    log_orderings = math.lgamma(len(words) + 1) - special.gammaln(np.bincount(words) + 1).sum()
    return lda.lda_log_likelihood(alpha, topics, words) + float(log_orderings)


@lda_log_likelihood.mistake
def gamma_overflows(alpha: FloatArray, topics: FloatArray, words: IntArray) -> float:
    """Your value is NaN, as Γ overflows beyond 171. Take differences of `gammaln` instead."""
    counts, likelihoods = _assignments(topics, words)
    with np.errstate(invalid="ignore"):
        priors = np.prod(special.gamma(alpha + counts) / special.gamma(alpha), axis=1)
        priors *= special.gamma(alpha.sum()) / special.gamma(alpha.sum() + len(words))
    return float(np.log(priors @ likelihoods))


@lda_log_likelihood.also_correct
def every_assignment(alpha: FloatArray, topics: FloatArray, words: IntArray) -> float:
    def log_beta(a: FloatArray) -> float:
        return sum(map(math.lgamma, a)) - math.lgamma(sum(a))

    total = 0.0
    for assignment in product(range(len(alpha)), repeat=len(words)):
        counts = np.bincount(assignment, minlength=len(alpha))
        term = math.exp(log_beta(alpha + counts) - log_beta(alpha))
        for k, word in zip(assignment, words, strict=True):
            term *= topics[k, word]
        total += term
    return math.log(total)
