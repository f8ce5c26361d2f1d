"""The coal-mining change point.

Write each function's body, and check it with `fairdraw check change_point.py`.
"""

import numpy as np


def change_point_step(dates, horizon, beta_prior, step_size, x, rng):
    """Take one single-site sweep for a change in the rate of disasters. Return the new x.

    Events at the sorted times `dates` form a Poisson process on (0, horizon), with rate λ0 before
    time t and λ1 after it. Every date is an event, and the two ends are not. A priori t is uniform,
    λ0 and λ1 are independent gammas with shape 2 and rate β, and β is gamma with the shape and
    rate in `beta_prior`. The state is the vector x = (t, β, λ0, λ1). `horizon` and `step_size` are
    positive, and t may lie before the first event or after the last.

    In this order, and always given the latest values:
    1. Take one Metropolis step on the full conditional of t, with the proposal t + step_size·Z for
       a standard normal Z. Reject a proposal outside (0, horizon).
    2. Draw λ0 and λ1 from their full conditionals, which are gamma laws.
    3. Draw β from its full conditional, which is a gamma law.

    Leave `dates` and `beta_prior` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def change_point_block_step(dates, horizon, beta_prior, step_size, x, rng):
    """Take one block sweep for a change in the rate of disasters. Return the new x.

    Events at the sorted times `dates` form a Poisson process on (0, horizon), with rate λ0 before
    time t and λ1 after it. Every date is an event, and the two ends are not. A priori t is uniform,
    λ0 and λ1 are independent gammas with shape 2 and rate β, and β is gamma with the shape and
    rate in `beta_prior`. The state is the vector x = (t, β, λ0, λ1). `horizon` and `step_size` are
    positive, and t may lie before the first event or after the last.

    1. Propose t + step_size·Z for a standard normal Z, and with it a new λ0 and λ1 from their gamma
       full conditionals given the proposed t and the current β. Accept all three with the
       Metropolis–Hastings probability, or else keep all three old values. Reject a t outside
       (0, horizon).
    2. Whether or not the block moved, draw β from its gamma full conditional given the rates.

    Leave `dates` and `beta_prior` unchanged: the caller still needs them.
    """
    raise NotImplementedError
