"""A whole mean-field fit of latent Dirichlet allocation.

Write each function's body, and check it with `fairdraw check topic_fitting.py`.
"""

import numpy as np


def fit_lda_mean_field(alpha, eta, counts, rng):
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

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
