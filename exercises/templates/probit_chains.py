"""Whole Gibbs chains for probit regression: with a variance, and with a rescaling move.

Write each function's body, and check it with `fairdraw check probit_chains.py`.
"""

import numpy as np


def probit_variance_chain(X, y, prior_sd, shape, scale, n_iter, rng):
    """Run a Gibbs sampler for a probit regression whose latent variance is unknown.

    `X` has 2 columns, and needs no other. Each of `y` is 1 if a latent zᵢ ~ N(xᵢ·θ, σ²) is
    positive, and otherwise 0. The priors are independent: θ ~ N(0, prior_sd²·I), and 1 / σ² is
    gamma with the shape `shape` and the rate `scale`. All three numbers are positive.

    Draw z, θ and σ² in any order, from a start of your own. Return `n_iter` rows of (θ₁, θ₂, σ²).

    The first tenth is dropped. In the rest, θ / σ and log σ² must have the posterior's means to
    within 0.4 of its standard deviations, and those to within 30%.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def probit_rescaled_chain(X, y, n_iter, rng):
    """Run a Gibbs sampler for probit regression, sped up by a move that rescales the latents.

    `X` has n rows and 2 columns, and needs no other. Each of `y` is 1 if a latent zᵢ ~ N(xᵢ·θ, 1)
    is positive, and otherwise 0. θ has a flat prior, and the posterior is proper. In each sweep:

    1. Draw z given θ and `y`.
    2. Multiply z by g, where g² is gamma with the shape n / 2 and the rate RSS / 2. RSS is the sum
       of squared residuals from the regression of z on `X`.
    3. Draw θ given z.

    Start where you like, and return `n_iter` rows of (θ₁, θ₂). The first tenth is dropped. The rest
    must have the posterior's means to within 0.4 of its standard deviations, and those to within
    30%. The lag-1 autocorrelation of θ₂ must be at most 0.88. Any move that achieves this passes.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
