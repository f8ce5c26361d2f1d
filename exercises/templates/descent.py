"""Optimisation with the whole gradient.

Write each function's body, and check it with `fairdraw check descent.py`.
"""

import numpy as np


def gradient_descent(gradient, x0, step_size, n_steps):
    """Minimise a function by gradient descent, and return the path.

    `x0` is a NumPy array of shape (d,), and `gradient(x)` returns one. Starting from x = x0, do
    this `n_steps` times:

        x ← x − step_size · gradient(x)

    Return an array of shape (n_steps + 1, d): `x0`, and then x after each step. Either d or
    `n_steps` may be 1. For full marks, take every step even where x has stopped moving.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def nesterov(gradient, x0, step_size, momentum, n_steps):
    """Minimise a function by Nesterov's accelerated gradient, and return the path.

    `x0` is a NumPy array of shape (d,), and `gradient(x)` returns one. Starting from x = x0 and a
    velocity v = 0, do this `n_steps` times:

        v ← momentum · v − step_size · gradient(x + momentum · v)
        x ← x + v

    Return an array of shape (n_steps + 1, d): `x0`, and then x after each step. Either d or
    `n_steps` may be 1, and 0 ≤ momentum < 1. For full marks, take every step even where x has
    stopped moving.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def projected_gradient(gradient, project, x0, step_size, n_steps):
    """Minimise a function over a convex set by projected gradient descent, and return the path.

    `x0` is a NumPy array of shape (d,) that lies in the set, perhaps on its edge. `gradient(x)`
    returns the gradient at x, and `project(x)` the point of the set that is nearest to x. Starting
    from x = x0, do this `n_steps` times:

        x ← project(x − step_size · gradient(x))

    Return an array of shape (n_steps + 1, d): `x0`, and then x after each step. For full marks,
    take every step even where x has stopped moving.
    """
    raise NotImplementedError
