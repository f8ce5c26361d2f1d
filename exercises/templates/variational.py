"""Variational inference by coordinate ascent: a mixture, and topics.

Write each function's body, and check it with `fairdraw check variational.py`.
"""

import numpy as np


def mixture_cavi_step(means, sds, y, prior_sd):
    """Take one sweep of coordinate ascent variational inference for a mixture of normals.

    The K centres μ[k] are independent N(0, prior_sd²). Each y[i] picks a label c[i] uniformly from
    0, …, K − 1, and is N(μ[c[i]], 1). The approximation has independent factors
    q(μ[k]) = N(means[k], sds[k]²) and q(c[i] = k) = phi[i, k]. `means` and `sds` have shape (K,)
    and `y` (n,), all NumPy arrays. Here n and K are at least 2.

    The best factor given the others is proportional to exp E[log p(y, μ, c)], with the expectation
    over the others. First set every q(c[i]) to its best, and then every q(μ[k]), using the new phi.

    Return the new `(phi, means, sds)`, where `phi` has shape (n, K) and the components keep their
    order. For full marks, stay accurate when y[i]·means[k] is around ±1000.

    Leave `y` unchanged: the caller still needs it.
    """
    raise NotImplementedError


def fit_mixture_cavi(means, sds, y, prior_sd, n_steps):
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

    Leave `y` unchanged: the caller still needs it.
    """
    raise NotImplementedError


def lda_mean_field(alpha, lam, counts, n_steps):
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

    Leave `alpha`, `lam` and `counts` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def lda_svi_step(alpha, eta, lam, counts, n_documents, step_size, n_steps):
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

    Leave `alpha` and `counts` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
