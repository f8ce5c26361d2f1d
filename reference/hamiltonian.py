"""Hamiltonian Monte Carlo.

Give the position x a momentum p ~ N(0, I). The pair has density ∝ exp(−H), with the energy
H = −log π(x) + |p|²/2. Hamilton's equations keep H constant, so following them carries x far at no
loss of density. The leapfrog scheme follows them only roughly, but it is reversible and keeps
volume, so a Metropolis test on the change in H removes its error.

Both functions also take many states at once, one per row, if the target's functions do.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import require_integer, require_positive, require_shape
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.optimisers import Field

LogTarget = Callable[[FloatArray], float | FloatArray]


def leapfrog(
    grad_log_target: Field, x: FloatArray, p: FloatArray, step_size: float, n_steps: int
) -> tuple[FloatArray, FloatArray]:
    """Repeat: half a step of p along ∇log π(x), a whole step of x along p, half a step of p."""
    require_shape(np.shape(x), x=x, p=p)
    require_positive(step_size=step_size)
    require_integer(1, n_steps=n_steps)
    kick = step_size / 2 * grad_log_target(x)
    for _ in range(n_steps):
        p = p + kick
        x = x + step_size * p
        kick = step_size / 2 * grad_log_target(x)
        p = p + kick
    return x, p


def hmc_step(
    log_target: LogTarget,
    grad_log_target: Field,
    x: FloatArray,
    step_size: float,
    n_steps: int,
    rng: Generator,
) -> FloatArray:
    """Leapfrog from x with a fresh momentum, and accept the end with probability min(1, e^−ΔH)."""
    p = rng.standard_normal(np.shape(x))
    end, end_p = leapfrog(grad_log_target, x, p, step_size, n_steps)
    rise = energy(log_target, end, end_p) - energy(log_target, x, p)
    # −log U is exponential. A comparison with NaN is false, so a NaN is rejected.
    accepted = rise < rng.standard_exponential(np.shape(rise))
    return np.where(accepted[..., None], end, x)


def energy(log_target: LogTarget, x: FloatArray, p: FloatArray) -> FloatArray:
    """H = −log π(x) + |p|²/2."""
    total: FloatArray = (p * p).sum(axis=-1) / 2 - log_target(x)
    return total
