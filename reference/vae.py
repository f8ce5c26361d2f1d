"""A variational autoencoder (Kingma and Welling, 2014).

The model draws a code z ~ N(0, I) of length k, and then x ~ N(decoder(z), sd²·I). The encoder maps
x to the k means and then the k log-sds of a normal approximation q(z | x). For each row x,

    log p(x) ≥ E[log p(x | z)] − KL(q(z | x) ‖ N(0, I)).

The divergence is exact. The expectation takes one draw, z = mean + exp(log_sd)·ε, where ε is the
matching row of `noise`; with ε held fixed, that is a smooth function of both networks.
"""

import numpy as np
from numpy.random import Generator

from fairdraw.reference._arguments import require_integer, require_positive, require_shape
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.flows import standard_normal_log_density
from fairdraw.reference.networks import (
    Network,
    backpropagate,
    outputs,
    random_network,
    require_network,
    train,
)
from fairdraw.reference.variational_mixture import normal_divergence


def encode(
    encoder: Network, X: FloatArray, noise: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The means and log-sds of q(z | x), and the codes drawn from it, each of shape (n, k)."""
    mean, log_sd = np.hsplit(outputs(encoder, X), 2)
    return mean, log_sd, mean + np.exp(log_sd) * noise


def vae_elbo(
    encoder: Network, decoder: Network, sd: float, X: FloatArray, noise: FloatArray
) -> float:
    """An unbiased estimate of the bound, summed over the rows."""
    _require_autoencoder(encoder, decoder, sd, X, noise)
    mean, log_sd, Z = encode(encoder, X, noise)
    residuals = (X - outputs(decoder, Z)) / sd
    fit = standard_normal_log_density(residuals).sum() - np.size(X) * np.log(sd)
    return float(fit - normal_divergence(mean, log_sd).sum())


def vae_gradient(
    encoder: Network, decoder: Network, sd: float, X: FloatArray, noise: FloatArray
) -> tuple[Network, Network]:
    """The derivatives of `vae_elbo` in the encoder and in the decoder."""
    _require_autoencoder(encoder, decoder, sd, X, noise)
    mean, log_sd, Z = encode(encoder, X, noise)
    d_decoder, dZ = backpropagate(decoder, Z, (X - outputs(decoder, Z)) / sd**2)
    d_mean = dZ - mean
    d_log_sd = dZ * np.exp(log_sd) * noise - np.expm1(2 * log_sd)
    d_encoder, _ = backpropagate(encoder, X, np.hstack([d_mean, d_log_sd]))
    return d_encoder, d_decoder


def fit_vae(
    X: FloatArray,
    n_latent: int,
    sd: float,
    rng: Generator,
    *,
    n_hidden: int = 16,
    n_steps: int = 3000,
    batch_size: int = 64,
    step_size: float = 0.01,
) -> tuple[Network, Network]:
    """An encoder and a decoder that maximise the ELBO. The defaults suit data of scale near 1."""
    require_shape((None, None), X=X)
    require_integer(1, n_latent=n_latent)

    def gradient(networks: list[Network], rows: FloatArray) -> list[Network]:
        noise = rng.standard_normal((len(rows), n_latent))
        uphill = vae_gradient(networks[0], networks[1], sd, rows, noise)
        return [(-dW, -db, -dV, -dc) for dW, db, dV, dc in uphill]

    d = np.shape(X)[1]
    start = (
        random_network(d, n_hidden, 2 * n_latent, rng),
        random_network(n_latent, n_hidden, d, rng),
    )
    encoder, decoder = train(gradient, start, X, rng, n_steps, batch_size, step_size)
    return encoder, decoder


def sample_vae(decoder: Network, sd: float, size: int, rng: Generator) -> FloatArray:
    """`size` draws from the model, one per row."""
    require_network(None, None, decoder=decoder)
    require_positive(sd=sd)
    require_integer(0, size=size)
    return rng.normal(outputs(decoder, rng.standard_normal((size, len(decoder[0])))), sd)


def _require_autoencoder(
    encoder: Network, decoder: Network, sd: float, X: FloatArray, noise: FloatArray
) -> None:
    require_positive(sd=sd)
    require_shape((None, None), X=X)
    require_shape((len(X), None), noise=noise)
    d, k = np.shape(X)[1], np.shape(noise)[1]
    require_network(d, 2 * k, encoder=encoder)
    require_network(k, d, decoder=decoder)
