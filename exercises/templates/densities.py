"""Working with densities.

Write each function's body, and check it with `fairdraw check densities.py`.
"""

import numpy as np


def transformed_density(density, inverse, inverse_derivative, y):
    """Evaluate the density of Y = g(X) at each point of the vector `y`.

    `density(x)` is the density of X. The map g is smooth, and either increasing or decreasing.
    `inverse(y)` is the x with g(x) = y, and `inverse_derivative(y)` is the derivative of `inverse`
    at y. Each of the three takes a number, or a NumPy array of them.

    `y` holds one or more possible values of Y, of either sign. Return a vector of the same length.
    """
    raise NotImplementedError


def normalising_constant(core, low, high):
    """Find the constant c that makes c·core(x) a probability density between `low` and `high`.

    `core` is smooth and not negative there. It takes a number, or a NumPy array of them. `low` is
    finite, but `high` may be `math.inf`. For full marks, cope with a tail that falls as slowly as
    1 / x².

    Return c = 1 / ∫ core to within 0.1%. You may use a library, such as `scipy.integrate.quad`.
    """
    raise NotImplementedError
