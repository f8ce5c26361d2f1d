"""Names the mistake behind a failed sampler, but only if one explanation alone fits."""

from collections.abc import Iterable, Sequence

from fairdraw.checks.exercise import only
from fairdraw.checks.sampling.suspects import Declared, Suspect, fits, passes
from fairdraw.checks.sampling.symptoms import ADVICE, ANOTHER_LAW, symptom_of
from fairdraw.stats.draws import Draws
from fairdraw.stats.trial import Finding, Trial

#: With fewer draws than this, too many unlisted mistakes look like listed ones.
LEAST_DRAWS = 2000

_OFF_BY_ONE = "Every draw is 1 too {}. Check where your count starts, and when it stops."


def diagnose(
    trial: Trial,
    findings: list[Finding],
    twins: Iterable[tuple[Draws, Draws]],
    declared: Sequence[Declared],
    slips: Sequence[Suspect],
) -> str | None:
    symptom = symptom_of(trial, findings, twins)
    if symptom != ANOTHER_LAW:
        return by_symptom(symptom, declared) or ADVICE.get(symptom)
    if trial.size < LEAST_DRAWS:
        return None

    draws = [trial.draws(case) for case in range(len(trial.laws))]
    # A declared mistake is often a slip too, and then has the better words.
    if named := [m.message for m in declared if m.symptom == symptom and fits(m, draws, trial.rng)]:
        return only(named)
    named = [slip.message for slip in slips if fits(slip, draws, trial.rng)]
    if all(law.shape == () and law.tables[law.primary].likely is not None for law in trial.laws):
        for shift, word in (1, "small"), (-1, "large"):
            if passes([batch + shift for batch in draws], trial.laws, trial.rng):
                named.append(_OFF_BY_ONE.format(word))
    return only(named)


def by_symptom(symptom: str, declared: Sequence[Declared]) -> str | None:
    return only([mistake.message for mistake in declared if mistake.symptom == symptom])
