"""Working with densities."""

import math

import numpy as np
from numpy.random import Generator

from fairdraw import deterministic, example, provided, public
from fairdraw.reference import densities
from fairdraw.reference.arrays import Elementwise, FloatArray


def _exp_of_normal(rng: Generator) -> dict[str, object]:
    mean, sd = rng.uniform(-1, 1), rng.uniform(0.7, 2)

    @public
    def normal_density(x: FloatArray) -> FloatArray:
        return np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi))

    return {
        "density": normal_density,
        "inverse": np.log,
        "inverse_derivative": _reciprocal,
        "y": rng.uniform(0.2, 4, size=3).round(2),
    }


def _reciprocal_of_exponential(rng: Generator) -> dict[str, object]:
    rate = rng.uniform(0.5, 3)

    @public
    def exponential_density(x: FloatArray) -> FloatArray:
        return rate * np.exp(-rate * x)

    def minus_reciprocal_squared(y: FloatArray) -> FloatArray:
        return -1 / y**2

    return {
        "density": exponential_density,
        "inverse": _reciprocal,
        "inverse_derivative": minus_reciprocal_squared,
        "y": rng.uniform(0.2, 4, size=8).round(2),
    }


def _log_of_exponential(rng: Generator) -> dict[str, object]:
    """One point, which is negative."""
    logarithm = {"inverse": np.exp, "inverse_derivative": np.exp}
    return _reciprocal_of_exponential(rng) | logarithm | {"y": rng.uniform(-2, -0.2, 1).round(2)}


def _reciprocal(y: FloatArray) -> FloatArray:
    return 1 / y


@provided
def _decay(x: FloatArray) -> FloatArray:
    return np.exp(-x)


@provided
def _square(y: FloatArray) -> FloatArray:
    return y**2


@provided
def _double(y: FloatArray) -> FloatArray:
    return 2 * y


# The tolerance admits a derivative taken by finite differences.
@example(density=_decay, inverse=_square, inverse_derivative=_double, y=np.array([0.5, 1.0, 2.0]))
@deterministic(cases=[_exp_of_normal, _reciprocal_of_exponential, _log_of_exponential], rtol=1e-4)
def transformed_density(
    density: Elementwise, inverse: Elementwise, inverse_derivative: Elementwise, y: FloatArray
) -> FloatArray:
    """Evaluate the density of Y = g(X) at each point of the vector `y`.

    `density(x)` is the density of X. The map g is smooth, and either increasing or decreasing.
    `inverse(y)` is the x with g(x) = y, and `inverse_derivative(y)` is the derivative of `inverse`
    at y. Each of the three takes a number, or a NumPy array of them.

    `y` holds one or more possible values of Y, of either sign. Return a vector of the same length.
    """
    return densities.transformed_density(density, inverse, inverse_derivative, y)


@transformed_density.mistake
def no_jacobian(density: Elementwise, inverse: Elementwise, y: FloatArray) -> FloatArray:
    """You return the density of X at `inverse(y)`. Multiply it by |inverse_derivative(y)|."""
    return density(inverse(y))


@transformed_density.mistake
def no_absolute_value(
    density: Elementwise, inverse: Elementwise, inverse_derivative: Elementwise, y: FloatArray
) -> FloatArray:
    """Your density is negative when g decreases. Take the absolute value of the derivative."""
    return density(inverse(y)) * inverse_derivative(y)


@transformed_density.mistake
def jacobian_upside_down(
    density: Elementwise, inverse: Elementwise, inverse_derivative: Elementwise, y: FloatArray
) -> FloatArray:
    """You divide by the derivative. It is that of the inverse, not of g, so multiply by it."""
    return density(inverse(y)) / np.abs(inverse_derivative(y))


@transformed_density.also_correct
def by_differences(
    density: Elementwise, inverse: Elementwise, inverse_derivative: Elementwise, y: FloatArray
) -> FloatArray:
    step = 1e-6
    return np.array(
        [density(inverse(t)) * abs(inverse(t + step) - inverse(t)) / step for t in y.tolist()]
    )


def _hump(rng: Generator) -> dict[str, object]:
    low, width, power = round(rng.uniform(-2, 1), 1), rng.integers(2, 6), rng.uniform(1.5, 3)

    @public
    def hump(x: FloatArray) -> FloatArray:
        return 3 * (1 + x**2) ** -power

    return {"core": hump, "low": low, "high": float(low + width)}


def _long_tail(rng: Generator) -> dict[str, object]:
    power, scale = int(rng.integers(1, 4)), rng.uniform(3, 6)

    @public
    def gamma_core(x: FloatArray) -> FloatArray:
        return x**power * np.exp(-x / scale)

    return {"core": gamma_core, "low": 0.0, "high": math.inf}


def _heavy_tail(rng: Generator) -> dict[str, object]:
    """Some 0.4% of its mass lies beyond 1,000."""

    @public
    def cauchy_core(x: FloatArray) -> FloatArray:
        return 1 / (1 + x**2)

    return {"core": cauchy_core, "low": round(rng.uniform(3, 5), 1), "high": math.inf}


@example(core=_decay, low=0.0, high=2.0)
@deterministic(cases=[_hump, _long_tail], extreme=[_heavy_tail], rtol=1e-3)
def normalising_constant(core: Elementwise, low: float, high: float) -> float:
    """Find the constant c that makes c·core(x) a probability density between `low` and `high`.

    `core` is smooth and not negative there. It takes a number, or a NumPy array of them. `low` is
    finite, but `high` may be `math.inf`. For full marks, cope with a tail that falls as slowly as
    1 / x².

    Return c = 1 / ∫ core to within 0.1%. You may use a library, such as `scipy.integrate.quad`.
    """
    return densities.normalising_constant(core, low, high)


@normalising_constant.mistake
def integral_itself(core: Elementwise, low: float, high: float) -> float:
    """You return the integral of `core`. The constant is 1 divided by it."""
    return 1 / densities.normalising_constant(core, low, high)


@normalising_constant.mistake
def tail_cut_off(core: Elementwise, low: float, high: float) -> float:
    """Your constant is too large, as if the integral stopped at 10. Integrate up to `high`."""
    return densities.normalising_constant(core, low, min(high, 10))


@normalising_constant.mistake
def starts_at_zero(core: Elementwise, low: float, high: float) -> float:
    """Your integral runs from 0 over the right width. Add `low` to the points that you use."""
    return densities.normalising_constant(core, 0, high - low)


@normalising_constant.also_correct
def midpoint_rule(core: Elementwise, low: float, high: float) -> float:
    # Substituting x = tan(t) makes any range finite.
    edges, step = np.linspace(math.atan(low), math.atan(high), 2001, retstep=True)
    x = np.tan(edges[:-1] + step / 2)
    return float(1 / (step * np.sum(core(x) * (1 + x**2))))
