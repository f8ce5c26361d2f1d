"""Rejection sampling.

Write each function's body, and check it with `fairdraw check rejection.py`.
"""

import numpy as np


def rejection_sample(core, sample_proposal, proposal_density, bound, size, rng):
    """Draw `size` values from the density proportional to `core`, by rejection.

    `sample_proposal(n, rng)` returns a vector of n proposals, even when n is 1. Their density is
    `proposal_density`, and core(x) ≤ bound·proposal_density(x) for every x. `core` and
    `proposal_density` take a number, or a NumPy array of them.

    Accept a proposal x with probability core(x) / (bound·proposal_density(x)), and go on until you
    have exactly `size` accepted values. The bound may be so loose that only 1 in 30 is accepted.

    Use only uniform draws (`rng.random`, `rng.uniform`, `rng.integers` and the like), and your
    own functions in the same submission. A library's other samplers and quantile functions are
    refused. Within that, any exact method passes.
    """
    raise NotImplementedError
