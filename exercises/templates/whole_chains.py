"""Whole chains from a start of your own: a year's rainfall, and the coal-mining disasters.

Write each function's body, and check it with `fairdraw check whole_chains.py`.
"""

import numpy as np


def rainfall_chain(rain, prior, n_iter, rng):
    """Run a Markov chain for the chance of rain on each of the 366 days of the year.

    The table `rain` has the columns `day`, `years` and `wet`: on day t it rained in wet[t] of
    years[t] years. That count is binomial, with the chance π[t] = 1 / (1 + exp(−x[t])). The 365
    increments x[t + 1] − x[t] are independent N(0, σ²), the first x has a flat prior, and the last
    day is no neighbour of the first. A priori 1 / σ² is gamma, with the shape and rate in `prior`.

    Start where you like, and update in any order, day by day or in blocks. One way is to propose
    from the walk given the other days, and to draw σ² from its full conditional. Blocks should then
    hold at most 20 days, and not start at wet / years, which they are very slow to leave.

    Return (variances, chances): σ² after each of `n_iter` sweeps, and a matrix with a row of the
    366 values of π for each. Over the second half, the mean of log σ² must be right to within 0.35,
    each day's mean to within 0.04, and the average of the days' standard deviations to within
    0.005.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def change_point_chain(dates, horizon, beta_prior, n_iter, rng):
    """Run a Markov chain for a change in the rate of disasters, under an improper hyperprior.

    Events at the sorted times `dates` form a Poisson process on (0, horizon), with rate λ0 before
    time t and λ1 after it. Every date is an event, and the two ends are not. A priori t is uniform,
    and λ0 and λ1 are independent gammas with shape 2 and rate β. With (a, b) in `beta_prior`, the
    prior of β is ∝ β^(a − 1)·exp(−b·β). Here b is positive, and a may be 0.

    Start where you like, and update in any order, singly or in blocks. `horizon` is about 100, and
    steps of about 5 suit a random walk on t.

    Return a matrix with a row (t, β, λ0, λ1) for each of `n_iter` sweeps. Over its second half,
    each column's mean and standard deviation must be right to within 0.2 posterior standard
    deviations, or 0.5 for t.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
