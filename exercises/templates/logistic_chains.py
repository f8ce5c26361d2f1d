"""Whole chains for a logistic regression: HMC, and three samplers that read batches.

Write each function's body, and check it with `fairdraw check logistic_chains.py`.
"""

import numpy as np


def logistic_hmc(X, y, prior_sd, step_size, n_steps, n_iter, rng):
    """Sample a logistic regression's posterior by Hamiltonian Monte Carlo, with a fixed length.

    `X` has 2 columns, and there is no intercept. Each of `y` is 1 with probability
    1 / (1 + exp(−xᵢ·θ)), and otherwise 0. The prior is θ ~ N(0, prior_sd²·I).

    Each iteration draws a standard normal momentum, takes `n_steps` leapfrog steps of `step_size`,
    and accepts or rejects the end. Start where you like, and return `n_iter` rows of (θ₁, θ₂).

    The first tenth is dropped. The rest must have the posterior's means to within 0.3 of its
    standard deviations, and those to within 20%. It must move about as often and as far as HMC.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def logistic_random_hmc(X, y, prior_sd, step_size, max_steps, n_iter, rng):
    """Sample a logistic regression's posterior by Hamiltonian Monte Carlo, with a random length.

    `X` has 2 columns, and there is no intercept. Each of `y` is 1 with probability
    1 / (1 + exp(−xᵢ·θ)), and otherwise 0. The prior is θ ~ N(0, prior_sd²·I).

    Each iteration draws a standard normal momentum, and a length L uniformly from 1, …, max_steps.
    It takes L leapfrog steps of `step_size`, and accepts or rejects the end. Start where you like,
    and return `n_iter` rows of (θ₁, θ₂).

    The first tenth is dropped. The rest must have the posterior's means to within 0.3 of its
    standard deviations, and those to within 20%. It must move about as often and as far as HMC.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def logistic_sgld(X, y, prior_sd, batch_size, n_iter, rng):
    """Approximate a logistic regression's posterior by stochastic-gradient Langevin dynamics.

    `X` has 100 rows and 2 columns, and there is no intercept. Each of `y` is 1 with probability
    1 / (1 + exp(−xᵢ·θ)), and otherwise 0. The prior is θ ~ N(0, prior_sd²·I). At each step, g is an
    unbiased estimate of the log-posterior's gradient, from `batch_size` random rows:

        θ ← θ + (ε / 2)·g + N(0, ε·I)

    Choose the start and ε, which may decay. A constant 0.005 works. Return `n_iter` rows of
    (θ₁, θ₂). The first tenth is dropped. The rest must have the posterior's means to within 0.5 of
    its standard deviations, and those to within 22%.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def logistic_sghmc(X, y, prior_sd, batch_size, n_iter, rng):
    """Approximate a logistic regression's posterior by stochastic-gradient HMC, with friction.

    `X` has 100 rows and 2 columns, and there is no intercept. Each of `y` is 1 with probability
    1 / (1 + exp(−xᵢ·θ)), and otherwise 0. The prior is θ ~ N(0, prior_sd²·I). At each step, g is an
    unbiased estimate of the log-posterior's gradient, from `batch_size` random rows:

        v ← (1 − α)·v + η·g + N(0, 2·α·η·I)
        θ ← θ + v

    Choose the start, η and α, or any other form of the method. η = 0.0005 and α = 0.2 work. Return
    `n_iter` rows of (θ₁, θ₂). The first tenth is dropped. The rest must have the posterior's means
    to within 0.5 of its standard deviations, and those to within 22%.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def logistic_sgnht(X, y, prior_sd, batch_size, n_iter, rng):
    """Approximate a logistic regression's posterior by the stochastic-gradient thermostat, SGNHT.

    `X` has 100 rows and d = 2 columns, and there is no intercept. Each of `y` is 1 with probability
    1 / (1 + exp(−xᵢ·θ)), and otherwise 0. The prior is θ ~ N(0, prior_sd²·I). At each step, g is an
    unbiased estimate of the log-posterior's gradient, from `batch_size` random rows. From ξ = α:

        v ← (1 − ξ)·v + η·g + N(0, 2·α·η·I)
        θ ← θ + v
        ξ ← ξ + v·v / d − η

    Choose the start, η and α, or any other form of the method. η = 0.001 and α = 0.1 work. Return
    `n_iter` rows of (θ₁, θ₂). The first tenth is dropped. The rest must have the posterior's means
    to within 0.5 of its standard deviations, and those to within 22%.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
