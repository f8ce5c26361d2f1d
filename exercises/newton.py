"""Newton's method, with a line search."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import deterministic, example, provided
from fairdraw.reference import optimisers
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.optimisers import Field, Objective


def _path(path: FloatArray, **arguments: object) -> dict[str, FloatArray]:
    return {"The path of x[0] and x[1]": path[:, :2]}


@provided
def cone(x: FloatArray) -> float:
    """Nearly flat-sided, so that a full Newton step from afar overshoots."""
    return float(np.hypot(1, np.cumsum(x) - 1).sum() + np.dot(x, x) / 40)


@provided
def cone_gradient(x: FloatArray) -> FloatArray:
    sums = np.cumsum(x) - 1
    gradient: FloatArray = np.tri(len(x)).T @ (sums / np.hypot(1, sums)) + np.divide(x, 20)
    return gradient


@provided
def cone_hessian(x: FloatArray) -> FloatArray:
    summing, curvatures = np.tri(len(x)), np.hypot(1, np.cumsum(x) - 1) ** -3
    hessian: FloatArray = summing.T * curvatures @ summing + np.eye(len(x)) / 20
    return hessian


@provided
def barrier(x: FloatArray) -> float:
    return float(np.sum(x - np.log(x))) if min(x) > 0 else math.nan


@provided
def barrier_gradient(x: FloatArray) -> FloatArray:
    return 1 - 1 / np.asarray(x)


@provided
def barrier_hessian(x: FloatArray) -> FloatArray:
    return np.diag(1 / np.square(x))


_CONE = {"f": cone, "gradient": cone_gradient, "hessian": cone_hessian}
_BARRIER = {"f": barrier, "gradient": barrier_gradient, "hessian": barrier_hessian}


def _on_the_cone(rng: Generator, d: int) -> dict[str, object]:
    x0, alpha = rng.uniform(3, 8, d).round(2), round(rng.uniform(0.1, 0.4), 2)
    beta = round(rng.uniform(0.55, 0.8), 2)
    path = optimisers.newton(cone, cone_gradient, cone_hessian, x0, 12, alpha, beta)
    # Stop short of the minimum, where rounding alone would decide the line search.
    n_steps = int(np.sum(np.diff([cone(x) for x in path]) < -1e-8))
    return _CONE | {"x0": x0, "n_steps": n_steps, "alpha": alpha, "beta": beta}


def _near_a_barrier(rng: Generator) -> dict[str, object]:
    x0 = np.array([rng.uniform(4, 9), rng.uniform(0.01, 0.05)])
    return _BARRIER | {"x0": x0, "n_steps": 4, "alpha": 0.25, "beta": 0.5}


@provided
def _bowl(x: FloatArray) -> float:
    return float(np.sum(np.exp(x) - x))


@provided
def _bowl_gradient(x: FloatArray) -> FloatArray:
    return np.exp(x) - 1


@provided
def _bowl_hessian(x: FloatArray) -> FloatArray:
    return np.diag(np.exp(np.ravel(x)))


@example(f=_bowl, gradient=_bowl_gradient, hessian=_bowl_hessian, x0=np.array([1.0, -2.0]))
@deterministic(
    cases=[
        partial(_on_the_cone, d=2),
        # Here some step lowers f, but by too little.
        _CONE | {"x0": np.array([3.0, -1.0]), "n_steps": 2, "alpha": 0.4, "beta": 0.7},
        partial(_on_the_cone, d=4),
    ],
    extreme=[_near_a_barrier],
    floor=1e-10,
    plot=_path,
)
def newton(
    f: Objective,
    gradient: Field,
    hessian: Field,
    x0: FloatArray,
    n_steps: int,
    alpha: float,
    beta: float,
) -> FloatArray:
    """Minimise a strictly convex function by Newton's method with backtracking; return the path.

    `x0` is a NumPy array of shape (d,). `f(x)` returns a number, `gradient(x)` an array of shape
    (d,) and `hessian(x)` one of shape (d, d). Here 0 < alpha < ½ and 0 < beta < 1, and the steps
    end before x reaches the minimum. Starting from x = x0, do this `n_steps` times:

    1. Solve hessian(x) · Δ = −gradient(x) for the direction Δ.
    2. Let s be the first of 1, beta, beta², … for which
       f(x + s·Δ) ≤ f(x) + alpha · s · (gradient(x) @ Δ).
    3. Set x ← x + s·Δ.

    Return an array of shape (n_steps + 1, d): `x0`, and then x after each step. For full marks,
    cope with an `f` that returns NaN outside its domain. Such a value does not meet the condition.
    """
    return optimisers.newton(f, gradient, hessian, x0, n_steps, alpha, beta)


@newton.mistake
def full_steps(gradient: Field, hessian: Field, x0: FloatArray, n_steps: int) -> FloatArray:
    """Your path takes every full Newton step, even uphill. Shrink s until f has fallen enough."""
    path = [x0]
    for _ in range(n_steps):
        path.append(path[-1] - np.linalg.solve(hessian(path[-1]), gradient(path[-1])))
    return np.array(path)


@newton.mistake
def any_decrease(
    f: Objective, gradient: Field, hessian: Field, x0: FloatArray, n_steps: int, beta: float
) -> FloatArray:
    """Your search accepts any fall in f. It must fall by alpha·s·|gradient(x)ᵀΔ| or more."""
    return optimisers.newton(f, gradient, hessian, x0, n_steps, 1e-300, beta)


@newton.mistake
def step_never_reset(
    gradient: Field, hessian: Field, x0: FloatArray, n_steps: int, **rest: Any
) -> FloatArray:
    """Your steps stay short once they have shrunk. Start each search again from s = 1."""
    path, s = [x0], 1.0
    for _ in range(n_steps):
        x = path[-1]
        step = -s * np.linalg.solve(hessian(x), gradient(x))
        share = optimisers.backtrack(x=x, direction=step, slope=float(gradient(x) @ step), **rest)
        path.append(x + share * step)
        s *= share
    return np.array(path)


@newton.mistake
def accepts_nan(
    f: Objective,
    gradient: Field,
    hessian: Field,
    x0: FloatArray,
    n_steps: int,
    alpha: float,
    beta: float,
) -> FloatArray:
    """Your search accepts a NaN, since `NaN > bound` is false. Loop `while not f(…) <= bound`."""
    path = [x0]
    for _ in range(n_steps):
        x = path[-1]
        step = -np.linalg.solve(hessian(x), gradient(x))
        while f(x + step) > f(x) + alpha * gradient(x) @ step:
            step *= beta
        path.append(x + step)
    return np.array(path)


@newton.also_correct
def by_the_inverse(
    f: Objective,
    gradient: Field,
    hessian: Field,
    x0: FloatArray,
    n_steps: int,
    alpha: float,
    beta: float,
) -> FloatArray:
    path = [x0]
    for _ in range(n_steps):
        x, s = path[-1], 1.0
        delta = np.linalg.inv(hessian(x)) @ gradient(x)
        while not f(x) - f(x - s * delta) > alpha * s * np.dot(gradient(x), delta):
            s *= beta
        path.append(x - s * delta)
    return np.array(path)
