"""EM for grouped and censored data.

Write each function's body, and check it with `fairdraw check em.py`.
"""

import numpy as np


def fit_linkage(theta, counts, n_steps):
    """Estimate the parameter of the genetic linkage model by EM.

    `counts` is a NumPy array of four multinomial counts, with the probabilities ½ + θ/4, (1 − θ)/4,
    (1 − θ)/4 and θ/4. The missing datum is how many of the first count fall in the part of
    probability θ/4 rather than ½. Take exactly `n_steps` EM steps from θ = `theta`. Some counts may
    be 0, but θ stays between 0 and 1, and `n_steps` is at least 1.

    Return `(theta, trace)`. `trace` is an array of n_steps + 1 log-likelihoods: at the start, and
    then after each step. They are those of the four counts, with the multinomial coefficient.

    Leave `counts` unchanged: the caller still needs it.
    """
    raise NotImplementedError


def fit_moth_alleles(p_c, p_i, counts, n_steps):
    """Estimate the allele frequencies of peppered moths by EM.

    Each moth has two independent alleles: C, I or T, with probabilities p_c, p_i and 1 − p_c − p_i.
    `counts` is a NumPy array of how many are black (CC, CI or CT), mottled (II or IT) and pale
    (TT), in that order. The missing data are the counts of the six genotypes. Take exactly
    `n_steps` EM steps from the given `p_c` and `p_i`. Each count lies between 1 and 100,000, no
    frequency is 0, and `n_steps` is at least 1.

    Return `(p_c, p_i, trace)`. `trace` is an array of n_steps + 1 log-likelihoods: at the start,
    and then after each step. They are those of the three counts, with the multinomial coefficient.

    Leave `counts` unchanged: the caller still needs it.
    """
    raise NotImplementedError


def fit_censored_exponential(rate, times, censored, n_steps):
    """Estimate the rate of exponential lifetimes by EM, when some of them are censored.

    `times` and `censored` are NumPy arrays of shape (n,). Lifetime i equals times[i] if censored[i]
    is 0, and is known only to exceed it if censored[i] is 1. The missing data are the censored
    lifetimes. Take exactly `n_steps` EM steps from the given `rate`, which is 1 / mean. Any number
    of the lifetimes may be censored, from none to all, and `n_steps` is at least 1.

    Return `(rate, trace)`. `trace` is an array of n_steps + 1 log-likelihoods: at the start, and
    then after each step. An observed lifetime adds its log-density, and a censored one the
    log-probability of exceeding its time.

    Leave `times` and `censored` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def fit_exponential_maxima(rates, maxima, which, n_steps):
    """Estimate two exponential rates by EM, when only the larger of each pair of draws is seen.

    Pair i holds independent exponential draws, number 0 with rate rates[0] and number 1 with rate
    rates[1]. `maxima[i]` is the larger, and `which[i]` its number. All three are NumPy arrays. The
    missing data are the smaller draws. Given that it lies below z, a draw of rate λ has the mean
    1/λ − z / (exp(λz) − 1). Take exactly `n_steps` EM steps from the given `rates`, at least one.
    The same number may be the larger in every pair.

    Return `(rates, trace)`. `trace` is an array of n_steps + 1 log-likelihoods: at the start, and
    then after each step. Each pair adds the log-density of the larger draw at its value, and the
    log-probability that the other lies below it. For full marks, stay finite when λz exceeds 800.

    Leave `maxima` and `which` unchanged: the caller still needs them.
    """
    raise NotImplementedError
