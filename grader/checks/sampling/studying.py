"""Simulates each declared mistake for as long as it takes to know it from the right law."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from fairdraw.checks.exercise import Body, explanation
from fairdraw.checks.sampling.check import SamplerCheck
from fairdraw.checks.sampling.suspects import Declared
from fairdraw.checks.sampling.symptoms import ANOTHER_LAW, symptom_of
from fairdraw.sandbox.runner import LocalRunner
from fairdraw.stats.draws import Malformed
from fairdraw.stats.rivals import Rival, estimate_rival
from fairdraw.stats.trial import Trial

#: Evidence against the right law, in nats. About 20 reject, so with the first amount a mistake's
#: likelihood ratio is known far better than any verdict needs. With less than the second, it is
#: mostly noise.
_ENOUGH_EVIDENCE = 400
_LEAST_EVIDENCE = 30


def with_mistakes(check: SamplerCheck, mistakes: Sequence[Body], rng: Generator) -> SamplerCheck:
    studied = [_study(check, mistake, rng) for mistake in mistakes]
    rivals = [rival for _, rival in studied if rival]
    return replace(check, mistakes=[declared for declared, _ in studied], rivals=rivals)


def _study(check: SamplerCheck, mistake: Body, rng: Generator) -> tuple[Declared, Rival | None]:
    trial, message, cases = Trial(check.laws, rng), explanation(mistake), range(len(check.cases))
    drawing = check.drawing(LocalRunner(mistake, rng), rng)
    most = check.schedule.looks[-1]
    for size in most // 8, most // 2, most * 3 // 2:
        try:
            with np.errstate(all="ignore"):
                for case in cases:
                    # Some mistakes show only at odd sizes.
                    trial.add(case, drawing(case, size | 1, look=1))
        except Malformed as error:
            return Declared(message, error.symptom, []), None
        except ArithmeticError:
            return Declared(message, "overflow", []), None
        findings = trial.examine(check.schedule.alpha)
        symptom = symptom_of(trial, findings, drawing.twins.values())
        if symptom != ANOTHER_LAW:
            return Declared(message, symptom, []), None
        rival, evidence = estimate_rival(trial.tallies)
        glaring = any(finding.test.p_value < 1e-100 for finding in findings)
        if glaring or evidence >= _ENOUGH_EVIDENCE:
            break
    # A glaring mistake fails long before any pass, and a faint one would only delay it.
    needs_ruling_out = not glaring and evidence > _LEAST_EVIDENCE
    declared = Declared(message, symptom, [trial.draws(case) for case in cases])
    return declared, rival if needs_ruling_out else None
