"""A generative adversarial network's two losses, and their gradients."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import deterministic, from_scratch, preserves, unchecked
from fairdraw.exercises._model_inputs import numbers
from fairdraw.exercises._network_inputs import (
    backward_row,
    forward_row,
    normals,
    small_network,
    zeros_like,
)
from fairdraw.reference import gan
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.networks import Network, backpropagate, outputs

Losses = tuple[float, float]


def _game(rng: Generator, n: int, d: int, k: int, m: int) -> dict[str, object]:
    return {
        "generator": small_network(rng, k, m, d),
        "discriminator": small_network(rng, d, m + 1, 1),
        "X": numbers(rng, -2, 2, n, d),
        "noise": normals(rng, n + 1, k),
    }


def _confident(rng: Generator) -> dict[str, object]:
    """Log-odds near ±800, of either sign on both the real points and the fakes."""
    W, b, c = numbers(rng, 1, 1.5, 1, 1), np.zeros(1), numbers(rng, -0.2, 0.2, 1)
    return {
        "generator": (W, b, numbers(rng, 3, 4, 1, 1), c),
        "discriminator": (W, b, numbers(rng, 800, 820, 1, 1), c),
        "X": np.array([[3.0], [-3.5]]),
        "noise": np.array([[2.0], [-1.5], [1.8]]),
    }


_CASES = [partial(_game, n=2, d=2, k=1, m=2), partial(_game, n=10, d=3, k=2, m=4)]


@preserves("generator", "discriminator", "X")
@deterministic(
    cases=_CASES, extreme=[_confident], floor=1e-9, returns=("discriminator_loss", "generator_loss")
)
def gan_losses(
    generator: Network, discriminator: Network, X: FloatArray, noise: FloatArray
) -> Losses:
    """Compute the two losses of a generative adversarial network.

    A network is four NumPy arrays `(W, b, V, c)`, and maps a row x to `tanh(x @ W + b) @ V + c`.
    `W` and `V` are matrices and `b` and `c` vectors, even where there is only one output. The
    generator maps each row of `noise`, of shape (m, k), to a fake point. `X`, of shape (n, d),
    holds the real ones. Here m and n are at least 2 and may differ, and k and d may be 1. The
    discriminator has one output η, and D(x) = 1 / (1 + exp(−η)) is its probability that x is real.

    Return `(discriminator_loss, generator_loss)`. The first is −mean log D(real) − mean log(1 −
    D(fake)), with each mean over its own points. The second is −mean log D(fake); the minimax loss,
    mean log(1 − D(fake)), passes too. For full marks, stay accurate when η is around ±800.
    """
    return gan.gan_losses(generator, discriminator, X, noise)


@gan_losses.mistake
def labels_swapped(discriminator: Network, **rest: Any) -> Losses:
    """Your losses take D for the probability of a fake. It is that of a real point."""
    W, b, V, c = discriminator
    return gan.gan_losses(discriminator=(W, b, -V, -c), **rest)


@gan_losses.mistake
def one_pooled_mean(
    generator: Network, discriminator: Network, X: FloatArray, noise: FloatArray
) -> Losses:
    """Your discriminator's loss is one mean over all the points. Add a real and a fake mean."""
    real, fake = outputs(discriminator, X), outputs(discriminator, outputs(generator, noise))
    pooled = np.logaddexp(0, np.vstack([-real, fake])).mean()
    return pooled, gan.gan_losses(generator, discriminator, X, noise)[1]


@gan_losses.mistake
def generator_helps(**rest: Any) -> Losses:
    """Your generator's loss is −mean log(1 − D(fake)), which falls when its fakes are exposed."""
    first, second = gan.gan_losses(minimax=True, **rest)
    return first, -second


@gan_losses.also_correct
def point_by_point(
    generator: Network, discriminator: Network, X: FloatArray, noise: FloatArray
) -> Losses:
    def softplus(a: float) -> float:
        return max(a, 0) + math.log1p(math.exp(-abs(a)))

    first = second = 0.0
    for x in X:
        first += softplus(-forward_row(discriminator, x)[0]) / len(X)
    for z in noise:
        eta = forward_row(discriminator, forward_row(generator, z))[0]
        first += softplus(eta) / len(noise)
        second += softplus(-eta) / len(noise)
    return first, second


@gan_losses.convention
def minimax_loss(
    generator: Network, discriminator: Network, X: FloatArray, noise: FloatArray
) -> Losses:
    return gan.gan_losses(generator, discriminator, X, noise, minimax=True)


def _samples(rng: Generator, n: int, d: int, m: int) -> dict[str, object]:
    X, fakes = numbers(rng, -2, 2, n, d), normals(rng, n + 1, d)
    return {"discriminator": small_network(rng, d, m, 1), "X": X, "fakes": fakes}


