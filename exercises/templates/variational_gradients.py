"""Monte Carlo gradients of the evidence lower bound.

Write each function's body, and check it with `fairdraw check variational_gradients.py`.
"""

import numpy as np


def score_function_gradient(log_joint, mean, log_sd, noise):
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

    Leave `mean` and `log_sd` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def reparameterised_gradient(grad_log_joint, mean, log_sd, noise):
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

    Leave `mean` and `log_sd` unchanged: the caller still needs them.
    """
    raise NotImplementedError
