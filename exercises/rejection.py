"""Rejection sampling."""

from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import stats

from fairdraw import UNIFORMS, provided, sampler, unchecked
from fairdraw.reference import rejection
from fairdraw.reference.arrays import Elementwise, FloatArray, Sampler


@provided
def normal_core(x: FloatArray) -> FloatArray:
    return np.exp(-(x**2) / 2)


@provided
def sample_laplace(size: int, rng: Generator) -> FloatArray:
    return rng.laplace(size=size)


@provided
def laplace_density(x: FloatArray) -> FloatArray:
    return np.exp(-np.abs(x)) / 2


@provided
def beta_core(x: FloatArray) -> FloatArray:
    return 10 * x**2 * (1 - x)


@provided
def sample_ramp(size: int, rng: Generator) -> FloatArray:
    return np.sqrt(rng.random(size))


@provided
def ramp_density(x: FloatArray) -> FloatArray:
    return 2 * x


_LAW_OF_CORE = {normal_core: stats.norm(), beta_core: stats.beta(3, 2)}


@unchecked("that the draws are made by rejection")
@sampler(
    law=lambda core, **envelope: _LAW_OF_CORE[core],
    cases=[
        {
            "core": normal_core,
            "sample_proposal": sample_laplace,
            "proposal_density": laplace_density,
            "bound": 3.3,  # The least is 2√e.
        },
        {
            "core": beta_core,
            "sample_proposal": sample_ramp,
            "proposal_density": ramp_density,
            "bound": 1.5,  # The least is 1.25.
        },
        {
            "core": beta_core,
            "sample_proposal": sample_ramp,
            "proposal_density": ramp_density,
            "bound": 25.0,  # Too loose for a fixed multiple of `size` proposals.
        },
    ],
    shares=[250, 250, 1],
    may_use=UNIFORMS,
)
def rejection_sample(
    core: Elementwise,
    sample_proposal: Sampler,
    proposal_density: Elementwise,
    bound: float,
    size: int,
    rng: Generator,
) -> FloatArray:
    """Draw `size` values from the density proportional to `core`, by rejection.

    `sample_proposal(n, rng)` returns a vector of n proposals, even when n is 1. Their density is
    `proposal_density`, and core(x) ≤ bound·proposal_density(x) for every x. `core` and
    `proposal_density` take a number, or a NumPy array of them.

    Accept a proposal x with probability core(x) / (bound·proposal_density(x)), and go on until you
    have exactly `size` accepted values. The bound may be so loose that only 1 in 30 is accepted.
    """
    return rejection.rejection_sample(core, sample_proposal, proposal_density, bound, size, rng)


def _thinned(
    sample_proposal: Sampler, chance: Elementwise, size: int, rng: Generator
) -> FloatArray:
    def survivors(n: int) -> FloatArray:
        x = sample_proposal(n, rng)
        return x[rng.random(n) < chance(x)]

    return rejection.collect(survivors, size)


@rejection_sample.mistake
def bound_ignored(
    core: Elementwise,
    sample_proposal: Sampler,
    proposal_density: Elementwise,
    size: int,
    rng: Generator,
) -> FloatArray:
    """Your draws lean towards the proposal, as the envelope is too low. Multiply it by `bound`."""
    return _thinned(sample_proposal, lambda x: core(x) / proposal_density(x), size, rng)


@rejection_sample.mistake
def proposal_density_ignored(
    core: Elementwise, sample_proposal: Sampler, bound: float, size: int, rng: Generator
) -> FloatArray:
    """Your draws follow `core` times the proposal's density. Divide by `proposal_density(x)`."""
    return _thinned(sample_proposal, lambda x: core(x) / bound, size, rng)


@rejection_sample.mistake
def keeps_the_rejected(
    core: Elementwise, proposal_density: Elementwise, bound: float, **rest: Any
) -> FloatArray:
    """Your draws match the proposals that should be rejected. Accept when U is below the ratio."""
    return _thinned(chance=lambda x: 1 - core(x) / bound / proposal_density(x), **rest)


@rejection_sample.mistake
def one_round_only(
    core: Elementwise,
    sample_proposal: Sampler,
    proposal_density: Elementwise,
    bound: float,
    size: int,
    rng: Generator,
) -> FloatArray:
    """You return fewer than `size` values. Count the accepted proposals, not all of them."""
    x = sample_proposal(size, rng)
    return x[rng.random(size) * bound * proposal_density(x) < core(x)]


@rejection_sample.also_correct
def one_at_a_time(
    core: Elementwise,
    sample_proposal: Sampler,
    proposal_density: Elementwise,
    bound: float,
    size: int,
    rng: Generator,
) -> FloatArray:
    draws: list[float] = []
    while len(draws) < size:
        x = sample_proposal(1, rng)[0]
        if rng.random() <= core(x) / (bound * proposal_density(x)):
            draws.append(x)
    return np.array(draws)
