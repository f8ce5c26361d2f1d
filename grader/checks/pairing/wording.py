"""Says what a paired test found, in a student's terms."""

import numpy as np

from fairdraw.checks.pairing.comparison import Comparison, Difference
from fairdraw.reports.records import Statistic
from fairdraw.stats.views import DRAWS

#: A self-check that has run out of recorded pairs warns below this p-value.
_SUSPICIOUS = 1e-3


def describe(difference: Difference) -> str:
    """A clause: "on the same random numbers, the draws are exactly 1.02 times …"."""
    subject = DRAWS if difference.quantity == DRAWS else f"the values of {difference.quantity}"
    relation = _exact_relation(difference) or _tendency(difference)
    return f"on the same random numbers, {subject} {relation}"


def _exact_relation(difference: Difference) -> str | None:
    theirs, right = difference.theirs.astype(float), difference.right.astype(float)
    if not np.isfinite([theirs, right]).all() or len(np.unique(right)) < 5:
        return None
    factor, offset = np.polyfit(right, theirs, 1)
    noise = 1e-7 * np.abs(right).max()
    if np.abs(factor * right + offset - theirs).max() > noise:
        return None
    is_scaled, is_moved = abs(factor - 1) > 1e-6, abs(offset) > noise
    if is_scaled and is_moved:
        centre = offset / (1 - factor)
        return f"lie exactly {factor:.6g} times as far from {centre:.4g} as a right answer's"
    if is_scaled:
        return f"are exactly {factor:.6g} times a right answer's"
    if is_moved:
        return (
            f"are exactly {abs(offset):.4g} {'above' if offset > 0 else 'below'} a right answer's"
        )
    return None


def _tendency(difference: Difference) -> str:
    theirs, right = difference.their_levels - 127.5, difference.right_levels - 127.5
    larger, smaller = np.sum(theirs > right), np.sum(theirs < right)
    further, nearer = np.sum(abs(theirs) > abs(right)), np.sum(abs(theirs) < abs(right))
    pairs = f"of {len(theirs):,} pairs, yours was"
    if abs(larger - smaller) >= abs(further - nearer):
        fault = "too large" if larger > smaller else "too small"
        counts = f"{pairs} clearly the larger in {larger:,} and the smaller in {smaller:,}"
    else:
        fault = "too spread out" if further > nearer else "not spread out enough"
        counts = f"{pairs} further from the middle in {further:,} and nearer in {nearer:,}"
    return f"are {fault} beside a right answer's: {counts}"


def ruled_out(comparison: Comparison) -> str:
    """A law that differs in a share of its mass makes at least that share of pairs differ."""
    return (
        f"On the same random numbers it gave a right answer's very draws, {comparison.agreements:,}"
        " times and in both far tails. A fault that changes one draw in"
        f" {comparison.agreements // 3:,} would have shown at least 95% of the time."
    )


def statistic(comparison: Comparison, alpha: float) -> Statistic:
    log_wealth = -np.log(max(comparison.p_value, 1e-300))
    p_value = float(f"{comparison.p_value:.4g}")
    return Statistic("paired bets (log of the wealth)", round(log_wealth, 2), p_value, alpha)


def warnings(comparison: Comparison) -> list[str]:
    """For a pass: a difference that grading, with more pairs, may yet prove."""
    if not (comparison.ran_out and comparison.difference) or comparison.p_value > _SUSPICIOUS:
        return []
    return [f"Grading looks more closely, and may fail this: {describe(comparison.difference)}."]
