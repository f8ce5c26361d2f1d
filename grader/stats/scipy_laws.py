"""What differs between SciPy's frozen distributions and its random-variable classes."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.random import Generator

#: SciPy's numerical methods give up in all these ways, far out in a tail.
_GAVE_UP = ValueError, ArithmeticError, RuntimeError
_DOUBLINGS = 0.3, 0.6, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 512, 768


def is_scipy_law(law: Any) -> bool:
    return hasattr(law, "rvs") or hasattr(law, "icdf")


def draw_from(law: Any, size: int, rng: Generator) -> np.ndarray:
    """One draw per row. SciPy squeezes a lone draw, and returns some laws' parts as a tuple."""
    many = max(size, 2)
    draws = (
        law.rvs(size=many, random_state=rng) if hasattr(law, "rvs") else law.sample(many, rng=rng)
    )
    return (np.column_stack(draws) if isinstance(draws, tuple) else np.asarray(draws))[:size]


def quantiles(law: Any, levels: np.ndarray) -> np.ndarray:
    """The quantiles, with NaN for each that SciPy cannot find."""
    quantile = law.ppf if hasattr(law, "ppf") else law.icdf
    with suppress(*_GAVE_UP):
        return np.asarray(quantile(levels), dtype=float)
    found = np.full(len(levels), np.nan)
    for i, level in enumerate(levels):
        with suppress(*_GAVE_UP):
            found[i] = quantile(level)
    return found


def reach(law: Any, middle: float, step: float, mass: float) -> tuple[float, float]:
    """A point with at most `mass` beyond it, and one well past where the density underflows.

    Both are sought ever further from `middle`, along `step`, and are infinite if none is found.
    Far out, many distribution functions are wrong or slow, so the density must agree first.
    """
    far = nowhere = float(np.copysign(np.inf, step))
    discrete = is_discrete(law)
    with suppress(*_GAVE_UP, AttributeError):  # A user's own law may have no density.
        for doublings in _DOUBLINGS if step else ():
            # Whole multiples of the step stay on a discrete law's lattice.
            distance = step * (np.ceil(2.0**doublings) if discrete else 2.0**doublings)
            point = float(middle + distance)
            density = law.pmf(point) if discrete else law.pdf(point)
            # This bounds any tail that falls at least as fast as the power -1/64.
            if not 64 * density * abs(distance) <= mass:
                continue
            if far == nowhere:
                if not discrete and not abs(law.cdf(point) - (step > 0)) <= mass:
                    continue
                far = point
            if density == 0:
                return far, float(point + distance)
    return far, nowhere


def family_of(law: Any) -> Any:
    return getattr(law, "dist", law)


def is_discrete(law: Any) -> bool:
    # SciPy does not export the base class of its discrete random variables.
    bases = {base.__name__ for base in type(family_of(law)).__mro__}
    return bool(bases & {"rv_discrete", "DiscreteDistribution"})


def is_circular(law: Any) -> bool:
    """Whether its draws are wrapped round a circle, which its distribution function is not."""
    return getattr(family_of(law), "name", None) in ("vonmises", "wrapcauchy")


def may_have_atoms(law: Any) -> bool:
    """Whether a continuous law may have atoms. SciPy's and ours have none, but a user's may."""
    return not type(family_of(law)).__module__.startswith(("scipy.", "fairdraw.stats."))


def unshifted(law: Any) -> tuple[Any, float]:
    """A discrete law without its `loc`, and that `loc`, which SciPy would subtract inexactly."""
    if not hasattr(law, "kwds"):
        return law, 0.0
    shapes, keywords = law.args[: law.dist.numargs], dict(law.kwds)
    loc = keywords.pop("loc", sum(law.args[len(shapes) :]))
    return law.dist(*shapes, **keywords), float(loc)
