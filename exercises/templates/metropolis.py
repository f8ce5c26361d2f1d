"""Metropolis–Hastings.

Write each function's body, and check it with `fairdraw check metropolis.py`.
"""

import numpy as np


def metropolis_step(log_target, x, step_size, rng):
    """Take one random-walk Metropolis step from the vector `x`, and return the next state.

    Make one proposal, y = x + step_size·Z, where Z is a vector of independent standard normals.
    Return y with probability min(1, π(y) / π(x)), and otherwise x. Return the state alone. `x` has
    one entry or more, and `step_size` is any positive number.

    `log_target(v)` is the number log π(v), up to a constant that may be large. Where π is 0 it may
    be −inf or NaN: reject such a proposal.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def log_scale_metropolis_step(log_target, x, step_size, rng):
    """Take one Metropolis–Hastings step from the positive number `x`, and return the next state.

    Make one proposal, y = x·exp(step_size·Z), where Z is standard normal. Return y with the
    Metropolis–Hastings probability, and otherwise x. This proposal is not symmetric in x and y.

    `log_target(v)` is the log-density of x itself, not of log x, at v > 0, up to a constant.
    `step_size` is any positive number.
    """
    raise NotImplementedError


def independence_step(log_target, sample_proposal, log_proposal, x, rng):
    """Take one step of an independence sampler from the number `x`, and return the next state.

    Make one proposal y from a law q that does not depend on x. Return y with the
    Metropolis–Hastings probability, and otherwise x.

    `sample_proposal(n, rng)` returns a vector of n draws from q, even when n is 1. `log_target(v)`
    and `log_proposal(v)` are the log-densities of the target and of q, each up to a constant.
    Each takes one number, and returns one.
    """
    raise NotImplementedError


def metropolis_chain(log_target, x, step_size, n_draws, burn_in, rng):
    """Run a random-walk Metropolis chain from the vector `x`, and return it after its burn-in.

    Each step proposes y = the state + step_size·Z, where Z is a vector of independent standard
    normals. It moves to y with probability min(1, π(y) / π(the state)), and otherwise stays.
    `log_target(v)` is the number log π(v), up to a constant that may be large.

    Take burn_in + n_draws steps, where n_draws ≥ 2. Return an array of shape (n_draws, len(x)): the
    state after each of the last `n_draws` steps, whether or not it moved. The start is not a row,
    so if `burn_in` is 0, the first row is the state after one step.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
