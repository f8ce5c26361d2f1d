"""Gibbs sampling."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import in_r, kernel, preserves, public
from fairdraw.reference import gibbs
from fairdraw.reference.arrays import FloatArray, IntArray


@in_r(wording={"x[1]": "x[2]", "x[0]": "x[1]"})
@kernel(
    cases=[{"rho": 0.5}, {"rho": -0.8}, {"rho": 0.999}],
    target=lambda size, rng, rho: rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], size),
    shadow=lambda x, rng, rho: gibbs.bivariate_normal_step(rho, x, rng),
)
def gibbs_bivariate_normal_step(rho: float, x: FloatArray, rng: Generator) -> FloatArray:
    """Take one Gibbs sweep for two standard normals with correlation `rho`, where −1 < rho < 1.

    `x` is a vector of two numbers. Draw x[0] from its law given x[1], and then x[1] from its law
    given the new x[0]. Return the new vector.
    """
    return gibbs.bivariate_normal_step(rho, x, rng)


@gibbs_bivariate_normal_step.mistake
def stale_value(rho: float, x: FloatArray, rng: Generator) -> FloatArray:
    """You draw the second value given the old first, which loses the correlation. Use the new."""
    return rng.normal(rho * x[::-1], math.sqrt(1 - rho**2))


@gibbs_bivariate_normal_step.mistake
def variance_for_sd(rho: float, x: FloatArray, rng: Generator) -> FloatArray:
    """Your draws spread too little. 1 − rho² is the variance, and a sampler takes its root."""
    first = rng.normal(rho * x[1], 1 - rho**2)
    return np.array([first, rng.normal(rho * first, 1 - rho**2)])


@gibbs_bivariate_normal_step.mistake
def wrong_sign(rho: float, x: FloatArray, rng: Generator) -> FloatArray:
    """Your correlation has the wrong sign. The conditional mean is +rho times the other value."""
    return gibbs.bivariate_normal_step(-rho, x, rng)


@gibbs_bivariate_normal_step.mistake
def second_coordinate_first(rho: float, x: FloatArray, rng: Generator) -> FloatArray:
    """You update the second value first. That is a valid sampler, but not the one asked for."""
    return gibbs.bivariate_normal_step(rho, x[::-1], rng)[::-1]


@gibbs_bivariate_normal_step.also_correct
def in_place(rho: float, x: FloatArray, rng: Generator) -> FloatArray:
    for i in range(2):
        x[i] = rho * x[1 - i] + math.sqrt(1 - rho * rho) * rng.standard_normal()
    return x


def _probit_joint(size: int, rng: Generator, X: FloatArray, prior_sd: float) -> dict[str, Any]:
    theta = rng.normal(0, prior_sd, (size, X.shape[1]))
    return {"theta": theta, "y": (rng.normal(theta @ X.T) > 0).astype(int)}


def _of_coefficients(theta: FloatArray, X: FloatArray, y: IntArray, **_: Any) -> dict[str, Any]:
    eta = theta @ X.T
    return {
        "the log-likelihood": special.log_ndtr(np.where(y, eta, -eta)).sum(axis=1),
        **{f"theta[{i}]": column for i, column in enumerate(theta.T)},
        "the mean of X @ theta": eta.mean(axis=1),
        "the length of theta": np.linalg.norm(theta, axis=1),
    }


@preserves("X", "y")
@kernel(
    cases=[
        {"X": np.array([[1, -0.4], [1, 0.9], [1, 1.5], [1, 2.4]]), "prior_sd": 0.6},
        {"X": np.array([[0.7], [-1.6]]), "prior_sd": 2.5},
    ],
    target=_probit_joint,
    state="theta",
    summary=_of_coefficients,
    shadow=lambda theta, rng, **given: gibbs.probit_step(theta=theta, rng=rng, **given),
)
def probit_gibbs_step(
    X: FloatArray, y: IntArray, prior_sd: float, theta: FloatArray, rng: Generator
) -> FloatArray:
    """Take one step of the data-augmentation sampler for probit regression. Return the new theta.

    `X` has shape (n, p), `theta` has length p, and no intercept is added. Latent values are
    z[i] ~ N(X[i] @ theta, 1), and y[i] is 1 if z[i] > 0 and otherwise 0. A priori the coefficients
    are independent normals with mean 0 and standard deviation `prior_sd`, which is positive.
    n is at least 2, p may be 1, and all the y[i] may be equal.

    1. Draw each z[i] given theta and y[i], from a truncated normal law.
    2. Draw all of theta at once given z, from the normal law with covariance
       V = (XᵀX + I / prior_sd²)⁻¹ and mean V·Xᵀ·z.
    """
    return gibbs.probit_step(X, y, prior_sd, theta, rng)


@probit_gibbs_step.mistake
def sides_swapped(y: IntArray, **rest: Any) -> FloatArray:
    """Your latent values have the wrong sign. z[i] is positive where y[i] is 1."""
    return gibbs.probit_step(y=1 - y, **rest)


@probit_gibbs_step.mistake
def prior_sd_as_variance(prior_sd: float, **rest: Any) -> FloatArray:
    """Your prior has variance `prior_sd`. Its precision is 1 / prior_sd²."""
    return gibbs.probit_step(prior_sd=math.sqrt(prior_sd), **rest)


@probit_gibbs_step.mistake
def covariance_for_its_root(
    X: FloatArray, y: IntArray, prior_sd: float, theta: FloatArray, rng: Generator
) -> FloatArray:
    """Your theta spreads too little. Multiply the normal noise by V's Cholesky factor, not by V."""
    mean, V = gibbs.coefficients_given_latents(X, gibbs.draw_latents(X @ theta, y, rng), prior_sd)
    return mean + V @ rng.standard_normal(len(mean))


