"""How much a Markov chain has told us."""

import math
from functools import partial
from itertools import accumulate

import numpy as np
from numpy.random import Generator

from fairdraw import deterministic, from_scratch, in_r, preserves
from fairdraw.reference import output_analysis
from fairdraw.reference.arrays import FloatArray, IntArray


def _chain(rng: Generator, n: int, memory: float = 0.7) -> FloatArray:
    """An autoregression whose mean is not 0."""
    values = accumulate(rng.normal(size=n), lambda last, noise: memory * last + noise)
    return (np.fromiter(values, np.float64) + rng.uniform(2, 5)).round(3)


def _lags(rng: Generator, n: int, max_lag: int, offset: float = 0) -> dict[str, object]:
    return {"chain": _chain(rng, n) + offset, "max_lag": max_lag}


def _states(rng: Generator, n: int) -> IntArray:
    """A chain on the integers, whose mean is seldom one."""
    return np.cumsum(rng.choice([-1, 1, 2], n))


def _by_lag(correlations: FloatArray, **arguments: object) -> dict[str, FloatArray]:
    return {"The autocorrelation at each lag": correlations}


@preserves("chain")
@from_scratch("autocorrelation")
@in_r(wording={"t = 0, …, n − k − 1": "t = 1, …, n − k"})
@deterministic(
    cases=[partial(_lags, n=6, max_lag=3), partial(_lags, n=120, max_lag=119)],
    extreme=[
        partial(_lags, n=40, max_lag=5, offset=1e8),
        lambda rng: {"chain": _states(rng, 7), "max_lag": 1},
    ],
    floor=1e-10,
    plot=_by_lag,
)
def autocorrelation(chain: FloatArray, max_lag: int) -> FloatArray:
    """Estimate a chain's autocorrelations at the lags 0, 1, …, `max_lag`.

    `chain` is a NumPy array of n numbers, perhaps integers, and not all equal. Here
    1 ≤ max_lag < n. With m the mean of the whole chain, let c(k) be the sum of
    (chain[t] − m)·(chain[t + k] − m) over t = 0, …, n − k − 1.

    Return the array of the max_lag + 1 values c(k) / c(0), of which the first is 1. For full marks
    it must stay accurate for a chain that varies by about 1 around a mean of 10⁸.
    """
    return output_analysis.autocorrelation(chain, max_lag)


@autocorrelation.mistake
def averaged_over_pairs(chain: FloatArray, max_lag: int) -> FloatArray:
    """Your lag k is too large by n / (n − k). Do not divide each sum by its own number of terms."""
    pairs = len(chain) - np.arange(max_lag + 1)
    return output_analysis.autocorrelation(chain, max_lag) * len(chain) / pairs


@autocorrelation.mistake
def not_centred(chain: FloatArray, max_lag: int) -> FloatArray:
    """Your products are of the raw values. Subtract the chain's mean first."""
    sums = np.correlate(chain, chain, "full")[len(chain) - 1 :]
    return sums[: max_lag + 1] / float(sums[0])


@autocorrelation.mistake
def wraps_round(chain: FloatArray, max_lag: int) -> FloatArray:
    """Your sums pair the chain's end with its start, as a rotation or an unpadded FFT does."""
    centred = chain - chain.mean()
    sums: FloatArray = np.array([centred @ np.roll(centred, lag) for lag in range(max_lag + 1)])
    return sums / float(sums[0])


@autocorrelation.also_correct
def double_loop(chain: FloatArray, max_lag: int) -> FloatArray:
    mean, sums = sum(chain) / len(chain), np.zeros(max_lag + 1)
    for lag in range(max_lag + 1):
        for t in range(len(chain) - lag):
            sums[lag] += (chain[t] - mean) * (chain[t + lag] - mean)
    return sums / float(sums[0])


def _pair_sums(chain: FloatArray) -> FloatArray:
    rho = output_analysis.autocorrelation(chain, len(chain) - 1)
    return rho[:-1:2] + rho[1::2]


def _positive_start(values: FloatArray) -> FloatArray:
    return values[np.logical_and.accumulate(values > 0)]


def _size(n: int, tau: float) -> float:
    return n / max(tau, 1 / math.log10(n))


def _plain(rng: Generator, n: int, memory: float) -> dict[str, object]:
    return {"chain": _chain(rng, n, memory)}


