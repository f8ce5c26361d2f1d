"""The one place where α is spent: over looks, then streams, then the tests of the battery.

A stream is one quantity of one case, or of all cases pooled. Each step divides a whole into
shares that sum to at most 1, so by the union bound correct draws fail with probability at most α.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

ALPHA = 1e-6
EFFECT = 0.02

#: Each test's share of its stream's α.
TEST_SHARES = {
    "location": 0.14,
    "spread": 0.13,
    "skewness": 0.025,
    "kurtosis": 0.04,
    "log u": 0.03,
    "log(1 - u)": 0.03,
    "Legendre 1": 0.02,
    "Legendre 2": 0.02,
    **{f"Legendre {degree}": 0.005 for degree in range(3, 9)},
    "tail counts": 0.18,
    "bin counts": 0.08,
    "Kolmogorov–Smirnov": 0.02,
    "chi-square, 16 bins": 0.005,
    "chi-square, 64 bins": 0.04,
    "chi-square, 256 bins": 0.005,
    "Bayes factor": 0.015,
    "correlation": 0.1,
    "correlation of squares": 0.03,
    "pair counts": 0.02,
    "triple counts": 0.015,
    "lags": 0.005,
    "coordinates together": 0.005,
    "repeats": 0.005,
    "far draws": 0.005,
    "too even": 0.005,
}

#: The likelihood ratios of the declared mistakes share this much, over all looks at once.
RIVALS_SHARE = 0.05
#: The tiny calls, which test the ends of a result apart, share this much.
ENDS_SHARE = 0.01
_LOOKS_SHARE = 1 - RIVALS_SHARE - ENDS_SHARE
#: The paired test takes this much first, where an answer may be paired.
PAIRS_SHARE = 0.1
#: The other tests' shares of a kernel's α. "recording" is the chance that a recording of the
#: reference misleads: a release reuses one, so that is kept to a thousandth.
KERNEL_SHARES = {
    "long run": 0.4,
    "rates": 0.25,
    "balance": 0.2,
    "mixing": 0.025,
    "stuck": 0.024,
    "recording": 0.001,
}
_POOLED_SHARE = 0.6

#: The chance that a stated effect passes early, that a declared mistake does, and that a stated
#: effect which is still there at the last look goes unseen.
EFFECT_MISS = 0.02
MISTAKE_MISS = 0.001
_LAST_LOOK_MISS = 0.01
#: The same two for a stated error in a kernel's long-run law: it passes early, or goes unseen.
LONG_RUN_MISS = 0.04
LONG_RUN_UNSEEN = 0.01
#: The chance that a test of a rate passes the rate that it claims to rule out.
RATE_MISS = 0.01

#: A case's number, or None for the cases pooled; and the quantity.
Stream = tuple[int | None, str]


def stream_shares(quantities: Sequence[Sequence[str]]) -> dict[Stream, float]:
    """Each stream's share of a look's α, given each case's quantities with the primary first."""
    in_cases = Counter(name for names in quantities for name in names)
    common = [name for name, cases in in_cases.items() if cases > 1]
    each_case = (1 - _POOLED_SHARE if common else 1) / len(quantities)
    shares: dict[Stream, float] = {}

    def divide(whole: float, case: int | None, names: Sequence[str]) -> None:
        # The primary quantity weighs as much as all the others together.
        others = len(names) - 1
        weights = [max(1, others)] + [1] * others
        for name, weight in zip(names, weights, strict=False):
            shares[case, name] = whole * weight / sum(weights)

    divide(_POOLED_SHARE, None, common)
    for case, names in enumerate(quantities):
        divide(each_case, case, names)
    return shares


@dataclass(frozen=True)
class Schedule:
    """When to look, counted in draws over all cases."""

    alpha: float
    effect: float
    looks: tuple[int, ...]
    #: No pass comes sooner, so that the tails have had a chance to show.
    earliest_pass: int
    #: Code that runs out of time passes, flagged, if it got this far.
    least_draws: int

    @classmethod
    def plan(cls, alpha: float = ALPHA, effect: float = EFFECT) -> "Schedule":
        check_alpha(alpha)
        check_effect(effect)
        # Of the last look's half of α, the pooled primary quantity has at least this much.
        level = alpha * _LOOKS_SHARE / 2 * _POOLED_SHARE / 2
        most = max(2000, math.ceil((visible_shift(level, 1, _LAST_LOOK_MISS) / effect) ** 2))
        late = [int(float(f"{size:.2g}")) for size in np.geomspace(most / 5.5, most, 7)[:-1]]
        early = [size for size in (100, 2000, 10_000) if size < 0.8 * late[0]]
        return cls(alpha, effect, (*early, *late, most), late[0], early[-1])

    @property
    def tail_cut(self) -> float:
        """The probability of the least tail whose absence the last look could reveal."""
        return 24 / self.looks[-1]

    def beside_pairs(self) -> "Schedule":
        """The same looks, with what the paired test leaves of α."""
        return replace(self, alpha=self.alpha * (1 - PAIRS_SHARE))

    def level(self, look: int) -> float:
        """The α of one look: half for the last, and the rest in equal parts."""
        share = 1 / 2 if look == len(self.looks) - 1 else 1 / 2 / (len(self.looks) - 1)
        return self.alpha * _LOOKS_SHARE * share

    @property
    def ends_level(self) -> float:
        return self.alpha * ENDS_SHARE

    def rival_level(self, rivals: int) -> float:
        """The α of each declared mistake's likelihood ratio, which holds at all looks at once."""
        return self.alpha * RIVALS_SHARE / rivals


def visible_shift(level: float, draws: int, miss: float = 0.05) -> float:
    """The shift in normal scores that a stream with this α misses only so often in so many draws.

    A scale error of the same size is easier to see. The 1.3 covers the slack in the test's bound.
    """
    threshold = -special.ndtri(level * TEST_SHARES["location"] / 2 / 1.3)
    return float(threshold - special.ndtri(miss)) / math.sqrt(draws)


def rate_level(alpha: float, rates: int) -> float:
    """The α of each of a check's tests of a rate, which holds over all its runs at once."""
    return alpha / rates


def case_level(alpha: float, cases: int) -> float:
    """The α of each case of a variable, which gets one look."""
    return alpha / cases


def check_effect(effect: float) -> None:
    if not 0.001 <= effect <= 0.5:
        raise ValueError(f"effect must be between 0.001 and 0.5, not {effect!r}")


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1, not {alpha!r}")
