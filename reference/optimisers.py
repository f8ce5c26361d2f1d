"""Minimisers of a smooth function f of a vector.

Each returns its path: an array of shape (n_steps + 1, d) that runs from `x0` to the estimate. To
maximise a log-likelihood, minimise its negative.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from fairdraw.reference._arguments import (
    require_below_one,
    require_integer,
    require_positive,
    require_shape,
    require_that,
)
from fairdraw.reference.arrays import FloatArray

Objective = Callable[[FloatArray], float]

Field = Callable[[FloatArray], FloatArray]
"""A function that gives an array at each point: a gradient, a Hessian or a projection."""


def start_path(x0: FloatArray, n_steps: int) -> FloatArray:
    """Room for a path of `n_steps` steps, with `x0` in its first row."""
    require_shape((None,), x0=x0)
    require_integer(0, n_steps=n_steps)
    path = np.empty((n_steps + 1, len(x0)))
    path[0] = x0
    return path


def gradient_descent(gradient: Field, x0: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """x ← x − step_size·∇f(x)."""
    return projected_gradient(gradient, lambda x: x, x0, step_size, n_steps)


def projected_gradient(
    gradient: Field, project: Field, x0: FloatArray, step_size: float, n_steps: int
) -> FloatArray:
    """x ← project(x − step_size·∇f(x)), where `project` gives the nearest point of a convex set."""
    require_positive(step_size=step_size)
    path = start_path(x0, n_steps)
    for t, x in enumerate(path[:-1], start=1):
        path[t] = project(x - step_size * gradient(x))
    return path


def heavy_ball(
    gradient: Field, x0: FloatArray, step_size: float, momentum: float, n_steps: int
) -> FloatArray:
    """v ← momentum·v − step_size·∇f(x), then x ← x + v, from v = 0."""
    require_positive(step_size=step_size)
    require_below_one(momentum=momentum)
    path = start_path(x0, n_steps)
    velocity = np.zeros(len(x0))
    for t, x in enumerate(path[:-1], start=1):
        velocity = momentum * velocity - step_size * gradient(x)
        path[t] = x + velocity
    return path


def nesterov(
    gradient: Field, x0: FloatArray, step_size: float, momentum: float, n_steps: int
) -> FloatArray:
    """v ← momentum·v − step_size·∇f(x + momentum·v), then x ← x + v, from v = 0.

    Taking the gradient where the momentum is about to lead lets the method brake in time.
    """
    require_positive(step_size=step_size)
    require_below_one(momentum=momentum)
    path = start_path(x0, n_steps)
    velocity = np.zeros(len(x0))
    for t, x in enumerate(path[:-1], start=1):
        velocity *= momentum
        velocity -= step_size * gradient(x + velocity)
        path[t] = x + velocity
    return path


def newton(
    f: Objective,
    gradient: Field,
    hessian: Field,
    x0: FloatArray,
    n_steps: int,
    alpha: float = 0.25,
    beta: float = 0.5,
) -> FloatArray:
    """x ← x + s·Δ, where ∇²f(x)·Δ = −∇f(x) and `backtrack` finds s. f must be strictly convex."""
    path = start_path(x0, n_steps)
    for t, x in enumerate(path[:-1], start=1):
        g = gradient(x)
        _, direction, failed = lapack.dposv(hessian(x), -g)  # A solve by Cholesky's method.
        require_that(not failed, f"hessian must be positive definite, but is not at step {t}")
        slope = float(g @ direction)
        path[t] = x + backtrack(f, x, direction, slope, alpha, beta) * direction
    return path


def backtrack(
    f: Objective,
    x: FloatArray,
    direction: FloatArray,
    slope: float,
    alpha: float,
    beta: float,
) -> float:
    """The first s of 1, beta, beta², … with f(x + s·direction) ≤ f(x) + alpha·s·slope.

    This is Armijo's rule, in which `slope` is ∇f(x)·direction. Outside its domain f may be ∞ or
    NaN. The answer is 0 if the step shrinks until it no longer moves x.
    """
    require_positive(alpha=alpha, beta=beta)
    require_below_one(alpha=alpha, beta=beta)
    require_shape((len(x),), direction=direction)
    height, s = f(x), 1.0
    require_that(np.isfinite(height), f"f must be finite where a step starts, not {height}")
    while not f(x + s * direction) <= height + alpha * s * slope:
        s *= beta
        if np.array_equal(x + s * direction, x):
            return 0.0
    return s
