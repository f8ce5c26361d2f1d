"""Training flows and a VAE in PyTorch.

Only the methods import PyTorch, so the catalogue does not need it. No score is taken from an
answer: each is worked out here, from what the trained model does to points of our choosing.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw import estimator, example, passed_as, provided, public, unchecked, used_by
from fairdraw.reference.arrays import FloatArray

Tensor = Any
LogDensity = Callable[[Tensor], Tensor]
Mapped = tuple[Tensor, Tensor]


def _reference() -> Any:
    return import_module("fairdraw.reference.training")


@provided
def banana(x: Tensor) -> Tensor:
    return -(x[:, 0] ** 2) / 2 - 2 * (x[:, 1] - x[:, 0] ** 2 / 2) ** 2 - np.log(np.pi)


def _normal_points(count: int, step: float) -> FloatArray:
    """A spiral that covers N(0, I) evenly, and then its copies a step to each of the four sides."""
    radii = np.sqrt(-2 * np.log((np.arange(count) + 0.5) / count))
    angles = np.arange(count) * np.pi * (3 - np.sqrt(5))
    spiral = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    moves = step * np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]])
    return np.concatenate([spiral + move for move in moves])


@public
def _flow_scores(result: Mapped, log_density: LogDensity, z: FloatArray) -> dict[str, Any]:
    """The Jacobian comes from differences of the map itself, and not from what it reports."""
    x, right, left, up, down = result[0].reshape(5, -1, 2)
    z, step = z[: len(x)], z[len(x), 0] - z[0, 0]
    determinants = np.linalg.det(np.stack([right - left, up - down], axis=2) / (2 * step))
    log_dets = np.log(np.maximum(abs(determinants), 1e-30))
    log_q = -np.sum(z**2, axis=1) / 2 - np.log(2 * np.pi) - log_dets
    drops = log_density(np.zeros((1, 2))) - log_density(x)  # Under the target, their mean is 1.
    folded = np.mean(determinants < 0)
    return {
        "the KL divergence": np.mean(log_q - log_density(x)),
        "the spread about the mode, as a share of the target's": np.mean(drops),
        "the median error of `log_det`": np.median(abs(result[1][: len(x)] - log_dets)),
        "the share of points where the map folds over": min(folded, 1 - folded),
    }


@public
def _nice_scores(result: Mapped, log_density: LogDensity, z: FloatArray) -> dict[str, Any]:
    return _flow_scores(result, log_density, z) | {"the range of `log_det`": np.ptp(result[1])}


def _flow_exercise(most: float, summary: Any = _flow_scores, more: Any = None) -> Any:
    limits = {
        "the median error of `log_det`": 0.02,
        "the share of points where the map folds over": 0.01,
        "the KL divergence": most,
    }
    return estimator(
        cases=[{"log_density": banana, "z": _normal_points(1000, step=0.005)}],
        like=lambda log_density, z: (z, z[:, 0]),
        summary=summary,
        # A flow that misses this also has a divergence above 0.19, but this tells the student more.
        at_least={"the spread about the mode, as a share of the target's": 0.5},
        at_most=limits | (more or {}),
        returns=("x", "log_det"),
    )


class _Flow:
    """What the three flows share. Each brings its layers."""

    steps, rate = 250, 0.03

    def layers(self, reference: Any) -> list[Any]:
        raise NotImplementedError

    def loss(self, log_density: LogDensity) -> Tensor:
        return _reference().flow_loss(self.flow, log_density)

    def fit(self, log_density: LogDensity, rng: Generator) -> None:
        """Train the flow. `log_density` gives log p for each row of a matrix with two columns."""
        reference = _reference()
        with reference.seeded(rng):
            self.flow = reference.Flow(self.layers(reference))
            parameters = self.flow.parameters()
            reference.minimise(lambda: self.loss(log_density), parameters, self.steps, self.rate)

    def forward(self, z: Tensor) -> Mapped:
        """Return `(x, log_det)`: f of each row of `z`, and log |det ∂f/∂z| there."""
        x, log_det = self.flow(z)
        return x, log_det


class _WithoutJacobian(_Flow):
    def loss(self, log_density: LogDensity) -> Tensor:
        x, _ = self.flow(import_module("torch").randn(256, 2))
        return -log_density(x).mean()


class _WithWrongSign(_Flow):
    def forward(self, z: Tensor) -> Mapped:
        x, log_det = self.flow(z)
        return x, -log_det


class _ByQuasiNewton:
    """Another way to train: plain tensors, one fixed sample, and L-BFGS."""

    shape: tuple[int, ...]

    def forward(self, z: Tensor) -> Mapped:
        raise NotImplementedError

    def fit(self, log_density: LogDensity, rng: Generator) -> None:
        self.torch = torch = import_module("torch")
        self.weights = torch.tensor(rng.normal(0, 0.3, self.shape)).float().requires_grad_()
        z = torch.tensor(rng.normal(size=(2000, 2))).float()
        optimiser = torch.optim.LBFGS([self.weights], max_iter=150, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            x, log_det = self.forward(z)
            value = -(log_det + log_density(x)).mean()
            value.backward()
            return value

        optimiser.step(loss)


def _using_planar(log_density: LogDensity, z: Tensor, rng: Generator) -> Any:
    flow = PlanarFlow()
    flow.fit(log_density, rng)
    return flow.forward(z)


@unchecked("that the layers are planar, and that their weights come from training")
@example(z=np.eye(2))
@passed_as(z="torch float32")
@_flow_exercise(0.15)
@used_by(_using_planar)
class PlanarFlow(_Flow):
    """Train a planar flow on a banana, until its KL divergence is at most 0.15.

    Under the target p, x₁ is N(0, 1), and x₂ given x₁ is N(x₁²/2, 0.5²). The flow f carries
    z ~ N(0, I) to x = f(z), whose law is q. Minimise KL(q ‖ p), which the best normal law leaves at
    0.32. Each layer is z + u·tanh(w·z + b), and must stay invertible: keep w·u above −1. You may
    add a layer that scales and shifts each coordinate. Sizes and the optimiser are yours to choose,
    and a few seconds of training are enough.
    """

    steps, rate = 400, 0.05

    def layers(self, reference: Any) -> list[Any]:
        return [reference.Scaling(), *(reference.Planar() for _ in range(6))]


@PlanarFlow.mistake
class PlanarWithoutJacobian(_WithoutJacobian, PlanarFlow):
    """Your flow shrinks towards the mode. The loss needs −log |det ∂f/∂z| as well as −log p(x)."""


@PlanarFlow.mistake
class PlanarWithWrongSign(_WithWrongSign, PlanarFlow):
    """Your `log_det` has the wrong sign: it is that of the inverse map."""


@PlanarFlow.also_correct
class PlanarByQuasiNewton(_ByQuasiNewton):
    shape = 10, 5

    def forward(self, z: Tensor) -> Mapped:
        torch, total = self.torch, 0
        for row in self.weights:
            w, b, gain = row[:2], row[2], torch.expm1(row[3])
            # Give u a part along w that makes w·u the gain, and any part across it.
            u = gain * w / (w @ w + 0.01) + row[4] * torch.stack([-w[1], w[0]])
            h = torch.tanh(z @ w + b)
            z, total = z + h[:, None] * u, total + torch.log(1 + (w @ u) * (1 - h * h))
        return z, total


def _using_nice(log_density: LogDensity, z: Tensor, rng: Generator) -> Any:
    flow = NICE()
    flow.fit(log_density, rng)
    return flow.forward(z)


@unchecked("that the weights come from training")
@example(z=np.eye(2))
@passed_as(z="torch float32")
@_flow_exercise(0.1, _nice_scores, {"the range of `log_det`": 0.01})
@used_by(_using_nice)
class NICE(_Flow):
    """Train a NICE flow on a banana, until its KL divergence is at most 0.1.

    Under the target p, x₁ is N(0, 1), and x₂ given x₁ is N(x₁²/2, 0.5²). The flow f carries
    z ~ N(0, I) to x = f(z), whose law is q. Minimise KL(q ‖ p). Each coupling layer adds to one
    coordinate a learnt function of the other, and they take turns. One more layer multiplies each
    coordinate by a learnt constant, so the determinant is the same everywhere. Sizes and the
    optimiser are yours to choose, and a few seconds of training are enough.
    """

    def layers(self, reference: Any) -> list[Any]:
        return [reference.Additive(), reference.Additive(), reference.Scaling()]


@NICE.mistake
class NICEWithoutScaling(NICE):
    """Additive layers keep every volume as it is, and the target is narrower. Add the scaling."""

    def layers(self, reference: Any) -> list[Any]:
        return [reference.Additive(), reference.Additive()]


@NICE.mistake
class NICEWithWrongSign(_WithWrongSign, NICE):
    """Your `log_det` has the wrong sign: it is that of the inverse map."""


@NICE.also_correct
class NICEByQuasiNewton(_ByQuasiNewton):
    shape = 3, 8

    def forward(self, z: Tensor) -> Mapped:
        first, second, scales = self.weights

        def bumps(x: Tensor, heights: Tensor) -> Tensor:
            centres = self.torch.linspace(-4, 4, 8)
            return self.torch.exp(-((x[:, None] - centres) ** 2) / 3) @ heights

        a, b = (z * scales[:2].exp()).T
        b = b + bumps(a, first)
        a = a + bumps(b, second)
        return self.torch.stack([a, b], dim=1), scales[:2].sum().repeat(len(z))


def _using_real_nvp(log_density: LogDensity, z: Tensor, rng: Generator) -> Any:
    flow = RealNVP()
    flow.fit(log_density, rng)
    return flow.forward(z)


@unchecked("that the layers are affine couplings, and that their weights come from training")
@example(z=np.eye(2))
@passed_as(z="torch float32")
@_flow_exercise(0.1)
@used_by(_using_real_nvp)
class RealNVP(_Flow):
    """Train a RealNVP flow on a banana, until its KL divergence is at most 0.1.

    Under the target p, x₁ is N(0, 1), and x₂ given x₁ is N(x₁²/2, 0.5²). The flow f carries
    z ~ N(0, I) to x = f(z), whose law is q. Minimise KL(q ‖ p). Each coupling layer replaces one
    coordinate a by a·exp(s) + t, where s and t are learnt functions of the other, and they take
    turns. Sizes and the optimiser are yours to choose, and a few seconds of training are enough.
    """

    def layers(self, reference: Any) -> list[Any]:
        return [reference.Affine(), reference.Affine()]


@RealNVP.mistake
class RealNVPWithoutJacobian(_WithoutJacobian, RealNVP):
    """Your flow shrinks towards the mode. The loss needs −log |det ∂f/∂z| as well as −log p(x)."""


@RealNVP.mistake
class RealNVPWithWrongSign(_WithWrongSign, RealNVP):
    """Your `log_det` has the wrong sign: it is that of the inverse map."""


@RealNVP.also_correct
class RealNVPByQuasiNewton(_ByQuasiNewton):
    shape = 2, 8, 2

    def forward(self, z: Tensor) -> Mapped:
        columns, total = list(z.T), 0
        for place, heights in zip((1, 0), self.weights / 3, strict=True):
            distances = columns[1 - place][:, None] - self.torch.linspace(-4, 4, 8)
            s, t = (self.torch.exp(-(distances**2) / 3) @ heights).T
            columns[place], total = columns[place] * (s / 4).exp() + t, total + s / 4
        return self.torch.stack(columns, dim=1), total


@public
def _spot(centres: FloatArray) -> FloatArray:
    """The chance that each of 8 × 8 pixels is lit, for a spot at each row's place in [0, 1]²."""
    pixels = np.indices((8, 8)).reshape(2, -1).T
    distances = np.sum((pixels - (1 + 5 * centres[:, None])) ** 2, axis=2)
    return np.asarray(0.02 + 0.96 * special.expit(3 - distances / 1.5))


