"""Exponential families: log f(x) = η·T(x) − A(η) + log h(x).

The parameters meet the data only in the product of the natural parameter η and the sufficient
statistic T. The log-partition A makes f integrate to 1, and differentiating that integral shows
that ∇A(η) is the mean of T. The split is not unique: a constant can move between A and log h, or a
factor between η and T.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from fairdraw.reference._arguments import (
    require_positive_vector,
    require_shape,
    require_that,
    require_zeros_and_ones,
)
from fairdraw.reference.arrays import FloatArray, IntArray


class Terms(NamedTuple):
    """The terms for m laws of one family, and n points. The statistic has d coordinates."""

    eta: FloatArray  # (m, d)
    T: FloatArray  # (n, d)
    A: FloatArray  # (m,)
    log_h: FloatArray  # (n,)
    grad_A: FloatArray  # (m, d)

    def log_density(self) -> FloatArray:
        """The (m, n) table of each law's log-density at each point."""
        return self.eta @ self.T.T - self.A[:, None] + self.log_h


def bernoulli_exponential_family(p: FloatArray, x: IntArray) -> Terms:
    """T = x, η = log(p / (1 − p)), A = log(1 + e^η) and h = 1."""
    require_shape((None,), p=p, x=x)
    require_that(np.all(np.greater(p, 0) & np.less(p, 1)), "p must lie strictly between 0 and 1")
    require_zeros_and_ones(x=x)
    eta = special.logit(p)
    return Terms(
        eta=eta[:, None],
        T=np.array(x, dtype=float)[:, None],
        A=np.logaddexp(0, eta),
        log_h=np.zeros(len(x)),
        grad_A=special.expit(eta)[:, None],
    )


def gaussian_exponential_family(means: FloatArray, sds: FloatArray, x: FloatArray) -> Terms:
    """T = (x, x²), η = (mean, −½) / sd², A = −η₁² / (4η₂) − ½·log(−2η₂) and h = 1 / √(2π)."""
    require_shape((None,), means=means, x=x)
    require_shape((len(means),), sds=sds)
    require_positive_vector(sds=sds)
    eta1, eta2 = means / np.square(sds), -0.5 / np.square(sds)
    return Terms(
        eta=np.column_stack([eta1, eta2]),
        T=np.column_stack([x, np.square(x)]),
        A=-(eta1**2) / (4 * eta2) - np.log(-2 * eta2) / 2,
        log_h=np.full(len(x), -np.log(2 * np.pi) / 2),
        grad_A=np.column_stack([-eta1 / (2 * eta2), eta1**2 / (4 * eta2**2) - 1 / (2 * eta2)]),
    )
