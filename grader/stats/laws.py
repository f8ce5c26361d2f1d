"""Compiles a law, of whatever kind, to plain arrays: a view, its tables, and perhaps pools.

A univariate SciPy law needs one table. A multivariate normal or a Dirichlet law is first reduced
to independent normals, by Rosenblatt's transform. Any other law is known only by trusted draws: a
pilot sample places the cells, and the rest form a pool among which a student's draws are ranked.
"""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import special

from fairdraw.stats import rounding, scipy_laws, views
from fairdraw.stats.agreements import JointLaw
from fairdraw.stats.draws import Draws, FloatArray, Malformed, Shape, WrongForm, as_draws, shape_of
from fairdraw.stats.table import MODULUS, Cells, LawTable, Support, tabulate, tabulate_sample

Sample = Callable[[int, Generator], Any]

#: The draws of a trusted sampler that place its cells. They are never part of its pool.
PILOT_SIZE = 2048
#: The most numbers in all of a trusted sampler's draws, and how many draws show their length.
_MOST_NUMBERS = 10**8
_FEW = 16
#: A pool that is kept for many runs is thinned from a sample so many times its size.
KEPT_POOL_FACTOR = 3

_QUARTILES = np.array([0.25, 0.5, 0.75])


@dataclass(frozen=True)
class Law:
    shape: Shape
    view: views.View
    #: Each quantity's table, in the view's order.
    tables: dict[str, LawTable]
    #: For a law with no formula: each quantity of the trusted draws, through its table, sorted.
    pools: dict[str, FloatArray] = field(default_factory=dict)
    #: How the numbers of one draw depend on each other, if it has several.
    joint: JointLaw | None = None
    is_thinned: bool = False
    #: Whether the trusted draws were lists, which may have had one length only by chance.
    may_vary: bool = False

    @property
    def primary(self) -> str:
        return next(iter(self.tables))

    def read(self, output: Any, size: int) -> Draws:
        """A sampler's output as `size` draws, or a Malformed that says what came instead.

        A few lists of a length that no trusted one had count as extreme draws, not impossible ones.
        """
        try:
            return as_draws(output, size, self.shape)
        except WrongForm:
            if not self.may_vary:
                raise
            length = math.prod(self.shape or ())
            rows = as_draws(output, size, None)
            if sum(len(row) != length for row in rows) > max(5, size / 100):
                raise
        fitting = [row if len(row) == length else np.full(length, np.inf) for row in rows]
        return as_draws(fitting, size, self.shape)

    def thinned(self) -> "Law":
        """The law with a smaller pool that is as accurate, for keeping.

        One in a million is an average over pools, so an unlucky one must not be used again and
        again. Evenly spaced order statistics of a larger pool leave too little to luck.
        """
        factor, joint = KEPT_POOL_FACTOR, self.joint
        pools = {name: pool[factor // 2 :: factor].copy() for name, pool in self.pools.items()}
        if joint and joint.trusted is not None:
            size = round(joint.trusted_size / factor)
            trusted = np.round(joint.trusted * (size / joint.trusted_size))
            joint = replace(joint, trusted=trusted, trusted_size=size)
        return replace(self, pools=pools, joint=joint, is_thinned=bool(pools))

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
        return _univariate(tabulate(law))
    if scipy_laws.is_scipy_law(law):
        law = partial(scipy_laws.draw_from, law)
    if not _takes_size_and_rng(law):
        raise TypeError(
            f"law must be a SciPy distribution or a function sample(size, rng), not {law!r:.60}"
        )
    _require_room(law, PILOT_SIZE + pool_size, rng)
    output = law(PILOT_SIZE + pool_size, rng)
    try:
        draws = as_draws(output, PILOT_SIZE + pool_size, shape_of(output))
    except Malformed as error:
        raise ValueError(f"law {error}") from None
    are_lists = isinstance(output, list) and isinstance(output[0], list)
    return replace(law_of_sample(draws, rng), may_vary=are_lists and draws.dtype != object)


def _require_room(law: Sample, size: int, rng: Generator) -> None:
    """Refuse draws so long that `size` of them would exhaust the memory, having seen a few."""
    few = law(_FEW, rng)
    with suppress(Malformed):  # All the draws make for a better message.
        length = sum(np.size(draw) for draw in as_draws(few, _FEW, shape_of(few))) / _FEW
        if length * size > _MOST_NUMBERS:
            raise ValueError(
                f"one draw holds about {length:,.0f} numbers, and the check needs {size:,} draws,"
                " which is too much to hold. Reduce each draw to a few numbers, as an exercise's"
                " `summary` does."
            )


def _univariate(table: LawTable) -> Law:
    if table.remainders is None:
        return Law((), views.Scalars(), {views.DRAWS: table})
    values = np.arange(MODULUS, dtype=float)
    cells = Cells.lumpy(np.append(values[:-1] + 0.5, np.inf), np.cumsum(table.remainders))
    remainders = LawTable(cells, cells, likely=values)
    return Law((), views.WholeNumbers(), {views.DRAWS: table, views.REMAINDER: remainders})


def _takes_size_and_rng(law: Any) -> bool:
    try:
        inspect.signature(law).bind(1, None)
    except (TypeError, ValueError):
        return False
    return not isinstance(law, type)


@np.errstate(invalid="ignore")  # A draw may be infinite, as a time that is never reached is.
def law_of_sample(draws: Draws, rng: Generator, view: views.View | None = None) -> Law:
    """The law of trusted draws, against which others are ranked."""
    pilot, pool = np.split(draws, [min(PILOT_SIZE, len(draws) // 2)])
    shape = shape_of(draws)
    view = view or views.view_of(pilot)
    of_pilot, of_pool = view.quantities(pilot, rng), view.quantities(pool, rng)
    tables = {name: tabulate_sample(values, view.noise(name)) for name, values in of_pilot.items()}
    pools = {name: np.sort(tables[name].uniforms(values, rng)) for name, values in of_pool.items()}
    columns = view.columns(pilot, of_pilot)
    if shape == () or len(columns) < 2:
        return Law(shape, view, tables, pools)
    cuts = [_quartiles(values, view.noise(name)) for name, values in columns.items()]
    joint = JointLaw(list(columns), np.column_stack(cuts), trusted_size=len(pool))
    joint = replace(joint, trusted=joint.agreements(view.columns(pool, of_pool)))
    return Law(shape, view, tables, pools, joint)


def _quartiles(values: FloatArray, noise: float) -> FloatArray:
    """Values that split a sample nearest to its quartiles and median, each clear of any atom."""
    finite = np.sort(values[np.isfinite(values)].astype(float))
    if not len(finite):
        return np.zeros(3)
    marks = finite[(_QUARTILES * len(finite)).astype(int)]
    candidates = np.concatenate(rounding.margins_around(marks, finite, noise))
    below = np.mean(values[:, None] <= candidates, axis=0)
    # A value with all of the sample on one side tells nothing.
    misfit = np.abs(below - _QUARTILES[:, None]) + ((below == 0) | (below == 1))
    cuts: FloatArray = candidates[misfit.argmin(axis=1)]
    return cuts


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
    draw = np.ones((1, len(margins)))
    quantities = view.quantities(draw, np.random.default_rng(0))
    tables = {name: known.get(name, _derived("norm")) for name in quantities}
    joint = JointLaw(list(view.columns(draw, quantities)), special.ndtri(_QUARTILES))
    return Law((len(margins),), view, tables, joint=joint if rank > 1 else None)


def uniform_table() -> LawTable:
    return _derived("uniform")


@cache
def _derived(family: str, *parameters: float) -> LawTable:
    """A table for computed values: they inherit the draws' rounding, so they may repeat."""
    from scipy import stats

    exact = tabulate(getattr(stats, family)(*parameters))
    cells = Cells.lumpy(exact.double.edges, exact.double.cumulative[1:-1])
    return LawTable(cells, cells, Support(absurd=exact.support.absurd))
