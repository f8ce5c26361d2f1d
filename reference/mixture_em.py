"""EM for the mixtures of spherical Gaussians in `mixtures`.

What is missing is each observation's component. The E-step gives its posterior probabilities, the
responsibilities, and the M-step fits each component to all the data with those as weights.
"""

import numpy as np
from scipy.spatial.distance import cdist

from fairdraw.reference._arguments import require_shape, require_that
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.em import run_em
from fairdraw.reference.mixtures import gmm_log_joint

Mixture = tuple[FloatArray, FloatArray, FloatArray]
"""The weights, means and standard deviations."""


def gmm_e_step(
    weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray
) -> tuple[FloatArray, float]:
    """The responsibilities r[i, k] ∝ weights[k]·N(Y[i]; means[k], sds[k]²·I), and log p(Y)."""
    log_joint = gmm_log_joint(weights, means, sds, Y)
    peaks = log_joint.max(axis=1, keepdims=True)  # Taken out, so that no row underflows.
    joint = np.exp(log_joint - peaks)
    totals = joint.sum(axis=1, keepdims=True)
    return joint / totals, float(np.sum(peaks + np.log(totals)))


def gmm_m_step(responsibilities: FloatArray, Y: FloatArray, *, shared_sd: bool = False) -> Mixture:
    """Weights nₖ / n, means μₖ = Σᵢ rᵢₖ·Yᵢ / nₖ and variances Σᵢ rᵢₖ·‖Yᵢ − μₖ‖² / (d·nₖ).

    Here nₖ = Σᵢ rᵢₖ. With `shared_sd`, the components pool their variances.
    """
    require_shape((None, None), Y=Y)
    n, d = np.shape(Y)
    require_shape((n, None), responsibilities=responsibilities)
    r = np.transpose(responsibilities)
    sizes = r.sum(axis=1)
    require_that(sizes.all(), "a component explains no row of Y: start from other means")
    means = r @ Y / sizes[:, np.newaxis]
    variances = np.vecdot(r, cdist(means, Y, "sqeuclidean")) / (d * sizes)
    if shared_sd:
        variances[:] = np.average(variances, weights=sizes)
    require_that(variances.all(), "a component has shrunk to one point of Y: try other means")
    return sizes / n, means, np.sqrt(variances)


def gmm_em_step(weights: FloatArray, means: FloatArray, sds: FloatArray, Y: FloatArray) -> Mixture:
    """The weights, means and standard deviations after one E-step and one M-step."""
    responsibilities, _ = gmm_e_step(weights, means, sds, Y)
    return gmm_m_step(responsibilities, Y)


def fit_gmm(
    weights: FloatArray,
    means: FloatArray,
    sds: FloatArray,
    Y: FloatArray,
    n_steps: int,
    tolerance: float = 0.0,
    *,
    shared_sd: bool = False,
) -> tuple[FloatArray, FloatArray, FloatArray, FloatArray]:
    """The weights, means and standard deviations that EM reaches, and its log-likelihood trace."""
    mixture, trace = run_em(
        lambda mixture: gmm_e_step(*mixture, Y),
        lambda responsibilities: gmm_m_step(responsibilities, Y, shared_sd=shared_sd),
        (weights, means, sds),
        n_steps,
        tolerance,
    )
    return *mixture, trace
