"""Six optimisers on Beale's function.

Write each function's body, and check it with `fairdraw check beale.py`.
"""

import numpy as np


def beale_descent(start, step_size, n_steps):
    """Minimise Beale's function by gradient descent, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From the point p = `start`, take `n_steps` steps p ← p − step_size·∇f(p). There are at least 2,
    and they are small enough to be stable.

    Return n_steps + 1 rows of (x, y): `start`, and then p after each step.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def beale_momentum(start, step_size, momentum, n_steps):
    """Minimise Beale's function by gradient descent with momentum, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From p = `start` and v = 0, take `n_steps` steps, at least 2, with 0 < momentum < 1:

        v ← momentum·v − step_size·∇f(p)
        p ← p + v

    Return n_steps + 1 rows of (x, y): `start`, and then p after each step.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def beale_nesterov(start, step_size, momentum, n_steps):
    """Minimise Beale's function by Nesterov's accelerated gradient, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From p = `start` and v = 0, take `n_steps` steps, at least 2, with 0 < momentum < 1:

        v ← momentum·v − step_size·∇f(p + momentum·v)
        p ← p + v

    Return n_steps + 1 rows of (x, y): `start`, and then p after each step.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def beale_adagrad(start, step_size, n_steps):
    """Minimise Beale's function by AdaGrad, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From p = `start` and s = 0, take `n_steps` steps, at least 2. In each coordinate of g = ∇f(p):

        s ← s + g²
        p ← p − step_size·g / (√s + 10⁻⁸)

    The 10⁻⁸ may stand under the root. Return n_steps + 1 rows of (x, y): `start`, and then p after
    each step.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def beale_rmsprop(start, step_size, decay, n_steps):
    """Minimise Beale's function by RMSprop, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From p = `start` and s = 0, take `n_steps` steps, at least 2, with 0 < decay < 1. In each
    coordinate of g = ∇f(p):

        s ← decay·s + (1 − decay)·g²
        p ← p − step_size·g / (√s + 10⁻⁸)

    The 10⁻⁸ may stand under the root. Return n_steps + 1 rows of (x, y): `start`, and then p after
    each step.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def beale_adam(start, step_size, beta1, beta2, n_steps):
    """Minimise Beale's function by Adam, and return the path.

        f(x, y) = (1.5 − x + x·y)² + (2.25 − x + x·y²)² + (2.625 − x + x·y³)²

    From p = `start` and m = s = 0, take steps t = 1, …, n_steps, at least 2. Both betas lie between
    0 and 1. In each coordinate of g = ∇f(p):

        m ← beta1·m + (1 − beta1)·g          m̂ = m / (1 − beta1^t)
        s ← beta2·s + (1 − beta2)·g²         ŝ = s / (1 − beta2^t)
        p ← p − step_size·m̂ / (√ŝ + 10⁻⁸)

    The 10⁻⁸ may stand under the root. Return n_steps + 1 rows of (x, y): `start`, and then p after
    each step.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError
