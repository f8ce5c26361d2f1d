"""Two fits by EM: a source that is counted together with its background, and a folded normal.

A detector counts yᵢ ~ Poisson(exposureᵢ·θ + backgroundᵢ). What is missing is how many of those came
from the source: given yᵢ, a binomial number.

A folded normal is y = |x| for x ~ N(μ, variance). What is missing is the sign of x, whose mean
given y is tanh(μ·y / variance).
"""

import numpy as np
from scipy import special

from fairdraw.reference._arguments import require_counts, require_positive, require_positive_vector
from fairdraw.reference.arrays import FloatArray, IntArray
from fairdraw.reference.em import run_em
from fairdraw.reference.optimisers import start_path


def fit_source_rate(
    exposure: FloatArray, background: FloatArray, counts: IntArray, n_steps: int = 10_000
) -> float:
    """θ, from a start of 1, until the likelihood stops rising or `n_steps` are taken."""
    require_positive_vector(exposure=exposure, background=background)
    require_counts(len(exposure), counts=counts)

    def e_step(rate: float) -> tuple[float, float]:
        means = exposure * rate + background
        from_source = np.sum(counts * exposure * rate / means)
        return float(from_source), float(np.sum(special.xlogy(counts, means) - means))

    total = float(np.sum(exposure))
    return run_em(e_step, lambda from_source: from_source / total, 1.0, n_steps, 1e-13)[0]


def source_information(
    rate: float, exposure: FloatArray, background: FloatArray, counts: IntArray
) -> float:
    """The observed information: minus the log-likelihood's second derivative at `rate`."""
    return float(np.sum(counts * (exposure / (exposure * rate + background)) ** 2))


def folded_em(y: FloatArray, start: FloatArray, n_steps: int) -> FloatArray:
    """The path of (μ, variance), from `start`. The mean of x² is known without the signs."""
    path = start_path(start, n_steps)
    require_positive(variance=start[1])
    for t, (mu, variance) in enumerate(path[:-1], start=1):
        mean = np.mean(y * np.tanh(mu * y / variance))
        path[t] = mean, np.mean(y**2) - mean**2
    return path


def folded_gradient(y: FloatArray, parameters: FloatArray) -> FloatArray:
    """The gradient in (μ, variance) of minus the mean log-likelihood.

    By Fisher's identity, it is the expected gradient for the complete data.
    """
    mu, variance = parameters
    mean = np.mean(y * np.tanh(mu * y / variance))
    squares = np.mean(y**2) - 2 * mu * mean + mu**2
    return np.array([(mu - mean) / variance, (variance - squares) / (2 * variance**2)])
