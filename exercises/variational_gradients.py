"""Monte Carlo gradients of the evidence lower bound."""

import math
from functools import partial
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator
from scipy import special

from fairdraw import deterministic, in_r, preserves, provided
from fairdraw.exercises._model_inputs import numbers
from fairdraw.reference import variational_gradients as estimators
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.variational_gradients import Gradient, GradLogJoint, LogJoint


@provided
def skew_normal(z: FloatArray) -> float:
    """Standard normals, tilted along their sum so that the coordinates depend on each other."""
    return float(special.log_expit(2 * np.sum(z)) - np.sum(np.square(z)) / 2)


@provided
def skew_normal_gradient(z: FloatArray) -> FloatArray:
    gradient: FloatArray = 2 * special.expit(-2 * np.sum(z)) - np.asarray(z)
    return gradient


def _approximation(rng: Generator, n: int, d: int, **model: object) -> dict[str, object]:
    return model | {
        "mean": numbers(rng, -1, 1, d),
        "log_sd": numbers(rng, 0.2, 0.8, d) * rng.choice([-1, 1], d),
        "noise": rng.standard_normal((n, d)).round(2),
    }


@preserves("mean", "log_sd")
@in_r(wording={"noise[i]": "noise[i, ]"})
@deterministic(
    cases=[
        partial(_approximation, n=n, d=d, log_joint=skew_normal)
        for n, d in [(3, 2), (20, 4), (2, 3)]
    ],
    floor=1e-10,
    returns=("d_mean", "d_log_sd"),
)
def score_function_gradient(
    log_joint: LogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    """Estimate the gradient of the ELBO, E[log_joint(z) − log q(z)], by the score function.

    Under q, the coordinates z[j] are independent normals with mean mean[j] and sd exp(log_sd[j]).
    `mean` and `log_sd` have shape (d,) and `noise` (n, d), all NumPy arrays. Here n and d are at
    least 2. Draw nothing yourself: row i of `noise` holds standard normals, and gives the draw
    z = mean + exp(log_sd)·noise[i]. `log_joint(z)` takes one draw and returns a number.

    Average f(z)·∇ log q(z) over the n draws, where f(z) = log_joint(z) − log q(z), log q has every
    constant, and ∇ is in `mean` and `log_sd` with z held fixed. Two unbiased refinements pass
    too, alone or together: take f = log_joint(z) and add the exact gradient of q's entropy;
    subtract from each f the mean of the other n − 1.

    Return `(d_mean, d_log_sd)`, each of shape (d,).
    """
    return estimators.score_function_gradient(log_joint, mean, log_sd, noise)


@score_function_gradient.mistake
def entropy_forgotten(
    log_joint: LogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    """Your weights are log_joint(z) alone, so q would shrink to a point. Subtract log q(z)."""
    weights = np.array([log_joint(z) for z in estimators.draws(mean, log_sd, noise)])
    return estimators.weighted_scores(weights, log_sd, noise)


@score_function_gradient.mistake
def score_of_the_sd(log_sd: FloatArray, **rest: Any) -> Gradient:
    """Your second value is the derivative in the sd. Multiply it by the sd, for that in log_sd."""
    d_mean, d_log_sd = estimators.score_function_gradient(log_sd=log_sd, **rest)
    return d_mean, d_log_sd / np.exp(log_sd)


@score_function_gradient.mistake
def own_draw_in_the_baseline(log_sd: FloatArray, noise: FloatArray, **rest: Any) -> Gradient:
    """Your baseline includes each draw's own f, a bias of (n − 1) / n. Average the others alone."""
    f = estimators.log_ratios(log_sd=log_sd, noise=noise, **rest)
    return estimators.weighted_scores(f - f.mean(), log_sd, noise)


@score_function_gradient.also_correct
def score_by_score(
    log_joint: LogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    sd, d_mean, d_log_sd = np.exp(log_sd), np.zeros(len(mean)), np.zeros(len(mean))
    for row in noise:
        z = mean + sd * row
        f = log_joint(z) - scipy.stats.norm.logpdf(z, mean, sd).sum()
        d_mean += f * (z - mean) / sd**2
        d_log_sd += f * ((z - mean) ** 2 / sd**2 - 1)
    return d_mean / len(noise), d_log_sd / len(noise)


@score_function_gradient.convention
def leave_one_out_baseline(
    log_joint: LogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    f = estimators.log_ratios(log_joint, mean, log_sd, noise)
    return estimators.weighted_scores(f - (f.sum() - f) / (len(f) - 1), log_sd, noise)


@score_function_gradient.convention
def exact_entropy(
    log_joint: LogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    d_mean, d_log_sd = entropy_forgotten(log_joint, mean, log_sd, noise)
    return d_mean, d_log_sd + 1


@score_function_gradient.convention
def baseline_and_exact_entropy(
    log_joint: LogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    f = np.array([log_joint(z) for z in estimators.draws(mean, log_sd, noise)])
    d_mean, d_log_sd = estimators.weighted_scores(f - (f.sum() - f) / (len(f) - 1), log_sd, noise)
    return d_mean, d_log_sd + 1


@preserves("mean", "log_sd")
@in_r(wording={"noise[i]": "noise[i, ]"})
@deterministic(
    cases=[
        partial(_approximation, n=n, d=d, grad_log_joint=skew_normal_gradient)
        for n, d in [(1, 2), (20, 4)]
    ],
    floor=1e-10,
    returns=("d_mean", "d_log_sd"),
)
def reparameterised_gradient(
    grad_log_joint: GradLogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    """Estimate the gradient of the ELBO, E[log_joint(z) − log q(z)], by reparameterisation.

    Under q, the coordinates z[j] are independent normals with mean mean[j] and sd exp(log_sd[j]).
    `mean` and `log_sd` have shape (d,) and `noise` (n, d), all NumPy arrays. Here n may be 1, and
    d ≥ 2. Draw nothing yourself: row i of `noise` holds standard normals, and gives the draw
    z = mean + exp(log_sd)·noise[i]. `grad_log_joint(z)` takes one draw, and returns the gradient of
    log_joint there, of shape (d,).

    Differentiate the average of log_joint(z) over the n draws, with `noise` held fixed, and add the
    exact gradient of q's entropy. The path derivative passes too: it differentiates the average of
    log_joint(z) − log q(z) through z alone, and not through the parameters inside log q.

    Return `(d_mean, d_log_sd)`, the derivatives in `mean` and `log_sd`, each of shape (d,).
    """
    return estimators.reparameterised_gradient(grad_log_joint, mean, log_sd, noise)


@reparameterised_gradient.mistake
def no_entropy(
    grad_log_joint: GradLogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    """Your `d_log_sd` is too low by 1. That is the slope of the entropy, Σ log_sd + constant."""
    d_mean, d_log_sd = estimators.reparameterised_gradient(grad_log_joint, mean, log_sd, noise)
    return d_mean, d_log_sd - 1


@reparameterised_gradient.mistake
def chain_stops_at_the_sd(log_sd: FloatArray, **rest: Any) -> Gradient:
    """Your `d_log_sd` takes the slope of z in log_sd to be the noise. It is sd·noise."""
    d_mean, d_log_sd = no_entropy(log_sd=log_sd, **rest)
    return d_mean, d_log_sd / np.exp(log_sd) + 1


@reparameterised_gradient.mistake
def summed_over_draws(noise: FloatArray, **rest: Any) -> Gradient:
    """Your estimate is a sum over the draws. Divide it by their number."""
    d_mean, d_log_sd = estimators.reparameterised_gradient(noise=noise, **rest)
    return d_mean * len(noise), d_log_sd * len(noise)


@reparameterised_gradient.also_correct
def slope_by_slope(
    grad_log_joint: GradLogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    d_mean, d_log_sd = np.zeros(len(mean)), np.ones(len(mean))
    for row in noise:
        for j, slope in enumerate(grad_log_joint(mean + np.exp(log_sd) * row)):
            d_mean[j] += slope / len(noise)
            d_log_sd[j] += slope * math.exp(log_sd[j]) * row[j] / len(noise)
    return d_mean, d_log_sd


@reparameterised_gradient.convention
def path_derivative(
    grad_log_joint: GradLogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    sd = np.exp(log_sd)
    slopes = np.array([grad_log_joint(mean + sd * row) + row / sd for row in noise])
    return slopes.mean(axis=0), np.mean(slopes * sd * noise, axis=0)
