"""The check of a kernel: does it move as it must, and then, does it move rightly?

The usual plots of one chain are shown too. They can fail right kernels, so they never vote.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from fairdraw.checks import likeness
from fairdraw.checks.brief import Brief
from fairdraw.checks.calls import as_asked, show_call
from fairdraw.checks.compiled import Check, Compiled, SmallCall
from fairdraw.checks.kernels.steps import StepReader, outside_target
from fairdraw.checks.kernels.target import Starts, Target
from fairdraw.checks.sampling.check import SamplerCheck, SamplerSecrets
from fairdraw.checks.sampling.mistakes import by_symptom
from fairdraw.checks.snippets import snippet
from fairdraw.checks.values.examples import has_form
from fairdraw.reports.records import ChainPlot, Evidence, ExerciseResult, Statistic
from fairdraw.reports.text import counted
from fairdraw.sandbox.runner import Arguments, Runner, Stopped
from fairdraw.stats.draws import FloatArray, Malformed, WrongForm
from fairdraw.stats.tails import binomial_at_most
from fairdraw.stats.trial import Trial

#: How many chains show whether a kernel moves at all, and the length of the one that is plotted.
_SURVEYED = 100
_PLOTTED = 300
#: A requirement of mixing is surveyed until this many crossings are due.
_DUE_CROSSINGS = 30
#: Code that ignores the target drifts away from it only over several steps.
_STEPS_FOR_LIKENESS = 8
_LAGS = 40
_RANK_BINS = 10

_STILL = "Check that a proposal can be accepted, and that the accepted state is what you return."


class KernelSecrets(NamedTuple):
    """The private part: a stricter battery, which also shadows and knows the mistakes."""

    battery: SamplerCheck
    secrets: SamplerSecrets


@dataclass(frozen=True)
class KernelCheck(Check[KernelSecrets]):
    brief: Brief
    battery: SamplerCheck
    reader: StepReader
    #: The least probability of crossing the primary quantity's median within the reader's steps,
    #: and the level at which each case is held to it.
    mixing: float | None
    mixing_level: float

    def inputs(self) -> Sequence[Arguments]:
        return [self._input(target) for target in self.reader.targets]

    def released(self, private: KernelSecrets) -> tuple[Compiled[Any], str | None]:
        reader = private.battery.reader
        if isinstance(reader, StepReader) and reader.shadow:
            return Compiled(self, None), "whether it is the very step that is asked"
        return Compiled(self, None), None

    def judge(
        self, runner: Runner, rng: Generator, private: KernelSecrets | None
    ) -> ExerciseResult:
        battery, secrets = (private.battery, private.secrets) if private else (self.battery, None)
        runner = as_asked(runner, self.brief)
        surveyed, moves = 0, False
        for target in self.reader.targets:
            call = show_call(self.brief, target.case)
            source = snippet(self.brief, self._input(target))
            try:
                self.reader.paths(runner, target, target.starts(1, rng), self.reader.steps)
                chains, moved, crossed = self._survey(runner, target, rng)
            except Stopped as error:
                return self.brief.stopped(call, error, draws=surveyed, call=source)
            except Malformed as error:
                diagnosis = by_symptom(error.symptom, battery.mistakes)
                return self.brief.result(
                    "failed",
                    f"{call} {error}.",
                    subject=call,
                    diagnosis=diagnosis,
                    call=source,
                    wrong_form=isinstance(error, WrongForm),
                )
            surveyed, moves = surveyed + chains * self.reader.steps, moves or moved
            if failure := self._too_slow(call, chains, moved, crossed):
                plots = self._plots(runner, target, rng)
                return replace(failure, draws=surveyed, evidence=plots, call=source)

        result = battery.judge(runner, rng, secrets)
        calls = surveyed + result.draws * self.reader.steps
        if result.outcome == "passed":
            message = f"No test found a fault in {calls:,} steps from exact starts."
            if not moves:
                message += " But it never moved: staying put keeps any target."
            result = replace(result, message=message)
        elif result.outcome == "failed" and not moves:
            message = f"{self.brief.id} never moved in {surveyed:,} steps."
            result = replace(result, message=message, diagnosis=_STILL)
        if result.evidence and not result.cut_short:
            plots = self._plots(runner, self.reader.targets[0], rng)
            result = replace(result, evidence=[*result.evidence, *plots])
        return replace(result, draws=calls)

    def small_calls(self, rng: Generator) -> list[SmallCall]:
        return likeness.most_telling([self._small_call(t, rng) for t in self.reader.targets])

    def likeness(self, runner: Runner, rng: Generator, effort: int = 0) -> float:
        runner, trial, moves = as_asked(runner, self.brief), Trial(self.battery.laws, rng), False
        try:
            for case, target in enumerate(self.reader.targets):
                starts = target.starts(likeness.DRAWS[effort], rng)
                paths = self.reader.paths(runner, target, starts, _STEPS_FOR_LIKENESS)
                moves = moves or _moved(target, starts, paths)
                trial.add(case, self.reader.read(target, starts, paths, rng))
        except Malformed as error:
            return self.battery.likeness_of_malformed(error)
        if not moves:
            return likeness.INERT
        return 1.0 if likeness.may_pass(trial, effort) else likeness.of_chains(trial)

    def _small_call(self, target: Target, rng: Generator) -> SmallCall:
        arguments = dict(self.reader.arguments(target.case, 1, rng))
        shape = np.shape(arguments[target.state])
        if self.reader.length:
            rows = arguments[self.reader.length] = likeness.unmistakable_size(arguments, shape)
            shape = rows, *shape
        like = np.zeros(shape)
        return SmallCall(self.brief.passed(arguments), like, partial(has_form, expected=(like,)))

    def _input(self, target: Target) -> Arguments:
        return self.reader.arguments(target.case, 1, np.random.default_rng(0))

    def _survey(self, runner: Runner, target: Target, rng: Generator) -> tuple[int, bool, int]:
        """How many chains were run, whether any moved, and how many crossed the median."""
        chains = max(_SURVEYED, round(_DUE_CROSSINGS / self.mixing)) if self.mixing else _SURVEYED
        starts = target.starts(chains, rng)
        paths = self.reader.paths(runner, target, starts, self.reader.steps)
        visited = [starts[target.state], *paths.swapaxes(0, 1)]
        moved = _moved(target, starts, paths)
        if not self.mixing:
            return chains, moved, 0
        exact = target.starts(4000, rng)
        values = _primary(target, exact[target.state], exact)
        median = np.median(values)
        # A median that is an atom goes with the side that leaves the more even split.
        exceeds = (
            np.greater if np.mean(values > median) >= np.mean(values < median) else np.greater_equal
        )
        above = np.array([exceeds(_primary(target, states, starts), median) for states in visited])
        return chains, moved, int(np.any(above != above[0], axis=0).sum())

    def _too_slow(self, call: str, chains: int, moved: bool, crossed: int) -> ExerciseResult | None:
        p_value = binomial_at_most(crossed, chains, self.mixing) if self.mixing else 1.0
        if p_value > self.mixing_level:
            return None
        steps, quantity = self.reader.steps, self.battery.laws[0].primary
        message = f"{call} never moved in {chains * steps:,} steps."
        if moved:
            message = (
                f"{call} mixes too slowly: {crossed} of {chains:,} chains crossed the median of"
                f" {quantity} within {counted(steps, 'step')},"
                f" where at least {self.mixing:.0%} should."
            )
        statistics = [Statistic("crossings of the median", crossed, p_value, self.mixing_level)]
        diagnosis = None if moved else _STILL
        return self.brief.result(
            "failed", message, subject=call, diagnosis=diagnosis, statistics=statistics
        )

    def _plots(self, runner: Runner, target: Target, rng: Generator) -> list[Evidence]:
        # The verdict is already reached, so nothing that goes wrong here may change it.
        with suppress(Stopped, ValueError, IndexError), np.errstate(all="ignore"):
            start, exact = target.starts(1, rng), target.starts(1000, rng)
            [path] = self.reader.paths(runner, target, start, _PLOTTED)
            beside = {name: rows.repeat(_PLOTTED, axis=0) for name, rows in start.items()}
            values, numbers = _primary(target, path, beside), target.numbers(path)
            moved = np.mean(~np.isclose(numbers[1:], numbers[:-1], rtol=1e-12, atol=0).all(axis=1))
            subject = f"{show_call(self.brief, target.case)}: {self.battery.laws[0].primary}"
            if np.isfinite(values).all():
                plots = _chain_plots(
                    subject, values, _primary(target, exact[target.state], exact), moved
                )
                # With data of its own, one chain follows a posterior, not the law of `exact`.
                return plots if len(start) == 1 else plots[:2]
        return []


def _moved(target: Target, starts: Starts, paths: np.ndarray) -> bool:
    numbers = np.array([target.numbers(states) for states in paths.swapaxes(0, 1)])
    return not np.allclose(numbers, target.numbers(starts[target.state]), rtol=1e-12, atol=0)


def _primary(target: Target, states: np.ndarray, starts: dict[str, np.ndarray]) -> np.ndarray:
    try:
        with np.errstate(all="ignore"):
            return next(iter(target.quantities(states, starts).values()))
    except (ValueError, IndexError) as error:
        raise outside_target() from error


def _chain_plots(
    subject: str, values: FloatArray, exact: FloatArray, moved: np.floating
) -> list[Evidence]:
    """Plots of one quantity along a chain. `exact` holds its values on exact draws."""
    values = np.clip(values, -1e150, 1e150)
    correlations = _autocorrelations(values)
    exact = np.sort(exact)
    middle = (exact.searchsorted(values, "left") + exact.searchsorted(values, "right")) / 2
    ranks, _ = np.histogram(middle, _RANK_BINS, (0, len(exact)))
    worth = len(values) / _correlation_time(correlations)
    size = f"The {len(values)} steps are worth about {worth:.0f} independent draws."
    return [
        ChainPlot(subject, "trace", _short(values), f"It moved in {moved:.0%} of its steps."),
        ChainPlot(subject, "autocorrelation", _short(correlations[:_LAGS]), size),
        ChainPlot(subject, "ranks", ranks.tolist(), "A slow chain fills the bins unevenly."),
    ]


def _autocorrelations(values: FloatArray) -> FloatArray:
    centred = values - values.mean()
    products = np.correlate(centred, centred, "full")[len(values) - 1 :]
    return products / products[0] if np.ptp(values) and products[0] else np.ones(len(values))


def _correlation_time(correlations: FloatArray) -> float:
    """Geyer's estimate: sum neighbouring pairs for as long as they are positive."""
    pairs = correlations[:-1:2] + correlations[1::2]
    return max(2 * float(pairs[np.cumprod(pairs > 0) > 0].sum()) - 1, 0.1)


def _short(values: FloatArray) -> list[float]:
    return [float(f"{value:.5g}") for value in values]