def _with_an_echo(rng: Generator) -> dict[str, object]:
    """A slow wave with a quick one on top, whose pair sums rise again while they are positive."""
    t = np.arange(101)
    waves = 4 * np.sin(t / 12) + 3 * np.cos(t * math.pi / 2)
    return {"chain": np.round(waves + _chain(rng, len(t), 0), 3)}


@preserves("chain")
@from_scratch("diagnostics")
@in_r(wording={"t = 0, …, n − k − 1": "t = 1, …, n − k"})
@deterministic(
    cases=[
        partial(_plain, n=30, memory=0.7),
        _with_an_echo,
        partial(_plain, n=60, memory=-0.9),
        partial(_plain, n=300, memory=0.9),
    ],
    extreme=[
        {"chain": np.arange(20) % 2},  # Every pair sum is positive.
        {"chain": np.sqrt(np.arange(600)).round(3)},  # They stay positive for some 200 lags.
    ],
)
def effective_sample_size(chain: FloatArray) -> float:
    """Estimate a chain's effective sample size, by Geyer's initial monotone sequence.

    `chain` is a NumPy array of n numbers with mean m. They may be integers, and are not all equal.
    Let c(k) be the sum of (chain[t] − m)·(chain[t + k] − m) over t = 0, …, n − k − 1, and
    ρ(k) = c(k) / c(0).

    1. Form the sums Γ(j) = ρ(2j) + ρ(2j + 1) for j = 0, 1, … as long as 2j + 1 < n.
    2. Keep those before the first that is not positive.
    3. Replace each by the smallest of itself and all before it.
    4. Let τ be 2·ΣΓ(j) − 1, or 1 / log₁₀(n) if that is larger.

    Return n / τ, which may exceed n. For full marks, cope when step 2 keeps hundreds of lags, or
    all of them.
    """
    return output_analysis.effective_sample_size(chain)


@effective_sample_size.mistake
def not_monotone(chain: FloatArray) -> float:
    """Your pair sums may rise again. Replace each by the smallest so far."""
    return _size(len(chain), 2 * float(_positive_start(_pair_sums(chain)).sum()) - 1)


@effective_sample_size.mistake
def lag_zero_thrice(chain: FloatArray) -> float:
    """Your τ is 1 + 2·ΣΓ. But Γ(0) already holds ρ(0) = 1, so τ is 2·ΣΓ − 1."""
    pairs = np.minimum.accumulate(_positive_start(_pair_sums(chain)))
    return _size(len(chain), 2 * float(pairs.sum()) + 1)


@effective_sample_size.mistake
def single_lags(chain: FloatArray) -> float:
    """Your sum stops at the first negative autocorrelation. Test the sums of pairs instead."""
    rho = output_analysis.autocorrelation(chain, len(chain) - 1)
    return _size(len(chain), 2 * float(_positive_start(rho).sum()) - 1)


@effective_sample_size.also_correct
def lag_by_lag(chain: FloatArray) -> float:
    n, mean = len(chain), sum(chain) / len(chain)

    def c(lag: int) -> float:
        return float(sum((chain[t] - mean) * (chain[t + lag] - mean) for t in range(n - lag)))

    tau, smallest = -1.0, math.inf
    for lag in range(0, n - 1, 2):
        pair = (c(lag) + c(lag + 1)) / c(0)
        if pair <= 0:
            break
        smallest = min(smallest, pair)
        tau += 2 * smallest
    return min(n / tau, n * math.log10(n)) if tau > 0 else n * math.log10(n)


def _chains(rng: Generator, m: int, n: int) -> dict[str, object]:
    return {"chains": np.array([_chain(rng, n) for _ in range(m)])}


def _halves(chains: FloatArray) -> FloatArray:
    half = chains.shape[1] // 2
    return np.vstack([chains[:, :half], chains[:, -half:]])


@preserves("chains")
@from_scratch("diagnostics")
@in_r(wording={"a NumPy array": "a matrix"})
@deterministic(
    cases=[partial(_chains, m=2, n=4), partial(_chains, m=3, n=11), partial(_chains, m=4, n=60)],
    extreme=[partial(_chains, m=1, n=9)],
)
def split_r_hat(chains: FloatArray) -> float:
    """Compute the split R-hat of several chains, without any transformation to ranks.

    `chains` is a NumPy array with one chain in each row. There may be only one, and each has at
    least 4 draws. Cut a chain into a first and a second half of n draws each. If its length is odd,
    drop its middle draw.

    Let W be the mean of the halves' variances, and B the variance of the halves' means. Each of
    these variances divides by its number of values less one. Return √(((n − 1)/n · W + B) / W).
    """
    return output_analysis.split_r_hat(chains)


