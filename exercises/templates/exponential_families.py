"""Laws written as exponential families.

Write each function's body, and check it with `fairdraw check exponential_families.py`.
"""

import numpy as np


def bernoulli_exponential_family(p, x):
    """Write the Bernoulli law as an exponential family: log f(x) = η·T(x) − A(η) + log h(x).

    `p` holds m probabilities of a 1, strictly between 0 and 1, and `x` holds n points, each 0 or 1.
    Both are NumPy vectors. Return five vectors, `(eta, T, A, log_h, grad_A)`:

    - `eta`, of length m: the natural parameter for each p.
    - `T`, of length n: the sufficient statistic of each x.
    - `A`, of length m: the log-partition at each η.
    - `log_h`, of length n: the logarithm of the base measure at each x.
    - `grad_A`, of length m: the derivative of A in η at each η, which is the mean of T.

    Then `eta[i] * T[j] - A[i] + log_h[j]` must be the log-probability of x[j] under p[i]. Any valid
    split of the constants passes.
    """
    raise NotImplementedError


def gaussian_exponential_family(means, sds, x):
    """Write the normal law as an exponential family: log f(x) = η·T(x) − A(η) + log h(x).

    `means` and `sds` describe m normal laws on the line, and `x` holds n points. All are NumPy
    vectors, and the sds are positive. Both the mean and the standard deviation are parameters, so η
    and T have two coordinates. Return five arrays, `(eta, T, A, log_h, grad_A)`:

    - `eta`, of shape (m, 2): the natural parameters of each law.
    - `T`, of shape (n, 2): the sufficient statistics of each x.
    - `A`, of shape (m,): the log-partition at each η.
    - `log_h`, of shape (n,): the logarithm of the base measure at each x.
    - `grad_A`, of shape (m, 2): the gradient of A in η at each η, which is the mean of T.

    Then `eta[i] @ T[j] - A[i] + log_h[j]` must be the log-density of law i at x[j]. Any valid split
    of the constants passes, and either order of the two coordinates.
    """
    raise NotImplementedError