@public
def _grid(ticks: FloatArray) -> FloatArray:
    return np.stack(np.meshgrid(ticks, ticks), axis=2).reshape(-1, 2)


def _spots(rng: Generator) -> dict[str, Any]:
    images = (rng.random((2500, 64)) < _spot(rng.random((2500, 2)))).astype(float)
    return {"images": images[500:], "z": _grid(np.linspace(-4, 4, 61)), "new_images": images[:500]}


@public
def _vae_scores(result: Any, images: Any, z: FloatArray, new_images: FloatArray) -> dict[str, Any]:
    """Both latent spaces have two dimensions, so sums over a grid give the likelihoods."""

    def log_likelihoods(chances: FloatArray) -> Any:
        chances = np.clip(chances, 1e-7, 1 - 1e-7)
        return new_images @ np.log(chances).T + (1 - new_images) @ np.log1p(-chances).T

    chances, means, log_variances = result
    if np.any((chances < 0) | (chances > 1)):
        raise ValueError("`decode` must give probabilities, not logits")
    of_spots = log_likelihoods(_spot(_grid((np.arange(30) + 0.5) / 30)))
    true = special.logsumexp(of_spots, axis=1) - np.log(30**2)
    joint = log_likelihoods(chances) + special.log_softmax(-np.sum(z**2, axis=1) / 2)
    learnt = special.logsumexp(joint, axis=1)
    squares = (z - means[:, None]) ** 2 / np.exp(log_variances[:, None])
    log_q = special.log_softmax(-squares.sum(axis=2) / 2, axis=1)
    elbo = np.sum(np.exp(log_q) * (joint - log_q), axis=1)
    return {
        "the KL divergence": np.mean(true - learnt),
        "the gap between the ELBO and the log-likelihood": np.mean(learnt - elbo),
    }


