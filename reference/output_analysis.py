"""How much a Markov chain has told us.

Neighbouring draws are correlated, so the mean of n of them has variance σ²·τ/n, where
τ = 1 + 2(ρ₁ + ρ₂ + …). The effective sample size and batch means estimate that variance in two
ways. R-hat asks whether several chains have even reached the same law.
"""

import math

import numpy as np
from scipy import fft

from fairdraw.reference._arguments import require_integer, require_shape, require_that
from fairdraw.reference.arrays import FloatArray


def autocorrelation(chain: FloatArray, max_lag: int) -> FloatArray:
    """ρₖ = Σₜ (xₜ − x̄)(xₜ₊ₖ − x̄) / Σₜ (xₜ − x̄)², for k = 0, …, max_lag."""
    _require_moving(chain)
    require_integer(0, max_lag=max_lag)
    require_that(max_lag < len(chain), "max_lag must be less than the length of chain")
    # The Fourier transform gives every lag at once. Padding keeps the end from wrapping round.
    length = fft.next_fast_len(len(chain) + max_lag, real=True)
    spectrum = fft.rfft(chain - np.mean(chain), length)
    sums: FloatArray = fft.irfft(np.abs(spectrum) ** 2, length)[: max_lag + 1]
    return sums / float(sums[0])


def effective_sample_size(chain: FloatArray) -> float:
    """n/τ, by Geyer's initial monotone sequence.

    For a reversible chain the sums Γₘ = ρ₂ₘ + ρ₂ₘ₊₁ are positive and decreasing. Where their
    estimates are not, noise has taken over. So force them to decrease, stop before the first that
    is not positive, and take τ = 2·ΣΓₘ − 1. As in Stan, τ is kept above 1/log₁₀ n.
    """
    n = len(chain)
    rho = autocorrelation(chain, max(n - 1, 0))
    pairs = np.minimum.accumulate(rho[:-1:2] + rho[1::2])
    tau = 2 * float(pairs[pairs > 0].sum()) - 1
    return n / max(tau, 1 / math.log10(n))


def split_r_hat(chains: FloatArray) -> float:
    """`r_hat` of the chains' halves, which also differ if a chain drifts. One chain per row."""
    require_shape((None, None), chains=chains)
    half = np.shape(chains)[1] // 2
    require_that(half >= 2, "chains must have at least 4 draws in each row")
    return r_hat(np.vstack([chains[:, :half], chains[:, -half:]]))


def r_hat(chains: FloatArray) -> float:
    """Gelman and Rubin's √(V/W), for chains of length n, one per row.

    W is the mean variance within a chain, and V = W·(n − 1)/n + the variance of the chains' means.
    """
    require_shape((None, None), chains=chains)
    require_that(len(chains) >= 2, "chains must have at least 2 rows")
    require_that(np.ptp(chains, axis=1).any(), "chains must not all be constant")
    n = np.shape(chains)[1]
    within = np.var(chains, axis=1, ddof=1).mean()
    between = np.mean(chains, axis=1).var(ddof=1)
    return math.sqrt((n - 1) / n + between / within)


def batch_means_standard_error(chain: FloatArray, batch_size: int) -> float:
    """The standard error of the chain's mean, as if the means of its batches were independent.

    Draws left over after the last whole batch are dropped.
    """
    require_shape((None,), chain=chain)
    require_integer(1, batch_size=batch_size)
    n_batches = len(chain) // batch_size
    require_that(n_batches >= 2, "batch_size must be at most half the length of chain")
    means = np.reshape(chain[: n_batches * batch_size], (n_batches, batch_size)).mean(axis=1)
    return math.sqrt(means.var(ddof=1) / n_batches)


def _require_moving(chain: FloatArray) -> None:
    require_shape((None,), chain=chain)
    require_that(len(chain) > 0 and np.ptp(chain) > 0, "chain must hold two different values")
