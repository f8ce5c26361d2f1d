"""Hamiltonian Monte Carlo."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import deterministic, from_scratch, kernel, preserves, provided
from fairdraw.exercises._model_inputs import numbers
from fairdraw.reference import hamiltonian
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.hamiltonian import LogTarget
from fairdraw.reference.optimisers import Field

Phase = tuple[FloatArray, FloatArray]


@provided
def pendulums(x: FloatArray) -> FloatArray:
    return -np.sin(np.cumsum(x)) @ np.tri(len(x)) - np.divide(x, 2)


def _swing(rng: Generator, d: int, n_steps: int) -> dict[str, object]:
    start = {"x": numbers(rng, 0.3, 1.2, d), "p": numbers(rng, 0.3, 1.2, d)}
    step_size = round(rng.uniform(0.1, 0.4), 2)
    return {"grad_log_target": pendulums, **start, "step_size": step_size, "n_steps": n_steps}


@preserves("x", "p")
@deterministic(
    cases=[
        partial(_swing, d=2, n_steps=1),
        partial(_swing, d=3, n_steps=7),
        lambda rng: _swing(rng, d=1, n_steps=40) | {"x": numbers(rng, -1.2, -0.3, 1)},
    ],
    floor=1e-12,
    returns=("x", "p"),
)
def leapfrog(
    grad_log_target: Field, x: FloatArray, p: FloatArray, step_size: float, n_steps: int
) -> Phase:
    """Follow Hamilton's equations by the leapfrog scheme, with unit mass.

    The position `x` and the momentum `p` are NumPy arrays of shape (d,), and d may be 1.
    `grad_log_target(x)` is the gradient of the log-density, of the same shape. Do this `n_steps`
    times (at least once):

    1. p ← p + (step_size / 2) · grad_log_target(x)
    2. x ← x + step_size · p
    3. p ← p + (step_size / 2) · grad_log_target(x)

    Return the tuple (x, p) at the end. Do not negate the momentum.
    """
    return hamiltonian.leapfrog(grad_log_target, x, p, step_size, n_steps)


@leapfrog.mistake
def downhill(grad_log_target: Field, x: FloatArray, **rest: Any) -> Phase:
    """Your momentum is pushed away from high density. Add the gradient: it is of log π, not U."""
    return hamiltonian.leapfrog(lambda x: -grad_log_target(x), x, **rest)


@leapfrog.mistake
def no_last_half_step(
    grad_log_target: Field, x: FloatArray, p: FloatArray, step_size: float, n_steps: int
) -> Phase:
    """Your position is right, but your momentum lacks its last half step."""
    x, p = hamiltonian.leapfrog(grad_log_target, x, p, step_size, n_steps)
    return x, p - step_size / 2 * grad_log_target(x)


@leapfrog.mistake
def last_step_whole(
    grad_log_target: Field, x: FloatArray, p: FloatArray, step_size: float, n_steps: int
) -> Phase:
    """Your position is right, but your momentum's last step is a whole one. It must be a half."""
    x, p = hamiltonian.leapfrog(grad_log_target, x, p, step_size, n_steps)
    return x, p + step_size / 2 * grad_log_target(x)


@leapfrog.mistake
def momentum_negated(x: FloatArray, p: FloatArray, **rest: Any) -> Phase:
    """Your momentum has the wrong sign. Some texts negate it at the end; this exercise does not."""
    x, p = hamiltonian.leapfrog(x=x, p=p, **rest)
    return x, -p


@leapfrog.mistake
def stale_gradient(
    grad_log_target: Field, x: FloatArray, p: FloatArray, step_size: float, n_steps: int
) -> Phase:
    """Your second half step uses the gradient at the old position. Take it again after x moves."""
    for _ in range(n_steps):
        kick = step_size / 2 * grad_log_target(x)
        x, p = x + step_size * (p + kick), p + 2 * kick
    return x, p


@leapfrog.also_correct
def half_steps_merged(
    grad_log_target: Field, x: FloatArray, p: FloatArray, step_size: float, n_steps: int
) -> Phase:
    p = p + 0.5 * step_size * grad_log_target(x)
    for step in range(n_steps):
        x = x + step_size * p
        if step < n_steps - 1:
            p += step_size * grad_log_target(x)
    p += 0.5 * step_size * grad_log_target(x)
    return x, p


@provided
def log_gamma_normal(x: FloatArray) -> FloatArray:
    """x[0] ~ Gamma(3, 1) and x[1] ~ N(x[0], 1). It is NaN where x[0] is not positive."""
    a, b = np.asarray(x).T
    log_density: FloatArray = 2 * np.log(np.where(a > 0, a, np.nan)) - a - (b - a) ** 2 / 2
    return log_density


@provided
def grad_log_gamma_normal(x: FloatArray) -> FloatArray:
    a, b = np.asarray(x).T
    return np.array([2 / a - 1 + b - a, a - b]).T


@provided
def log_lone_normal(x: FloatArray) -> FloatArray:
    """A vector of one standard normal. The constant underflows any plain density."""
    log_density: FloatArray = -2000 - np.square(x).sum(axis=-1) / 2
    return log_density


@provided
def grad_log_lone_normal(x: FloatArray) -> FloatArray:
    return -np.asarray(x)


def _exact(size: int, rng: Generator, log_target: LogTarget, **case: object) -> FloatArray:
    if log_target is log_lone_normal:
        return rng.standard_normal((size, 1))
    a = rng.gamma(3, size=size)
    return np.column_stack([a, rng.normal(a)])