@probit_gibbs_step.also_correct
def latents_by_rejection(
    X: FloatArray, y: IntArray, prior_sd: float, theta: FloatArray, rng: Generator
) -> FloatArray:
    z = []
    for mean, positive in zip(X @ theta, y, strict=True):
        value = rng.normal(mean)
        while (value > 0) != positive:
            value = rng.normal(mean)
        z.append(value)
    V = np.linalg.inv(X.T @ X + np.eye(len(theta)) / prior_sd**2)
    return rng.multivariate_normal(V @ X.T @ z, V)


def _latents_by_quantiles(means: FloatArray, y: IntArray, rng: Generator) -> FloatArray:
    """Each is its law's quantile at a uniform, as SciPy's `truncnorm` draws it."""
    u, side = rng.random(len(y)), 2 * y - 1
    log_beyond = np.log(np.where(y, 1 - u, u)) + special.log_ndtr(side * means)
    return np.asarray(means - side * special.ndtri_exp(log_beyond))


@probit_gibbs_step.also_correct
def quantiles_and_a_ready_made_normal(
    X: FloatArray, y: IntArray, prior_sd: float, theta: FloatArray, rng: Generator
) -> FloatArray:
    z = _latents_by_quantiles(X @ theta, y, rng)
    return rng.multivariate_normal(*gibbs.coefficients_given_latents(X, z, prior_sd))


@probit_gibbs_step.also_correct
def quantiles_and_cholesky(
    X: FloatArray, y: IntArray, prior_sd: float, theta: FloatArray, rng: Generator
) -> FloatArray:
    z = _latents_by_quantiles(X @ theta, y, rng)
    mean, V = gibbs.coefficients_given_latents(X, z, prior_sd)
    return np.asarray(mean + np.linalg.cholesky(V) @ rng.standard_normal(len(mean)))


_DOCUMENTS = public(2)
_WORDS = public(3)


def _topic_joint(
    size: int, rng: Generator, n_topics: int, n_vocabulary: int, alpha: float, beta: float
) -> dict[str, IntArray]:
    shares = rng.dirichlet([alpha] * n_topics, (size, _DOCUMENTS)).reshape(-1, n_topics)
    z = rng.multinomial(1, shares.repeat(_WORDS, axis=0)).argmax(1).reshape(size, _DOCUMENTS, -1)
    topics = rng.dirichlet([beta] * n_vocabulary, (size, n_topics))
    of_each_word = topics[np.arange(size)[:, None, None], z].reshape(-1, n_vocabulary)
    return {"z": z, "words": rng.multinomial(1, of_each_word).argmax(1).reshape(z.shape)}


def _of_topics(z: IntArray, words: IntArray, n_topics: int, **_: Any) -> dict[str, Any]:
    if z.min() < 0 or z.max() >= n_topics:
        raise ValueError("no such topic")
    z, words = z.reshape(len(z), -1), words.reshape(len(z), -1)
    first, second = np.triu_indices(z.shape[1], 1)
    agree, alike = z[:, first] == z[:, second], words[:, first] == words[:, second]
    together = first // _WORDS == second // _WORDS
    return {
        "the pairs of equal words that share a topic": np.sum(agree & alike, axis=1),
        "the pairs of unequal words that share a topic": np.sum(agree & ~alike, axis=1),
        "the pairs in one document that share a topic": np.sum(agree & together, axis=1),
        "the pairs across documents that share a topic": np.sum(agree & ~together, axis=1),
        "the first word's topic": z[:, 0],
        "the last word's topic": z[:, -1],
    }


