"""A generative adversarial network (Goodfellow and others, 2014).

The generator maps each row of standard normal `noise` to a fake. The discriminator's one output is
the log-odds that a point is real, so D(x) is its sigmoid. Each network descends its own loss:

    discriminator:  −mean log D(real) − mean log(1 − D(fake))
    generator:      −mean log D(fake)

The generator's loss in the original minimax game, mean log(1 − D(fake)), has the same equilibrium.
But it saturates: its gradient vanishes just when the fakes are poor.
"""

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.reference._arguments import require_integer, require_shape, require_that
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.networks import (
    Network,
    backpropagate,
    outputs,
    random_network,
    require_network,
    train,
)


def gan_losses(
    generator: Network,
    discriminator: Network,
    X: FloatArray,
    noise: FloatArray,
    *,
    minimax: bool = False,
) -> tuple[float, float]:
    """The discriminator's loss and the generator's."""
    fakes = _fakes(generator, noise)
    _require_samples(discriminator, X, fakes)
    real, fake = outputs(discriminator, X), outputs(discriminator, fakes)
    log_accepted, log_exposed = special.log_expit(real).mean(), special.log_expit(-fake).mean()
    generator_loss = log_exposed if minimax else -special.log_expit(fake).mean()
    return float(-log_accepted - log_exposed), float(generator_loss)


def gan_discriminator_gradient(discriminator: Network, X: FloatArray, fakes: FloatArray) -> Network:
    """The gradient of the discriminator's loss, whose slope in a log-odds is D − 1 or D."""
    _require_samples(discriminator, X, fakes)
    d_real = -special.expit(-outputs(discriminator, X)) / len(X)
    d_fake = special.expit(outputs(discriminator, fakes)) / len(fakes)
    return backpropagate(discriminator, np.vstack([X, fakes]), np.vstack([d_real, d_fake]))[0]


def gan_generator_gradient(
    generator: Network, discriminator: Network, noise: FloatArray, *, minimax: bool = False
) -> Network:
    """The gradient of the generator's loss, passed back through the discriminator."""
    fakes = _fakes(generator, noise)
    require_network(fakes.shape[1], 1, discriminator=discriminator)
    log_odds = outputs(discriminator, fakes)
    d_log_odds = -special.expit(log_odds if minimax else -log_odds) / len(noise)
    _, d_fakes = backpropagate(discriminator, fakes, d_log_odds)
    return backpropagate(generator, noise, d_fakes)[0]


def fit_gan(
    X: FloatArray,
    n_latent: int,
    rng: Generator,
    *,
    n_hidden: int = 8,
    n_steps: int = 3000,
    batch_size: int = 64,
    step_size: float = 0.003,
) -> tuple[Network, Network]:
    """A generator and a discriminator, stepped together. The defaults suit data of scale near 1."""
    require_shape((None, None), X=X)
    require_integer(1, n_latent=n_latent)

    def gradient(networks: list[Network], rows: FloatArray) -> list[Network]:
        generator, discriminator = networks
        noise = rng.standard_normal((len(rows), n_latent))
        return [
            gan_generator_gradient(generator, discriminator, noise),
            gan_discriminator_gradient(discriminator, rows, outputs(generator, noise)),
        ]

    # A much wider discriminator keeps the fakes from collapsing, and less momentum damps circling.
    d = np.shape(X)[1]
    start = random_network(n_latent, n_hidden, d, rng), random_network(d, 8 * n_hidden, 1, rng)
    generator, discriminator = train(gradient, start, X, rng, n_steps, batch_size, step_size, 0.5)
    return generator, discriminator


def sample_gan(generator: Network, size: int, rng: Generator) -> FloatArray:
    """`size` fakes, one per row."""
    require_network(None, None, generator=generator)
    require_integer(0, size=size)
    return outputs(generator, rng.standard_normal((size, len(generator[0]))))


def _fakes(generator: Network, noise: FloatArray) -> FloatArray:
    require_shape((None, None), noise=noise)
    require_that(len(noise) > 0, "noise must have at least one row")
    require_network(np.shape(noise)[1], None, generator=generator)
    return outputs(generator, noise)


def _require_samples(discriminator: Network, X: FloatArray, fakes: FloatArray) -> None:
    require_shape((None, None), fakes=fakes)
    require_shape((None, np.shape(fakes)[1]), X=X)
    require_that(len(X) > 0 and len(fakes) > 0, "X and fakes must each have at least one row")
    require_network(np.shape(X)[1], 1, discriminator=discriminator)
