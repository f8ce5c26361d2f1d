"""Answers that a script leaves in a variable."""

import math

import numpy as np
from numpy.random import Generator
from scipy import optimize, stats

from fairdraw import UNIFORMS, unchecked, variable
from fairdraw.reference import estimation
from fairdraw.reference.arrays import FloatArray, IntArray

_SIZE = 10_000


@unchecked("that the draws are made by rejection")
@variable(law=stats.norm(), size=_SIZE, may_use=UNIFORMS | {"exponential", "laplace"})
def normals_by_rejection(rng: Generator) -> FloatArray:
    """Store at least 10,000 standard normal draws in `normals_by_rejection`.

    Make them by rejection from the Laplace density g(x) = exp(−|x|) / 2.
    """
    return estimation.normal_from_laplace(_SIZE, rng)


@normals_by_rejection.mistake
def no_bound(rng: Generator) -> FloatArray:
    """Your envelope is g itself, which dips below φ. Multiply it by √(2e / π)."""
    x = rng.laplace(size=2 * _SIZE)
    return x[rng.random(len(x)) < np.exp(abs(x) - x**2 / 2) * math.sqrt(2 / math.pi)][:_SIZE]


@normals_by_rejection.mistake
def density_for_ratio(rng: Generator) -> FloatArray:
    """You accept by the normal density alone. Divide it by the envelope at the proposal."""
    x = rng.laplace(size=3 * _SIZE)
    return x[rng.random(len(x)) < np.exp(-(x**2) / 2)][:_SIZE]


@normals_by_rejection.mistake
def no_sign(rng: Generator) -> FloatArray:
    """Your draws are never negative. Give each proposal a random sign."""
    return np.abs(estimation.normal_from_laplace(_SIZE, rng))


@normals_by_rejection.also_correct
def from_two_exponentials(rng: Generator) -> FloatArray:
    x, height = rng.exponential(size=(2, 2 * _SIZE))
    kept = x[height > (x - 1) ** 2 / 2]
    return np.asarray(np.where(rng.random(len(kept)) < 0.5, kept, -kept))


def _animals(rng: Generator) -> dict[str, IntArray]:
    theta = rng.uniform(0.3, 0.7)
    return {"counts": 1 + rng.multinomial(193, np.array([2 + theta, *2 * [1 - theta], theta]) / 4)}


@variable(cases=[{"counts": np.array([125, 18, 20, 34])}, _animals], atol=1e-3)
def linkage_mle(counts: IntArray) -> float:
    """Store the maximum-likelihood estimate of θ in `linkage_mle`, to within 0.001.

    In the genetic linkage model, the four `counts` are multinomial, with probabilities ½ + θ/4,
    (1 − θ)/4, (1 − θ)/4 and θ/4. Use any method.
    """
    return estimation.linkage_mle(counts)


@linkage_mle.mistake
def first_count_not_split(counts: IntArray) -> float:
    """You credit all of the first count to θ. Its probability is ½ + θ/4, and not θ/4."""
    return float((counts[0] + counts[3]) / counts.sum())


@linkage_mle.mistake
def one_middle_count(counts: IntArray) -> float:
    """Only one of the middle counts enters your likelihood. Both have the probability (1 − θ)/4."""
    return estimation.linkage_mle(counts * np.array([1, 1, 0, 1]))


@linkage_mle.also_correct
def numerically(counts: IntArray) -> float:
    def loss(theta: float) -> float:
        return -float(counts @ np.log([2 + theta, 1 - theta, 1 - theta, theta]))

    return float(optimize.minimize_scalar(loss, bounds=(0, 1)).x)
