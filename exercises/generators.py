"""Pseudo-random numbers."""

import numpy as np
from numpy.random import Generator

from fairdraw import deterministic, in_r
from fairdraw.reference import generators
from fairdraw.reference.arrays import FloatArray


def _toy(rng: Generator) -> dict[str, int]:
    return {"a": 13, "c": 7, "m": 64, "seed": int(rng.integers(64)), "size": 4}


def _minimal_standard(rng: Generator) -> dict[str, int]:
    m = 2**31 - 1
    return {"a": 16807, "c": 0, "m": m, "seed": int(rng.integers(1, m)), "size": 25}


def _power_of_two(rng: Generator) -> dict[str, int]:
    return {"a": 13**13, "c": 0, "m": 2**59, "seed": int(rng.integers(2**52)) * 2 + 1, "size": 5}


def _large_prime(rng: Generator) -> dict[str, int]:
    # Wrapping at 64 bits does no harm modulo 2⁵⁹, so it takes another modulus to show. R's
    # numbers hold this one, and the seeds, exactly.
    m = 2**53 - 111
    return {"a": 13**13, "c": 1, "m": m, "seed": int(rng.integers(2**40, m)), "size": 5}


#: It starts at the state 0, and comes round to it again.
_FULL_PERIOD = {"a": 5, "c": 3, "m": 16, "seed": 0, "size": 18}


@in_r(
    wording={
        "All arguments are Python integers.": "All arguments are whole numbers, and exact.",
        "64 bits": "the 53 bits of R's numbers",
        "2⁵⁹.": "2⁵⁹. So keep the state in several pieces.",
    }
)
@deterministic(cases=[_toy, _minimal_standard, _FULL_PERIOD], extreme=[_power_of_two, _large_prime])
def lcg(a: int, c: int, m: int, seed: int, size: int) -> FloatArray:
    """Run a linear congruential generator for `size` steps.

    The state starts at x₀ = `seed`, and each step is xᵢ₊₁ = (a·xᵢ + c) mod m. Return the `size`
    numbers x₁/m, x₂/m, …, which leave out the seed itself.

    All arguments are Python integers. `c` and `seed` may be 0, and `size` may exceed the period.
    For full marks the states must stay exact when a·x needs more than 64 bits, as with a = 13¹³ and
    m = 2⁵⁹.
    """
    return generators.lcg(a, c, m, seed, size)


@lcg.mistake
def starts_with_the_seed(a: int, c: int, m: int, seed: int, size: int) -> FloatArray:
    """Your numbers start with seed / m. Take a step before you record the first one."""
    return np.append(seed / m, generators.lcg(a, c, m, seed, size - 1))


@lcg.mistake
def states_not_scaled(a: int, c: int, m: int, seed: int, size: int) -> FloatArray:
    """You return the states themselves. Divide each by m."""
    return m * generators.lcg(a, c, m, seed, size)


@lcg.mistake
def no_increment(a: int, m: int, seed: int, size: int) -> FloatArray:
    """Your numbers are those of a generator with c = 0. Add c before you reduce modulo m."""
    return generators.lcg(a, 0, m, seed, size)


@lcg.mistake
def states_as_floats(a: int, c: int, m: int, seed: int, size: int) -> FloatArray:
    """Your states lose digits, as floats do beyond 2⁵³. Keep the state as an exact integer."""
    states = np.full(size + 1, seed, dtype=np.float64)
    for i in range(size):
        states[i + 1] = (a * states[i] + c) % m
    return states[1:] / m


@lcg.mistake
def wraps_at_64_bits(a: int, c: int, m: int, seed: int, size: int) -> FloatArray:
    """Your product a·x wraps around, as NumPy's integers do. Keep the state in a Python integer."""
    states = np.full(size + 1, seed, dtype=np.int64)
    with np.errstate(over="ignore"):
        for i in range(size):
            states[i + 1] = (a * states[i] + c) % m
    return states[1:] / m


@lcg.also_correct
def closed_form(a: int, c: int, m: int, seed: int, size: int) -> FloatArray:
    states = [(a**k * seed + c * sum(a**j for j in range(k))) % m for k in range(1, size + 1)]
    return np.array([state / m for state in states])
