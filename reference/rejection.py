"""Rejection sampling.

Points scattered evenly under an envelope are also scattered evenly under any curve beneath it. Keep
those below the curve, and their abscissae have a density proportional to it.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import require_integer, require_positive, require_that
from fairdraw.reference.arrays import Elementwise, FloatArray, Sampler

MIN_BATCH = 64
MAX_REJECTIONS = 10**6
"""How many rejections in a row show that the proposal misses the target."""


def collect(survivors: Callable[[int], FloatArray], size: int) -> FloatArray:
    """Gather `size` draws, where `survivors(n)` makes n proposals and returns the accepted ones."""
    require_integer(0, size=size)
    draws = np.empty(size)
    filled = rejected = 0
    while filled < size:
        n_proposals = max(size - filled, MIN_BATCH)
        accepted = survivors(n_proposals)[: size - filled]
        draws[filled : filled + len(accepted)] = accepted
        filled += len(accepted)
        rejected = 0 if len(accepted) else rejected + n_proposals
        require_that(rejected < MAX_REJECTIONS, "the proposal is almost never accepted")
    return draws


def rejection_sample(
    core: Elementwise,
    sample_proposal: Sampler,
    proposal_density: Elementwise,
    bound: float,
    size: int,
    rng: Generator,
) -> FloatArray:
    """The density proportional to `core`, given that core ≤ bound · proposal_density.

    A proposal x is accepted with probability core(x) / (bound · proposal_density(x)).
    """
    require_positive(bound=bound)

    def survivors(n: int) -> FloatArray:
        x = sample_proposal(n, rng)
        curve, envelope = core(x), bound * proposal_density(x)
        covered = np.all(curve <= envelope * (1 + 1e-9))  # A tight bound may be off by rounding.
        require_that(covered, "bound is too small: core exceeds bound · proposal_density")
        return x[rng.random(n) * envelope < curve]

    return collect(survivors, size)
