"""Models with a hidden label behind each observation: mixtures and topics.

Write each function's body, and check it with `fairdraw check latent_variables.py`.
"""

import numpy as np


def sample_gmm(weights, means, sds, size, rng):
    """Draw `size` independent points from a mixture of spherical Gaussians.

    `weights` and `sds` have shape (K,) and `means` (K, d), all NumPy arrays. Each point picks
    component k with probability weights[k], and is then normal with mean means[k] and covariance
    sds[k]²·I. The weights and sds are positive, K ≥ 2, and d may be 1.

    Return an array of shape (size, d), with one point in each row. Do not return the components,
    and do not group the rows by them.

    Leave `weights`, `means` and `sds` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def sample_lda_corpus(alpha, topics, n_words, size, rng):
    """Draw `size` independent documents from latent Dirichlet allocation.

    `alpha` has shape (K,) and `topics` (K, V), both NumPy arrays. Row k of `topics` is topic k's
    law on the words 0, …, V − 1. Some of its probabilities may be 0, and `alpha` is positive. Each
    document draws its own topic shares from Dirichlet(alpha). Each of its `n_words` ≥ 2 words then
    draws its own topic k from those shares, and is drawn from topics[k].

    Return an integer array of shape (size, n_words). Each row holds one document's words in the
    order drawn, not their counts.

    Leave `alpha` and `topics` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def lda_log_likelihood(alpha, topics, words):
    """Compute the exact log-probability of one short document under latent Dirichlet allocation.

    `alpha` has shape (K,), `topics` (K, V) and `words` (n,), all NumPy arrays, with n from 1 to 6
    and K at most 3. No probability is 0. The document draws topic shares from Dirichlet(alpha).
    Each word then draws its own topic k from those shares, and is w with probability topics[k, w],
    for w in 0, …, V − 1.

    Return the logarithm of the probability of `words` in this order, with the shares and the topics
    summed out. An assignment of topics to the words that uses topic k counts[k] times has prior
    probability B(alpha + counts) / B(alpha), where B(a) = ∏ Γ(a[k]) / Γ(Σ a[k]).

    For full marks it must stay accurate when `alpha` is in the thousands, where Γ overflows.

    Leave `alpha`, `topics` and `words` unchanged: the caller still needs them.
    """
    raise NotImplementedError
