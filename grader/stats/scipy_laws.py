"""What differs between SciPy's frozen distributions and its random-variable classes."""

from typing import Any

import numpy as np
from numpy.random import Generator


def is_scipy_law(law: Any) -> bool:
    return hasattr(law, "rvs") or hasattr(law, "icdf")


def draw_from(law: Any, size: int, rng: Generator) -> np.ndarray:
    """One draw per row. SciPy squeezes a lone draw, and returns some laws' parts as a tuple."""
    many = max(size, 2)
    draws = (
        law.rvs(size=many, random_state=rng) if hasattr(law, "rvs") else law.sample(many, rng=rng)
    )
    return (np.column_stack(draws) if isinstance(draws, tuple) else np.asarray(draws))[:size]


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
    """Whether a continuous law may have atoms. SciPy's own have none, but a user's may."""
    return not type(family_of(law)).__module__.startswith("scipy.")


def unshifted(law: Any) -> tuple[Any, float]:
    """A discrete law without its `loc`, and that `loc`, which SciPy would subtract inexactly."""
    if not hasattr(law, "kwds"):
        return law, 0.0
    shapes, keywords = law.args[: law.dist.numargs], dict(law.kwds)
    loc = keywords.pop("loc", sum(law.args[len(shapes) :]))
    return law.dist(*shapes, **keywords), float(loc)