@split_r_hat.mistake
def not_split(chains: FloatArray) -> float:
    """Your value compares whole chains, so it would miss a drift that they share. Halve them."""
    return output_analysis.r_hat(chains) if len(chains) > 1 else math.nan


@split_r_hat.mistake
def no_square_root(chains: FloatArray) -> float:
    """Your value is the ratio of the variances. R-hat is its square root."""
    return output_analysis.split_r_hat(chains) ** 2


@split_r_hat.mistake
def biased_variances(chains: FloatArray) -> float:
    """Your variances divide by the number of values, not by one less (NumPy: ddof=1)."""
    halves = _halves(chains)
    return math.sqrt(1 - 1 / halves.shape[1] + halves.mean(1).var() / halves.var(1).mean())


@split_r_hat.mistake
def last_draw_dropped(chains: FloatArray) -> float:
    """Your halves of an odd chain leave out its last draw. Leave out the middle one."""
    return output_analysis.split_r_hat(chains[:, : chains.shape[1] // 2 * 2])


@split_r_hat.also_correct
def half_by_half(chains: FloatArray) -> float:
    n, means, variances = len(chains[0]) // 2, [], []
    for chain in chains:
        for half in chain[:n], chain[len(chain) - n :]:
            means.append(sum(half) / n)
            variances.append(sum((x - means[-1]) ** 2 for x in half) / (n - 1))
    within = sum(variances) / len(variances)
    between = n * sum((mean - sum(means) / len(means)) ** 2 for mean in means) / (len(means) - 1)
    return math.sqrt(((n - 1) * within + between) / (n * within))


def _batches(rng: Generator, n: int, batch_size: int) -> dict[str, object]:
    return {"chain": _chain(rng, n), "batch_size": batch_size}


@preserves("chain")
@from_scratch("diagnostics")
@deterministic(
    cases=[partial(_batches, n=6, batch_size=2), partial(_batches, n=103, batch_size=15)],
    extreme=[
        partial(_batches, n=6, batch_size=1),
        {"chain": np.array([0, 1, 1, 2, 1, 2, 5, 4]), "batch_size": 3},
    ],
    floor=1e-12,
)
def batch_means_standard_error(chain: FloatArray, batch_size: int) -> float:
    """Estimate the standard error of a chain's mean, by batch means.

    `chain` is a NumPy array of numbers, which may be integers. From its start, cut it into as many
    batches of `batch_size` consecutive draws as fit, say a of them, and drop the draws that are
    left over at the end. `batch_size` may be 1, and a ≥ 2.

    Return s / √a, where s² is the variance of the a batch means, with the divisor a − 1.
    """
    return output_analysis.batch_means_standard_error(chain, batch_size)


@batch_means_standard_error.mistake
def as_if_independent(chain: FloatArray) -> float:
    """Your value is the standard error of independent draws. Use the batches' means instead."""
    return output_analysis.batch_means_standard_error(chain, 1)


@batch_means_standard_error.mistake
def interleaved(chain: FloatArray, batch_size: int) -> float:
    """Your batches take draws from all over the chain. Check the axes of your reshape."""
    whole = chain[: len(chain) // batch_size * batch_size]
    shuffled = whole.reshape(batch_size, -1).T.ravel()
    return output_analysis.batch_means_standard_error(shuffled, batch_size)


@batch_means_standard_error.mistake
def biased_variance(chain: FloatArray, batch_size: int) -> float:
    """Your variance divides by a, not by a − 1. In NumPy, pass ddof=1."""
    shrinkage = math.sqrt(1 - 1 / (len(chain) // batch_size))
    return shrinkage * output_analysis.batch_means_standard_error(chain, batch_size)


@batch_means_standard_error.also_correct
def batch_by_batch(chain: FloatArray, batch_size: int) -> float:
    means = []
    for start in range(0, len(chain) - batch_size + 1, batch_size):
        means.append(sum(chain[start : start + batch_size]) / batch_size)
    a = len(means)
    return math.sqrt(sum((mean - sum(means) / a) ** 2 for mean in means) / (a * (a - 1)))
