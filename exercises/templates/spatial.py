"""Spatial models: an Ising image, and a map of a disease.

Write each function's body, and check it with `fairdraw check spatial.py`.
"""

import numpy as np


def ising_marginals(image, coupling, sd, n_sweeps, rng):
    """Restore a noisy image of 0s and 1s by MCMC, under an Ising prior.

    The true image x has the prior ∝ exp(coupling·k), where k counts the pairs of neighbours that
    are equal, each pair once. Neighbours share a side, and the edges do not wrap round. The matrix
    `image` is x plus independent normal noise with the standard deviation `sd`. It need not be
    square, and `coupling` is between 0 and 0.8.

    From any start, make `n_sweeps` sweeps of as many Gibbs or Metropolis updates as there are
    pixels, in any order. Return a matrix shaped like `image`, with each pixel's posterior
    probability of being 1, to within 0.09. A burn-in of a tenth of the sweeps is ample.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError


def disease_chain(cases, expected, neighbours, prior, n_iter, rng):
    """Run a Markov chain for the risk of a disease in each of n districts.

    cases[i] is Poisson with the mean expected[i]·exp(η[i]), and the η[i] are independent normals
    with the means u[i] and the precision κv. The field u has the density
    ∝ κu^((n − 1)/2)·exp(−κu·S / 2), where S sums (u[i] − u[j])² over the pairs of neighbours, each
    pair once. The symmetric matrix `neighbours` holds 1 for such a pair and else 0, and the map is
    connected. A priori κu and κv are independent gammas, with the shape and rate in `prior`.

    Start where you like, and update in any order. The full conditionals of κu and κv are gamma,
    that of u is normal, and η needs a Metropolis–Hastings step. A proposal from a Taylor expansion
    may never be accepted from far away, so with one, start η near log((cases + ½) / expected).

    Return (precisions, log_risks): two matrices with a row for each of `n_iter` sweeps, which holds
    (κu, κv) in the first and η in the second. Over the second half, the means of log κu and log κv
    must be right to within 0.25, each mean of η to within 0.15, and the average of η's standard
    deviations to within 0.02.

    Write the method yourself: a library's ready-made MCMC samplers (`pymc.sampling`,
    `emcee.ensemble` and the like) are refused. Helpers, such as linear algebra, special
    functions and densities, are allowed.
    """
    raise NotImplementedError
