"""How much a Markov chain has told us.

Write each function's body, and check it with `fairdraw check output_analysis.py`.
"""

import numpy as np


def autocorrelation(chain, max_lag):
    """Estimate a chain's autocorrelations at the lags 0, 1, …, `max_lag`.

    `chain` is a NumPy array of n numbers, perhaps integers, and not all equal. Here
    1 ≤ max_lag < n. With m the mean of the whole chain, let c(k) be the sum of
    (chain[t] − m)·(chain[t + k] − m) over t = 0, …, n − k − 1.

    Return the array of the max_lag + 1 values c(k) / c(0), of which the first is 1. For full marks
    it must stay accurate for a chain that varies by about 1 around a mean of 10⁸.

    Leave `chain` unchanged: the caller still needs it.

    Write the method yourself: a library's ready-made autocorrelations
    (`statsmodels.tsa.stattools.acf`, `statsmodels.tsa.stattools.acovf` and the like) are
    refused. Helpers, such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError


def effective_sample_size(chain):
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

    Leave `chain` unchanged: the caller still needs it.

    Write the method yourself: a library's ready-made diagnostics of chains (`arviz.ess`,
    `arviz.rhat` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def split_r_hat(chains):
    """Compute the split R-hat of several chains, without any transformation to ranks.

    `chains` is a NumPy array with one chain in each row. There may be only one, and each has at
    least 4 draws. Cut a chain into a first and a second half of n draws each. If its length is odd,
    drop its middle draw.

    Let W be the mean of the halves' variances, and B the variance of the halves' means. Each of
    these variances divides by its number of values less one. Return √(((n − 1)/n · W + B) / W).

    Leave `chains` unchanged: the caller still needs it.

    Write the method yourself: a library's ready-made diagnostics of chains (`arviz.ess`,
    `arviz.rhat` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def batch_means_standard_error(chain, batch_size):
    """Estimate the standard error of a chain's mean, by batch means.

    `chain` is a NumPy array of numbers, which may be integers. From its start, cut it into as many
    batches of `batch_size` consecutive draws as fit, say a of them, and drop the draws that are
    left over at the end. `batch_size` may be 1, and a ≥ 2.

    Return s / √a, where s² is the variance of the a batch means, with the divisor a − 1.

    Leave `chain` unchanged: the caller still needs it.

    Write the method yourself: a library's ready-made diagnostics of chains (`arviz.ess`,
    `arviz.rhat` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError
