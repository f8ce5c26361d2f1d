"""Unbiased estimates of the ELBO's gradient, for any model and a factorised normal approximation.

q is N(mean, diag(sd²)) with sd = exp(log_sd), and ELBO = E[log_joint(z) − log q(z)]. Each row ε of
`noise` holds standard normals, and gives one draw z = mean + sd·ε.
"""

from collections.abc import Callable

import numpy as np

from fairdraw.reference._arguments import require_shape, require_that
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.flows import standard_normal_log_density

LogJoint = Callable[[FloatArray], float]
GradLogJoint = Callable[[FloatArray], FloatArray]

Gradient = tuple[FloatArray, FloatArray]
"""Derivatives in `mean` and in `log_sd`."""


def score_function_gradient(
    log_joint: LogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    """The mean of (log_joint(z) − log q(z))·∇ log q(z). It needs no derivative of the model."""
    return weighted_scores(log_ratios(log_joint, mean, log_sd, noise), log_sd, noise)


def log_ratios(
    log_joint: LogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> FloatArray:
    """log_joint(z) − log q(z) for each draw. Their mean estimates the ELBO."""
    log_joints: FloatArray = np.array([log_joint(z) for z in draws(mean, log_sd, noise)])
    log_q: FloatArray = standard_normal_log_density(noise) - np.sum(log_sd)
    return log_joints - log_q


def weighted_scores(weights: FloatArray, log_sd: FloatArray, noise: FloatArray) -> Gradient:
    """The mean of weight·∇ log q(z), whose parts are ε / sd and ε² − 1."""
    shares = weights / len(noise)
    return shares @ noise / np.exp(log_sd), shares @ (np.square(noise) - 1)


def reparameterised_gradient(
    grad_log_joint: GradLogJoint, mean: FloatArray, log_sd: FloatArray, noise: FloatArray
) -> Gradient:
    """The chain rule through z, with ε held fixed. The entropy, Σ log_sd + constant, adds the 1."""
    slopes = np.array([grad_log_joint(z) for z in draws(mean, log_sd, noise)])
    return slopes.mean(axis=0), np.mean(slopes * noise, axis=0) * np.exp(log_sd) + 1


def draws(mean: FloatArray, log_sd: FloatArray, noise: FloatArray) -> FloatArray:
    """One z in each row."""
    require_shape((None,), mean=mean)
    require_shape((len(mean),), log_sd=log_sd)
    require_shape((None, len(mean)), noise=noise)
    require_that(len(noise) > 0, "noise must have at least one row")
    return mean + np.exp(log_sd) * noise
