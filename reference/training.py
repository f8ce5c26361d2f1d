"""Normalising flows and a variational autoencoder, trained in PyTorch, which this module needs.

A flow carries z ~ N(0, I) to x = f(z), whose density is q(x) = N(z; 0, I) / |det ∂f/∂z|. So up to a
constant, KL(q ‖ p) is the mean of −log |det ∂f/∂z| − log p(f(z)), and fresh draws of z give a
gradient to descend. Each layer maps the rows of a matrix, and returns a log-determinant for each.

`flows` and `vae` have the same models in NumPy, with their gradients written out.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

Mapped = tuple[Tensor, Tensor]


@contextmanager
def seeded(rng: Generator) -> Iterator[None]:
    """Let PyTorch draw from a seed that `rng` gives, and then restore its own state.

    It uses one thread meanwhile: on models this small, several mostly wait for each other.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(2**62)))
            yield
    finally:
        torch.set_num_threads(threads)


def minimise(
    loss: Callable[[], Tensor], parameters: Iterable[Tensor], steps: int, rate: float
) -> None:
    """Adam on a noisy loss, with a rate that falls to 0 along a line."""
    optimiser = torch.optim.Adam(parameters, rate, betas=(0.9, 0.99), fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = rate * (1 - step / steps)
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()


def network(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, outputs))


class Planar(nn.Module):
    """x = z + u·tanh(w·z + b), with u moved along w until w·u > −1, which makes it invertible."""

    def __init__(self) -> None:
        super().__init__()
        self.u = nn.Parameter(0.1 * torch.randn(2))
        self.w = nn.Parameter(0.5 * torch.randn(2))
        self.b = nn.Parameter(0.5 * torch.randn(()))

    def forward(self, z: Tensor) -> Mapped:
        free = self.w @ self.u
        gain = functional.elu(free)
        u = self.u + (gain - free) * self.w / (self.w @ self.w)
        h = torch.tanh(z @ self.w + self.b)
        return z + torch.outer(h, u), torch.log1p(gain * (1 - h**2))


class Additive(nn.Module):
    """NICE's layer: shift the second coordinate by a function of the first, and swap the two."""

    def __init__(self) -> None:
        super().__init__()
        self.shift = network(1, 16, 1)

    def forward(self, z: Tensor) -> Mapped:
        kept, moved = z.chunk(2, dim=1)
        return torch.cat([moved + self.shift(kept), kept], dim=1), torch.zeros(len(z))


class Affine(nn.Module):
    """RealNVP's layer: scale and shift the first coordinate by the second, and swap the two."""

    def __init__(self) -> None:
        super().__init__()
        self.shift_and_scale = network(1, 16, 2)
        # The layer starts by changing nothing.
        for weights in self.shift_and_scale[-1].parameters():
            nn.init.zeros_(weights)

    def forward(self, z: Tensor) -> Mapped:
        moved, kept = z.chunk(2, dim=1)
        shift, free = self.shift_and_scale(kept).chunk(2, dim=1)
        log_scale = torch.tanh(free)  # Unbounded, it may overflow early in training.
        return torch.cat([kept, moved * log_scale.exp() + shift], dim=1), log_scale[:, 0]


class Scaling(nn.Module):
    """A scale and a shift for each coordinate."""

    def __init__(self) -> None:
        super().__init__()
        self.log_scale = nn.Parameter(torch.zeros(2))
        self.shift = nn.Parameter(torch.zeros(2))

    def forward(self, z: Tensor) -> Mapped:
        return z * self.log_scale.exp() + self.shift, self.log_scale.sum().expand(len(z))


class Flow(nn.ModuleList):
    """Layers, one after another. Their log-determinants add."""

    def forward(self, z: Tensor) -> Mapped:
        total = torch.zeros(len(z))
        for layer in self:
            z, log_det = layer(z)
            total = total + log_det
        return z, total


def flow_loss(flow: Flow, log_density: Callable[[Tensor], Tensor], size: int = 256) -> Tensor:
    """An estimate of KL(q ‖ p), less a constant."""
    x, log_det = flow(torch.randn(size, 2))
    return -(log_det + log_density(x)).mean()


class Autoencoder(nn.Module):
    """A VAE for binary images, with a normal q(z | x) and two latent coordinates."""

    def __init__(self, pixels: int, width: int = 32) -> None:
        super().__init__()
        self.encoder = network(pixels, width, 4)
        self.decoder = network(2, width, pixels)

    def encode(self, images: Tensor) -> Mapped:
        """The mean and the log-variance of q(z | x)."""
        mean, log_variance = self.encoder(images).chunk(2, dim=1)
        return mean, log_variance

    def elbo_terms(self, images: Tensor) -> Mapped:
        """The means of log p(x | z), by one reparameterised draw each, and of KL(q ‖ prior)."""
        mean, log_variance = self.encode(images)
        logits = self.decoder(mean + (log_variance / 2).exp() * torch.randn_like(mean))
        fit = -functional.binary_cross_entropy_with_logits(logits, images, reduction="sum")
        divergence = (mean**2 + log_variance.exp() - 1 - log_variance).sum() / 2
        return fit / len(images), divergence / len(images)
