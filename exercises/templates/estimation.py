"""Estimates by any valid method: a normal tail, and the linkage posterior.

Write each function's body, and check it with `fairdraw check estimation.py`.
"""

import numpy as np


def tail_by_counting(threshold, n, rng):
    """Estimate P(Z > threshold) by plain Monte Carlo, from `n` standard normal draws Z.

    Return (estimate, lower, upper), where the last two are the ends of a 95% confidence interval.
    Any usual interval will do. It is judged by its coverage, where enough draws lie in the tail.
    """
    raise NotImplementedError


def tail_by_weighting(threshold, n, rng):
    """Estimate P(Z > threshold) for a standard normal Z by importance sampling, from `n` draws.

    Draw them by inversion from the density g(x) = c·x·exp(−x² / 2) on x > threshold, where c makes
    it integrate to 1. Any estimator passes that is about as precise as the mean of the weights.

    Return (estimate, lower, upper), where the last two are the ends of a 95% confidence interval.
    """
    raise NotImplementedError


def tail_by_pairing(threshold, n, rng):
    """Estimate P(Z > threshold) for a standard normal Z from `n` antithetic pairs.

    Use importance sampling from the density g(x) = c·x·exp(−x² / 2) on x > threshold, by inversion.
    Each uniform U gives a pair of draws: one from U, and one from 1 − U.

    Return (estimate, lower, upper), where the last two are the ends of a 95% confidence interval.
    It must be as narrow as the pairs allow.
    """
    raise NotImplementedError


def linkage_posterior_mean(counts, prior, n, rng):
    """Estimate the posterior mean in the genetic linkage model, from `n` draws.

    The four `counts` are multinomial, with probabilities ½ + θ/4, (1 − θ)/4, (1 − θ)/4 and θ/4.
    `prior` holds the two shapes (a, b) of θ's beta prior.

    One way is to draw from the posterior under a uniform prior by rejection, and reweight. Any
    method passes whose error is within 12 posterior standard deviations over √n.
    """
    raise NotImplementedError


def linkage_chain(counts, n_iter, rng):
    """Run a Markov chain for the genetic linkage model, from a start of your own.

    The four `counts` are multinomial, with probabilities ½ + θ/4, (1 − θ)/4, (1 − θ)/4 and θ/4.
    θ has a uniform prior. Use any algorithm, and return the `n_iter` values of θ.

    The second half of your chain must have the posterior's mean and standard deviation, each to
    within 20 / √n_iter of that standard deviation. One effective draw in 40 steps is enough.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
