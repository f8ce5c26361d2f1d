"""Puts what was seen of a kernel into words, figures and plots.

The words describe the chain, and never guess at a cause: that is for `mistakes.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fairdraw.checks.kernels.long_run import LongRun
from fairdraw.checks.kernels.steps import Counts, StepTest
from fairdraw.checks.kernels.walks import Outside, Walker
from fairdraw.reports.records import (
    Beside,
    ChainFigures,
    ChainPlot,
    Difference,
    DifferenceKind,
    Drift,
    Evidence,
    Shares,
    Statistic,
)
from fairdraw.stats.draws import FloatArray
from fairdraw.stats.long_run import LARGEST_EFFECT

#: A difference is told if it is this many standard errors.
_TELLING = 4.0
#: Plain events are told in preference to those that are a little clearer.
_PLAINNESS = {"lands": 0.4, "hangs on": 0.6, "moves": 1.5}

_PLOTTED = 300
_LAGS = 40
_RANK_BINS = 10


@dataclass
class Description:
    """How a failed kernel differs from a right one, on one case. The clearest plot comes first."""

    clauses: list[str] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        *others, last = self.clauses
        return f"{'; '.join(others)}; and {last}" if others else last

    def add(self, clause: str, difference: Difference, plot: Evidence | None = None) -> None:
        self.clauses.append(clause)
        self.differences.append(difference)
        if plot:
            self.evidence.append(plot)


def describe(call: str, test: StepTest, counts: Counts, run: LongRun | None) -> Description:
    told = Description()
    z = abs(test.departures(counts))
    if counts.outside is not None:
        share = counts.events[test.events.outside] / counts.size
        clause = f"your chain {Outside(counts.outside)}, in {_percent(share)} of its steps"
        plot = Shares(
            call, "it reaches a state that the target rules out", ("yours", "right"), (share, 0)
        )
        told.add(clause, Difference("impossible"), plot)
    if (stuck := test.examine(counts).stuck).rejects:
        name = test.events.target.coordinate_name(stuck.place)
        plot = Shares(call, "it moves", (name, "the whole state"), (0, _rate(test, counts)))
        told.add(f"{name} never moved in {counts.size:,} steps", Difference("stuck", name), plot)
    clearest_told = 0.0
    if test.recording:
        if z[test.events.moves] > _TELLING:
            _tell_event(told, call, test, counts, test.events.moves)
            clearest_told = z[test.events.moves]
        if counts.step and test.recording.step and z[test.events.lengths_of_steps].max() > _TELLING:
            _tell_step(told, counts.step, test.recording.step)
    drifts = run is not None and _tell_long_run(told, call, run)
    plainness = [
        _PLAINNESS.get(event.kind, 1) * (1.3 if event.is_of_a_coordinate else 1)
        for event in test.described
    ]
    clearest = int(np.argmax(z * plainness))
    says_more = z[clearest] > max(_TELLING, 3 * clearest_told) and counts.outside is None
    if not told.clauses or (says_more and not drifts) or (says_more and not told.evidence):
        _tell_event(told, call, test, counts, clearest)
    return told


def _tell_event(told: Description, call: str, test: StepTest, counts: Counts, index: int) -> None:
    event, share = test.described[index], counts.events[index] / counts.size
    if not test.recording:
        regions = test.events.regions
        back = (index + regions) % (2 * regions)
        reverse = counts.events[back] / counts.size
        clause = (
            f"{event.words} in {_percent(share, reverse)} of its steps, but goes back in"
            f" {_percent(reverse, share)}, where the two must be equal"
        )
        plot = Shares(call, event.words, ("this way", "back"), (share, reverse))
        told.add(clause, Difference("shape", event.of), plot)
        return
    right = test.recording.events[index] / test.recording.size
    yours, theirs = _percent(share, right), _percent(right, share)
    clause = f"{event.words} in {yours} of the steps, against {theirs} in a right chain"
    if index == test.events.moves:
        clause = f"your chain moves in {yours} of its steps, where a right one moves in {theirs}"
    kind: DifferenceKind = "dependent" if event.kind == "hangs on" else "shape"
    if event.kind == "moves":
        kind = "moves too often" if share > right else "moves too seldom"
    plot = Shares(call, event.words.rstrip(","), ("yours", "right"), (share, right))
    told.add(clause, Difference(kind, event.of), plot)


def _tell_step(told: Description, step: float, right: float) -> None:
    if abs(step / right - 1) > 0.07:
        yours, theirs = _apart(step, right)
        clause = f"its typical move has length {yours}, where a right one has {theirs}"
        told.add(clause, Difference("step", "", float(f"{step / right:.3g}")))


def _tell_long_run(told: Description, call: str, run: LongRun) -> bool:
    assert run.test
    row = _clearest_row(run)
    z = run.test.z[row]
    if abs(z) < _TELLING and not run.fails:
        return False
    is_sd, quantity = divmod(row, len(run.names))
    by_step, exact = run.moments(quantity)
    name, statistic = run.names[quantity], "sd" if is_sd else "mean"
    trends: list[tuple[DifferenceKind, str]] = [
        ("too small", "runs too low"),
        ("too large", "runs too high"),
        ("too narrow", "is not spread out enough"),
        ("too wide", "is too spread out"),
    ]
    kind, trend = trends[2 * is_sd + int(z > 0)]
    clause = f"in the long run {name} {trend}"
    found, right = _settled(by_step[is_sd]), float(exact[is_sd])
    plot = None
    # The moments of a heavy tail may say nothing of the scores that were tested.
    if np.isfinite(by_step).all() and np.isfinite(right) and (found > right) == (z > 0):
        yours, theirs = _apart(found, right)
        clause += f" (after {run.length} steps its {statistic} is {yours}, not {theirs})"
        plot = Drift(call, name, statistic, _short(by_step[is_sd]), *_short(exact[is_sd, None]))
    told.add(clause, Difference(kind, name), plot)
    if plot and (run.fails or abs(z) > 2 * _TELLING):
        told.evidence.insert(0, told.evidence.pop())
    return True


def _clearest_row(run: LongRun) -> int:
    """The mean or sd that has drifted most. A plain coordinate goes before a derived quantity."""
    assert run.test
    target = run.walker.target
    plain = {target.coordinate_name(i) for i in range(target.width)}
    z = abs(run.test.z)
    is_plain = np.tile([name in plain for name in run.names], 2)
    return int(np.argmax(np.where(is_plain & (z > _TELLING), 2 * z, z)))


def figures(test: StepTest, counts: Counts, run: LongRun | None) -> ChainFigures:
    right = test.recording
    acceptance = _beside(_rate(test, counts), _rate(test, right) if right else None)
    step = _beside(counts.step or 0.0, right.step if right else None)
    if not run or not run.test:
        return ChainFigures(acceptance, step)
    quantity = _clearest_row(run) % len(run.names) if abs(run.test.z).max() > _TELLING else 0
    by_step, exact = run.moments(quantity)
    if not (np.isfinite(by_step).all() and np.isfinite(exact).all()):
        return ChainFigures(acceptance, step)
    mean, sd = (_beside(_settled(by_step[i]), exact[i]) for i in (0, 1))
    return ChainFigures(acceptance, step, run.names[quantity], mean, sd, run.length)


def statistics(test: StepTest, counts: Counts, run: LongRun | None) -> list[Statistic]:
    """The strongest evidence of each test, for those who open the details."""
    found, findings = [], test.examine(counts)
    names = "McNemar", "binomial, against the reference", "binomial, of no move"
    for name, (index, p_value, level) in zip(names, findings, strict=True):
        if level:
            count = 0 if name == names[-1] else counts.events[index]
            found.append(Statistic(name, float(count), *_short(np.array([p_value, level]))))
    if run and run.test:
        row = run.test.p_values.argmin()
        numbers = np.array([run.test.z[row], run.test.p_values[row], run.level])
        found.append(Statistic("long-run drift, by betting", *_short(numbers)))
    return found


def ruled_out(runs: Sequence[LongRun], effect: float, assumes_reach: bool) -> str:
    """What a pass rules out of the long-run law, in each quantity of each of these runs."""
    if not runs or any(run.names and not run.test for run in runs):
        return "Time ran out before its long chains, so this pass says nothing of the long-run law."
    errors: dict[str, FloatArray] = {}
    for run in (run for run in runs if run.names):
        for name, own in zip(run.names, run.effects().reshape(2, -1).T, strict=True):
            errors[name] = np.maximum(own, errors.get(name, 0))
    if not errors:
        return "No tested quantity varies under the target, so no error in a mean would show."
    unseen = [name for name, own in errors.items() if own.max() > LARGEST_EFFECT]
    seen = [name for name in errors if name not in unseen]
    sentences = []
    if unseen:
        sentences.append(
            f"The chain mixes too slowly for this pass to say anything of the long-run law of"
            f" {_some(unseen)}."
        )
    if seen:
        mean, sd = (_rounded_up(max(errors[name][i] for name in seen), effect) for i in (0, 1))
        if max(mean, sd) > effect and not unseen:
            why = "The chain mixes slowly" if all(r.finished for r in runs) else "Time ran out"
            sentences.append(f"{why}, so this pass sees less than usual.")
        sentences.append(
            f"A long-run error of {mean:g} sd in the mean, or {100 * sd:g}% in the sd, of"
            f" {_some(seen, 'or')} (once transformed to a normal) would have been caught at least"
            " 95% of the time."
        )
        if assumes_reach:
            sentences.append("That is over all data sets together, if its chains reach every mode.")
    return " ".join(sentences)


def ruled_out_by_pairs(effect: float, call: str) -> str:
    """What steps that agree for long enough rule out of the long-run law, perhaps of one call."""
    of = f" of {call}" if call else ""
    return (
        f"A long-run error of {effect:g} sd in a mean, or {100 * effect:g}% in an sd, in the"
        f" chain{of} would have been caught at least 95% of the time."
    )


def _some(names: list[str], conjunction: str = "and") -> str:
    if len(names) <= 2:
        return f" {conjunction} ".join(names)
    any_of = "any of " if conjunction == "or" else ""
    return f"{min(names, key=len)} {conjunction} {any_of}{len(names) - 1} other quantities"


def _rounded_up(error: float, effect: float) -> float:
    """To two digits, unless it is the stated effect itself."""
    unit = 10.0 ** (np.floor(np.log10(error)) - 1)
    return effect if error <= effect else float(f"{np.ceil(error / unit) * unit:.2g}")


def _rate(test: StepTest, counts: Counts) -> float:
    return float(counts.events[test.events.moves] / counts.size)


def _settled(by_step: FloatArray) -> float:
    return float(by_step[len(by_step) // 2 :].mean())


def _beside(found: float, right: float | None) -> Beside:
    return Beside(float(f"{found:.5g}"), None if right is None else float(f"{right:.5g}"))


def _percent(share: float, other: float = -1.0) -> str:
    """With two digits, or with three if it would else read as the other does."""
    if share > 0.995:
        return "100%" if share == 1 else f"{min(100 * share, 99.99):.4g}%"
    digits = 3 if abs(share - other) < 0.03 * share else 2
    return f"{float(f'{100 * share:.{digits}g}'):g}%"


def _apart(first: float, second: float) -> tuple[str, str]:
    """Two numbers, with the decimals that show two digits of their difference."""
    gap = abs(first - second)
    if not 1e-6 < gap < min(1e6, 3 * abs(second)):
        return f"{float(f'{first:.3g}'):g}", f"{float(f'{second:.3g}'):g}"
    decimals = max(0, 1 - int(np.floor(np.log10(min(gap, abs(second))))))
    return f"{first:.{decimals}f}", f"{second:.{decimals}f}"


def _short(values: FloatArray) -> list[float]:
    return [float(f"{value:.6g}") for value in values]


# The usual plots of one chain. They can fail right kernels, so they never vote.


@np.errstate(all="ignore")
def one_chain(call: str, walker: Walker) -> list[Evidence]:
    target = walker.target
    along = walker.walk(1, _PLOTTED).values[:, 0, 1:]
    values, subject = np.clip(along[0], -1e150, 1e150), f"{call}: {next(iter(target.scales))}"
    moved = np.mean(~np.isclose(along[:, 1:], along[:, :-1], rtol=1e-12, atol=0).all(axis=0))
    correlations = _autocorrelations(values)
    worth = len(values) / _correlation_time(correlations)
    size = f"The {len(values)} steps are worth about {worth:.0f} independent draws."
    plots: list[Evidence] = [
        ChainPlot(subject, "trace", _short(values), f"It moved in {moved:.0%} of its steps."),
        ChainPlot(subject, "autocorrelation", _short(correlations[:_LAGS]), size),
    ]
    if not target.has_data:  # With data of its own, one chain follows a posterior.
        exact = np.sort(target.exact(1000, walker.rng)[0])
        middle = (exact.searchsorted(values, "left") + exact.searchsorted(values, "right")) / 2
        ranks = np.histogram(middle, _RANK_BINS, (0, len(exact)))[0].tolist()
        plots.append(ChainPlot(subject, "ranks", ranks, "A slow chain fills the bins unevenly."))
    return plots


def _autocorrelations(values: FloatArray) -> FloatArray:
    centred = values - values.mean()
    products = np.correlate(centred, centred, "full")[len(values) - 1 :]
    return products / products[0] if np.ptp(values) and products[0] else np.ones(len(values))


def _correlation_time(correlations: FloatArray) -> float:
    """Geyer's estimate: sum neighbouring pairs for as long as they are positive."""
    pairs = correlations[:-1:2] + correlations[1::2]
    return max(2 * float(pairs[np.cumprod(pairs > 0) > 0].sum()) - 1, 0.1)
