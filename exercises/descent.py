"""Optimisation with the whole gradient."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import deterministic, from_scratch, provided
from fairdraw.reference import optimisers
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.optimisers import Field


def _path(path: FloatArray, **arguments: object) -> dict[str, FloatArray]:
    return {"The path of x[0] and x[1]": path[:, :2]}


@provided
def valley_gradient(x: FloatArray) -> FloatArray:
    return np.array([2 * x[0] + 1.5 * x[1] - 1, 1.5 * x[0] + 5 * x[1] + 2])


@provided
def banana_gradient(x: FloatArray) -> FloatArray:
    return np.array([x[0] - 1 - x[0] * (x[1] - x[0] ** 2) / 2, (x[1] - x[0] ** 2) / 4])


@provided
def softmax_gradient(x: FloatArray) -> FloatArray:
    gradient: FloatArray = 3 * np.exp(x) / np.exp(x).sum() + x - np.arange(len(x))
    return gradient


def _run(rng: Generator, gradient: Field, d: int, n_steps: int) -> dict[str, object]:
    """Steps this small are stable on each gradient above, so rounding errors do not grow."""
    x0, step_size = rng.uniform(-2, 2, d).round(2), round(rng.uniform(0.05, 0.2), 2)
    return {"gradient": gradient, "x0": x0, "step_size": step_size, "n_steps": n_steps}


_PROBLEMS = [(valley_gradient, 2, 4), (banana_gradient, 2, 30), (softmax_gradient, 5, 12)]
_one_step = partial(_run, gradient=softmax_gradient, d=1, n_steps=1)
_AT_THE_MINIMUM = {"gradient": banana_gradient, "x0": np.ones(2), "step_size": 0.1, "n_steps": 3}


@from_scratch("optimisers")
@deterministic(
    cases=[partial(_run, gradient=g, d=d, n_steps=n) for g, d, n in _PROBLEMS],
    extreme=[_one_step, _AT_THE_MINIMUM],
    floor=1e-10,
    plot=_path,
)
def gradient_descent(gradient: Field, x0: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """Minimise a function by gradient descent, and return the path.

    `x0` is a NumPy array of shape (d,), and `gradient(x)` returns one. Starting from x = x0, do
    this `n_steps` times:

        x ← x − step_size · gradient(x)

    Return an array of shape (n_steps + 1, d): `x0`, and then x after each step. Either d or
    `n_steps` may be 1. For full marks, take every step even where x has stopped moving.
    """
    return optimisers.gradient_descent(gradient, x0, step_size, n_steps)


@gradient_descent.mistake
def climbs(gradient: Field, x0: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """Your path goes uphill. To minimise, subtract the gradient."""
    return optimisers.gradient_descent(lambda x: -gradient(x), x0, step_size, n_steps)


@gradient_descent.mistake
def one_array(gradient: Field, x0: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """Every row is the last point. `x -= …` changes the array that you stored: use `x = x - …`."""
    path = optimisers.gradient_descent(gradient, x0, step_size, n_steps)
    return path[[-1] * len(path)]


@gradient_descent.mistake
def no_start(gradient: Field, x0: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """Your steps are right, but the path must begin with `x0`."""
    return optimisers.gradient_descent(gradient, x0, step_size, n_steps)[1:]


@gradient_descent.mistake
def end_only(gradient: Field, x0: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """You returned the last point, which is right. Return every point, starting with `x0`."""
    return np.array(optimisers.gradient_descent(gradient, x0, step_size, n_steps)[-1])


@gradient_descent.mistake
def stale_gradient(gradient: Field, x0: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """Your path is a straight line. Evaluate the gradient at the current x, not at `x0`."""
    return optimisers.gradient_descent(lambda x: gradient(x0), x0, step_size, n_steps)


@gradient_descent.also_correct
def appending(gradient: Field, x0: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    path = [x0]
    for _ in range(n_steps):
        path.append(path[-1] - step_size * gradient(path[-1]))
    return np.array(path)


def _momentum_run(rng: Generator, gradient: Field, d: int, n_steps: int) -> dict[str, object]:
    return _run(rng, gradient, d, n_steps) | {"momentum": round(rng.uniform(0.55, 0.9), 2)}


@from_scratch("optimisers")
@deterministic(
    cases=[partial(_momentum_run, gradient=g, d=d, n_steps=n) for g, d, n in _PROBLEMS],
    extreme=[lambda rng: _one_step(rng) | {"momentum": 0.0}, _AT_THE_MINIMUM | {"momentum": 0.9}],
    floor=1e-10,
    plot=_path,
)
def nesterov(
    gradient: Field, x0: FloatArray, step_size: float, momentum: float, n_steps: int
) -> FloatArray:
    """Minimise a function by Nesterov's accelerated gradient, and return the path.

    `x0` is a NumPy array of shape (d,), and `gradient(x)` returns one. Starting from x = x0 and a
    velocity v = 0, do this `n_steps` times:

        v ← momentum · v − step_size · gradient(x + momentum · v)
        x ← x + v

    Return an array of shape (n_steps + 1, d): `x0`, and then x after each step. Either d or
    `n_steps` may be 1, and 0 ≤ momentum < 1. For full marks, take every step even where x has
    stopped moving.
    """
    return optimisers.nesterov(gradient, x0, step_size, momentum, n_steps)


@nesterov.mistake
def heavy_ball(
    gradient: Field, x0: FloatArray, step_size: float, momentum: float, n_steps: int
) -> FloatArray:
    """Your path is that of plain momentum. Take the gradient at x + momentum·v, not at x."""
    path, v = [x0], np.zeros(len(x0))
    for _ in range(n_steps):
        v = momentum * v - step_size * gradient(path[-1])
        path.append(path[-1] + v)
    return np.array(path)


@nesterov.mistake
def look_ahead_points(x0: FloatArray, momentum: float, **rest: Any) -> FloatArray:
    """Your path holds the look-ahead points x + momentum·v. Record x itself."""
    path = optimisers.nesterov(x0=x0, momentum=momentum, **rest)
    return path + momentum * np.diff(path, axis=0, prepend=[x0])


@nesterov.mistake
def velocity_forgotten(
    gradient: Field, x0: FloatArray, step_size: float, n_steps: int
) -> FloatArray:
    """Your path is that of plain gradient descent. Carry v over from one step to the next."""
    return optimisers.gradient_descent(gradient, x0, step_size, n_steps)


@nesterov.also_correct
def two_sequences(
    gradient: Field, x0: FloatArray, step_size: float, momentum: float, n_steps: int
) -> FloatArray:
    path, y = [x0], x0
    for _ in range(n_steps):
        path.append(y - step_size * gradient(y))
        y = path[-1] + momentum * (path[-1] - path[-2])
    return np.array(path)


@provided
def onto_unit_ball(x: FloatArray) -> FloatArray:
    return np.asarray(x) / max(1, math.hypot(*x))


@provided
def onto_unit_box(x: FloatArray) -> FloatArray:
    return np.clip(x, 0, 1)


def _constrained_run(
    rng: Generator, gradient: Field, project: Field, d: int, n_steps: int
) -> dict[str, object]:
    x0 = rng.uniform(0.1, 0.9 / math.sqrt(d), d).round(2)  # Inside both sets.
    return _run(rng, gradient, d, n_steps) | {"project": project, "x0": x0}


@deterministic(
    cases=[
        partial(_constrained_run, gradient=valley_gradient, project=onto_unit_box, d=2, n_steps=5),
        partial(
            _constrained_run, gradient=softmax_gradient, project=onto_unit_ball, d=4, n_steps=20
        ),
    ],
    # The step leads out of the box and is projected back, so the path never moves.
    extreme=[
        {"gradient": valley_gradient, "project": onto_unit_box, "x0": np.array([0.5, 0.0])}
        | {"step_size": 0.1, "n_steps": 3}
    ],
    floor=1e-10,
    plot=_path,
)
def projected_gradient(
    gradient: Field, project: Field, x0: FloatArray, step_size: float, n_steps: int
) -> FloatArray:
    """Minimise a function over a convex set by projected gradient descent, and return the path.

    `x0` is a NumPy array of shape (d,) that lies in the set, perhaps on its edge. `gradient(x)`
    returns the gradient at x, and `project(x)` the point of the set that is nearest to x. Starting
    from x = x0, do this `n_steps` times:

        x ← project(x − step_size · gradient(x))

    Return an array of shape (n_steps + 1, d): `x0`, and then x after each step. For full marks,
    take every step even where x has stopped moving.
    """
    return optimisers.projected_gradient(gradient, project, x0, step_size, n_steps)


@projected_gradient.mistake
def never_projects(gradient: Field, x0: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """Your path leaves the set. `project` returns a new point: assign it to x after each step."""
    return optimisers.gradient_descent(gradient, x0, step_size, n_steps)


@projected_gradient.mistake
def projects_the_record(project: Field, **rest: Any) -> FloatArray:
    """You record projected points, but step on from unprojected ones. Step from the projection."""
    path = optimisers.gradient_descent(**rest)
    return np.array([project(x) for x in path])


@projected_gradient.mistake
def projects_the_gradient(gradient: Field, project: Field, **rest: Any) -> FloatArray:
    """You project the gradient. Take the whole step first, then project the point it reaches."""
    return optimisers.gradient_descent(lambda x: project(gradient(x)), **rest)


@projected_gradient.also_correct
def in_place(
    gradient: Field, project: Field, x0: FloatArray, step_size: float, n_steps: int
) -> FloatArray:
    path, x = [x0.copy()], x0
    for _ in range(n_steps):
        x -= step_size * gradient(x)
        x = project(x)
        path.append(x.copy())
    return np.array(path)
