"""Rejection samplers, and the tries that they take.

Write each function's body, and check it with `fairdraw check tries.py`.
"""

import numpy as np


def gamma_by_rejection(shape, n, rng):
    """Draw `n` values from Gamma(shape, 1) by rejection, and count the tries.

    `shape` is from 0.05 to 0.95, and the density is proportional to f(x) = x^(shape − 1)·exp(−x).
    Use the envelope that is x^(shape − 1) below 1 and exp(−x) above, and draw from it by inversion.

    Return (draws, tries). `tries` is the number of proposals, accepted or not, up to the one that
    gave the last draw.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def gamma_by_ratio(shape, n, rng):
    """Draw `n` values from Gamma(shape, 1) by the ratio of uniforms, and count the tries.

    `shape` is from 1.1 to 2,000. With f(x) = x^(shape − 1)·exp(−x), let a be the largest value of
    √f(x), and b that of x·√f(x). A try draws U uniformly on (0, a) and V on (0, b), and accepts
    X = V/U if U ≤ √f(X). Work with logarithms, since a and b overflow at large shapes.

    Return (draws, tries). `tries` is the number of tries, accepted or not, up to the one that gave
    the last draw.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError


def sample_linkage(counts, size, rng):
    """Draw `size` values from the posterior of the genetic linkage model, by rejection.

    The four `counts` are multinomial, with probabilities ½ + θ/4, (1 − θ)/4, (1 − θ)/4 and θ/4.
    They sum to at most 200, and one of the middle two may be 0. θ has a uniform prior on (0, 1).
    Propose from that prior, and bound the likelihood by its maximum.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError

# Store the mean number of proposals for one linkage draw in `proposals_per_draw`.
#
# The four `counts` are multinomial, with probabilities ½ + θ/4, (1 − θ)/4, (1 − θ)/4 and θ/4.
# A rejection sampler proposes θ uniformly on (0, 1), and accepts it with the probability
# likelihood(θ) / the likelihood's maximum.
#
# Count the proposals, accepted or not, over at least 5,000 draws, or integrate numerically. Your
# number must be right to within 10%.
#
# Work it out from `counts`: your code is also run on other values.
counts = np.array([125, 18, 20, 34])
proposals_per_draw = ...
