"""Sets up a kernel's paired test: its single steps beside a right answer's, from the same starts.

Any valid kernel ends its step in the target, so those ends are always compared. Only where the
algorithm is fixed are the moves compared too.

If two kernels differ in a share ε of their steps, their long-run laws differ by about ε·τ in total
variation at most, where τ is the right kernel's relaxation time. So agreement rules out a long-run
error too, provided that it lasts for many times τ.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np
from numpy.random import Generator

from fairdraw.checks.kernels.long_run import LongRun
from fairdraw.checks.kernels.target import Target
from fairdraw.checks.kernels.walks import Outside, ShadowRunner, Walker
from fairdraw.checks.pairing.comparison import LEAST_AGREEMENTS, Pairing
from fairdraw.checks.pairing.partners import UNPAIRED, PairedCase, RightAnswer
from fairdraw.sandbox.runner import Runner
from fairdraw.stats.budget import PAIRS_SHARE
from fairdraw.stats.draws import Draws
from fairdraw.stats.laws import PILOT_SIZE, Law
from fairdraw.stats.table import tabulate_sample
from fairdraw.stats.views import Quantities, Records

#: The steps that must agree, times the effect, for each step of a chain that has settled. Such a
#: chain is about 4τ long, an effect of 0.05 moves 2% of the mass, and three differences are due.
_AGREEMENTS = 2.0
#: A kernel that mixes too slowly for so many to be enough still has its long chains run.
_MOST_AGREEMENTS = 8000
_MOST_MOVES = 3


def plan_pairing(
    bodies: Sequence[RightAnswer],
    references: Sequence[Walker],
    length: tuple[str, int] | None,
    is_fixed: bool,
    alpha: float,
    effect: float,
    seed: int,
) -> tuple[Pairing, bool]:
    """The test, and whether its agreement rules out the stated error in the long-run law.

    `references` run a right kernel on each case. `length` is that of the answers' walkers.
    """
    draw = partial(_steps, [walker.target for walker in references], length, is_fixed)
    cases = []
    for number, walker in enumerate(references):
        law = _law(walker, is_fixed)
        cases.append(PairedCase(number, law, draw, False, seed))
        cases[-1].find_partners(bodies)
    _share_partners(cases, bodies)

    # As with long chains, a fixed algorithm's first case speaks for its long-run law.
    long_runs = references[:1] if is_fixed else references
    shares = [1.0] * len(cases)
    if is_fixed:
        shares[0] = max(1, len(cases) - 1)
    settled = max(map(_settled_length, long_runs))
    needed = math.ceil(_AGREEMENTS * settled / effect * sum(shares) / shares[0])
    # Of a whole chain, only the last two rows are compared.
    covers_long_run = needed <= _MOST_AGREEMENTS and not length
    agreements = max(LEAST_AGREEMENTS, needed if covers_long_run else 0)
    pairing = Pairing(cases, shares, alpha * PAIRS_SHARE, agreements, reach=1.0)
    return pairing, covers_long_run


def _share_partners(cases: Sequence[PairedCase], bodies: Sequence[RightAnswer]) -> None:
    """Make a partner in any case a partner in all.

    Two right kernels may differ only at a boundary, which one case meets too seldom for its pilot.
    """
    numbers = {partner.number for case in cases for partner in case.partners}
    for case in cases:
        own = {partner.number for partner in case.partners}
        for number, body in enumerate(bodies):
            if own and number in numbers - own:
                with suppress(*UNPAIRED):
                    case.add_partner(number, body)


def _settled_length(walker: Walker) -> int:
    run = LongRun(walker, least_length=1, effect=1, alpha=1)
    if run.names:
        run.pilot()
    return run.length


def _law(reference: Walker, is_fixed: bool) -> Law:
    """A rough law of the records, which serves only to place the bets."""
    if not is_fixed:  # Staying put gives the target's law, at no cost.
        staying = ShadowRunner(lambda states, *_, **__: states, reference.rng)
        reference = Walker(staying, reference.target, reference.rng)
    columns = _columns(reference, PILOT_SIZE, is_fixed)
    errors = {name: scale.tolerance for name, scale in reference.target.scales.items()}
    tables = {name: tabulate_sample(columns[name], errors.get(name, 0)) for name in columns}
    return Law(tuple(tables), Records(), tables)


def _steps(
    targets: Sequence[Target],
    length: tuple[str, int] | None,
    is_fixed: bool,
    runner: Runner,
    case: int,
    size: int,
    rng: Generator,
) -> Draws:
    columns = _columns(Walker(runner, targets[case], rng, length), size, is_fixed)
    records = np.column_stack(list(columns.values())).view([(name, float) for name in columns])
    return records.reshape(size)


def _columns(walker: Walker, size: int, is_fixed: bool) -> Quantities:
    """What is compared of some single steps. The first few are bet on."""
    walks = walker.single_steps(size)
    if walks.outside.any():
        raise Outside
    ends, changes = {}, {}
    for (name, scale), values in zip(walker.target.scales.items(), walks.values, strict=True):
        if scale.varies:
            ends[name] = values[:, 1]
            change = np.nan_to_num(values[:, 1] - values[:, 0])
            changes[f"the change in {name}"] = np.where(abs(change) > scale.tolerance, change, 0)
    before, after = walks.coordinates.swapaxes(0, 1)
    ends["a weighted sum of the state"] = after @ np.linspace(1, 2, walker.target.width) ** 0.5
    if not is_fixed:
        return ends
    moved = np.any([*changes.values()], axis=0)
    lengths = {"the step's length": np.where(moved, np.linalg.norm(after - before, axis=1), 0)}
    return lengths | dict(islice(changes.items(), _MOST_MOVES)) | ends
