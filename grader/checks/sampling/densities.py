"""Samplers of a target that is known only by its unnormalised log-density.

One real number has its law by quadrature. Other draws are ranked among points near them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.sampling.readers import Reader
from fairdraw.sandbox.runner import Arguments, Runner
from fairdraw.stats.density import LogDensity
from fairdraw.stats.draws import Draws, Malformed, WrongForm, as_draws, as_floats, shape_of
from fairdraw.stats.quadrature import Integrated, integrate
from fairdraw.stats.spokes import Spokes
from fairdraw.stats.trial import Trial

#: The draws that show the form of a point, and where the density lies. They are not judged.
PILOT_SIZE = 4096
#: The draws of an exercise's solution that are tested against the density, and the level.
_VERIFIED = 20_000
_VERIFIED_LEVEL = 1e-9

UNSEEN_BY_QUADRATURE = (
    "The density was integrated numerically, which cannot see a narrow mode far from every draw."
)
UNSEEN_BY_SPOKES = (
    "Each draw was compared with points near it, so the test cannot see wrong weights of modes"
    " that lie far apart, or a missing mode."
)


def as_pilot(output: Any) -> np.ndarray:
    """A sampler's first PILOT_SIZE draws, in their own shape and type."""
    as_floats(output)
    pilot = np.asarray(output)
    as_draws(pilot, PILOT_SIZE, shape_of(pilot) or ())
    if len(pilot) != PILOT_SIZE:
        raise WrongForm(f"returned an array of shape {pilot.shape}, not one draw per row", "shape")
    return pilot


def target_of(function: Callable[[Any], Any], pilot: Draws, rng: Generator) -> Integrated | Spokes:
    log_density = LogDensity.fit(function, pilot)
    if pilot[0].size == 1 and not log_density.is_discrete:
        return integrate(log_density, pilot)
    return Spokes.fit(log_density, pilot, rng)


@dataclass(frozen=True)
class SpokesReader(Reader):
    """Reads each draw as its ranks among points near it."""

    spokes: Spokes

    def draw(self, runner: Runner, case: Arguments, size: int, rng: Generator) -> Draws:
        width = len(self.spokes.centre)
        output = super().draw(runner, case, size, rng)
        return self.spokes.ranks(as_draws(output, size, (width,) if width > 1 else ()), rng)


def ruled_out_by_spokes(spokes: Spokes, pilot: Draws, effect: float, rng: Generator) -> str:
    shift = spokes.least_shift(pilot, effect, rng)
    if spokes.log_density.is_discrete:
        return f"Whole numbers were drawn, so log_density was read as masses. {UNSEEN_BY_SPOKES}"
    if shift is None:
        return UNSEEN_BY_SPOKES
    caught = f"A shift of {shift:.2g} sd in x[0] would have been caught at least 95% of the time."
    return f"{caught} {UNSEEN_BY_SPOKES}"


def law_of_solution(
    function: Callable[[Any], Any],
    solution: Callable[[int, Generator], Any],
    rng: Generator,
    verify: bool,
) -> Any:
    """An exercise's law: the density's own, or else the solution once it is seen to follow that.

    Ranks among the solution's draws are sharper than ranks among points nearby. They also see the
    weights of modes, and let a release do without the density's code.
    """
    try:
        pilot = as_pilot(solution(PILOT_SIZE, rng))
        target = target_of(function, pilot, rng)
        if isinstance(target, Integrated):
            return target
        if verify:
            ranks = target.ranks(np.asarray(solution(_VERIFIED, rng)), rng)
            if not Trial.of([ranks], [target.law], rng).passes(_VERIFIED_LEVEL):
                raise ValueError("the solution's draws do not follow log_density")
    except Malformed as error:
        raise ValueError(f"the solution {error}") from None
    return solution
