"""Checks how often an event happens, such as an interval's covering or a test's rejecting."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import name_of
from fairdraw.checks.live import Verdict
from fairdraw.checks.seeds import fresh_seed, stream
from fairdraw.reports.records import Statistic
from fairdraw.reports.text import counted, percent
from fairdraw.stats.budget import ALPHA, RATE_MISS, check_alpha, rate_level
from fairdraw.stats.rates import RateTest

#: By default a pass rules out odds of a miss that are this many times what is allowed.
_ODDS = 1.25
#: Where no miss is allowed, it rules out this rate of them.
_EFFECT_AT_CERTAINTY = 0.001
_MOST_RUNS = 10**7


def check_rate(
    event: Callable[[Generator], Any],
    at_least: float | None = None,
    at_most: float | None = None,
    alpha: float = ALPHA,
    seed: int | None = None,
    *,
    effect: float | None = None,
) -> Verdict:
    """Test whether `event(rng)` is true with probability `at_least` this, `at_most` that, or both.

    An event whose rate is within the bounds fails with probability at most `alpha`. One whose rate
    is beyond a bound by `effect` is caught at least 99% of the time. By default that is a quarter
    in the odds, as from 95% to 93.8%; halving it takes four times the runs.
    """
    if not callable(event):
        raise TypeError(f"event must be a function event(rng), not {event!r:.60}")
    tests = _tests(at_least, at_most, alpha, effect)
    if seed is None:
        seed = fresh_seed()
    rng, name = stream(seed, "event"), name_of(event, "event")
    runs = times = 0
    outcomes: set[str | None] = {None}
    while None in outcomes and "failed" not in outcomes:
        happened = _as_bool(event(rng), name)
        runs += 1
        times += happened
        for side, test in tests.items():
            test.add(missed=happened if side == "at most" else not happened)
        outcomes = {test.outcome for test in tests.values()}

    brief = Brief(name, "", ("rng",))
    seen = f"{name} was true in {times:,} of {counted(runs, 'run')} ({percent(times / runs, 3)})"
    bounds = {side: f"{side} {_rate(side, test.allowed)}" for side, test in tests.items()}
    statistics = [
        Statistic(f"a rate of {bounds[side]}", times / runs, test.p_value, test.alpha)
        for side, test in tests.items()
    ]
    for side, test in tests.items():
        if test.outcome == "failed":
            message = f"{seen}, but its rate should be {bounds[side]}."
            return Verdict(brief.result("failed", message, draws=runs, statistics=statistics), seed)
    rivals = [
        f"{_rate(side, test.rival)} or {'more' if side == 'at most' else 'less'}"
        for side, test in tests.items()
    ]
    result = brief.result(
        "passed",
        f"{seen}, which agrees with a rate of {' and '.join(bounds.values())}.",
        draws=runs,
        statistics=statistics,
        ruled_out=f"A rate of {' or of '.join(rivals)} would have been caught at least"
        f" {percent(1 - RATE_MISS)} of the time.",
    )
    return Verdict(result, seed)


def _tests(
    at_least: float | None, at_most: float | None, alpha: float, effect: float | None
) -> dict[str, RateTest]:
    """A test for each bound that is given, under "at least" or "at most"."""
    check_alpha(alpha)
    for name, value in ("at_least", at_least), ("at_most", at_most), ("effect", effect):
        if value is not None and not (isinstance(value, Real) and 0 <= value <= 1):
            raise ValueError(f"{name} must be a probability from 0 to 1, not {value!r:.60}")
    if at_least is not None and at_most is not None and at_least > at_most:
        raise ValueError(f"at_least is {at_least}, which is above at_most, {at_most}")
    allowed = {}
    if at_least is not None and at_least > 0:
        allowed["at least"] = 1 - at_least
    if at_most is not None and at_most < 1:
        allowed["at most"] = at_most
    if not allowed:
        raise ValueError("give at_least above 0, at_most below 1, or both")

    tests = {}
    for side, rate in allowed.items():
        rival = _default_rival(rate) if effect is None else rate + effect
        if rival >= 1:
            raise ValueError(f"effect must be below {1 - rate:g}: no rate is further off than that")
        tests[side] = test = RateTest(rate, rival, rate_level(alpha, len(allowed)))
        if rival == rate or test.runs_to_pass > _MOST_RUNS:
            raise ValueError(
                f"telling a rate of {_rate(side, rate)} from {_rate(side, rival)} would take over"
                f" {_MOST_RUNS:,} runs: give a larger effect"
            )
    return tests


def _default_rival(allowed: float) -> float:
    if allowed == 0:
        return _EFFECT_AT_CERTAINTY
    odds = _ODDS * allowed / (1 - allowed)
    effect = odds / (1 + odds) - allowed
    return allowed + float(f"{effect:.2g}")  # So that a pass can state it exactly.


def _rate(side: str, misses: float) -> str:
    """The event's own rate, at this rate of misses."""
    return percent(misses if side == "at most" else 1 - misses)


def _as_bool(value: Any, name: str) -> bool:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "biuf" or array.item() not in (0, 1):
        raise TypeError(f"{name} must return True or False, not {value!r:.60}")
    return bool(array.item())