@preserves("discriminator", "X")
@unchecked("that it backpropagates by hand, without finite differences or autograd")
@from_scratch("derivatives")
@deterministic(
    cases=[partial(_samples, n=2, d=1, m=2), partial(_samples, n=10, d=3, m=4)],
    floor=1e-9,
    returns=("dW", "db", "dV", "dc"),
)
def gan_discriminator_gradient(discriminator: Network, X: FloatArray, fakes: FloatArray) -> Network:
    """Compute the gradient of a discriminator's loss, by backpropagation.

    `discriminator` is four NumPy arrays `(W, b, V, c)`, of shapes (d, h), (h,), (h, 1) and (1,). It
    maps a row x to η = `tanh(x @ W + b) @ V + c`, and D(x) = 1 / (1 + exp(−η)) is its probability
    that x is real. `X`, of shape (n, d), holds real points, and `fakes` has shape (m, d). Here m
    and n are at least 2 and may differ, and d may be 1. The loss is −mean log D(real) − mean
    log(1 − D(fake)), with each mean over its own points.

    Return `(dW, db, dV, dc)`, the loss's derivatives, each with the shape of its parameter.
    """
    return gan.gan_discriminator_gradient(discriminator, X, fakes)


@gan_discriminator_gradient.mistake
def of_the_objective(discriminator: Network, X: FloatArray, fakes: FloatArray) -> Network:
    """Your gradient is that of what the discriminator maximises. The loss is its negative."""
    dW, db, dV, dc = gan.gan_discriminator_gradient(discriminator, X, fakes)
    return -dW, -db, -dV, -dc


def _errors(discriminator: Network, points: FloatArray, n_real: int) -> FloatArray:
    """D less the label, where the first `n_real` points are real."""
    errors: FloatArray = special.expit(outputs(discriminator, points))
    errors[:n_real] -= 1
    return errors


@gan_discriminator_gradient.mistake
def of_the_sums(discriminator: Network, X: FloatArray, fakes: FloatArray) -> Network:
    """Your gradient sums over the points. Divide the real part by n, and the fake part by m."""
    points = np.vstack([X, fakes])
    return backpropagate(discriminator, points, _errors(discriminator, points, len(X)))[0]


@gan_discriminator_gradient.mistake
def one_batch_size(discriminator: Network, X: FloatArray, fakes: FloatArray) -> Network:
    """Your gradient divides both parts by the number of real points. The fakes have their own."""
    points = np.vstack([X, fakes])
    return backpropagate(discriminator, points, _errors(discriminator, points, len(X)) / len(X))[0]


@gan_discriminator_gradient.also_correct
def label_by_label(discriminator: Network, X: FloatArray, fakes: FloatArray) -> Network:
    total = zeros_like(discriminator)
    for label, points in (1, X), (0, fakes):
        for x in points:
            D = 1 / (1 + np.exp(-forward_row(discriminator, x)))
            backward_row(discriminator, x, (D - label) / len(points), total)
    return total


def _players(rng: Generator, n: int, d: int, k: int, m: int) -> dict[str, object]:
    return {name: value for name, value in _game(rng, n, d, k, m).items() if name != "X"}


@preserves("generator", "discriminator")
@unchecked("that it backpropagates by hand, without finite differences or autograd")
@from_scratch("derivatives")
@deterministic(
    cases=[partial(_players, n=1, d=2, k=1, m=2), partial(_players, n=10, d=3, k=2, m=4)],
    floor=1e-9,
    returns=("dW", "db", "dV", "dc"),
)
def gan_generator_gradient(
    generator: Network, discriminator: Network, noise: FloatArray
) -> Network:
    """Compute the gradient of a generator's loss, by backpropagation through the discriminator.

    A network is four NumPy arrays `(W, b, V, c)`, and maps a row x to `tanh(x @ W + b) @ V + c`.
    `W` and `V` are matrices and `b` and `c` vectors, even where there is only one output. The
    generator maps each row of `noise`, of shape (m, k), to a fake point. Here m is at least 2, and
    k may be 1. The discriminator has one output η, and D(x) = 1 / (1 + exp(−η)) is its probability
    that x is real. The generator's loss is −mean log D(fake); the minimax loss, mean
    log(1 − D(fake)), passes too.

    Return `(dW, db, dV, dc)`, the loss's derivatives in the generator's parameters, each with the
    shape of its parameter.
    """
    return gan.gan_generator_gradient(generator, discriminator, noise)


@gan_generator_gradient.mistake
def labelled_as_fake(generator: Network, discriminator: Network, noise: FloatArray) -> Network:
    """Your gradient is that of −mean log(1 − D(fake)), which helps the discriminator."""
    dW, db, dV, dc = gan.gan_generator_gradient(generator, discriminator, noise, minimax=True)
    return -dW, -db, -dV, -dc


@gan_generator_gradient.mistake
def hidden_slope_skipped(generator: Network, discriminator: Network, noise: FloatArray) -> Network:
    """Your gradient passes back through the discriminator without the slope 1 − h² of its tanh."""
    W, _, V, _ = discriminator
    errors = _errors(discriminator, outputs(generator, noise), len(noise))
    return backpropagate(generator, noise, errors @ V.T @ W.T / len(noise))[0]


@gan_generator_gradient.also_correct
def fake_by_fake(generator: Network, discriminator: Network, noise: FloatArray) -> Network:
    total = zeros_like(generator)
    for z in noise:
        x = forward_row(generator, z)
        D = 1 / (1 + np.exp(-forward_row(discriminator, x)))
        dx = backward_row(discriminator, x, (D - 1) / len(noise), zeros_like(discriminator))
        backward_row(generator, z, dx, total)
    return total


@gan_generator_gradient.convention
def minimax_gradient(generator: Network, discriminator: Network, noise: FloatArray) -> Network:
    return gan.gan_generator_gradient(generator, discriminator, noise, minimax=True)
