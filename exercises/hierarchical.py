"""Hierarchical models."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import in_r, kernel, preserves, public
from fairdraw.reference import hierarchical
from fairdraw.reference.arrays import FloatArray, IntArray, join
from fairdraw.reference.hierarchical import (
    draw_gamma_rate,
    effects_given,
    gamma_shape_density,
    mean_given_spread,
    spread_density,
)
from fairdraw.reference.metropolis import log_scale_step

public(join)  # It solves nothing, and the target below needs it.


def _pump_joint(
    size: int,
    rng: Generator,
    times: FloatArray,
    alpha_prior: FloatArray,
    beta_prior: FloatArray,
    **_: Any,
) -> dict[str, Any]:
    alpha, beta = (rng.gamma(shape, 1 / rate, size) for shape, rate in (alpha_prior, beta_prior))
    rates = rng.gamma(alpha[:, None], 1 / beta[:, None], (size, len(times)))
    return {"x": join(alpha, beta, rates), "failures": rng.poisson(rates * times)}


def _of_pumps(x: FloatArray, failures: IntArray, times: FloatArray, **_: Any) -> dict[str, Any]:
    alpha, beta, rates = x[:, 0], x[:, 1], x[:, 2:]
    means = rates * times
    log_pmf = failures * np.log(means) - means - special.gammaln(failures + 1)
    return {
        "log α": np.log(alpha),
        "log β": np.log(beta),
        "the first log rate": np.log(rates[:, 0]),
        "the last log rate": np.log(rates[:, -1]),
        "the log of the mean rate over α / β": np.log(rates.mean(axis=1) * beta / alpha),
        "the log-likelihood": log_pmf.sum(axis=1),
    }


# The usual priors, Exp(1) and Gamma(0.1, 1), simulate rates that underflow and overflow. With a
# shape of 5 for α, a rate underflows to 0 less than once in 10¹² draws.
@in_r(wording={"λ[0], …, λ[n − 1]": "λ[1], …, λ[n]"})
@preserves("failures", "times", "alpha_prior", "beta_prior")
@kernel(
    cases=[
        {
            "times": np.array([0.3, 1.5, 4.0]),
            "alpha_prior": np.array([5.0, 2.5]),
            "beta_prior": np.array([4.0, 1.6]),
            "step_size": 0.7,
        },
        {
            "times": np.array([90.0]),
            "alpha_prior": np.array([6.0, 2.0]),
            "beta_prior": np.array([7.0, 0.5]),
            "step_size": 0.1,
        },
    ],
    target=_pump_joint,
    summary=_of_pumps,
    shadow=lambda x, rng, **given: hierarchical.pump_step(x=x, rng=rng, **given),
)
def pump_failures_step(
    failures: IntArray,
    times: FloatArray,
    alpha_prior: FloatArray,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Take one Metropolis-within-Gibbs sweep for the pump failures. Return the new vector x.

    Pump i of n fails failures[i] ~ Poisson(λ[i]·times[i]) times, and the λ[i] are independent
    Gamma(α, β), with shape α and rate β. A priori α and β are independent gammas, and `alpha_prior`
    and `beta_prior` each hold a shape and a rate. The state is x = (α, β, λ[0], …, λ[n − 1]).
    n may be 1, a count may be 0, and the times and `step_size` are positive.

    In this order, and always given the latest values:
    1. Draw each λ[i] from its full conditional, which is a gamma law.
    2. Draw β from its full conditional, which is a gamma law.
    3. Take one Metropolis–Hastings step on α's full conditional, with the proposal
       α·exp(step_size·Z) for a standard normal Z.
    """
    return hierarchical.pump_step(failures, times, alpha_prior, beta_prior, step_size, x, rng)


@pump_failures_step.mistake
def no_jacobian_for_alpha(alpha_prior: FloatArray, **rest: Any) -> FloatArray:
    """Your α runs low. Its proposal is not symmetric: multiply the ratio by new α / old α."""
    over_alpha = alpha_prior - [1, 0]  # Dividing the density by α takes 1 from its prior's shape.
    return pump_by_pump(alpha_prior=over_alpha, **rest)


