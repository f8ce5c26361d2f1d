"""Counts from waiting times.

Write each function's body, and check it with `fairdraw check waiting.py`.
"""

import numpy as np


def sample_geometric(p, size, rng):
    """Draw `size` values of the number of trials up to and including the first success.

    Trials are independent and succeed with probability `p`, where 0.002 < p < 1. The possible
    values are 1, 2, 3, …, and their mean is 1 / p.

    Run the trials, or invert P(X > k) = (1 − p)^k.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_negative_binomial(r, p, size, rng):
    """Draw `size` values of the number of trials up to and including the r-th success.

    Trials are independent and succeed with probability `p`, where 0.005 < p < 1, and `r` may be 1.
    The possible values are r, r + 1, r + 2, …, and their mean is r / p. (SciPy's `nbinom` counts
    only the failures.)

    Run the trials, or add up `r` independent geometric waits.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_poisson(rate, size, rng):
    """Draw `size` values from the Poisson law with mean `rate`.

    Let events arrive one after another, with independent Exp(rate) gaps of mean 1 / rate. The
    number of them in the time interval [0, 1], which may be 0, is one draw. `rate` may be as large
    as 1,000, where exp(−rate) underflows to 0.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError
