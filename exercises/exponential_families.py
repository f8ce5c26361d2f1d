"""Laws written as exponential families."""

import math

import numpy as np
from numpy.random import Generator

from fairdraw import deterministic, in_r
from fairdraw.exercises._model_inputs import numbers
from fairdraw.reference import exponential_families
from fairdraw.reference.arrays import FloatArray, IntArray

Split = tuple[FloatArray, FloatArray, FloatArray, FloatArray, FloatArray]


def _invariants(split: Split, x: FloatArray, **_: object) -> tuple[FloatArray, FloatArray]:
    """What every valid split agrees on: the log-densities, and the moments that grad_A implies.

    Any valid T is an affine image of the first d powers of x, and d + 1 points fix that map.
    """
    eta, T, A, log_h, grad_A = split
    d = T.shape[1]
    powers = np.vander(x, d + 1, increasing=True)[:, 1:]
    to_powers = np.linalg.solve(T[1 : d + 1] - T[0], powers[1 : d + 1] - powers[0])
    return eta @ T.T - A[:, None] + log_h, powers[0] + (grad_A - T[0]) @ to_powers


def _coins(rng: Generator) -> dict[str, object]:
    x = np.append(rng.permutation(2), rng.integers(2, size=2))
    return {"p": numbers(rng, 0.02, 0.98, 3), "x": x}


@deterministic(
    cases=[_coins], compare=_invariants, floor=1e-9, returns=("eta", "T", "A", "log_h", "grad_A")
)
def bernoulli_exponential_family(p: FloatArray, x: IntArray) -> Split:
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
    return exponential_families.bernoulli_exponential_family(p, x)


@bernoulli_exponential_family.mistake
def partition_negated(p: FloatArray, x: IntArray) -> Split:
    """Your A has the wrong sign. It is subtracted, so log(1 − p) is −A."""
    terms = exponential_families.bernoulli_exponential_family(p, x)
    return terms._replace(A=-terms.A)


@bernoulli_exponential_family.mistake
def base_not_logged(p: FloatArray, x: IntArray) -> Split:
    """Your `log_h` is too high by 1, as if it were h itself. The logarithm of 1 is 0."""
    terms = exponential_families.bernoulli_exponential_family(p, x)
    return terms._replace(log_h=np.exp(terms.log_h))


@bernoulli_exponential_family.mistake
def derivative_in_p(p: FloatArray, x: IntArray) -> Split:
    """Your `grad_A` is the derivative in p. Write A as a function of η, and differentiate that."""
    terms = exponential_families.bernoulli_exponential_family(p, x)
    return terms._replace(grad_A=1 / (1 - p[:, None]))


@bernoulli_exponential_family.also_correct
def spins(p: FloatArray, x: IntArray) -> Split:
    eta = np.array([math.atanh(2 * chance - 1) for chance in p])
    T = np.array([1.0 if point == 1 else -1.0 for point in x])
    return eta, T, np.log(np.cosh(eta)), np.full(len(x), -math.log(2)), np.tanh(eta)


def _normals(rng: Generator) -> dict[str, object]:
    x = (numbers(rng, 0, 1, 5) + np.array([-3, 0, 2, -1.5, 3.5])).round(2)  # Well apart.
    return {"means": numbers(rng, -3, 3, 4), "sds": numbers(rng, 0.5, 3, 4), "x": x}


@in_r(wording={"eta[i] @ T[j]": "eta[i, ] @ T[j, ]"})
@deterministic(
    cases=[_normals], compare=_invariants, floor=1e-9, returns=("eta", "T", "A", "log_h", "grad_A")
)
def gaussian_exponential_family(means: FloatArray, sds: FloatArray, x: FloatArray) -> Split:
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
    return exponential_families.gaussian_exponential_family(means, sds, x)


@gaussian_exponential_family.mistake
def no_two_pi(means: FloatArray, sds: FloatArray, x: FloatArray) -> Split:
    """Your terms leave out the density's factor 1 / √(2π). Put it in either A or h."""
    terms = exponential_families.gaussian_exponential_family(means, sds, x)
    return terms._replace(log_h=np.zeros(len(x)))


@gaussian_exponential_family.mistake
def no_log_sd(means: FloatArray, sds: FloatArray, x: FloatArray) -> Split:
    """Your terms leave out the density's factor 1 / sd. It depends on the law, so it goes in A."""
    terms = exponential_families.gaussian_exponential_family(means, sds, x)
    return terms._replace(A=terms.A - np.log(sds))


@gaussian_exponential_family.mistake
def variance_as_second_moment(means: FloatArray, sds: FloatArray, x: FloatArray) -> Split:
    """Your `grad_A` takes the mean of x² to be sd². It is mean² + sd²."""
    terms = exponential_families.gaussian_exponential_family(means, sds, x)
    return terms._replace(grad_A=np.column_stack([means, sds**2]))


@gaussian_exponential_family.mistake
def sds_as_variances(means: FloatArray, sds: FloatArray, x: FloatArray) -> Split:
    """Your terms treat `sds` as variances. The variance is sd²."""
    return exponential_families.gaussian_exponential_family(means, np.sqrt(sds), x)


@gaussian_exponential_family.also_correct
def precision_first(means: FloatArray, sds: FloatArray, x: FloatArray) -> Split:
    eta, A, grad_A = [], [], []
    for mean, sd in zip(means, sds, strict=True):
        eta.append([1 / sd**2, mean / sd**2])
        A.append(mean**2 / (2 * sd**2) + math.log(sd * math.sqrt(2 * math.pi)))
        grad_A.append([-(mean**2 + sd**2) / 2, mean])
    T = [[-(point**2) / 2, point] for point in x]
    return np.array(eta), np.array(T), np.array(A), np.zeros(len(x)), np.array(grad_A)