def _using_vae(images: Tensor, z: Tensor, new_images: Tensor, rng: Generator) -> Any:
    vae = VAE()
    vae.fit(images, rng)
    return vae.decode(z), *vae.encode(new_images)


@unchecked("that the weights come from training")
@passed_as("torch float32")
@estimator(
    cases=[_spots],
    like=lambda images, z, new_images: (np.zeros((len(z), 64)), *np.zeros((2, len(new_images), 2))),
    summary=_vae_scores,
    at_most={"the KL divergence": 2, "the gap between the ELBO and the log-likelihood": 1.5},
    returns=("probabilities", "mean", "log_variance"),
)
@used_by(_using_vae)
class VAE:
    """Train a variational autoencoder on images of a spot, by maximising the ELBO.

    Each image is a row of 64 pixels, which are 0 or 1. The latent z has two coordinates and the
    prior N(0, I). Given z, the pixels are independent. The encoder gives a normal q(z | x) with
    independent coordinates. Sizes and the optimiser are yours to choose, and a few seconds of
    training are enough.

    On new images, the KL divergence of your model from the true law must be at most 2 nats, and the
    mean ELBO at most 1.5 below your model's mean log-likelihood.
    """

    #: The weight of KL(q ‖ prior) in the loss.
    weight = 1.0

    def fit(self, images: Tensor, rng: Generator) -> None:
        """Train both networks on 2,000 images."""

        def loss() -> Tensor:
            fit, divergence = self.model.elbo_terms(images[rng.integers(len(images), size=128)])
            return self.weight * divergence - fit

        reference = _reference()
        with reference.seeded(rng):
            self.model = reference.Autoencoder(images.shape[1])
            reference.minimise(loss, self.model.parameters(), steps=500, rate=0.02)

    def decode(self, z: Tensor) -> Tensor:
        """Return the probability that each pixel is 1, with a row for each row of `z`."""
        return self.model.decoder(z).sigmoid()

    def encode(self, images: Tensor) -> Mapped:
        """Return `(mean, log_variance)` of q(z | x), each with a row for each image."""
        mean, log_variance = self.model.encode(images)
        return mean, log_variance