@pump_failures_step.mistake
def rate_as_scale(
    failures: IntArray,
    times: FloatArray,
    alpha_prior: FloatArray,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Your gamma draws are far too large. You passed the rate where the scale, 1 / rate, goes."""
    rates = rng.gamma(x[0] + failures, x[1] + times)
    beta = np.asarray(rng.gamma(beta_prior[0] + len(rates) * x[0], beta_prior[1] + rates.sum()))
    alpha = log_scale_step(gamma_shape_density(alpha_prior, beta, rates), x[0], step_size, rng)
    return join(alpha, beta, rates)


@pump_failures_step.mistake
def stale_beta(
    failures: IntArray,
    times: FloatArray,
    alpha_prior: FloatArray,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """You update α given the old β. Each update must see the values just drawn."""
    rates = rng.gamma(x[0] + failures, 1 / (x[1] + times))
    alpha = log_scale_step(gamma_shape_density(alpha_prior, x[1], rates), x[0], step_size, rng)
    return join(alpha, draw_gamma_rate(beta_prior, x[0], rates, rng), rates)


@pump_failures_step.also_correct
def pump_by_pump(
    failures: IntArray,
    times: FloatArray,
    alpha_prior: FloatArray,
    beta_prior: FloatArray,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    alpha, beta, n = x[0], x[1], len(times)
    rates = [rng.gamma(alpha + failures[i], 1 / (beta + times[i])) for i in range(n)]
    beta = rng.gamma(beta_prior[0] + n * alpha, 1 / (beta_prior[1] + sum(rates)))

    def log_density(a: float) -> float:
        total = (alpha_prior[0] - 1) * math.log(a) - alpha_prior[1] * a
        for rate in rates:
            total += a * math.log(beta) + (a - 1) * math.log(rate) - math.lgamma(a)
        return float(total)

    new = alpha * math.exp(step_size * rng.normal())
    if np.log(rng.random()) < log_density(new) - log_density(alpha) + math.log(new / alpha):
        alpha = new
    return np.array([alpha, beta, *rates])


def _schools_joint(
    size: int, rng: Generator, sds: FloatArray, prior_scale: float, **_: Any
) -> dict[str, FloatArray]:
    mu, tau = rng.normal(0, prior_scale, size), prior_scale * np.abs(rng.standard_cauchy(size))
    theta = rng.normal(mu[:, None], tau[:, None], (size, len(sds)))
    return {"x": join(mu, tau, theta), "y": rng.normal(theta, sds)}


def _of_schools(x: FloatArray, y: FloatArray, sds: FloatArray, **_: Any) -> dict[str, Any]:
    mu, tau, theta = x[:, 0], x[:, 1], x[:, 2:]
    offsets = (theta - mu[:, None]) / tau[:, None]
    scatter = np.mean((y - mu[:, None]) ** 2, axis=1)
    return {
        "log τ": np.log(tau),
        "the squared log of τ² over the mean of (y − μ)²": np.log(tau**2 / scatter) ** 2,
        "μ": mu,
        "(θ[0] − μ) / τ": offsets[:, 0],
        "the sum of (θ − μ) / τ": offsets.sum(axis=1),
        "the log of the sum of ((θ − μ) / τ)²": np.log(np.sum(offsets**2, axis=1)),
        "the log of the sum of ((y − θ) / sds)²": np.log(np.sum(((y - theta) / sds) ** 2, axis=1)),
    }


# The priors dominate the first case and the data the second, so that a fault in either shows.
@in_r(wording={"θ[0], …, θ[n − 1]": "θ[1], …, θ[n]"})
@preserves("y", "sds")
@kernel(
    cases=[
        {"sds": np.array([6.0, 9.0, 12.0]), "prior_scale": 2.5, "step_size": 2.0},
        {"sds": np.linspace(0.1, 0.3, 8), "prior_scale": 3.0, "step_size": 0.7},
        {"sds": np.array([1.5]), "prior_scale": 0.6, "step_size": 0.25},
    ],
    target=_schools_joint,
    summary=_of_schools,
    shadow=lambda x, rng, **given: hierarchical.schools_step(x=x, rng=rng, **given),
)
def eight_schools_step(
    y: FloatArray,
    sds: FloatArray,
    prior_scale: float,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Take one sweep for the eight schools model, with any number of schools. Return the new x.

    School j of n reports y[j] ~ N(θ[j], sds[j]²), and the θ[j] are independent N(μ, τ²). A priori
    μ ~ N(0, prior_scale²), and τ > 0 has a density proportional to 1 / (1 + (τ / prior_scale)²).
    The state is the vector x = (μ, τ, θ[0], …, θ[n − 1]). n may be 1, and the sds,
    `prior_scale` and `step_size` are any positive numbers.

    Given θ, a small τ can hardly grow. So steps 1 and 2 integrate θ out, which makes the y[j]
    independent N(μ, sds[j]² + τ²). In this order, and always given the latest values:
    1. Take one Metropolis–Hastings step on the law of τ given μ and y, with the proposal
       τ·exp(step_size·Z) for a standard normal Z.
    2. Draw μ from its normal law given τ and y.
    3. Draw each θ[j] from its normal law given μ, τ and y.
    """
    return hierarchical.schools_step(y, sds, prior_scale, step_size, x, rng)


@eight_schools_step.mistake
def no_jacobian_for_tau(
    y: FloatArray,
    sds: FloatArray,
    prior_scale: float,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Your τ sinks towards 0. Its proposal is not symmetric: multiply the ratio by new / old τ."""
    density = spread_density(y, sds, prior_scale, x[0])
    tau = log_scale_step(lambda tau: density(tau) - np.log(tau), x[1], step_size, rng)
    mu = np.asarray(rng.normal(*mean_given_spread(y, sds, prior_scale, tau)))
    return join(mu, tau, rng.normal(*effects_given(y, sds, mu, tau)))


@eight_schools_step.mistake
def no_prior_for_tau(
    y: FloatArray,
    sds: FloatArray,
    prior_scale: float,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Your τ runs high, as under a flat prior. Include its half-Cauchy density in the ratio."""
    tau = log_scale_step(spread_density(y, sds, math.inf, x[0]), x[1], step_size, rng)
    mu = np.asarray(rng.normal(*mean_given_spread(y, sds, prior_scale, tau)))
    return join(mu, tau, rng.normal(*effects_given(y, sds, mu, tau)))


@eight_schools_step.mistake
def variances_for_sds(
    y: FloatArray,
    sds: FloatArray,
    prior_scale: float,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    """Your normal draws take 1 / precision for their sd. That is the variance: take its root."""
    tau = log_scale_step(spread_density(y, sds, prior_scale, x[0]), x[1], step_size, rng)
    mean, sd = mean_given_spread(y, sds, prior_scale, tau)
    mu = np.asarray(rng.normal(mean, sd**2))
    means, spreads = effects_given(y, sds, mu, tau)
    return join(mu, tau, rng.normal(means, spreads**2))


@eight_schools_step.mistake
def effects_drawn_first(
    y: FloatArray, sds: FloatArray, x: FloatArray, rng: Generator, **rest: Any
) -> FloatArray:
    """Your θ belongs to the old μ and τ. They moved with θ integrated out, so draw θ last."""
    new = school_by_school(y, sds, x=x, rng=rng, **rest)
    return join(new[0], new[1], rng.normal(*effects_given(y, sds, x[0], x[1])))


@eight_schools_step.also_correct
def school_by_school(
    y: FloatArray,
    sds: FloatArray,
    prior_scale: float,
    step_size: float,
    x: FloatArray,
    rng: Generator,
) -> FloatArray:
    mu, tau, schools = x[0], x[1], list(zip(y, sds, strict=True))

    def log_density(tau: float) -> float:
        total = -math.log(prior_scale**2 + tau**2)
        for value, sd in schools:
            total -= math.log(math.hypot(sd, tau)) + (value - mu) ** 2 / (2 * (sd**2 + tau**2))
        return total

    new = tau * math.exp(step_size * rng.normal())
    if np.log(rng.random()) < log_density(new) - log_density(tau) + math.log(new / tau):
        tau = new
    variance = 1 / (prior_scale**-2 + sum(1 / (sd**2 + tau**2) for sd in sds))
    mean = variance * sum(value / (sd**2 + tau**2) for value, sd in schools)
    mu, theta = rng.normal(mean, math.sqrt(variance)), []
    for value, sd in schools:
        variance = 1 / (sd**-2 + tau**-2)
        theta.append(rng.normal(variance * (value / sd**2 + mu / tau**2), math.sqrt(variance)))
    return np.array([mu, tau, *theta])
