"""Latent Dirichlet allocation.

A document draws its topic shares from Dirichlet(alpha). Each of its words then draws a topic k from
those shares, and itself from topics[k]. `alpha` has shape (K,), and `topics` (K, V) for V words.
"""

from collections import defaultdict

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import (
    require_indices,
    require_integer,
    require_positive_vector,
    require_shape,
    require_stochastic,
)
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.discrete import categorical_rows
from fairdraw.reference.multivariate import dirichlet


def sample_lda_corpus(
    alpha: FloatArray, topics: FloatArray, n_words: int, size: int, rng: Generator
) -> IntArray:
    """`size` documents of `n_words` words, one per row.

    With its topic summed out, a word is a draw from the document's blend, shares·topics.
    """
    _require_model(alpha, topics)
    require_integer(1, n_words=n_words)
    blends = dirichlet(alpha, size, rng) @ topics
    return np.column_stack([categorical_rows(blends, rng) for _ in range(n_words)])


def lda_log_likelihood(alpha: FloatArray, topics: FloatArray, words: IntArray) -> float:
    """The exact log-probability of a short document's words, in their order.

    With the shares integrated out, topics come from Pólya's urn: after i words, of which counts[k]
    had topic k, the next has it with probability (alpha[k] + counts[k]) / (Σ alpha + i). Only the
    counts matter, so the sum over Kⁿ assignments shrinks to one over C(n + K − 1, n) tallies.
    """
    _require_model(alpha, topics)
    require_shape((None,), words=words)
    require_indices(np.shape(topics)[1], words=words)
    posterior = {(0,) * len(alpha): 1.0}  # Of each tally, given the words so far.
    log_likelihood = 0.0
    for i, word in enumerate(words):
        joint: dict[tuple[int, ...], float] = defaultdict(float)
        for counts, probability in posterior.items():
            urn = np.add(alpha, counts) / (np.sum(alpha) + i)
            for k, topic in enumerate(topics):
                tally = (*counts[:k], counts[k] + 1, *counts[k + 1 :])
                joint[tally] += probability * urn[k] * topic[word]
        predictive = sum(joint.values())
        if predictive == 0:
            return -np.inf
        log_likelihood += np.log(predictive)
        posterior = {tally: probability / predictive for tally, probability in joint.items()}
    return float(log_likelihood)


def _require_model(alpha: FloatArray, topics: FloatArray) -> None:
    require_positive_vector(alpha=alpha)
    require_shape((len(alpha), None), topics=topics)
    require_stochastic(topics=topics)
