"""Compiles a law, of whatever kind, to plain arrays: a view, its tables, and perhaps pools.

A univariate SciPy law needs one table. A multivariate normal or a Dirichlet law is first reduced
to independent normals, by Rosenblatt's transform. Any other law is known only by trusted draws: a
pilot sample places the cells, and the rest form a pool among which a student's draws are ranked.
"""

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.stats import scipy_laws, views
from fairdraw.stats.draws import Draws, FloatArray, Malformed, Shape, as_draws, shape_of
from fairdraw.stats.table import Cells, LawTable, tabulate, tabulate_sample

Sample = Callable[[int, Generator], Any]

#: The draws of a trusted sampler that place its cells. They are never part of its pool.
PILOT_SIZE = 2048
#: The most numbers in all of a trusted sampler's draws, and how many draws show their length.
_MOST_NUMBERS = 10**8
_FEW = 16


@dataclass(frozen=True)
class Law:
    shape: Shape
    view: views.View
    #: Each quantity's table, in the view's order.
    tables: dict[str, LawTable]
    #: For a law with no formula: each quantity of the trusted draws, through its table, sorted.
    pools: dict[str, FloatArray] = field(default_factory=dict)

    @property
    def primary(self) -> str:
        return next(iter(self.tables))

    def only(self, names: Iterable[str]) -> "Law":
        """The law of records that have only these fields."""
        tables = {name: self.tables[name] for name in names}
        return Law(tuple(tables), self.view, tables, self.pools)

    def corrected(self, quantity: str, levels: FloatArray) -> FloatArray:
        """Probabilities from a quantity's table, made as accurate as its pool allows."""
        pool = self.pools.get(quantity)
        return levels if pool is None else np.searchsorted(pool, levels) / len(pool)


def compile_law(law: Any, pool_size: int, rng: Generator) -> Law:
    """Compile a SciPy distribution or a trusted `sample(size, rng)`."""
    family = type(law).__name__
    if family == "multivariate_normal_frozen":
        return _multivariate_normal(np.asarray(law.mean), np.asarray(law.cov))
    if family == "dirichlet_frozen":
        return _dirichlet(np.asarray(law.alpha, dtype=float))
    if hasattr(law, "support") and hasattr(law, "cdf") and not scipy_laws.is_circular(law):
        return Law((), views.Scalars(), {views.DRAWS: tabulate(law)})
    if scipy_laws.is_scipy_law(law):
        law = partial(scipy_laws.draw_from, law)
    if not _takes_size_and_rng(law):
        raise TypeError(
            f"law must be a SciPy distribution or a function sample(size, rng), not {law!r:.60}"
        )
    _require_room(law, PILOT_SIZE + pool_size)
    output = law(PILOT_SIZE + pool_size, rng)
    try:
        return law_of_sample(as_draws(output, PILOT_SIZE + pool_size, shape_of(output)), rng)
    except Malformed as error:
        raise ValueError(f"law {error}") from None


def _require_room(law: Sample, size: int) -> None:
    """Refuse draws so long that `size` of them would exhaust the memory, having seen a few."""
    few = law(_FEW, np.random.default_rng(0))
    with suppress(Malformed):  # All the draws make for a better message.
        length = sum(np.size(draw) for draw in as_draws(few, _FEW, shape_of(few))) / _FEW
        if length * size > _MOST_NUMBERS:
            raise ValueError(
                f"one draw holds about {length:,.0f} numbers, and the check needs {size:,} draws,"
                " which is too much to hold. Reduce each draw to a few numbers, as an exercise's"
                " `summary` does."
            )


def _takes_size_and_rng(law: Any) -> bool:
    try:
        inspect.signature(law).bind(1, None)
    except (TypeError, ValueError):
        return False
    return not isinstance(law, type)


def law_of_sample(draws: Draws, rng: Generator, view: views.View | None = None) -> Law:
    """The law of trusted draws, against which others are ranked."""
    pilot, pool = np.split(draws, [min(PILOT_SIZE, len(draws) // 2)])
    shape = shape_of(draws)
    view = view or views.view_of(pilot)
    tables = {
        name: tabulate_sample(values, view.noise(name))
        for name, values in view.quantities(pilot, rng).items()
    }
    pools = {
        name: np.sort(tables[name].uniforms(values, rng))
        for name, values in view.quantities(pool, rng).items()
    }
    return Law(shape, view, tables, pools)


def _multivariate_normal(mean: FloatArray, cov: FloatArray) -> Law:
    from scipy import stats

    if not (np.isfinite(mean).all() and np.isfinite(cov).all()):
        raise ValueError("law has parameters that are NaN or out of range")
    sds = np.sqrt(np.diag(cov))
    margins = []
    for centre, sd in zip(mean, sds, strict=True):
        margin = stats.norm(centre, sd) if sd else stats.rv_discrete(values=([centre], [1]))
        margins.append(tabulate(margin))
    if len(mean) == 1:
        return Law((), views.Scalars(), {views.DRAWS: margins[0]})
    # Rank is judged on correlations, so that coordinates on very different scales all count.
    units = np.where(sds > 0, sds, 1)
    correlation = cov / np.outer(units, units)
    variances, axes = np.linalg.eigh(correlation)
    kept = variances > 1e-12
    root = np.linalg.cholesky(correlation) if kept.all() else axes[:, kept] * variances[kept] ** 0.5
    view = views.Whitened(mean, root.T * sds, np.linalg.pinv(root.T) / units[:, None])
    return _rosenblatt(view, margins, rank=int(kept.sum()))


def _dirichlet(alpha: FloatArray) -> Law:
    from scipy import stats

    after = np.cumsum(alpha[::-1])[::-1][1:]
    # The parts come from differences such as 1 - v, so even the tiny ones have absolute errors.
    margins = [tabulate(stats.beta(a, alpha.sum() - a), (2.0**-52, 2.0**-23)) for a in alpha]
    shares = [
        tabulate(stats.beta(a, b), views.StickBreaking.SHARE_ERRORS)
        for a, b in zip(alpha[:-1], after, strict=True)
    ]
    return _rosenblatt(views.StickBreaking(shares), margins, rank=len(shares))


def _rosenblatt(view: views.View, margins: list[LawTable], rank: int) -> Law:
    known = {views.coordinate(i): table for i, table in enumerate(margins)}
    known[views.RADIUS] = _derived("chi2", rank)
    names = view.quantities(np.ones((1, len(margins))), np.random.default_rng(0))
    return Law((len(margins),), view, {name: known.get(name, _derived("norm")) for name in names})


def uniform_table() -> LawTable:
    return _derived("uniform")


@cache
def _derived(family: str, *parameters: float) -> LawTable:
    """A table for computed values: they inherit the draws' rounding, so they may repeat."""
    from scipy import stats

    exact = tabulate(getattr(stats, family)(*parameters)).double
    cells = Cells.lumpy(exact.edges, exact.cumulative[1:-1])
    return LawTable(cells, cells)
