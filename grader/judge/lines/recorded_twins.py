"""A starter's stand-in for twins: what right answers made of the pilot rows of the paired test."""

import math
from functools import partial

from fairdraw.checks.pairing.comparison import Pairing
from fairdraw.checks.pairing.partners import PILOT, UNPAIRED, Coupling, PairedCase
from fairdraw.checks.pairing.rows import Habit
from fairdraw.judge.lines.draft_runner import DraftRunner
from fairdraw.judge.lines.screens import FIRST_ALLOWANCE, MendCriteria, Screen, Stage
from fairdraw.judge.lines.twins import HEAD_START, RAREST_UNLESS_FOLLOWING
from fairdraw.sandbox.runner import Runner

#: The judge's work to compare some draws with the recorded ones.
_COMPARING = 600.0
#: Draws that are this near to the recorded ones are taken to follow them.
_NEAR = 0.7


def recorded_screen(pairing: Pairing, runner: DraftRunner, is_endless: bool) -> Screen | None:
    """A screen from the first case in which the original departs from the recorded draws."""
    cases = [case for case in pairing.cases if case.partners]
    for case in cases:
        try:
            coupling = _coupling(case, runner)
        except UNPAIRED:
            return None
        if not coupling.is_exact:
            ordered = sorted(cases, key=lambda other: other is not case)
            tests = [partial(_agrees, each, coupling.habit) for each in ordered]
            stages = [Stage(test, work=_COMPARING) for test in tests]
            stages[0].try_original(runner, is_endless)
            rarest = math.inf if coupling.distance < _NEAR else RAREST_UNLESS_FOLLOWING
            criteria = MendCriteria.of(stages[0].original)
            return Screen(stages, criteria, FIRST_ALLOWANCE, rarest, HEAD_START)
    return None


def _coupling(case: PairedCase, runner: DraftRunner) -> Coupling:
    """How the original's draws match the recorded ones.

    It is taken to have the usual habit unless another fits far better, since a wrong answer may be
    somewhat nearer by chance.
    """
    runner.begin(None, FIRST_ALLOWANCE)
    nearest, _ = case.couple(runner)
    usual = Coupling(nearest.partner, Habit(), case.singly(runner, PILOT))
    return usual if usual.distance < 3 * nearest.distance else nearest


def _agrees(case: PairedCase, habit: Habit, runner: Runner) -> bool:
    own = case.singly(runner, PILOT, habit)
    return any(own.agrees(partner.records[PILOT]).all() for partner in case.partners)
