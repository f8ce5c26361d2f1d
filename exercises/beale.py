"""Six optimisers on Beale's function."""

from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw import deterministic, from_scratch
from fairdraw.reference import beale, optimisers, stochastic_optimisers
from fairdraw.reference.arrays import FloatArray


def _path(path: FloatArray, **arguments: object) -> dict[str, FloatArray]:
    return {"The path of (x, y)": path}


def _run(rng: Generator, n_steps: int, ranges: dict[str, tuple[float, float]]) -> dict[str, object]:
    """From here no slope is near 0, so it does not matter where ε stands."""
    case: dict[str, object] = {"start": rng.uniform([0.7, 1.2], [1.5, 1.5]).round(2)}
    for name, (low, high) in ranges.items():
        case[name] = round(rng.uniform(low, high), 4)
    return case | {"n_steps": n_steps}


def _on_beale(**ranges: tuple[float, float]) -> dict[str, Any]:
    """The options of an exercise whose settings are drawn from these ranges."""
    cases = [partial(_run, n_steps=n_steps, ranges=ranges) for n_steps in (3, 40)]
    return {"cases": cases, "atol": 1e-4, "plot": _path}


def _whole_gradient(point: FloatArray, batch: int) -> FloatArray:
    return beale.gradient(point)


@from_scratch("optimisers")
@deterministic(**_on_beale(step_size=(0.001, 0.002)))
def beale_descent(start: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """Minimise Beale's function by gradient descent, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From the point p = `start`, take `n_steps` steps p ← p − step_size·∇f(p). There are at least 2,
    and they are small enough to be stable.

    Return n_steps + 1 rows of (x, y): `start`, and then p after each step.
    """
    return optimisers.gradient_descent(beale.gradient, start, step_size, n_steps)


@beale_descent.mistake
def no_factor_of_two(start: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """Your gradient is half of the right one. The derivative of r² is 2·r·r′."""
    return optimisers.gradient_descent(beale.gradient, start, step_size / 2, n_steps)


@beale_descent.mistake
def one_coordinate_at_a_time(start: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """You take the slope in y after moving x. Work out both slopes before you move either."""

    def slopes(point: FloatArray) -> FloatArray:
        in_x = beale.gradient(point)[0]
        return np.array([in_x, beale.gradient(point - [step_size * in_x, 0])[1]])

    return optimisers.gradient_descent(slopes, start, step_size, n_steps)


@beale_descent.also_correct
def by_differences(start: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    def f(point: FloatArray) -> float:
        return float(np.sum(beale.residuals(point) ** 2))

    def slopes(point: FloatArray) -> FloatArray:
        return np.array([(f(point + h) - f(point - h)) / 2e-5 for h in 1e-5 * np.eye(2)])

    return optimisers.gradient_descent(slopes, start, step_size, n_steps)


_WITH_MOMENTUM = _on_beale(step_size=(0.0005, 0.001), momentum=(0.6, 0.9))


@from_scratch("optimisers")
@deterministic(**_WITH_MOMENTUM)
def beale_momentum(
    start: FloatArray, step_size: float, momentum: float, n_steps: int
) -> FloatArray:
    """Minimise Beale's function by gradient descent with momentum, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From p = `start` and v = 0, take `n_steps` steps, at least 2, with 0 < momentum < 1:

        v ← momentum·v − step_size·∇f(p)
        p ← p + v

    Return n_steps + 1 rows of (x, y): `start`, and then p after each step.
    """
    return optimisers.heavy_ball(beale.gradient, start, step_size, momentum, n_steps)


@beale_momentum.mistake
def averaged_gradients(step_size: float, momentum: float, **rest: Any) -> FloatArray:
    """You weight the gradient by 1 − momentum, as in a moving average. Here it has full weight."""
    shorter = step_size * (1 - momentum)
    return np.asarray(beale_momentum(step_size=shorter, momentum=momentum, **rest))


@beale_momentum.mistake
def velocity_forgotten(start: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """Your path is that of plain gradient descent. Carry v over from one step to the next."""
    return optimisers.gradient_descent(beale.gradient, start, step_size, n_steps)


@beale_momentum.also_correct
def from_the_last_two_points(
    start: FloatArray, step_size: float, momentum: float, n_steps: int
) -> FloatArray:
    path = [start, start]
    for _ in range(n_steps):
        before, point = path[-2:]
        path.append(point - step_size * beale.gradient(point) + momentum * (point - before))
    return np.array(path[1:])


@from_scratch("optimisers")
@deterministic(**_WITH_MOMENTUM)
def beale_nesterov(
    start: FloatArray, step_size: float, momentum: float, n_steps: int
) -> FloatArray:
    """Minimise Beale's function by Nesterov's accelerated gradient, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From p = `start` and v = 0, take `n_steps` steps, at least 2, with 0 < momentum < 1:

        v ← momentum·v − step_size·∇f(p + momentum·v)
        p ← p + v

    Return n_steps + 1 rows of (x, y): `start`, and then p after each step.
    """
    return optimisers.nesterov(beale.gradient, start, step_size, momentum, n_steps)


@beale_nesterov.mistake
def no_look_ahead(**arguments: Any) -> FloatArray:
    """Your path is that of plain momentum. Take the gradient at p + momentum·v, not at p."""
    return np.asarray(beale_momentum(**arguments))


@beale_nesterov.mistake
def look_ahead_points(start: FloatArray, momentum: float, **rest: Any) -> FloatArray:
    """Your path holds the look-ahead points p + momentum·v. Record p itself."""
    path = beale_nesterov(start=start, momentum=momentum, **rest)
    return np.asarray(path + momentum * np.diff(path, axis=0, prepend=[start]))


@beale_nesterov.also_correct
def two_sequences(start: FloatArray, step_size: float, momentum: float, n_steps: int) -> FloatArray:
    path, ahead = [start], start
    for _ in range(n_steps):
        path.append(ahead - step_size * beale.gradient(ahead))
        ahead = path[-1] + momentum * (path[-1] - path[-2])
    return np.array(path)


def _scaled_path(
    start: FloatArray, step_size: float, n_steps: int, old: float, new: float, root: float = 0.5
) -> FloatArray:
    """Steps of g over a root of s, where s ← old·s + new·g²."""
    path, squares = [start], np.zeros(2)
    for _ in range(n_steps):
        g = beale.gradient(path[-1])
        squares = old * squares + new * g**2
        path.append(path[-1] - step_size * g / (squares + 1e-8) ** root)
    return np.array(path)


@from_scratch("optimisers")
@deterministic(**_on_beale(step_size=(0.05, 0.2)))
def beale_adagrad(start: FloatArray, step_size: float, n_steps: int) -> FloatArray:
    """Minimise Beale's function by AdaGrad, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From p = `start` and s = 0, take `n_steps` steps, at least 2. In each coordinate of g = ∇f(p):

        s ← s + g²
        p ← p − step_size·g / (√s + 10⁻⁸)

    The 10⁻⁸ may stand under the root. Return n_steps + 1 rows of (x, y): `start`, and then p after
    each step.
    """
    return stochastic_optimisers.adagrad(_whole_gradient, start, range(n_steps), step_size)


@beale_adagrad.mistake
def latest_square_only(**arguments: Any) -> FloatArray:
    """All your steps have the same length. Add g² to s, and keep s from step to step."""
    return _scaled_path(old=0, new=1, **arguments)


@beale_adagrad.mistake
def no_root(**arguments: Any) -> FloatArray:
    """You divide by s. Divide by its square root."""
    return _scaled_path(old=1, new=1, root=1, **arguments)


@beale_adagrad.also_correct
def sum_under_the_root(**arguments: Any) -> FloatArray:
    return _scaled_path(old=1, new=1, **arguments)


@from_scratch("optimisers")
@deterministic(**_on_beale(step_size=(0.005, 0.02), decay=(0.8, 0.95)))
def beale_rmsprop(start: FloatArray, step_size: float, decay: float, n_steps: int) -> FloatArray:
    """Minimise Beale's function by RMSprop, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From p = `start` and s = 0, take `n_steps` steps, at least 2, with 0 < decay < 1. In each
    coordinate of g = ∇f(p):

        s ← decay·s + (1 − decay)·g²
        p ← p − step_size·g / (√s + 10⁻⁸)

    The 10⁻⁸ may stand under the root. Return n_steps + 1 rows of (x, y): `start`, and then p after
    each step.
    """
    return stochastic_optimisers.rmsprop(_whole_gradient, start, range(n_steps), step_size, decay)


@beale_rmsprop.mistake
def weights_swapped(decay: float, **rest: Any) -> FloatArray:
    """Your weights are the wrong way round. `decay` is that of the old s."""
    return _scaled_path(old=1 - decay, new=decay, **rest)


@beale_rmsprop.mistake
def square_at_full_weight(decay: float, **rest: Any) -> FloatArray:
    """Your steps are too short. Multiply g² by 1 − decay, so that s is an average."""
    return _scaled_path(old=decay, new=1, **rest)


@beale_rmsprop.also_correct
def average_under_the_root(decay: float, **rest: Any) -> FloatArray:
    return _scaled_path(old=decay, new=1 - decay, **rest)


@from_scratch("optimisers")
@deterministic(**_on_beale(step_size=(0.02, 0.05), beta1=(0.8, 0.9), beta2=(0.99, 0.999)))
def beale_adam(
    start: FloatArray, step_size: float, beta1: float, beta2: float, n_steps: int
) -> FloatArray:
    """Minimise Beale's function by Adam, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From p = `start` and m = s = 0, take steps t = 1, …, n_steps, at least 2. Both betas lie between
    0 and 1. In each coordinate of g = ∇f(p):

        m ← beta1·m + (1 − beta1)·g          m̂ = m / (1 − beta1^t)
        s ← beta2·s + (1 − beta2)·g²         ŝ = s / (1 − beta2^t)
        p ← p − step_size·m̂ / (√ŝ + 10⁻⁸)

    The 10⁻⁸ may stand under the root. Return n_steps + 1 rows of (x, y): `start`, and then p after
    each step.
    """
    steps = range(n_steps)
    return stochastic_optimisers.adam(_whole_gradient, start, steps, step_size, beta1, beta2)


def _adam_path(
    start: FloatArray, step_size: float, beta1: float, beta2: float, powers: FloatArray
) -> FloatArray:
    """Each step corrects its averages with the betas to one of `powers`."""
    path, m, s = [start], np.zeros(2), np.zeros(2)
    for power in powers:
        g = beale.gradient(path[-1])
        m, s = m + (1 - beta1) * (g - m), s + (1 - beta2) * (g**2 - s)
        corrected = step_size * np.sqrt(1 - beta2**power) / (1 - beta1**power)
        path.append(path[-1] - corrected * m / (np.sqrt(s) + 1e-8))
    return np.array(path)


@beale_adam.mistake
def no_correction(n_steps: int, **rest: Any) -> FloatArray:
    """You step with m and s, which start too near 0. Divide each by 1 − beta^t first."""
    return _adam_path(powers=np.full(n_steps, np.inf), **rest)


@beale_adam.mistake
def correction_without_t(n_steps: int, **rest: Any) -> FloatArray:
    """You divide by 1 − beta at every step. Raise beta to the number of the step."""
    return _adam_path(powers=np.ones(n_steps), **rest)


@beale_adam.also_correct
def corrected_step_size(n_steps: int, **rest: Any) -> FloatArray:
    return _adam_path(powers=np.arange(1.0, n_steps + 1), **rest)
