"""A variational autoencoder's evidence lower bound, and its gradient."""

import math
from functools import partial
from typing import Any

import numpy as np
import scipy
from numpy.random import Generator

from fairdraw import deterministic, from_scratch, in_r, preserves, unchecked
from fairdraw.exercises._model_inputs import numbers
from fairdraw.exercises._network_inputs import (
    backward_row,
    forward_row,
    normals,
    small_network,
    zeros_like,
)
from fairdraw.reference import vae
from fairdraw.reference.arrays import FloatArray
from fairdraw.reference.networks import Network, backpropagate, outputs
from fairdraw.reference.variational_mixture import normal_divergence

Gradient = tuple[FloatArray, ...]


def _autoencoder(
    rng: Generator, n: int, d: int, k: int, m: int, limit: float = 2
) -> dict[str, object]:
    return {
        "encoder": small_network(rng, d, m, 2 * k),
        "decoder": small_network(rng, k, m + 1, d),
        "sd": numbers(rng, 0.5, 0.8).item(),
        "X": numbers(rng, -limit, limit, n, d),
        "noise": normals(rng, n, k),
    }


_CASES = [partial(_autoencoder, n=2, d=2, k=1, m=2), partial(_autoencoder, n=10, d=3, k=2, m=5)]


@preserves("encoder", "decoder", "X")
@in_r(wording={"noise[i]": "noise[i, ]"})
@deterministic(
    cases=_CASES,
    extreme=[partial(_autoencoder, n=3, d=2, k=1, m=2, limit=100)],
    floor=1e-9,
    up_to_constant=("X", "noise"),
)
def vae_elbo(
    encoder: Network, decoder: Network, sd: float, X: FloatArray, noise: FloatArray
) -> float:
    """Estimate a variational autoencoder's evidence lower bound.

    A network is four NumPy arrays `(W, b, V, c)`, and maps a row x to `tanh(x @ W + b) @ V + c`.
    `W` and `V` are matrices and `b` and `c` vectors, even where there is only one output. The model
    draws a code z ~ N(0, I) of length k, and then x ~ N(decoder(z), sd²·I). The encoder maps x to
    2k numbers: the k means, and then the k logarithms of the sds, of the independent normals
    q(z | x). `X` has shape (n, d) and `noise` (n, k), where n ≥ 2 and k may be 1. Draw nothing
    yourself: row i of `X` gets the one code z = mean + exp(log_sd)·noise[i].

    Return the sum over the rows of log p(x | z) − KL(q(z | x) ‖ N(0, I)), with every constant. Use
    the exact divergence, or its estimate log q(z | x) − log p(z): either passes. For full marks,
    stay finite when x lies so far from decoder(z) that its density underflows to 0.
    """
    return vae.vae_elbo(encoder, decoder, sd, X, noise)


@vae_elbo.mistake
def divergence_added(encoder: Network, X: FloatArray, noise: FloatArray, **rest: Any) -> float:
    """Your value adds the divergence. Subtract it: it is (mean² + sd² − 1) / 2 − log_sd ≥ 0."""
    mean, log_sd, _ = vae.encode(encoder, X, noise)
    divergence = float(normal_divergence(mean, log_sd).sum())
    return vae.vae_elbo(encoder, X=X, noise=noise, **rest) + 2 * divergence


@vae_elbo.mistake
def log_variances(encoder: Network, noise: FloatArray, **rest: Any) -> float:
    """You read the encoder's last k outputs as log-variances. Here they are logs of the sds."""
    W, b, V, c = encoder
    halved = np.repeat([1, 0.5], noise.shape[1])
    return vae.vae_elbo((W, b, V * halved, c * halved), noise=noise, **rest)


@vae_elbo.mistake
def mean_decoded(noise: FloatArray, **rest: Any) -> float:
    """Your value decodes the mean of q. Decode the draw z = mean + exp(log_sd)·noise."""
    return vae.vae_elbo(noise=0 * noise, **rest)


@vae_elbo.mistake
def squared_error_alone(sd: float, X: FloatArray, **rest: Any) -> float:
    """Your log p(x | z) lacks its constant, −log(2π·sd²) / 2 for each coordinate of each row."""
    return vae.vae_elbo(sd=sd, X=X, **rest) + X.size * math.log(2 * math.pi * sd**2) / 2


@vae_elbo.convention
def sampled_divergence(
    encoder: Network, decoder: Network, sd: float, X: FloatArray, noise: FloatArray
) -> float:
    total = 0.0
    for x, row in zip(X, noise, strict=True):
        mean, log_sd = np.split(forward_row(encoder, x), 2)
        z = mean + np.exp(log_sd) * row
        total += scipy.stats.norm.logpdf(x, forward_row(decoder, z), sd).sum()
        total += np.sum(log_sd + row**2 / 2 - z**2 / 2)
    return total


