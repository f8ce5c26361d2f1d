"""Gibbs sampling: draw each part of the state in turn from its law given the latest other parts.

Each step also takes a batch of states, one chain per row, with shared data or a row for each.
"""

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.reference._arguments import (
    require_indices,
    require_integer,
    require_positive,
    require_rows_of,
    require_shape,
    require_that,
    require_zeros_and_ones,
)
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.discrete import categorical_rows


def bivariate_normal_step(rho: float, x: FloatArray, rng: Generator) -> FloatArray:
    """With standard margins and correlation ρ, each coordinate is N(ρ·the other, 1 − ρ²)."""
    require_that(-1 < rho < 1, f"rho must lie strictly between −1 and 1, not {rho}")
    require_rows_of(2, x=x)
    x, sd = np.array(x, dtype=float), np.sqrt(1 - rho**2)
    x[..., 0] = rng.normal(rho * x[..., 1], sd)
    x[..., 1] = rng.normal(rho * x[..., 0], sd)
    return x


def probit_step(
    X: FloatArray, y: IntArray, prior_sd: float, theta: FloatArray, rng: Generator
) -> FloatArray:
    """Albert and Chib's data augmentation, for the prior θ ~ N(0, prior_sd²·I).

    yᵢ tells whether a latent zᵢ ~ N(xᵢ·θ, 1) is positive. Given z, the model is a linear one.
    """
    require_shape((None, None), X=X)
    require_rows_of(len(X), y=y)
    require_rows_of(np.shape(X)[1], theta=theta)
    require_zeros_and_ones(y=y)
    require_positive(prior_sd=prior_sd)
    z = draw_latents(np.inner(theta, X), y, rng)
    mean, covariance = coefficients_given_latents(X, z, prior_sd)
    noise: FloatArray = rng.standard_normal(mean.shape) @ np.linalg.cholesky(covariance).T
    return mean + noise


def draw_latents(means: FloatArray, y: IntArray, rng: Generator) -> FloatArray:
    """N(mean, 1), cut to above 0 where y is 1 and to below 0 where it is 0.

    Inversion on the log scale stays exact when the permitted side is far out in the tail.
    """
    side = np.where(y, 1, -1)
    log_u = np.log(rng.random(means.shape))
    z: FloatArray = means - side * special.ndtri_exp(log_u + special.log_ndtr(side * means))
    return z


def coefficients_given_latents(
    X: FloatArray, z: FloatArray, prior_sd: float
) -> tuple[FloatArray, FloatArray]:
    """The mean V·Xᵀ·z and the covariance V = (XᵀX + I / prior_sd²)⁻¹ of θ."""
    precision = np.transpose(X) @ X + np.eye(np.shape(X)[1]) / prior_sd**2
    covariance = np.asarray(np.linalg.inv(precision), dtype=float)
    return z @ X @ covariance, covariance


def collapsed_topic_step(
    words: IntArray,
    n_topics: int,
    n_vocabulary: int,
    alpha: float,
    beta: float,
    z: IntArray,
    rng: Generator,
) -> IntArray:
    """One sweep of Griffiths and Steyvers' sampler over z[d, i], the topic of words[d, i].

    With Dirichlet(α) shares and Dirichlet(β) topics integrated out, a word w of document d has
    topic k with probability ∝ (n_dk + α)·(n_wk + β) / (n_k + V·β), counting all the other words.
    """
    require_integer(1, n_topics=n_topics, n_vocabulary=n_vocabulary)
    require_positive(alpha=alpha, beta=beta)
    require_indices(n_vocabulary, words=words)
    require_indices(n_topics, z=z)
    shape = np.shape(z)
    require_that(np.ndim(z) > 1, "z must have one row for each document")
    require_that(np.shape(words) in (shape, shape[-2:]), "words and z must have the same shape")
    *_, n_documents, n_words = shape
    z = np.array(z).reshape(-1, n_documents, n_words)
    words, chains = np.broadcast_to(words, shape).reshape(z.shape), np.arange(len(z))

    one_hot = np.eye(n_topics)
    n_dk, n_wk = one_hot[z].sum(axis=2), np.zeros((len(z), n_vocabulary, n_topics))
    np.add.at(n_wk, (chains[:, None, None], words, z), 1)
    n_k = n_dk.sum(axis=1)

    def count(d: int, i: int, sign: int) -> None:
        change = sign * one_hot[z[:, d, i]]
        n_dk[:, d] += change
        n_wk[chains, words[:, d, i]] += change
        n_k[:] += change

    for d, i in np.ndindex(n_documents, n_words):
        count(d, i, -1)
        word_given_topic = (n_wk[chains, words[:, d, i]] + beta) / (n_k + n_vocabulary * beta)
        z[:, d, i] = categorical_rows((n_dk[:, d] + alpha) * word_given_topic, rng)
        count(d, i, 1)
    return z.reshape(shape)
