"""One case of an estimator, and how its requirements follow from what the author declared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from scipy import special

from fairdraw.checks.estimators.coverage import Coverage, Tightness
from fairdraw.checks.estimators.quantities import Reading, Run
from fairdraw.checks.estimators.requirements import Centring, Requirement, Threshold, Tolerance
from fairdraw.checks.values.examples import Answer
from fairdraw.errors import did_you_mean
from fairdraw.sandbox.runner import Arguments, fresh
from fairdraw.stats.draws import FloatArray

#: How often the solution is run on a case, if `truth` or `within` is left to its runs.
PILOT_RUNS = 20
#: By default, a normal estimate whose errors are this many times the solution's has all its entries
#: within the tolerance 9 times in 10; or, where one run decides, all but about once in a million.
_LEEWAY = 4
_ONE_LOOK_LEEWAY = 1.5
#: A spread below this share of a value is rounding.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Case:
    reading: Reading
    #: The quantities of one run of the solution, which show their names and shapes.
    like: Run
    requirements: Sequence[Requirement]

    @property
    def arguments(self) -> Arguments:
        return self.reading.arguments

    @property
    def has_coverage(self) -> bool:
        return any(isinstance(each, Coverage) for each in self.requirements)

    def read(self, value: Any) -> tuple[Answer, Run]:
        """What one call returned, as arrays and as quantities. Raises Malformed."""
        answer = self.reading.answer(value)
        return answer, self.reading.quantities_like(answer, self.like)


@dataclass(frozen=True)
class Demands:
    """The options of `@estimator` that say what is right."""

    truth: Any
    within: Any
    at_least: Any
    at_most: Any
    standard_errors: Any = None
    intervals: Any = None
    level: float = 0.95
    #: For a stored estimate, which has one run to be judged by: that case's α, and its `rtol`.
    one_look: float | None = None
    rtol: float = 0.0
    #: Whether each default tolerance comes with a `Centring`.
    is_centred: bool = False
    #: All right chains have one law, so no other method excuses a miss. None if nobody said.
    is_chain: bool | None = None

    def requirements(
        self, arguments: Arguments, like: Run, pilot: Callable[[], Sequence[Run]]
    ) -> list[Requirement]:
        """Those of one case. `pilot` gives runs of the solution, should a default need them."""
        errors = _reports("standard_errors", self.standard_errors, arguments, like)
        intervals = _reports("intervals", self.intervals, arguments, like)
        reports = [name for names in [*errors.values(), *intervals.values()] for name in names]
        estimates = [name for name in like if name not in reports]
        floors = _by_name("at_least", self.at_least, arguments, like, estimates)
        ceilings = _by_name("at_most", self.at_most, arguments, like, estimates)
        free = [name for name in estimates if name not in floors and name not in ceilings]
        truths = _by_name("truth", self.truth, arguments, like, free or estimates)
        withins = _by_name("within", self.within, arguments, like, free, is_shared=True)

        found: list[Requirement] = []
        for name in like:
            if name in free or name in truths or name in withins:
                given = truths.get(name), withins.get(name)
                tolerance = self._tolerance(name, *given, like, pilot)
                found.append(tolerance)
                if self.is_centred and name not in withins:
                    found.append(_centring(tolerance))
        found += [Threshold(name, "at least", _one(name, floors[name])) for name in floors]
        found += [Threshold(name, "at most", _one(name, ceilings[name])) for name in ceilings]
        for name, reported in [*errors.items(), *intervals.items()]:
            is_error = errors.get(name) is reported
            if name not in truths:
                raise ValueError(f"give the truth of {name!r}, which its coverage is judged by")
            size = sum(like[each].size for each in reported)
            if like[name].size != 1 or size != (1 if is_error else 2):
                raise ValueError(f"{name!r} must be one number, with one error or one interval")
            for kind in Coverage, Tightness:
                found.append(kind(name, truths[name].item(), self.level, reported, is_error))
        return found

    def _tolerance(
        self,
        name: str,
        truth: FloatArray | None,
        within: FloatArray | None,
        like: Run,
        pilot: Callable[[], Sequence[Run]],
    ) -> Tolerance:
        shape = like[name].shape
        spread = np.zeros(shape)
        is_excusable = within is None and not self.is_chain
        # The chance of each tail of each entry, where one run decides.
        tail = self.one_look and self.one_look / 2 / sum(value.size for value in like.values())
        if truth is None or within is None or tail:
            values = np.array([run[name] for run in pilot()])
            if not np.isfinite(values).all():
                raise ValueError(f"the solution gives NaN or infinity for {name!r}")
            spread = values.std(axis=0, ddof=min(1, len(values) - 1))
            spread = np.where(spread > _ROUNDING * abs(values).max(axis=0), spread, 0.0)
            if truth is None:
                truth = values.mean(axis=0)
        if within is None:
            within = _default_within(name, spread, tail)
        if np.any(within < 0):
            raise ValueError(f"within must not be negative, as it is for {name!r}")
        try:
            truth, within = (np.broadcast_to(each, shape).copy() for each in (truth, within))
        except ValueError:
            raise ValueError(f"truth and within must fit {name!r}, of shape {shape}") from None
        within = within + max(self.rtol, _ROUNDING) * abs(truth)
        if tail and np.any(within < (least := -NormalDist().inv_cdf(tail) * spread)):
            raise ValueError(
                f"the solution varies too much for the tolerance of {name!r}: right answers would"
                f" fail by chance. Allow an error of {least.max():.2g}, or ask for more draws"
            )
        return Tolerance(name, truth, within, is_excusable)


def _default_within(name: str, spread: FloatArray, tail: float | None) -> FloatArray:
    """An entry that never varies, such as a parameter held at 0, is as loose as the others."""
    if not spread.any():
        raise ValueError(
            f"give `within` for {name!r}: the solution gives the same value in every run, so it"
            " does not show how far off a right answer may be"
        )
    spread = np.where(spread > 0, spread, np.median(spread[spread > 0]))
    if tail:
        # The error of a normal run, over the pilot's spread, has Student's law.
        reach = -special.stdtrit(PILOT_RUNS - 1, tail)
        return np.asarray(_ONE_LOOK_LEEWAY * reach * spread)
    return np.asarray(_LEEWAY * NormalDist().inv_cdf(1 - 0.05 / spread.size) * spread)


def _centring(default: Tolerance) -> Centring:
    """The normal estimate that just meets a default tolerance meets this in half of its runs."""
    quantile, entries = NormalDist().inv_cdf, default.within.size
    narrowing = quantile(1 - 0.25 / entries) / quantile(1 - 0.05 / entries)
    return Centring(default.name, default.truth, narrowing * default.within, default.is_excusable)


def _by_name(
    option: str,
    given: Any,
    arguments: Arguments,
    like: Run,
    meant: Sequence[str],
    is_shared: bool = False,
) -> dict[str, FloatArray]:
    """An option's value for each quantity. One without a name is for those that are `meant`."""
    value = given(**fresh(arguments)) if callable(given) else given
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        if len(meant) > 1 and isinstance(value, tuple) and len(value) == len(meant):
            value = dict(zip(meant, value, strict=True))
        elif len(meant) == 1 or (is_shared and meant):
            value = dict.fromkeys(meant, value)
        else:
            raise ValueError(
                f"{option} must be a dictionary that says which quantity it is for:"
                f" {', '.join(map(repr, like))}"
            )
    _require_known(option, list(value), like)
    arrays = {name: np.asarray(each) for name, each in value.items()}
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise ValueError(f"{option} must be finite numbers, not {value[name]!r:.60}")
    return {name: array.astype(float) for name, array in arrays.items()}


def _require_known(option: str, names: Sequence[str], like: Run) -> None:
    for name in names:
        if name not in like:
            hint = did_you_mean(str(name), like) or f" They are {', '.join(map(repr, like))}."
            raise ValueError(f"{option} names {name!r}, which is none of the quantities.{hint}")


def _reports(
    option: str, given: Any, arguments: Arguments, like: Run
) -> dict[str, tuple[str, ...]]:
    """For each estimate, the quantities that are its standard error, or its interval."""
    value = (given(**fresh(arguments)) if callable(given) else given) or {}
    if not isinstance(value, Mapping):
        raise TypeError(f"{option} must be a dictionary by each estimate's name, not {value!r:.60}")
    reports = {}
    for name, others in value.items():
        reports[name] = (others,) if isinstance(others, str) else tuple(others)
        _require_known(option, [name, *reports[name]], like)
    return reports


def _one(name: str, limit: FloatArray) -> float:
    if limit.size != 1:
        raise ValueError(f"the threshold of {name!r} must be one number")
    return float(limit.item())
