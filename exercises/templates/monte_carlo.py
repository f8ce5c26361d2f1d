"""Monte Carlo estimates and their standard errors.

Write each function's body, and check it with `fairdraw check monte_carlo.py`.
"""

import numpy as np


def monte_carlo_estimate(h, sample, n, rng):
    """Estimate the expectation of h(X) from `n` draws of X, with a standard error.

    `sample(n, rng)` returns a vector of n independent draws of X, even when n is 1. `h` takes a
    number or a NumPy array, and acts on each element.

    Return the pair (estimate, standard error). The estimate is the mean of the n ≥ 2 values of h.
    Its standard error is s / √n, where s is the standard deviation of those same values, with n − 1
    in the denominator (`ddof=1`).
    """
    raise NotImplementedError


def importance_normal_tail(threshold, rate, n, rng):
    """Estimate P(Z > threshold) for a standard normal Z by importance sampling.

    Draw `n` independent proposals X = threshold + E, where E is exponential with mean 1 / rate.
    Their density is g(x) = rate·exp(−rate·(x − threshold)). Give each the weight φ(X) / g(X), where
    φ is the standard normal density. `threshold` and `rate` are positive, and n ≥ 2.

    Return the pair (estimate, standard error). The estimate is the mean of the n weights. Its
    standard error is s / √n, where s is the standard deviation of those same weights, with n − 1 in
    the denominator (`ddof=1`).
    """
    raise NotImplementedError


def antithetic_estimate(h, n_pairs, rng):
    """Estimate the integral of `h` over (0, 1) from antithetic pairs, with a standard error.

    Draw `n_pairs` ≥ 2 independent uniforms U, and evaluate h at each U and at its partner 1 − U.
    `h` takes a number or a NumPy array, and acts on each element.

    Return the pair (estimate, standard error). The estimate is the mean of all 2·n_pairs values.
    Partners are dependent, so the standard error is s / √n_pairs, where s is the standard deviation
    of the pairs' means, with n_pairs − 1 in the denominator (`ddof=1`).
    """
    raise NotImplementedError


def self_normalised_estimate(values, log_target, log_proposal):
    """Estimate E h(X) by importance sampling, when the target is known only up to a constant.

    The arguments are NumPy vectors with one entry for each draw x from the proposal: h(x), the log
    of the target's unnormalised density at x, and the log of the proposal's density at x.

    Return (weights, estimate, standard error). The weights w are proportional to target / proposal,
    and sum to 1. The estimate is μ = Σ w[i]·values[i], and its standard error is the square root of
    Σ w[i]²·(values[i] − μ)². For full marks they must stay accurate when some or all of the
    logarithms are in the thousands, of either sign, where their exponentials overflow or underflow.

    Leave `values`, `log_target` and `log_proposal` unchanged: the caller still needs them.
    """
    raise NotImplementedError