@VAE.mistake
class MeanOverPixels(VAE):
    """Your decoder ignores z. Sum log p(x | z) over the pixels: a mean lets the KL term win."""

    weight = 64.0


@VAE.mistake
class WithoutDivergence(VAE):
    """Your codes do not follow the prior. The loss needs KL(q(z | x) ‖ N(0, I)) too."""

    weight = 0.0


@VAE.also_correct
class BySampledELBO:
    def fit(self, images: Tensor, rng: Generator) -> None:
        torch = import_module("torch")
        nn, laws = torch.nn, torch.distributions
        with _reference().seeded(rng):
            self.inference = nn.Linear(64, 4)
            self.generation = nn.Sequential(nn.Linear(2, 48), nn.Tanh(), nn.Linear(48, 64))
            weights = [*self.inference.parameters(), *self.generation.parameters()]
            optimiser = torch.optim.RMSprop(weights, 0.01)
            for epoch in range(30):
                optimiser.param_groups[0]["lr"] = 0.01 * 0.93**epoch
                for batch in images[torch.randperm(len(images))].split(100):
                    mean, log_variance = self.encode(batch)
                    q = laws.Normal(mean, (log_variance / 2).exp(), validate_args=False)
                    z = q.rsample()
                    pixels = laws.Bernoulli(logits=self.generation(z), validate_args=False)
                    optimiser.zero_grad()
                    ((q.log_prob(z) + z**2 / 2).sum() - pixels.log_prob(batch).sum()).backward()
                    optimiser.step()

    def decode(self, z: Tensor) -> Tensor:
        return self.generation(z).sigmoid()

    def encode(self, images: Tensor) -> Mapped:
        both = self.inference(images)
        return both[:, :2], both[:, 2:]
