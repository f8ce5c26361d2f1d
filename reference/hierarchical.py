"""Hierarchical models, by Gibbs steps where a conditional is known and Metropolis where it is not.

A state is one vector, with the shared parameters first. Each step also takes a batch of states, one
chain per row, with shared data or a row for each. A prior is a pair: a gamma law's shape and rate.
"""

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.reference._arguments import (
    require_all_positive,
    require_positive,
    require_positive_vector,
    require_rows_of,
    require_shape,
    require_tallies,
    require_that,
)
from fairdraw.reference.arrays import Elementwise, FloatArray, IntArray, join
from fairdraw.reference.metropolis import accept_or_stay, log_scale_step


def pump_step(
    failures: IntArray,
    times: FloatArray,
    alpha_prior: FloatArray,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Update x = (α, β, λ₁, …, λₙ), where failuresᵢ ~ Poisson(λᵢ·timesᵢ) and λᵢ ~ Gamma(α, β)."""
    require_shape((2,), alpha_prior=alpha_prior, beta_prior=beta_prior)
    require_rows_of(len(times), failures=failures)
    require_rows_of(len(times) + 2, x=x)
    require_all_positive(times=times, alpha_prior=alpha_prior, beta_prior=beta_prior, x=x)
    require_tallies(failures=failures)
    x = np.asarray(x, dtype=float)
    alpha, beta = x[..., 0], x[..., 1]
    rates = rng.gamma(alpha[..., None] + failures, 1 / (beta[..., None] + times))
    beta = draw_gamma_rate(beta_prior, alpha, rates, rng)
    alpha = log_scale_step(gamma_shape_density(alpha_prior, beta, rates), alpha, step_size, rng)
    return join(alpha, beta, rates)


def draw_gamma_rate(
    prior: FloatArray, alpha: float | FloatArray, values: FloatArray, rng: Generator
) -> FloatArray:
    """β given n values from Gamma(α, β), which is Gamma(shape + n·α, rate + Σ values)."""
    shape, rate = prior
    return np.asarray(rng.gamma(shape + values.shape[-1] * alpha, 1 / (rate + values.sum(axis=-1))))


def gamma_shape_density(prior: FloatArray, beta: FloatArray, values: FloatArray) -> Elementwise:
    """The log-density, up to a constant, of α given values from Gamma(α, β)."""
    shape, rate = prior
    n, total = values.shape[-1], np.log(beta[..., None] * values).sum(axis=-1)
    return lambda a: (shape - 1) * np.log(a) - rate * a + a * total - n * special.gammaln(a)


def schools_step(
    y: FloatArray,
    sds: FloatArray,
    prior_scale: float,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Update x = (μ, τ, θ₁, …, θₙ), where yⱼ ~ N(θⱼ, sdsⱼ²) and θⱼ ~ N(μ, τ²).

    The priors are μ ~ N(0, prior_scale²) and τ ~ half-Cauchy(0, prior_scale). Given θ, a small τ
    could hardly grow. So τ and μ move with θ integrated out, where yⱼ ~ N(μ, sdsⱼ² + τ²).
    """
    require_positive_vector(sds=sds)
    require_positive(prior_scale=prior_scale)
    require_rows_of(len(sds), y=y)
    require_rows_of(len(sds) + 2, x=x)
    x, y, sds = (np.asarray(array, dtype=float) for array in (x, y, sds))
    mu, tau = x[..., 0], x[..., 1]
    require_all_positive(**{"τ, which is x[1],": tau})
    tau = log_scale_step(spread_density(y, sds, prior_scale, mu), tau, step_size, rng)
    mu = np.asarray(rng.normal(*mean_given_spread(y, sds, prior_scale, tau)))
    return join(mu, tau, rng.normal(*effects_given(y, sds, mu, tau)))


def spread_density(
    y: FloatArray, sds: FloatArray, prior_scale: float, mu: FloatArray
) -> Elementwise:
    """The log-density, up to a constant, of τ given μ and y."""

    def log_density(tau: FloatArray) -> FloatArray:
        variances = sds**2 + tau[..., None] ** 2
        deviance = np.sum(np.log(variances) + (y - mu[..., None]) ** 2 / variances, axis=-1)
        return np.asarray(-deviance / 2 - np.log1p((tau / prior_scale) ** 2))

    return log_density


def mean_given_spread(
    y: FloatArray, sds: FloatArray, prior_scale: float, tau: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The mean and sd of μ given τ and y. Precisions add, and they weight the mean."""
    weights = 1 / (sds**2 + tau[..., None] ** 2)
    precision = weights.sum(axis=-1) + 1 / prior_scale**2
    return np.sum(weights * y, axis=-1) / precision, precision**-0.5


def effects_given(
    y: FloatArray, sds: FloatArray, mu: FloatArray, tau: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The means and sds of θ given μ, τ and y: each yⱼ is shrunk towards μ."""
    mu, tau = mu[..., None], tau[..., None]
    trust = tau**2 / (sds**2 + tau**2)
    return mu + trust * (y - mu), sds * np.sqrt(trust)


def binomial_walk_step(
    successes: IntArray, trials: IntArray, prior: FloatArray, x: FloatArray, rng: Generator
) -> FloatArray:
    """Update x = (σ², η₁, …, ηₙ), where successesₜ ~ Binomial(trialsₜ, expit(ηₜ)).

    The logits η are a random walk with N(0, σ²) increments and a flat prior on its level, and
    `prior` is that of 1 / σ². Each logit is proposed from the walk given its neighbours, so only
    its likelihood is left in the ratio. Alternate logits share no increment, and move at once.
    """
    require_shape((2,), prior=prior)
    require_that(len(trials) > 1, "trials must cover at least two days")
    require_rows_of(len(trials), successes=successes)
    require_rows_of(len(trials) + 1, x=x)
    require_tallies(trials=trials)
    require_tallies(trials, successes=successes)
    x = np.asarray(x, dtype=float)
    variance, logits = x[..., 0], x[..., 1:]
    require_all_positive(prior=prior, **{"σ², which is x[0],": variance})
    for turn in np.arange(len(trials)) % 2 == [[0], [1]]:
        proposal = rng.normal(*logits_given_neighbours(logits, variance))
        log_ratio = binomial_log_ratio(successes, trials, logits, proposal)
        logits = np.where(turn, accept_or_stay(logits, proposal, log_ratio, rng), logits)
    return join(draw_walk_variance(prior, logits, rng), logits)


def logits_given_neighbours(
    logits: FloatArray, variance: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Each logit's mean and sd under the walk: its m neighbours' average, and σ / √m."""
    totals, neighbours = np.zeros(logits.shape), np.full(logits.shape[-1], 2)
    totals[..., 1:] += logits[..., :-1]
    totals[..., :-1] += logits[..., 1:]
    neighbours[[0, -1]] = 1
    return totals / neighbours, np.sqrt(variance[..., None] / neighbours)


def binomial_log_ratio(
    successes: IntArray, trials: IntArray, old: FloatArray, new: FloatArray
) -> FloatArray:
    """The change in each log-likelihood, successes·η − trials·log(1 + e^η), from old η to new."""
    change = successes * (new - old) - trials * (np.logaddexp(0, new) - np.logaddexp(0, old))
    return np.asarray(change)


def draw_walk_variance(prior: FloatArray, logits: FloatArray, rng: Generator) -> FloatArray:
    """Given m increments, 1 / σ² is Gamma(shape + m / 2, rate + Σ increments² / 2)."""
    return 1 / draw_gamma_rate(prior, 0.5, np.diff(logits) ** 2 / 2, rng)
