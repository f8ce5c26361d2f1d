"""Posteriors without a Markov chain.

Write each function's body, and check it with `fairdraw check approximations.py`.
"""

import numpy as np


def laplace_logistic(X, y, prior_sd):
    """Approximate the posterior of a logistic regression by Laplace's method.

    `X` is a NumPy array of shape (n, d), to which no intercept is added, and `y` holds n 0s and 1s.
    Given θ, y[i] is 1 with probability 1 / (1 + exp(−X[i] @ θ)). The prior is N(0, prior_sd²·I),
    with prior_sd from 0.001 to 10. Some coordinates of the mode may be 0, and d ≥ 2. Let f(θ) be
    the log-likelihood plus the log-density of the prior, with every constant.

    Return a tuple of three:

    1. The mode m of f, of shape (d,), to six decimals or better. Newton's method from 0 will do.
    2. The covariance Σ, of shape (d, d): the inverse of minus the Hessian of f at m.
    3. The estimate of the log marginal likelihood, f(m) + (d/2)·log(2π) + ½·log det Σ.

    For full marks it must stay finite for d = 70 and prior_sd = 0.001, where det Σ underflows.

    Leave `X` and `y` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def nested_laplace_smoother(y, noise_sd, precisions, prior_rate):
    """Smooth a series by nested Laplace approximation, with a second-order random walk.

    `y` is a NumPy array of n ≥ 3 observations, independent given η, with y[t] ~ N(η[t], noise_sd²).
    Given a precision θ, the prior density of η is proportional to
    θ^((n − 2)/2) · exp(−θ/2 · Σ (η[t] − 2η[t−1] + η[t−2])²), summed over t = 2, …, n − 1. The prior
    of θ is exponential with rate `prior_rate`. `precisions` holds two or more evenly spaced θs.

    1. For each θ of the grid, find the law of η given θ and y. It is normal.
    2. Give θ a weight proportional to p(θ)·p(η | θ)·p(y | η) / p(η | θ, y), which is the same for
       any η. Scale the weights to sum to 1, with no special treatment of the grid's ends.
    3. The posterior of η is the mixture of those normal laws, with those weights.

    Return a tuple of three arrays: the weights, and the mixture's mean and sd of each η[t]. For
    full marks it must cope with a series so rough that every unscaled weight underflows to 0.

    Leave `y` unchanged: the caller still needs it.
    """
    raise NotImplementedError


def rejection_abc(sample_prior, simulate, observed, tolerance, size, rng):
    """Draw `size` values of a parameter by approximate Bayesian computation.

    `sample_prior(rng)` returns one number θ. `simulate(θ, rng)` returns the summaries of one data
    set simulated under it: a 1-D NumPy array of the same length as `observed`, which may be 1. The
    summaries may be counts, and `tolerance` is positive.

    Draw θ, simulate once, and keep θ if the Euclidean distance between the summaries and `observed`
    is at most `tolerance`. Repeat with a new θ until `size` are kept, and return them as an array.
    """
    raise NotImplementedError
