"""Chooses which of a failed trial's faults to show."""

from collections.abc import Sequence

import numpy as np

from fairdraw.checks.sampling.mistakes import habit_of
from fairdraw.checks.sampling.readers import DrawForm
from fairdraw.checks.sampling.scripts import (
    code_of,
    has_code,
)
from fairdraw.checks.sampling.symptoms import dependence, wrong_law
from fairdraw.checks.sampling.symptoms.sample import Sample, Symptom
from fairdraw.stats.battery import Fault
from fairdraw.stats.laws import Law
from fairdraw.stats.trial import Finding, is_far_off
from fairdraw.stats.views import REMAINDER, StickBreaking, Whitened

# One fault trips other tests too: wrong margins make pairs look uneven. The root cause comes first.
_ROOTS_FIRST: tuple[Fault, ...] = (
    "repeats",
    "margin",
    "far",
    "too even",
    "dependence",
    "lag",
    "joint",
)


def clearest(
    findings: list[Finding], laws: Sequence[Law], forms: Sequence[DrawForm | None]
) -> Finding:
    """The single case's finding that best shows why these findings reject."""
    rejections = [finding for finding in findings if finding.rejects]
    # Draws that crowd into a few values repeat too, but the crowding is what to mend.
    if is_far_off(findings):
        rejections = [f for f in rejections if f.test.fault != "repeats"] or rejections
    fault = min((finding.test.fault for finding in rejections), key=_ROOTS_FIRST.index)
    rejections = [finding for finding in rejections if finding.test.fault == fault]
    # A quantity that a student can compute is easier to reason about than one derived from several.
    plain = []
    for finding in rejections:
        case, quantity = finding.stream[0] or 0, finding.stream[1]
        if has_code(code_of(laws[case], quantity), forms[case] if forms else None):
            plain.append(finding)
    quantity = max(plain or rejections, key=lambda finding: finding.strength).stream[1]
    return max(
        (f for f in findings if f.stream[0] is not None and f.stream[1] == quantity),
        key=lambda f: (f.test.fault == fault, f.strength),
    )


@np.errstate(all="ignore")  # Wrong draws may be as large as floats go.
def symptom_in(
    sample: Sample, findings: list[Finding], forms: Sequence[DrawForm | None]
) -> Symptom:
    """`findings` are those of all the streams."""
    has_repeats = any(f.rejects and f.test.fault == "repeats" for f in findings)
    if sample.trial.impossible:
        return wrong_law.impossible(sample, sample.trial.impossible.reason)
    if (pair := sample.twins) and (habit := habit_of(*pair, has_repeats)) in dependence.HABITS:
        return dependence.HABITS[habit](sample, *map(sample.of, pair))
    finding = clearest(findings, sample.trial.laws, forms)
    own = [each for each in findings if each.stream == finding.stream]
    fault, agreement = finding.test.fault, finding.test.agreement
    if fault == "repeats":
        return dependence.repeats(sample)
    if fault == "too even":
        return dependence.too_even(sample)
    if sample.quantity == REMAINDER and fault == "margin":
        return wrong_law.remainders(sample)
    if fault == "far":
        symptom = wrong_law.far(sample)
    elif fault == "joint" and agreement:
        symptom = wrong_law.joint(sample, agreement)
    elif fault == "lag" and agreement:
        symptom = dependence.dependent(sample, dependence.at_a_lag(agreement))
    elif fault == "dependence":
        symptom = dependence.dependent(sample, [dependence.telling_grouping(own)])
    else:
        symptom = wrong_law.margin(sample, own)
    if isinstance(sample.law.view, Whitened | StickBreaking) and isinstance(sample.code, str):
        words = "the coordinates do not vary together as they should"
        if fault in ("margin", "joint"):
            return wrong_law.correlation(sample) or symptom._replace(words=words)
    return symptom
