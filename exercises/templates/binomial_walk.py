"""A binomial random walk, as for the Tokyo rainfall.

Write each function's body, and check it with `fairdraw check binomial_walk.py`.
"""

import numpy as np


def binomial_walk_step(successes, trials, prior, x, rng):
    """Take one sweep for a chance of rain that drifts from day to day. Return the new vector x.

    On day t of n ≥ 2, successes[t] ~ Binomial(trials[t], 1 / (1 + exp(−η[t]))). The n − 1
    increments η[t + 1] − η[t] are independent N(0, σ²), the prior on η[0] is flat, and the last day
    is no neighbour of the first. A priori 1 / σ² is gamma, and `prior` holds its shape and rate.
    The state is x = (σ², η[0], …, η[n − 1]). Each day has at least one trial.

    In this order, and always given the latest values:
    1. For the even days t = 0, 2, 4, …, and then for the odd days t = 1, 3, 5, …, take one
       Metropolis–Hastings step on η[t]. Propose from its normal law under the walk alone, given σ²
       and its neighbours. The first and last days have only one neighbour.
    2. Draw σ² from its full conditional, under which 1 / σ² is gamma.

    Leave `successes`, `trials` and `prior` unchanged: the caller still needs them.
    """
    raise NotImplementedError
