"""The Dirichlet process.

Write each function's body, and check it with `fairdraw check dirichlet_process.py`.
"""

import numpy as np


def sample_chinese_restaurant(alpha, n_customers, size, rng):
    """Draw `size` independent seatings from the Chinese restaurant process.

    Two or more customers arrive one by one at an empty restaurant. When i are seated already, the
    next joins a table of m customers with probability m / (i + alpha), and opens a new table with
    probability alpha / (i + alpha), where `alpha` is positive.

    Return an integer array of shape (size, n_customers). Each row is one seating, and gives each
    customer's table, in order of arrival. Number the tables as you like: only who sits with whom
    counts.
    """
    raise NotImplementedError


def sample_stick_breaking(alpha, n_weights, size, rng):
    """Draw the first `n_weights` weights of a Dirichlet process, `size` times independently.

    Start with a stick of length 1. Each step draws a new V from Beta(1, alpha), and breaks off that
    share of what is left. The weights are the lengths of the pieces, in the order broken off.
    `alpha` is positive, and `n_weights` at least 2.

    Return an array of shape (size, n_weights), with one stick in each row. Some of the stick
    remains, so a row sums to less than 1: do not normalise it, or add the rest to the last weight.
    """
    raise NotImplementedError
