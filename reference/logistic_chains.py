"""Whole chains that follow the gradient of a logistic regression's posterior, from θ = 0.

HMC reads all the data at each step, and is exact. The other three read a batch, and are one scheme:

    v ← (1 − ξ)·v + step_size·g + N(0, 2·friction·step_size·I),    θ ← θ + v

SGHMC holds ξ at `friction`. SGLD is SGHMC with a friction of 1. SGNHT (Ding and others, 2014) lets
ξ rise while v is hotter than it should be, which drains the heat that the noise in g brings.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.reference._arguments import require_integer, require_positive, require_probability
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.binary_posteriors import signed_rows
from fairdraw.reference.hamiltonian import hmc_step


class Posterior:
    """For the prior θ ~ N(0, prior_sd²·I). The density and its gradient take rows of θ too."""

    def __init__(self, X: FloatArray, y: IntArray, prior_sd: float) -> None:
        require_positive(prior_sd=prior_sd)
        self.rows, self.precision = signed_rows(X, y), 1 / prior_sd**2

    def log_density(self, theta: FloatArray) -> FloatArray:
        log_likelihood = special.log_expit(theta @ self.rows.T).sum(axis=-1)
        return np.asarray(log_likelihood - self.precision / 2 * np.vecdot(theta, theta))

    def gradient(self, theta: FloatArray) -> FloatArray:
        return np.asarray(special.expit(-theta @ self.rows.T) @ self.rows - self.precision * theta)

    def batch_gradient(self, theta: FloatArray, batch: FloatArray) -> FloatArray:
        """An unbiased estimate of the gradient, from some of `rows`."""
        total = special.expit(batch.dot(-theta)).dot(batch)
        return np.asarray(len(self.rows) / len(batch) * total - self.precision * theta)

    def batches(self, batch_size: int, n_iter: int, rng: Generator) -> FloatArray:
        """`n_iter` batches of `rows`, drawn with replacement."""
        require_integer(1, batch_size=batch_size, n_iter=n_iter)
        return self.rows.take(rng.integers(len(self.rows), size=(n_iter, batch_size)), axis=0)


def hmc_chain(
    posterior: Posterior, step_size: float, lengths: Sequence[int] | IntArray, rng: Generator
) -> FloatArray:
    """One row for each of `lengths`, which is that iteration's number of leapfrog steps."""
    theta = np.zeros(posterior.rows.shape[1])
    chain = np.empty((len(lengths), len(theta)))
    for t, length in enumerate(lengths):
        theta = hmc_step(posterior.log_density, posterior.gradient, theta, step_size, length, rng)
        chain[t] = theta
    return chain


def friction_chain(
    posterior: Posterior,
    batches: FloatArray,
    step_size: float,
    friction: float,
    rng: Generator,
    *,
    thermostat: bool = False,
) -> FloatArray:
    """One row for each batch: by SGHMC, or with `thermostat` by SGNHT."""
    require_positive(step_size=step_size, friction=friction)
    require_probability(friction=friction)
    d = posterior.rows.shape[1]
    noise = rng.normal(0, math.sqrt(2 * friction * step_size), (len(batches), d))
    chain, theta, v, xi = np.empty_like(noise), np.zeros(d), np.zeros(d), friction
    for t, batch in enumerate(batches):
        v = (1 - xi) * v + step_size * posterior.batch_gradient(theta, batch) + noise[t]
        chain[t] = theta = theta + v
        if thermostat:
            xi += v.dot(v) / d - step_size
    return chain
