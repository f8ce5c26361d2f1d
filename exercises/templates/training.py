"""Training flows and a VAE in PyTorch.

Write each function's body, and check it with `fairdraw check training.py`.
"""

import numpy as np


class PlanarFlow:
    """Train a planar flow on a banana, until its KL divergence is at most 0.15.

    Under the target p, x₁ is N(0, 1), and x₂ given x₁ is N(x₁²/2, 0.5²). The flow f carries
    z ~ N(0, I) to x = f(z), whose law is q. Minimise KL(q ‖ p), which the best normal law leaves at
    0.32. Each layer is z + u·tanh(w·z + b), and must stay invertible: keep w·u above −1. You may
    add a layer that scales and shifts each coordinate. Sizes and the optimiser are yours to choose,
    and a few seconds of training are enough.

    - `PlanarFlow()`
    - `fit(log_density, rng)`: Train the flow. `log_density` gives log p for each row of a
      matrix with two columns.
    - `forward(z)`: Return `(x, log_det)`: f of each row of `z`, and log |det ∂f/∂z| there.

    Your class is used like this:

        flow = PlanarFlow()
        flow.fit(log_density, rng)
        return flow.forward(z)

    You get `z` as a torch tensor, in single precision.
    """

    def __init__(self):
        raise NotImplementedError

    def fit(self, log_density, rng):
        raise NotImplementedError

    def forward(self, z):
        raise NotImplementedError


class NICE:
    """Train a NICE flow on a banana, until its KL divergence is at most 0.1.

    Under the target p, x₁ is N(0, 1), and x₂ given x₁ is N(x₁²/2, 0.5²). The flow f carries
    z ~ N(0, I) to x = f(z), whose law is q. Minimise KL(q ‖ p). Each coupling layer adds to one
    coordinate a learnt function of the other, and they take turns. One more layer multiplies each
    coordinate by a learnt constant, so the determinant is the same everywhere. Sizes and the
    optimiser are yours to choose, and a few seconds of training are enough.

    - `NICE()`
    - `fit(log_density, rng)`: Train the flow. `log_density` gives log p for each row of a
      matrix with two columns.
    - `forward(z)`: Return `(x, log_det)`: f of each row of `z`, and log |det ∂f/∂z| there.

    Your class is used like this:

        flow = NICE()
        flow.fit(log_density, rng)
        return flow.forward(z)

    You get `z` as a torch tensor, in single precision.
    """

    def __init__(self):
        raise NotImplementedError

    def fit(self, log_density, rng):
        raise NotImplementedError

    def forward(self, z):
        raise NotImplementedError


class RealNVP:
    """Train a RealNVP flow on a banana, until its KL divergence is at most 0.1.

    Under the target p, x₁ is N(0, 1), and x₂ given x₁ is N(x₁²/2, 0.5²). The flow f carries
    z ~ N(0, I) to x = f(z), whose law is q. Minimise KL(q ‖ p). Each coupling layer replaces one
    coordinate a by a·exp(s) + t, where s and t are learnt functions of the other, and they take
    turns. Sizes and the optimiser are yours to choose, and a few seconds of training are enough.

    - `RealNVP()`
    - `fit(log_density, rng)`: Train the flow. `log_density` gives log p for each row of a
      matrix with two columns.
    - `forward(z)`: Return `(x, log_det)`: f of each row of `z`, and log |det ∂f/∂z| there.

    Your class is used like this:

        flow = RealNVP()
        flow.fit(log_density, rng)
        return flow.forward(z)

    You get `z` as a torch tensor, in single precision.
    """

    def __init__(self):
        raise NotImplementedError

    def fit(self, log_density, rng):
        raise NotImplementedError

    def forward(self, z):
        raise NotImplementedError


class VAE:
    """Train a variational autoencoder on images of a spot, by maximising the ELBO.

    Each image is a row of 64 pixels, which are 0 or 1. The latent z has two coordinates and the
    prior N(0, I). Given z, the pixels are independent. The encoder gives a normal q(z | x) with
    independent coordinates. Sizes and the optimiser are yours to choose, and a few seconds of
    training are enough.

    On new images, the KL divergence of your model from the true law must be at most 2 nats, and the
    mean ELBO at most 1.5 below your model's mean log-likelihood.

    - `VAE()`
    - `fit(images, rng)`: Train both networks on 2,000 images.
    - `decode(z)`: Return the probability that each pixel is 1, with a row for each row of `z`.
    - `encode(images)`: Return `(mean, log_variance)` of q(z | x), each with a row for each
      image.

    Your class is used like this:

        vae = VAE()
        vae.fit(images, rng)
        return (vae.decode(z), *vae.encode(new_images))

    You get every array as a torch tensor, in single precision.
    """

    def __init__(self):
        raise NotImplementedError

    def fit(self, images, rng):
        raise NotImplementedError

    def decode(self, z):
        raise NotImplementedError

    def encode(self, images):
        raise NotImplementedError
