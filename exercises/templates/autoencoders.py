"""A variational autoencoder's evidence lower bound, and its gradient.

Write each function's body, and check it with `fairdraw check autoencoders.py`.
"""

import numpy as np


def vae_elbo(encoder, decoder, sd, X, noise):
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

    Leave `encoder`, `decoder` and `X` unchanged: the caller still needs them.
    """
    raise NotImplementedError


def vae_gradient(encoder, decoder, sd, X, noise):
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

    Leave `encoder`, `decoder` and `X` unchanged: the caller still needs them.

    Write the method yourself: a library's ready-made numerical derivatives
    (`scipy.differentiate`, `scipy.optimize.approx_fprime` and the like) are refused. Helpers,
    such as linear algebra, special functions and densities, are allowed.
    """
    raise NotImplementedError
