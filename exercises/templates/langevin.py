"""Samplers that read only a batch of the data at each step.

Write each function's body, and check it with `fairdraw check langevin.py`.
"""

import numpy as np


def sgld_step(grad_log_prior, grad_log_likelihood, data, x, step_size, batch_size, rng):
    """Take one step of stochastic-gradient Langevin dynamics, and return the next state.

    `x` is a NumPy array of shape (d,), and `data` one with n rows. `grad_log_prior(x)` is the
    gradient of the log-prior. `grad_log_likelihood(x, rows)` is the gradient of the total
    log-likelihood of `rows`, a 2-D array of rows of `data`. Both have shape (d,). `batch_size` is
    at least 2, and need not divide n.

    1. Draw a batch of `batch_size` rows, uniformly and without replacement.
    2. Let g = grad_log_prior(x) + (n / batch_size) · grad_log_likelihood(x, batch).
    3. Return x + (step_size / 2) · g + √step_size · z, for d independent standard normals z.

    There is no Metropolis test. Your step is held to this update, not to the posterior.
    """
    raise NotImplementedError


def sghmc_step(
    grad_log_prior, grad_log_likelihood, data, x, v, step_size, friction, batch_size, rng
):
    """Take one step of stochastic-gradient Hamiltonian Monte Carlo, and return the new (x, v).

    The position `x` and the velocity `v` are NumPy arrays of shape (d,), and `data` has n rows.
    `grad_log_prior(x)` is the gradient of the log-prior. `grad_log_likelihood(x, rows)` is the
    gradient of the total log-likelihood of `rows`, a 2-D array of rows of `data`. `batch_size` is
    at least 2, and `friction` lies between 0 and 1. In this order:

    1. x ← x + v
    2. Draw a batch of `batch_size` rows, uniformly and without replacement. At the new x, let
       g = grad_log_prior(x) + (n / batch_size) · grad_log_likelihood(x, batch).
    3. v ← (1 − friction) · v + step_size · g + √(2 · friction · step_size) · z, for d independent
       standard normals z.

    There is no Metropolis test. Your step is held to this update, not to the posterior.
    """
    raise NotImplementedError