@preserves("encoder", "decoder", "X")
@unchecked("that it backpropagates by hand, without finite differences or autograd")
@from_scratch("derivatives")
@in_r(wording={"noise[i]": "noise[i, ]"})
@deterministic(
    cases=_CASES,
    floor=1e-9,
    returns=(
        "encoder_dW",
        "encoder_db",
        "encoder_dV",
        "encoder_dc",
        "decoder_dW",
        "decoder_db",
        "decoder_dV",
        "decoder_dc",
    ),
)
def vae_gradient(
    encoder: Network, decoder: Network, sd: float, X: FloatArray, noise: FloatArray
) -> Gradient:
    """Compute the reparameterised gradient of a variational autoencoder's evidence lower bound.

    A network is four NumPy arrays `(W, b, V, c)`, and maps a row x to `tanh(x @ W + b) @ V + c`.
    `W` and `V` are matrices and `b` and `c` vectors, even where there is only one output. The model
    draws a code z ~ N(0, I) of length k, and then x ~ N(decoder(z), sd²·I). The encoder maps x to
    2k numbers: the k means, and then the k logarithms of the sds, of the independent normals
    q(z | x). `X` has shape (n, d) and `noise` (n, k), where n ≥ 2 and k may be 1. Draw nothing
    yourself: row i of `X` gets the one code z = mean + exp(log_sd)·noise[i].

    The bound is the sum over the rows of log p(x | z) − KL(q(z | x) ‖ N(0, I)). Differentiate it by
    backpropagation, with `noise` held fixed. You may use the exact divergence, or its estimate
    log q(z | x) − log p(z), differentiated in full or through z alone.

    Return one tuple of eight arrays: the derivatives in the encoder's W, b, V and c, and then in
    the decoder's, each with the shape of its parameter.
    """
    d_encoder, d_decoder = vae.vae_gradient(encoder, decoder, sd, X, noise)
    return *d_encoder, *d_decoder


def _code_slopes(
    decoder: Network, sd: float, X: FloatArray, Z: FloatArray
) -> tuple[Network, FloatArray]:
    """The derivatives of Σ log p(x | z) in the decoder and in the codes."""
    return backpropagate(decoder, Z, (X - outputs(decoder, Z)) / sd**2)


def _encoder_slopes(
    encoder: Network, X: FloatArray, d_mean: FloatArray, d_log_sd: FloatArray
) -> Network:
    return backpropagate(encoder, X, np.hstack([d_mean, d_log_sd]))[0]


@vae_gradient.mistake
def divergence_left_out(
    encoder: Network, decoder: Network, sd: float, X: FloatArray, noise: FloatArray
) -> Gradient:
    """Your encoder's gradient leaves out the divergence, which depends on mean and log_sd too."""
    mean, _, Z = vae.encode(encoder, X, noise)
    d_decoder, dZ = _code_slopes(decoder, sd, X, Z)
    return *_encoder_slopes(encoder, X, dZ, dZ * (Z - mean)), *d_decoder


@vae_gradient.mistake
def code_held_fixed(encoder: Network, X: FloatArray, noise: FloatArray, **rest: Any) -> Gradient:
    """Your encoder's gradient is the divergence's alone. Pass log p(x | z) back through z too."""
    mean, log_sd, Z = vae.encode(encoder, X, noise)
    d_decoder, _ = _code_slopes(X=X, Z=Z, **rest)
    return *_encoder_slopes(encoder, X, -mean, 1 - np.exp(2 * log_sd)), *d_decoder


@vae_gradient.mistake
def noise_not_scaled(encoder: Network, X: FloatArray, noise: FloatArray, **rest: Any) -> Gradient:
    """You take the slope of z in log_sd to be the noise. It is exp(log_sd)·noise."""
    mean, log_sd, Z = vae.encode(encoder, X, noise)
    d_decoder, dZ = _code_slopes(X=X, Z=Z, **rest)
    return *_encoder_slopes(encoder, X, dZ - mean, dZ * noise + 1 - np.exp(2 * log_sd)), *d_decoder


@vae_gradient.also_correct
def row_by_row(
    encoder: Network, decoder: Network, sd: float, X: FloatArray, noise: FloatArray
) -> Gradient:
    d_encoder, d_decoder = zeros_like(encoder), zeros_like(decoder)
    for x, row in zip(X, noise, strict=True):
        mean, log_sd = np.split(forward_row(encoder, x), 2)
        spread = np.exp(log_sd)
        z = mean + spread * row
        dz = backward_row(decoder, z, (x - forward_row(decoder, z)) / sd**2, d_decoder)
        d_spread = dz * row - spread + 1 / spread
        backward_row(encoder, x, np.append(dz - mean, d_spread * spread), d_encoder)
    return *d_encoder, *d_decoder


@vae_gradient.convention
def of_the_sampled_divergence(
    encoder: Network, decoder: Network, sd: float, X: FloatArray, noise: FloatArray
) -> Gradient:
    mean, _, Z = vae.encode(encoder, X, noise)
    d_decoder, dZ = _code_slopes(decoder, sd, X, Z)
    return *_encoder_slopes(encoder, X, dZ - Z, (dZ - Z) * (Z - mean) + 1), *d_decoder


@vae_gradient.convention
def through_the_code_alone(
    encoder: Network, decoder: Network, sd: float, X: FloatArray, noise: FloatArray
) -> Gradient:
    mean, log_sd, Z = vae.encode(encoder, X, noise)
    d_decoder, dZ = _code_slopes(decoder, sd, X, Z)
    dZ += noise / np.exp(log_sd) - Z
    return *_encoder_slopes(encoder, X, dZ, dZ * (Z - mean)), *d_decoder
