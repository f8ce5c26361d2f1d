"""Hierarchical models.

Write each function's body, and check it with `fairdraw check hierarchical.py`.
"""

import numpy as np


def pump_failures_step(failures, times, alpha_prior, beta_prior, step_size, x, rng):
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

    Leave `failures`, `times`, `alpha_prior` and `beta_prior` unchanged: the caller still needs
    them.
    """
    raise NotImplementedError


def eight_schools_step(y, sds, prior_scale, step_size, x, rng):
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

    Leave `y` and `sds` unchanged: the caller still needs them.
    """
    raise NotImplementedError
