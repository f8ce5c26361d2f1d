"""Hamiltonian Monte Carlo.

Write each function's body, and check it with `fairdraw check hamiltonian.py`.
"""

import numpy as np


def leapfrog(grad_log_target, x, p, step_size, n_steps):
    """Follow Hamilton's equations by the leapfrog scheme, with unit mass.

    The position `x` and the momentum `p` are NumPy arrays of shape (d,), and d may be 1.
    `grad_log_target(x)` is the gradient of the log-density, of the same shape. Do this `n_steps`
    times (at least once):

    1. p ← p + (step_size / 2) · grad_log_target(x)
    2. x ← x + step_size · p
    3. p ← p + (step_size / 2) · grad_log_target(x)

    Return the tuple (x, p) at the end. Do not negate the momentum.

    Leave `x` and `p` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def hmc_step(log_target, grad_log_target, x, step_size, n_steps, rng):
    """Take one step of Hamiltonian Monte Carlo, with unit mass, and return the next state.

    `x` is a NumPy array of shape (d,). `log_target(x)` is the log-density up to a constant, and
    `grad_log_target(x)` its gradient. The energy is H(x, p) = −log_target(x) + p·p / 2.
    d and `n_steps` are at least 1, and `step_size` is positive.

    1. Draw a momentum p of d independent standard normals.
    2. From (x, p), reach (x′, p′) by exactly `n_steps` leapfrog steps. Each adds
       (step_size / 2) · grad_log_target(x) to p, then step_size · p to x, and then
       (step_size / 2) · grad_log_target(x) to p again, at the new x.
    3. Return x′ with probability min(1, exp(H(x, p) − H(x′, p′))), and otherwise x.

    Outside the support `log_target` may be NaN, and such an x′ must be rejected. Only the end
    counts: the gradient stays finite, so follow it even if the path leaves the support on the way.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