def _quantities(states: FloatArray, log_target: LogTarget, **case: object) -> dict[str, Any]:
    if log_target is log_lone_normal:
        return {"x[0]": states[:, 0]}
    a, b = states.T
    return {"the log-density": log_target(states), "log x[0]": np.log(a), "x[1] − x[0]": b - a}


def _shadow(
    states: FloatArray,
    rng: Generator,
    log_target: LogTarget,
    grad_log_target: Field,
    step_size: float,
    n_steps: int,
) -> FloatArray:
    return hamiltonian.hmc_step(log_target, grad_log_target, states, step_size, n_steps, rng)


_NORMAL = {"log_target": log_lone_normal, "grad_log_target": grad_log_lone_normal}
_SKEWED = {"log_target": log_gamma_normal, "grad_log_target": grad_log_gamma_normal}


@from_scratch("mcmc")
@kernel(
    # Steps so long that the energy drifts, or else leaving out the test would hardly matter.
    cases=[_NORMAL | {"step_size": 1.3, "n_steps": 1}, _SKEWED | {"step_size": 1.05, "n_steps": 2}],
    target=_exact,
    summary=_quantities,
    shadow=_shadow,
)
def hmc_step(
    log_target: LogTarget,
    grad_log_target: Field,
    x: FloatArray,
    step_size: float,
    n_steps: int,
    rng: Generator,
) -> FloatArray:
    """Take one step of Hamiltonian Monte Carlo, with unit mass, and return the next state.

    `x` is a NumPy array of shape (d,). `log_target(x)` is the log-density up to a constant, and
    `grad_log_target(x)` its gradient. The energy is H(x, p) = −log_target(x) + p·p / 2.
    d and `n_steps` are at least 1, and `step_size` is positive.

    1. Draw a momentum p of d independent standard normals.
    2. From (x, p), reach (x′, p′) by exactly `n_steps` leapfrog steps. Each adds
       (step_size / 2) · grad_log_target(x) to p, then step_size · p to x, and then
       (step_size / 2) · grad_log_target(x) to p again, at the new x.
    3. Return x′ with probability min(1, exp(H(x, p) − H(x′, p′))), and otherwise x.

    Outside the support `log_target` may be NaN, and such an x′ must be rejected. Only the end
    counts: the gradient stays finite, so follow it even if the path leaves the support on the way.
    """
    return hamiltonian.hmc_step(log_target, grad_log_target, x, step_size, n_steps, rng)


def _propose(
    log_target: LogTarget,
    grad_log_target: Field,
    x: FloatArray,
    step_size: float,
    n_steps: int,
    rng: Generator,
) -> tuple[FloatArray, float, float]:
    """The end of a trajectory, and how much the potential and the kinetic energy fell."""
    p = rng.standard_normal(len(x))
    end, end_p = hamiltonian.leapfrog(grad_log_target, x, p, step_size, n_steps)
    return end, float(log_target(end) - log_target(x)), float(p @ p - end_p @ end_p) / 2


@hmc_step.mistake
def no_kinetic_energy(x: FloatArray, rng: Generator, **rest: Any) -> FloatArray:
    """Your test ignores the kinetic energy. Include p·p / 2, and do not overwrite the first p."""
    end, potential, _ = _propose(x=x, rng=rng, **rest)
    return end if -rng.exponential() < potential else x


@hmc_step.mistake
def accepts_nan(x: FloatArray, rng: Generator, **rest: Any) -> FloatArray:
    """Your step accepts a point whose log-density is NaN. Beware that min(1, NaN) is 1, and that
    every comparison with NaN is false. Accept only if log u < H(x, p) − H(x′, p′)."""
    end, potential, kinetic = _propose(x=x, rng=rng, **rest)
    return end if -rng.exponential() < min(0, potential + kinetic) else x


@hmc_step.mistake
def energy_reversed(x: FloatArray, rng: Generator, **rest: Any) -> FloatArray:
    """Your test favours a rise in energy. The exponent is the old energy minus the new."""
    end, potential, kinetic = _propose(x=x, rng=rng, **rest)
    return end if -rng.exponential() < -(potential + kinetic) else x


@hmc_step.mistake
def kinetic_energy_doubled(x: FloatArray, rng: Generator, **rest: Any) -> FloatArray:
    """Your kinetic energy is p·p. For a standard normal momentum it is half of that."""
    end, potential, kinetic = _propose(x=x, rng=rng, **rest)
    return end if -rng.exponential() < potential + 2 * kinetic else x


@hmc_step.mistake
def proposes_until_accepted(x: FloatArray, rng: Generator, **rest: Any) -> FloatArray:
    """Your step tries again until it moves. A rejection is a step too: return x unchanged."""
    while True:
        end, potential, kinetic = _propose(x=x, rng=rng, **rest)
        if -rng.exponential() < potential + kinetic:
            return end


@hmc_step.mistake
def always_accepts(x: FloatArray, rng: Generator, **rest: Any) -> FloatArray:
    """Your step keeps every proposal. Is the test missing, or do the leapfrog steps overwrite `x`,
    so that a rejection cannot go back to it? Take them on copies of x and p."""
    return _propose(x=x, rng=rng, **rest)[0]


@hmc_step.also_correct
def written_out(
    log_target: LogTarget,
    grad_log_target: Field,
    x: FloatArray,
    step_size: float,
    n_steps: int,
    rng: Generator,
) -> FloatArray:
    position, p = x.copy(), np.array([rng.normal() for _ in x])
    before = -log_target(x) + sum(p**2) / 2
    for _ in range(n_steps):
        p += step_size / 2 * grad_log_target(position)
        position += step_size * p
        p += step_size / 2 * grad_log_target(position)
    after = -log_target(position) + sum(p**2) / 2
    if math.isnan(after) or rng.random() > math.exp(before - after):
        return x
    return position
