"""Judges draws that were made once, and of which there can be no more."""

from collections.abc import Sequence

from numpy.random import Generator

from fairdraw.checks.brief import Brief
from fairdraw.checks.sampling import results
from fairdraw.checks.sampling.differences import general_differences
from fairdraw.checks.sampling.mistakes import DeclaredMistake, diagnose
from fairdraw.reports.records import ExerciseResult
from fairdraw.stats.draws import Draws
from fairdraw.stats.laws import Law
from fairdraw.stats.trial import Trial


def one_look(
    brief: Brief,
    subject: str,
    draws: Draws,
    law: Law,
    alpha: float,
    rng: Generator,
    mistakes: Sequence[DeclaredMistake] = (),
) -> ExerciseResult:
    trial, size = Trial.of([draws], [law], rng), len(draws)
    findings = trial.examine(alpha)
    if trial.rejected(findings):
        diagnosis = diagnose(trial, findings, [(draws, draws[:0])], mistakes, ())  # It has no twin.
        named = [] if diagnosis else general_differences(trial, findings)
        return results.failure(brief, [subject], trial, findings, size, diagnosis, named=named)
    ruled_out = results.ruled_out(trial, results.effect_seen(findings, size))
    return results.success(brief, [subject], trial, findings, draws=size, ruled_out=ruled_out)
