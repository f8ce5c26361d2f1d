"""Gibbs sampling.

Write each function's body, and check it with `fairdraw check gibbs.py`.
"""

import numpy as np


def gibbs_bivariate_normal_step(rho, x, rng):
    """Take one Gibbs sweep for two standard normals with correlation `rho`, where −1 < rho < 1.

    `x` is a vector of two numbers. Draw x[0] from its law given x[1], and then x[1] from its law
    given the new x[0]. Return the new vector.
    """
    raise NotImplementedError


def probit_gibbs_step(X, y, prior_sd, theta, rng):
    """Take one step of the data-augmentation sampler for probit regression. Return the new theta.

    `X` has shape (n, p), `theta` has length p, and no intercept is added. Latent values are
    z[i] ~ N(X[i] @ theta, 1), and y[i] is 1 if z[i] > 0 and otherwise 0. A priori the coefficients
    are independent normals with mean 0 and standard deviation `prior_sd`, which is positive.
    n is at least 2, p may be 1, and all the y[i] may be equal.

    1. Draw each z[i] given theta and y[i], from a truncated normal law.
    2. Draw all of theta at once given z, from the normal law with covariance
       V = (XᵀX + I / prior_sd²)⁻¹ and mean V·Xᵀ·z.

    Leave `X` and `y` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def collapsed_gibbs_step(words, n_topics, n_vocabulary, alpha, beta, z, rng):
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

    Leave `words` unchanged: the caller still needs it.
    """
    raise NotImplementedError
