"""Hidden Markov models.

Write each function's body, and check it with `fairdraw check hidden_markov.py`.
"""

import numpy as np


def forward_backward(initial, transition, emission, observations):
    """Find the posterior law of each state of a hidden Markov model, and the log-likelihood.

    The model has K states and M symbols. The first state is i with probability initial[i], state i
    is followed by j with probability transition[i, j], and state i shows symbol m with probability
    emission[i, m]. `observations` holds the T symbols shown, one by each state from the first on,
    as integers from 0 to M − 1. All four are NumPy arrays. T is at least 2. Some moves may have
    probability 0, and some symbols may never be shown.

    Return `(posterior, log_likelihood)`. `posterior` has shape (T, K): its entry [t, i] is the
    probability that state t is i, given all the observations. `log_likelihood` is the logarithm of
    the observations' probability. For full marks, stay accurate when that underflows to 0.

    Leave `initial`, `transition`, `emission` and `observations` unchanged: the caller still
    needs them.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def baum_welch_step(initial, transition, emission, observations):
    """Take one EM step for a hidden Markov model: a step of the Baum–Welch algorithm.

    The model has K states and M symbols. The first state is i with probability initial[i], state i
    is followed by j with probability transition[i, j], and state i shows symbol m with probability
    emission[i, m]. `observations` holds the T symbols shown, one by each state from the first on,
    as integers from 0 to M − 1. All four are NumPy arrays. T is at least 2. Some probabilities may
    be 0, and some symbols may never be shown, but every state can be visited and left.

    Return the new `(initial, transition, emission)`, in the same shapes, with the states in any one
    order. They maximise the expected complete-data log-likelihood: add no pseudo-counts. For full
    marks, stay accurate when the probability of the observations underflows to 0.

    Leave `observations` unchanged: the caller still needs it.

    Write the method yourself: a library's ready-made models (`sklearn.linear_model`,
    `statsmodels.discrete` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