def _sweep(
    words: IntArray,
    n_topics: int,
    z: IntArray,
    rng: Generator,
    weight: Callable[[int, int, int], float],
    counts_itself: bool = False,
) -> IntArray:
    """A sweep that recounts for each word, and weighs a topic by `weight(n_dk, n_wk, n_k)`."""
    places = [(d, word) for d, document in enumerate(words.tolist()) for word in document]
    topics = z.ravel().tolist()
    for i, (d, word) in enumerate(places):
        n_dk, n_wk, n_k = [0] * n_topics, [0] * n_topics, [0] * n_topics
        for j, (other_d, other_word) in enumerate(places):
            if j != i or counts_itself:
                n_dk[topics[j]] += other_d == d
                n_wk[topics[j]] += other_word == word
                n_k[topics[j]] += 1
        weights = list(map(weight, n_dk, n_wk, n_k))
        # Of exponential clocks with these rates, each rings first in proportion to its rate.
        topics[i] = min(range(n_topics), key=lambda k: rng.exponential() / weights[k])
    return np.reshape(topics, z.shape)


@in_r(
    indices=["words", "z", "return"],
    wording={
        "integer arrays": "integer matrices",
        "0, …, n_vocabulary − 1": "1, …, n_vocabulary",
        "0, …, n_topics − 1": "1, …, n_topics",
    },
)
@preserves("words")
@kernel(
    cases=[
        {"n_topics": 3, "n_vocabulary": 4, "alpha": 0.8, "beta": 0.15},
        {"n_topics": 2, "n_vocabulary": 12, "alpha": 0.1, "beta": 2.5},
    ],
    target=_topic_joint,
    state="z",
    summary=_of_topics,
    shadow=lambda z, rng, **given: gibbs.collapsed_topic_step(z=z, rng=rng, **given),
)
def collapsed_gibbs_step(
    words: IntArray,
    n_topics: int,
    n_vocabulary: int,
    alpha: float,
    beta: float,
    z: IntArray,
    rng: Generator,
) -> IntArray:
    """Take one sweep of collapsed Gibbs sampling for latent Dirichlet allocation.

    `words` and `z` are integer arrays of one shape, with a row for each document. words[d, i] is
    in 0, …, n_vocabulary − 1, and z[d, i] is its topic, in 0, …, n_topics − 1. Each document's
    topic shares are symmetric Dirichlet(alpha), and each topic's word probabilities are symmetric
    Dirichlet(beta). Both are integrated out. `alpha` and `beta` are positive, and there are at
    least two topics. A word of the vocabulary may never occur, and a topic may have no words.

    Visit the documents in order, and the words of each in order. Give word w of document d topic k
    with probability proportional to

        (n_dk + alpha)·(n_wk + beta) / (n_k + n_vocabulary·beta).

    n_k counts the words that now have topic k, n_dk those of them in document d, and n_wk those of
    them equal to w. All three leave out the word being visited. Return the new z.
    """
    return gibbs.collapsed_topic_step(words, n_topics, n_vocabulary, alpha, beta, z, rng)


@collapsed_gibbs_step.mistake
def word_counts_itself(n_vocabulary: int, alpha: float, beta: float, **rest: Any) -> IntArray:
    """Your words cling to their old topics. Take a word out of the counts before you draw."""

    def weight(n_dk: int, n_wk: int, n_k: int) -> float:
        return (n_dk + alpha) * (n_wk + beta) / (n_k + n_vocabulary * beta)

    return _sweep(weight=weight, counts_itself=True, **rest)


@collapsed_gibbs_step.mistake
def no_denominator(
    words: IntArray, n_topics: int, alpha: float, beta: float, z: IntArray, rng: Generator
) -> IntArray:
    """Your large topics grow too fast. Divide by n_k + n_vocabulary·beta, which depends on k."""
    return _sweep(words, n_topics, z, rng, lambda n_dk, n_wk, _: (n_dk + alpha) * (n_wk + beta))


@collapsed_gibbs_step.mistake
def priors_swapped(alpha: float, beta: float, **rest: Any) -> IntArray:
    """`alpha` and `beta` have changed places. `alpha` goes with the document's counts."""
    return by_recounting(alpha=beta, beta=alpha, **rest)


@collapsed_gibbs_step.also_correct
def by_recounting(
    words: IntArray,
    n_topics: int,
    n_vocabulary: int,
    alpha: float,
    beta: float,
    z: IntArray,
    rng: Generator,
) -> IntArray:
    def weight(n_dk: int, n_wk: int, n_k: int) -> float:
        return (n_dk + alpha) * (n_wk + beta) / (n_k + n_vocabulary * beta)

    return _sweep(words, n_topics, z, rng, weight)
