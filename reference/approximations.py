"""Three ways to a posterior without a Markov chain.

Laplace's method replaces it by the normal law that has the same mode and curvature. The nested
method does so for a latent field at each value of a hyperparameter, and mixes the results.
Approximate Bayesian computation needs no likelihood at all, only a simulator.
"""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy import linalg, special

from fairdraw.reference._arguments import (
    require_integer,
    require_positive,
    require_positive_vector,
    require_shape,
    require_that,
    require_zeros_and_ones,
)
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.optimisers import Field, Objective, backtrack

_MOST_NEWTON_STEPS = 200


def laplace_approximation(
    log_target: Objective, gradient: Field, hessian: Field, x0: FloatArray
) -> tuple[FloatArray, FloatArray, float]:
    """The mode m of a log-concave π, the covariance Σ = (−∇²log π(m))⁻¹, and the log of ∫π.

    The integral is that of the normal curve: π(m)·√det(2πΣ).
    """
    mode = _climb(log_target, gradient, hessian, x0)
    covariance = np.linalg.inv(-hessian(mode)).astype(float)
    log_volume = np.linalg.slogdet(2 * math.pi * covariance).logabsdet / 2
    return mode, covariance, float(log_target(mode) + log_volume)


def _climb(log_target: Objective, gradient: Field, hessian: Field, x0: FloatArray) -> FloatArray:
    """Newton's method, which stops by the gain it expects, whatever the units of x."""
    require_shape((None,), x0=x0)
    require_that(math.isfinite(log_target(x0)), "log_target must be finite at x0")
    x = x0
    for _ in range(_MOST_NEWTON_STEPS):
        slope = gradient(x)
        direction, failed = linalg.lapack.dposv(-hessian(x), slope)[1:]
        require_that(not failed, "hessian must be negative definite")
        gain = float(slope @ direction)
        if gain < 1e-10 * (1 + abs(log_target(x))):
            mode: FloatArray = x + direction
            return mode
        x = x + backtrack(lambda z: -log_target(z), x, direction, -gain, 0.25, 0.5) * direction
    raise ValueError(f"log_target has no mode within {_MOST_NEWTON_STEPS} Newton steps of x0")


def laplace_logistic(
    X: FloatArray, y: IntArray, prior_sd: float
) -> tuple[FloatArray, FloatArray, float]:
    """`laplace_approximation` for logistic regression, with the prior N(0, prior_sd²·I)."""
    require_shape((None, None), X=X)
    require_shape((len(X),), y=y)
    require_zeros_and_ones(y=y)
    require_positive(prior_sd=prior_sd)
    d, variance = X.shape[1], prior_sd**2

    def log_joint(theta: FloatArray) -> float:
        log_prior = -(theta @ theta / variance + d * math.log(2 * math.pi * variance)) / 2
        return float(special.log_expit((2 * y - 1) * (X @ theta)).sum() + log_prior)

    def gradient(theta: FloatArray) -> FloatArray:
        slope: FloatArray = X.T @ (y - special.expit(X @ theta)) - theta / variance
        return slope

    def hessian(theta: FloatArray) -> FloatArray:
        p = special.expit(X @ theta)
        curvature: FloatArray = -X.T * (p * (1 - p)) @ X - np.eye(d) / variance
        return curvature

    return laplace_approximation(log_joint, gradient, hessian, np.zeros(d))


def nested_laplace_smoother(
    y: FloatArray, noise_sd: float, precisions: FloatArray, prior_rate: float
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The posterior weights of an even grid of precisions θ, and the mean and sd of each ηₜ.

    Here yₜ ~ N(ηₜ, noise_sd²), the second differences of η are N(0, 1/θ), and θ is exponential.
    """
    require_positive_vector(precisions=precisions)
    require_positive(prior_rate=prior_rate)
    fits = [smooth(y, noise_sd, precision) for precision in precisions]
    log_likelihoods, means, variances = map(np.array, zip(*fits, strict=True))
    weights = special.softmax(log_likelihoods - prior_rate * precisions)
    mean = weights @ means
    return weights, mean, np.sqrt(weights @ (variances + (means - mean) ** 2))


def smooth(
    y: FloatArray, noise_sd: float, precision: float
) -> tuple[float, FloatArray, FloatArray]:
    """log p(y | θ) up to a constant, and the means and variances of η given y and θ.

    That law is normal, with precision Q = θ·DᵀD + I/noise_sd², where D takes second differences.
    So Laplace's p(y | θ) = p(y | η)·p(η | θ) / p(η | y, θ), taken at its mean, is exact.
    """
    require_shape((None,), y=y)
    require_that(len(y) >= 3, "y must hold at least 3 values")
    require_positive(noise_sd=noise_sd, precision=precision)
    identity = np.eye(len(y))
    D = np.diff(identity, 2, axis=0)
    covariance = np.linalg.inv(precision * D.T @ D + identity / noise_sd**2)
    mean = covariance @ y / noise_sd**2
    misfit = np.sum((y - mean) ** 2) / noise_sd**2 + precision * np.sum((D @ mean) ** 2)
    log_determinants = len(D) * math.log(precision) + np.linalg.slogdet(covariance).logabsdet
    return float(log_determinants - misfit) / 2, mean, covariance.diagonal().astype(float)


def rejection_abc(
    sample_prior: Callable[[Generator], ArrayLike],
    simulate: Callable[..., ArrayLike],
    observed: FloatArray,
    tolerance: float,
    size: int,
    rng: Generator,
    patience: int = 1_000_000,
) -> FloatArray:
    """Draws θ of the prior for which `simulate(θ, rng)` fell within `tolerance` of `observed`.

    Distance is Euclidean. After `patience` misses in a row, the search is given up.
    """
    require_shape((None,), observed=observed)
    require_that(tolerance >= 0, f"tolerance must not be negative, but is {tolerance}")
    require_integer(0, size=size)

    def draw() -> ArrayLike:
        for _ in range(patience):
            theta = sample_prior(rng)
            if math.hypot(*(observed - np.asarray(simulate(theta, rng)))) <= tolerance:
                return theta
        raise ValueError(f"tolerance is too small: {patience:,} simulations in a row missed it")

    return np.array([draw() for _ in range(size)], dtype=float)
