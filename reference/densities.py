"""Working with densities: changing the variable, and finding the constant."""

import numpy as np

from fairdraw.reference._arguments import require_interval, require_that
from fairdraw.reference.arrays import Elementwise, FloatArray


def transformed_density(
    density: Elementwise, inverse: Elementwise, inverse_derivative: Elementwise, y: FloatArray
) -> FloatArray:
    """The density of Y = g(X) for a monotone g with inverse h: f(h(y))·|h′(y)|."""
    return density(inverse(y)) * np.abs(inverse_derivative(y))


def normalising_constant(core: Elementwise, low: float, high: float) -> float:
    """The c that makes c·core a density on (low, high): 1 / ∫ core, by adaptive quadrature."""
    from scipy.integrate import quad

    require_interval(low, high)
    integral, _ = quad(core, low, high, epsabs=0)  # A core may be tiny: ask for relative accuracy.
    require_that(0 < integral < np.inf, "core must have a positive, finite integral")
    return float(1 / integral)
