"""Symptoms: ways of failing that comparing laws cannot recognise, as the draws are dependent."""

from collections.abc import Iterable

import numpy as np

from fairdraw.stats.draws import Draws
from fairdraw.stats.trial import Finding, Trial

#: The symptom of draws that may well be independent, but come from another law.
ANOTHER_LAW = "another law"

#: The symptoms whose cause is plain enough to need no declared mistake.
ADVICE = {
    "reseeded": "Two calls returned the very same draws. Do you set a seed, or make a seeded"
    " generator, inside the function? Leave the seeding to the grader.",
    "constant": "Every draw of a call is the same. Do you draw once and reuse the value, or set a"
    " seed before each draw?",
    "too even": "Your draws fill the quantiles evenly, as a grid or a stratified sample does. Each"
    " draw must be independent of the others.",
    "sorted": "Your draws come out sorted, so they are not independent. Keep the order of drawing.",
    "doubled": "Each value comes twice. Do you use one uniform, or one formula, for two draws?",
}


def symptom_of(trial: Trial, findings: list[Finding], twins: Iterable[tuple[Draws, Draws]]) -> str:
    """How a trial fails. `twins` are pairs of results of the same call."""
    faults = {finding.test.fault for finding in findings if finding.rejects}
    # Dependence inflates the tests of the margins too, but not nearly as far as a wrong law does.
    distances = [f.test.p_value for f in findings if f.test.name == "Kolmogorov–Smirnov"]
    margins_right = not trial.impossible and min(distances) > 1e-15

    for first, second in twins:
        if habit := _habit(first, second, repeats="repeats" in faults):
            return "growing" if habit == "sorted" and not margins_right else habit
    if any(law.shape != () for law in trial.laws):
        return ANOTHER_LAW  # Dependence within a vector is a matter of its law.
    if "repeats" in faults and margins_right:
        _, counts = np.unique(trial.draws(0), return_counts=True)
        return "doubled" if np.mean(counts == 2) > 0.9 else ANOTHER_LAW
    if "margin" in faults or trial.impossible or not faults:
        return ANOTHER_LAW
    if "too even" in faults:
        return "too even"
    test = max((f for f in findings if f.test.fault == "dependence"), key=lambda f: f.strength).test
    return f"{test.name} {np.sign(test.value)} of pairing {test.pairing}"


def _habit(first: Draws, second: Draws, repeats: bool) -> str | None:
    """A fault that two equal calls show directly, beyond any doubt."""
    if len(first) < 64:
        return None
    a, b = _flat(first), _flat(second)
    counts = np.unique(a, return_counts=True)[1]
    if len(counts) == 1 and repeats:
        return "constant"
    if len(a) - counts.max(initial=0) < 32:  # So little varies that chance could do any of this.
        return None
    is_sorted = a is first and bool(np.all(a[1:] >= a[:-1]) or np.all(a[1:] <= a[:-1]))
    if np.array_equal(a, b) and not is_sorted:
        return "reseeded"
    if len(counts) > 64 and np.array_equal(np.sort(a), np.sort(b)):
        return "too even"
    return "sorted" if is_sorted else None


def _flat(draws: Draws) -> Draws:
    if draws.dtype == object:
        return np.concatenate([[], *draws[:4096]])
    if draws.dtype.names:
        return draws.view(float)
    return draws.ravel() if draws.ndim > 1 else draws
