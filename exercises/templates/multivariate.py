"""Random vectors.

Write each function's body, and check it with `fairdraw check multivariate.py`.
"""

import numpy as np


def sample_dirichlet(alpha, size, rng):
    """Draw `size` probability vectors from Dirichlet(alpha).

    `alpha` is a NumPy vector of K ≥ 2 positive numbers, which may be below 1. Return an array of
    shape (size, K), in which each row is one draw and sums to 1.

    For each row draw independent gammas with shapes alpha[0], …, alpha[K − 1] and the same rate,
    and divide them by their sum.

    Leave `alpha` unchanged: the caller still needs it.

    Use only uniform and gamma draws (`rng.random`, `rng.uniform`, `rng.integers`, `rng.gamma`
    and the like), and your own functions in the same submission. A library's other samplers and
    quantile functions are refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_multivariate_normal(mean, cov, size, rng):
    """Draw `size` vectors from the normal law with this mean and covariance matrix.

    `mean` has shape (d,), and `cov` has shape (d, d) and is positive definite, with d ≥ 2. Both are
    NumPy arrays. Return an array of shape (size, d), with one draw in each row.

    If Z is a vector of independent standard normals and A·Aᵀ = cov, then mean + A·Z has this law.
    `np.linalg.cholesky` finds such an A.

    Leave `mean` and `cov` unchanged: the caller still needs them.

    Use only uniform and normal draws (`rng.random`, `rng.uniform`, `rng.integers`, `rng.normal`
    and the like), and your own functions in the same submission. A library's other samplers and
    quantile functions are refused. Within that, any exact method passes.
    """
    raise NotImplementedError
