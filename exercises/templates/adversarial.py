"""A generative adversarial network's two losses, and their gradients.

Write each function's body, and check it with `fairdraw check adversarial.py`.
"""

import numpy as np


def gan_losses(generator, discriminator, X, noise):
    """Compute the two losses of a generative adversarial network.

    A network is four NumPy arrays `(W, b, V, c)`, and maps a row x to `tanh(x @ W + b) @ V + c`.
    `W` and `V` are matrices and `b` and `c` vectors, even where there is only one output. The
    generator maps each row of `noise`, of shape (m, k), to a fake point. `X`, of shape (n, d),
    holds the real ones. Here m and n are at least 2 and may differ, and k and d may be 1. The
    discriminator has one output η, and D(x) = 1 / (1 + exp(−η)) is its probability that x is real.

    Return `(discriminator_loss, generator_loss)`. The first is −mean log D(real) − mean log(1 −
    D(fake)), with each mean over its own points. The second is −mean log D(fake); the minimax loss,
    mean log(1 − D(fake)), passes too. For full marks, stay accurate when η is around ±800.

    Leave `generator`, `discriminator` and `X` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def gan_discriminator_gradient(discriminator, X, fakes):
    """Compute the gradient of a discriminator's loss, by backpropagation.

    `discriminator` is four NumPy arrays `(W, b, V, c)`, of shapes (d, h), (h,), (h, 1) and (1,). It
    maps a row x to η = `tanh(x @ W + b) @ V + c`, and D(x) = 1 / (1 + exp(−η)) is its probability
    that x is real. `X`, of shape (n, d), holds real points, and `fakes` has shape (m, d). Here m
    and n are at least 2 and may differ, and d may be 1. The loss is −mean log D(real) − mean
    log(1 − D(fake)), with each mean over its own points.

    Return `(dW, db, dV, dc)`, the loss's derivatives, each with the shape of its parameter.

    Leave `discriminator` and `X` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made numerical derivatives
    (`scipy.differentiate`, `scipy.optimize.approx_fprime` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError


def gan_generator_gradient(generator, discriminator, noise):
    """Compute the gradient of a generator's loss, by backpropagation through the discriminator.

    A network is four NumPy arrays `(W, b, V, c)`, and maps a row x to `tanh(x @ W + b) @ V + c`.
    `W` and `V` are matrices and `b` and `c` vectors, even where there is only one output. The
    generator maps each row of `noise`, of shape (m, k), to a fake point. Here m is at least 2, and
    k may be 1. The discriminator has one output η, and D(x) = 1 / (1 + exp(−η)) is its probability
    that x is real. The generator's loss is −mean log D(fake); the minimax loss, mean
    log(1 − D(fake)), passes too.

    Return `(dW, db, dV, dc)`, the loss's derivatives in the generator's parameters, each with the
    shape of its parameter.

    Leave `generator` and `discriminator` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made numerical derivatives
    (`scipy.differentiate`, `scipy.optimize.approx_fprime` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError
