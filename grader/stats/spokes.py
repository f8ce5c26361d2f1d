"""Ranks each draw among points near it, which tests it against a log-density alone.

This is Besag and Clifford's parallel test. One step of a reversible kernel leads from the draw to a
hub, and further steps lead from the hub along several spokes. Had the draw come from the kernel's
own law q, it would be exchangeable with the spokes' ends. Since it should come from the target p,
each of these points is the draw with a chance in proportion to p / q (Tjelmeland, 2004). So the
weight of the points below the draw, plus a random part of its own, is exactly uniform.

That holds for any q and any length of step, which decide only the power. Here q is a normal law
fitted to a pilot, and its kernel is autoregressive, so that no evaluation of p is lost to a
rejection. The test is local: it cannot see wrong weights of modes that no spoke joins.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.stats.density import LogDensity
from fairdraw.stats.draws import Draws, FloatArray, Malformed
from fairdraw.stats.laws import Law, uniform_table
from fairdraw.stats.quadrature import NO_INTEGRAL
from fairdraw.stats.views import Records, coordinate

SPOKES = 7
#: The sd of a step, in units of q's. At 1 the spokes' ends are independent draws of q.
_STEPS = 1.0, 0.7, 0.5, 0.3, 0.15, 0.07, 0.03, 0.01, 0.002
_MOST_RANKED = 16
_AT_ONCE = 4096


@dataclass(frozen=True)
class Spokes:
    log_density: LogDensity
    #: A draw of q is centre + z @ colouring, for standard normal z.
    centre: FloatArray
    colouring: FloatArray
    step: float = 1.0

    @classmethod
    def fit(cls, log_density: LogDensity, pilot: Draws, rng: Generator) -> "Spokes":
        """Fit q to the pilot, and choose the step that moves the log-density most."""
        points = _points(pilot, log_density, rng)
        _require_volume(points)
        _require_integral(log_density, points[:256])
        # Heavy tails would stretch q until no spoke ended in the bulk.
        bulk = points.clip(*np.quantile(points, [0.02, 0.98], axis=0))
        sds = np.where(bulk.std(axis=0) > 0, bulk.std(axis=0), points.std(axis=0))
        standard = (bulk - bulk.mean(axis=0)) / sds
        correlation = standard.T @ standard / len(bulk) + 1e-12 * np.eye(len(sds))
        fitted = cls(log_density, bulk.mean(axis=0), 1.1 * np.linalg.cholesky(correlation).T * sds)
        candidates = [replace(fitted, step=step) for step in _STEPS]
        return max(candidates, key=lambda spokes: spokes._movement(points[:512], rng))

    @property
    def law(self) -> Law:
        """The law of `ranks`."""
        return Law(self._names, Records(), dict.fromkeys(self._names, uniform_table()))

    def ranks(self, draws: Draws, rng: Generator) -> Draws:
        """For each draw, a record of uniforms. A draw with no density near it is Malformed."""
        points = _points(draws, self.log_density, rng)
        parts = []
        for start in range(0, len(points), _AT_ONCE):
            part = points[start : start + _AT_ONCE]
            ranks, has_density = self._ranks(part, rng)
            self._require_support(part[~has_density], rng)
            parts.append(ranks)
        return np.concatenate(parts).view([(name, float) for name in self._names]).ravel()

    def least_shift(self, pilot: Draws, effect: float, rng: Generator) -> float | None:
        """The shift of the first coordinate, in sds, that moves its ranks' scores by `effect`.

        A larger shift is planted in the pilot, and ranked with the same random numbers.
        """
        if self.log_density.is_discrete:
            return None
        points, planted = _points(pilot, self.log_density, rng), min(10 * effect, 1.0)
        seed, scores = rng.integers(2**63), []
        for side in -1, 0, 1:
            shifted = points.copy()
            shifted[:, 0] += side * planted * points[:, 0].std()
            ranks, _ = self._ranks(shifted, np.random.default_rng(seed))
            scores.append(special.ndtri(ranks[:, 0].clip(1e-4, 1 - 1e-4)))
        moves = np.diff(scores, axis=0)
        least = np.min(moves.mean(axis=1) - 2 * moves.std(axis=1) / len(points) ** 0.5)
        return float(planted * effect / least) if least > effect else None

    @property
    def _coordinates(self) -> list[int]:
        width = len(self.centre)
        return [round(i) for i in np.linspace(0, width - 1, min(width, _MOST_RANKED))]

    @property
    def _names(self) -> tuple[str, ...]:
        names = *map(coordinate, self._coordinates), "the log-density", "the whitened radius"
        return tuple(f"{name} (ranked among points nearby)" for name in names)

    def _wheel(self, points: FloatArray, rng: Generator) -> tuple[FloatArray, ...]:
        """Of each draw and then its spokes' ends: the points, log-densities, radii and weights."""
        kept = np.sqrt(1 - self.step**2)
        own = (points - self.centre) @ np.linalg.inv(self.colouring)
        hubs = kept * own + self.step * rng.standard_normal(own.shape)
        ends = kept * hubs + self.step * rng.standard_normal((SPOKES, *own.shape))
        wheel = np.concatenate([points[None], self.centre + ends @ self.colouring])
        logs = self.log_density(wheel.reshape(-1, len(self.centre))).reshape(1 + SPOKES, -1)
        with np.errstate(all="ignore"):
            radii = np.sum(np.concatenate([own[None], ends]) ** 2, axis=2)
            return wheel, logs, radii, np.nan_to_num(special.softmax(logs + radii / 2, axis=0))

    def _ranks(self, points: FloatArray, rng: Generator) -> tuple[FloatArray, np.ndarray]:
        """The ranks, and which points have a density. The others get fresh uniforms."""
        wheel, logs, radii, weights = self._wheel(points, rng)
        values = np.dstack([wheel[..., self._coordinates], logs, radii])
        below = np.sum(weights[..., None] * (values < values[0]), axis=0)
        tied = np.sum(weights[..., None] * (values == values[0]), axis=0)
        fresh, has_density = rng.random(below.shape), logs[0] > -np.inf
        ranks = np.where(has_density[:, None], below + fresh * tied, fresh)
        return ranks.clip(0, 1), has_density

    def _movement(self, points: FloatArray, rng: Generator) -> float:
        _, logs, _, weights = self._wheel(points, rng)
        with np.errstate(all="ignore"):
            changes = np.minimum((logs - logs[0]) ** 2, 2 * len(self.centre))
        return float(np.nansum(weights * changes))

    def _require_support(self, points: FloatArray, rng: Generator) -> None:
        """Rounding may put a right draw on the very edge of the support, but no further out."""
        for point in points:
            size = np.abs(point) + np.abs(self.colouring).max(axis=0)
            nudges = np.vstack([self.centre - point, size * rng.standard_normal((32, len(point)))])
            if np.all(self.log_density(point + 1e-6 * nudges) == -np.inf):
                drawn = np.where(self.log_density.whole, point.round(), point)
                shown = np.array2string(drawn, threshold=8, precision=6, separator=", ")
                raise Malformed(f"gave the draw {shown}, where the density is 0", "outside")


def _points(draws: Draws, log_density: LogDensity, rng: Generator) -> FloatArray:
    """A row for each draw. A whole number is spread over the interval that rounds to it."""
    points: FloatArray = draws.reshape(len(draws), -1).astype(float)
    if not np.isfinite(points).all():
        raise Malformed("gave a draw that is infinite", "infinite")
    if not log_density.is_discrete:
        return points
    if np.any((points != points.round()) & log_density.whole):
        raise Malformed("gave whole numbers at first, and then others", "kind")
    return points + log_density.whole * rng.uniform(-0.5, 0.5, points.shape)


def _require_volume(points: FloatArray) -> None:
    is_flat = np.any(np.ptp(points, axis=0) == 0)
    if is_flat or np.linalg.eigvalsh(np.atleast_2d(np.corrcoef(points.T)))[0] < 1e-13:
        raise Malformed(
            "gave draws in which one coordinate follows from the others, as no density allows."
            " If the target is like that, as shares that sum to 1 are, leave that coordinate out",
            "flat",
        )


def _require_integral(log_density: LogDensity, points: FloatArray) -> None:
    """Refuse a density that is nowhere near the draws, or plainly too heavy along an axis."""
    logs = log_density(points)
    if logs.max() == -np.inf:
        raise ValueError("log_density is -inf or NaN at every draw, so it or the sampler is wrong")
    distance = 1e15
    axes = distance * np.diag(points.std(axis=0).clip(max=1e3))
    far = log_density(points[logs.argmax()] + np.vstack([axes, -axes]))
    if far.max() > logs.max() - np.log(distance) / 2:
        side, axis = divmod(int(far.argmax()), len(axes))
        raise ValueError(NO_INTEGRAL.format(f"{coordinate(axis)} = {'+-'[side]}inf"))
