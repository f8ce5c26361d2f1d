"""Optimisation from one batch of the data at a time.

Write each function's body, and check it with `fairdraw check stochastic_descent.py`.
"""

import numpy as np


def sgd(gradient, x0, batches, step_size, decay):
    """Minimise a loss by stochastic gradient descent, and return the path.

    `x0` is a NumPy array of shape (d,), and so is `gradient(x, batch)`, the gradient of the mean
    loss over one batch. `batches` holds T batches: use each once, in order. Starting from x = x0,
    step t = 1, …, T is

        x ← x − step_size / t^decay · gradient(x, batches[t − 1])

    Return an array of shape (T + 1, d): `x0`, and then x after each step. T may be 1, and `decay`
    lies between ½ and 1.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def adagrad(gradient, x0, batches, step_size, epsilon):
    """Minimise a loss by AdaGrad, and return the path.

    `x0` is a NumPy array of shape (d,), and so is `gradient(x, batch)`, the gradient of the mean
    loss over one batch. `batches` holds T batches: use each once, in order. Starting from x = x0
    and G = 0, each step takes g = gradient(x, batch) and then, coordinate by coordinate,

        G ← G + g²
        x ← x − step_size · g / (√G + epsilon)

    Dividing by √(G + epsilon) instead is accepted too.

    Return an array of shape (T + 1, d): `x0`, and then x after each step. T may be 1, and `epsilon`
    is positive.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def rmsprop(gradient, x0, batches, step_size, beta, epsilon):
    """Minimise a loss by RMSprop, and return the path.

    `x0` is a NumPy array of shape (d,), and so is `gradient(x, batch)`, the gradient of the mean
    loss over one batch. `batches` holds T batches: use each once, in order. Starting from x = x0
    and v = 0, each step takes g = gradient(x, batch) and then, coordinate by coordinate,

        v ← beta · v + (1 − beta) · g²
        x ← x − step_size · g / (√v + epsilon)

    Dividing by √(v + epsilon) instead is accepted too.

    Return an array of shape (T + 1, d): `x0`, and then x after each step. T may be 1, 0 < beta < 1,
    and `epsilon` is positive.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError


def adam(gradient, x0, batches, step_size, beta1, beta2, epsilon):
    """Minimise a loss by Adam, and return the path.

    `x0` is a NumPy array of shape (d,), and so is `gradient(x, batch)`, the gradient of the mean
    loss over one batch. `batches` holds T batches: use each once, in order. Starting from x = x0
    and m = v = 0, step t = 1, …, T takes g = gradient(x, batch) and then, coordinate by coordinate,

        m ← beta1 · m + (1 − beta1) · g          m̂ = m / (1 − beta1^t)
        v ← beta2 · v + (1 − beta2) · g²         v̂ = v / (1 − beta2^t)
        x ← x − step_size · m̂ / (√v̂ + epsilon)

    Dividing by √(v̂ + epsilon) instead is accepted too.

    Return an array of shape (T + 1, d): `x0`, and then x after each step. T may be 1, both betas
    lie between 0 and 1, and `epsilon` is positive.

    Write the method yourself: a library's ready-made optimisers (`scipy.optimize`,
    `torch.optim` and the like) are refused. Helpers, such as linear algebra, special functions
    and densities, are allowed.
    """
    raise NotImplementedError
