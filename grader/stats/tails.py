"""Tail probabilities that hold far out, where the normal approximation is wrong by thousands.

Each is exact or an upper bound, so it is a valid p-value at any sample size. The one exception is
Pearson's statistic, whose limiting tail is used with a margin.
"""

import math

import numpy as np
from scipy import special

from fairdraw.stats.draws import FloatArray

#: For iid summands (Shevtsova, 2011).
BERRY_ESSEEN = 0.4748

#: Pearson's statistic is the one whose tail is calibrated, not bounded: its limiting tail is
#: multiplied by this margin, and counts only from this many draws and down to this level.
CHI_SQUARE_MARGIN = 3.0
CHI_SQUARE_LEAST_DRAWS = 6400
TOO_EVEN_LEAST_DRAWS = 1280
CHI_SQUARE_LEAST_P = 1e-14


def mean_tail(scores: FloatArray, masses: FloatArray, size: int, mean: float) -> float:
    """An upper bound on P(the mean of `size` iid scores ≥ `mean`), for centred unit scores.

    Tilting by θ gives P = exp(-nI) E[exp(-θ(S - na)); S ≥ na], where a is the tilted mean. The
    integrand has variation 2, so Berry–Esseen bounds the expectation by its normal value plus
    2Cρ/(σ³√n). Any θ whose tilted mean is at most `mean` gives a valid bound.
    """
    top = scores.max()
    theta = _tilt(scores - top, masses, mean - top, start=mean)
    weights = masses * np.exp(theta * (scores - top))
    total = weights.sum()
    weights /= total
    centre = weights @ scores
    distances = np.abs(scores - centre)
    chernoff = math.exp(size * (math.log(total) + theta * (top - centre)))
    sd = math.sqrt(weights @ distances**2)
    if sd < 1e-9:
        return min(1.0, chernoff)
    normal = special.erfcx(theta * sd * math.sqrt(size / 2)) / 2
    error = 2 * BERRY_ESSEEN * (weights @ distances**3) / (sd**3 * math.sqrt(size))
    return min(1.0, chernoff * min(1.0, float(normal + error)))


def _tilt(scores: FloatArray, masses: FloatArray, mean: float, start: float) -> float:
    """A θ whose tilted mean is just below `mean`, by Newton's method within a bracket."""
    slack = 1e-4 * start
    low, high, theta = 0.0, math.inf, start
    for _ in range(60):
        weights = masses * np.exp(theta * scores)
        weights /= weights.sum()
        centre = weights @ scores
        if mean - 2 * slack <= centre <= mean:
            return theta
        low, high = (theta, high) if centre < mean else (low, theta)
        theta += float((mean - slack - centre) / (weights @ (scores - centre) ** 2 + 1e-300))
        if not low < theta < min(high, 4 * low + 1):
            theta = (low + min(high, 4 * low + 1)) / 2
    return low


def binomial_two_sided(counts: FloatArray, size: int, masses: FloatArray) -> FloatArray:
    """Twice the exact tail on the side where each count lies."""
    tail: FloatArray = np.where(
        counts > size * masses,
        special.betainc(counts, size - counts + 1, masses),
        special.betaincc(counts + 1, size - counts, masses),
    )
    return np.minimum(1.0, 2 * tail)


def binomial_at_most(count: int, size: int, mass: float) -> float:
    if count < size:
        return float(special.betaincc(count + 1, size - count, mass))
    return 1.0


def binomial_at_least(count: int, size: int, mass: float) -> float:
    return float(special.betainc(count, size - count + 1, mass)) if count else 1.0


def fair_coin_two_sided(heads: int, size: int) -> float:
    return min(1.0, 2 * binomial_at_most(min(heads, size - heads), size, 0.5))


def fisher_two_sided(count: int, size: int, other_count: int, other_size: int) -> float:
    """Twice the smaller tail of Fisher's exact test that two samples have one rate."""
    total = count + other_count
    counts = np.arange(max(0, total - other_size), min(size, total) + 1)
    rests = total - counts
    logs = -special.gammaln([counts + 1, size - counts + 1, rests + 1, other_size - rests + 1])
    masses = special.softmax(logs.sum(axis=0))
    return min(1.0, 2 * float(min(masses[counts <= count].sum(), masses[counts >= count].sum())))


def kolmogorov_tail(distance: float, size: int) -> float:
    """The Dvoretzky–Kiefer–Wolfowitz bound, with Massart's constant."""
    return min(1.0, 2 * math.exp(-2 * size * distance**2))


def kolmogorov_band(level: float, size: int) -> float:
    """The distance at which `kolmogorov_tail` equals `level`."""
    return math.sqrt(math.log(2 / level) / (2 * size))


def chi_square_tail(statistic: float, bins: int, *, lower: bool = False) -> float:
    limit = (special.chdtr if lower else special.chdtrc)(bins - 1, statistic)
    return min(1.0, max(CHI_SQUARE_MARGIN * float(limit), CHI_SQUARE_LEAST_P))


def bayes_factor_tail(counts: FloatArray) -> float:
    """One over the Bayes factor of a mixture of symmetric Dirichlet priors against equal bins.

    The factor has mean 1 under the null, so Markov's inequality makes this a p-value.
    """
    bins, size = len(counts), int(counts.sum())
    concentrations = (size / bins) * 2.0 ** np.arange(-6, 5)[:, None]
    values, frequencies = np.unique(counts, return_counts=True)
    per_bin = special.gammaln(concentrations + values) - special.gammaln(concentrations)
    totals = bins * concentrations[:, 0]
    log_factors = (
        per_bin @ frequencies
        + special.gammaln(totals)
        - special.gammaln(totals + size)
        + size * math.log(bins)
    )
    return math.exp(min(0.0, math.log(len(totals)) - np.logaddexp.reduce(log_factors)))


def repeats_tail(repeats: int, size: int, point_mass: float) -> float:
    """A bound on P(at least this many draws equal an earlier one), if no value is likelier.

    Whatever came before, draw i repeats with probability at most p = (i - 1) · point_mass, and a
    Poisson count of mean p / (1 - p) is stochastically larger than that indicator.
    """
    if not repeats:
        return 1.0
    mean = point_mass * size * (size - 1) / 2 / (1 - size * point_mass)
    return float(special.gammainc(repeats, mean))
