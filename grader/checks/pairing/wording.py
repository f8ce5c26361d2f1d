"""Says what a paired test found, in a student's terms."""

import math

import numpy as np

from fairdraw.checks.brief import Brief
from fairdraw.checks.pairing.comparison import Divergence, PairedResult
from fairdraw.reports.differences import advice
from fairdraw.reports.records import Curves, Difference, DifferenceKind, ExerciseResult, Statistic
from fairdraw.stats.views import DRAWS

#: A self-check that has run out of recorded pairs warns below this p-value.
_SUSPICIOUS = 1e-3
_FAULTS: dict[DifferenceKind, str] = {
    "too large": "too large",
    "too small": "too small",
    "too wide": "too spread out",
    "too narrow": "not spread out enough",
}


def failure(brief: Brief, call: str, paired: PairedResult, draws: int) -> ExerciseResult:
    """`call` shows the case in which the pairs differed, and `draws` counts all that were seen."""
    assert paired.divergence
    words, differences = _describe(paired.divergence)
    log_wealth = round(-math.log(max(paired.p_value, 1e-300)), 2)
    p_value = float(f"{paired.p_value:.4g}")
    return brief.result(
        "failed",
        f"{call}: {words}",
        subject=call,
        draws=draws,
        diagnosis=advice(differences, "draws"),
        differences=differences,
        evidence=[_figure(call, paired.divergence)],
        statistics=[Statistic("paired bets", log_wealth, p_value, paired.level)],
    )


def _figure(call: str, divergence: Divergence) -> Curves:
    """How far the pairs are apart: by the pilot's values, or else by how many lean each way."""
    subject = call if divergence.quantity == DRAWS else f"{call}: {divergence.quantity}"
    if exact_line(divergence):
        order = np.argsort(divergence.right)
        x, y = divergence.right[order], (divergence.theirs - divergence.right)[order]
        quantity, across = "your draw less the right one", "the right draw"
    else:
        leans = np.sign(divergence.their_levels.astype(int) - divergence.right_levels)
        y = np.cumsum([0, *np.bincount(divergence.right_levels // 4, leans, minlength=64)])
        x = np.linspace(0, 100, len(y))
        quantity, across = "larger less smaller, so far", "percentile of the right draw"
    points = [(float(f"{a:.7g}"), float(f"{b:.7g}")) for a, b in zip(x, y, strict=True)]
    return Curves(subject, quantity, False, points, [(a, 0.0) for a, _ in points], across)


def agreement(paired: PairedResult) -> str:
    """The sentence that says what a long run of equal draws rules out.

    So rare a fault would end the agreement, but the other tests might not then catch it.
    """
    return (
        f"On the same random numbers, it gave a right answer's very draws {paired.agreements:,}"
        " times, and in both far tails. A fault that changes one draw in"
        f" {paired.agreements // 3:,} would have broken that run at least 95% of the time."
    )


def agreement_of_steps(paired: PairedResult) -> str:
    return (
        f"On the same random numbers, it took a right answer's very steps {paired.agreements:,}"
        f" times. A fault that changes one step in {paired.agreements // 3:,} would have broken"
        " that run at least 95% of the time."
    )


def warnings(paired: PairedResult) -> list[str]:
    """The note on a pass that saw a difference which grading, with more pairs, may prove."""
    if not (paired.ran_out and paired.divergence) or paired.p_value > _SUSPICIOUS:
        return []
    return [f"Grading looks more closely, and may find that {_describe(paired.divergence)[0]}"]


def _describe(divergence: Divergence) -> tuple[str, list[Difference]]:
    of = "" if divergence.quantity == DRAWS else divergence.quantity
    fault, detail = _tendency(divergence)
    differences = [Difference(fault, of)]
    if line := exact_line(divergence):
        factor, offset = line
        if offset == 0:
            detail = f"each is exactly {factor:.6g} times the right one"
            differences.append(Difference("factor", of, factor))
        elif factor == 1:
            side = "above" if offset > 0 else "below"
            detail = f"each is exactly {abs(offset):.4g} {side} the right one"
            differences.append(Difference("offset", of, offset))
        else:
            centre = offset / (1 - factor)
            detail = f"each lies exactly {factor:.6g} times as far from {centre:.4g} as it should"
            differences.append(Difference("spread factor", of, factor))
    subject = f"{of} is" if of else f"{DRAWS} are"
    words = f"{subject} {_FAULTS[fault]}. Given the same random numbers as a right answer,"
    return f"{words} {detail}.", differences


def exact_line(divergence: Divergence) -> tuple[float, float] | None:
    """The factor and the offset that turn the pilot's right values into the student's, if any."""
    theirs, right = divergence.theirs.astype(float), divergence.right.astype(float)
    if not np.isfinite([theirs, right]).all() or len(np.unique(right)) < 5:
        return None
    offset, factor = np.polynomial.Polynomial.fit(right, theirs, 1).convert().coef
    noise = 1e-7 * np.abs(right).max()
    if np.abs(factor * right + offset - theirs).max() > noise:
        return None
    line = round(float(factor), 6), float(f"{offset:.6g}") if abs(offset) > noise else 0.0
    return None if line == (1, 0) else line


def _tendency(divergence: Divergence) -> tuple[DifferenceKind, str]:
    """Which way the pairs lean. Those too close to tell apart count for neither side."""
    theirs, right = divergence.their_levels - 127.5, divergence.right_levels - 127.5
    larger, smaller = int(np.sum(theirs > right)), int(np.sum(theirs < right))
    further, nearer = int(np.sum(abs(theirs) > abs(right))), int(np.sum(abs(theirs) < abs(right)))
    if abs(larger - smaller) >= abs(further - nearer):
        counts = f"{larger:,} of {len(theirs):,} came out larger, and {smaller:,} smaller"
        return "too large" if larger > smaller else "too small", counts
    counts = f"{further:,} of {len(theirs):,} lay further from the middle, and {nearer:,} nearer"
    return "too wide" if further > nearer else "too narrow", counts
