"""Resampling methods, judged by what they hand to a statistic that records its inputs."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.calls import show_value
from fairdraw.checks.exercise import Body, CommonOptions
from fairdraw.checks.sampling.exercise import SamplerExercise
from fairdraw.checks.sampling.readers import DrawForm, Reader, as_records, summarise
from fairdraw.checks.values.examples import Answer, Tolerance, as_answer, as_value, conform
from fairdraw.sandbox.runner import Arguments, LocalRunner, Runner
from fairdraw.stats.draws import Draws, Malformed, WrongForm

_TOLERANCE = Tolerance(rtol=1e-7, atol=1e-12)


def resampler(
    *,
    cases: Sequence[Arguments],
    summary: Body,
    answers: Body,
    records: str = "statistic",
    count: str = "n_resamples",
    effect: float = 0.05,
    may_use: Iterable[str] | None = None,
    hidden: Sequence[Arguments] = (),
    hidden_weight: float | None = None,
    globals: Mapping[str, Any] | None = None,
    returns: Sequence[str] | None = None,
) -> Callable[[Body], SamplerExercise]:
    """Declare an exercise whose function calls its argument `records` on `count` resamples.

    `summary(*resample, **case)` gives named numbers that are ranked among the solution's, or None
    for a call that is no resample. `answers(values, **case)` lists the results that may follow
    from the statistic's values.
    """
    for name in records, count:
        if not all(name in case for case in cases):
            raise ValueError(f"the cases have no {name!r}: name its like with records= or count=")
    reader = ResampleReader(False, records, count, summary, answers)
    options = CommonOptions(cases, hidden, hidden_weight, may_use, globals, returns)
    return lambda solution: SamplerExercise(
        solution,
        options,
        reader=reader,
        effect=effect,
        try_slips=False,
    )


@dataclass(frozen=True)
class ResampleReader(Reader):
    """Reads resamples as the draws, and requires each call's result to follow from its own."""

    records: str
    count: str
    summary: Body
    answers: Body | None

    @property
    def watched(self) -> tuple[str, ...]:
        return (self.records,)

    def released(self) -> tuple[Reader, str | None]:
        """The reader without the formula for the result, which is half of the solution."""
        return replace(self, answers=None), "whether the result follows from the resamples"

    def draw(self, runner: Runner, case: Arguments, size: int, rng: Generator) -> Draws:
        rows: list[Any] = []
        while len(rows) < size:
            recording = _Recording(self, case)
            result = runner.call({**case, self.records: recording.recorder()})
            calls = recording.resamples()
            # A resample may equal the data by chance, and is then taken for a call on the data.
            shortfall = case[self.count] - len(calls)
            values = [value for _, value, _ in calls] + recording.on_the_data[: max(shortfall, 0)]
            if len(values) != case[self.count] or not calls:
                raise recording.miscount(len(calls))
            try:
                self._verify(result, np.array(values, dtype=float), case)
            except Malformed as error:
                raise recording.miscount(len(calls)) if shortfall else error from None
            rows += [row for row, _, _ in calls]
        unreadable = WrongForm("gave a resample that does not have the form that is asked", "shape")
        return as_records(rows[:size], unreadable)

    def form(self, solution: Runner, case: Arguments) -> DrawForm | None:
        return DrawForm.of([solution.call(case)])

    def _verify(self, result: Any, values: Draws, case: Arguments) -> None:
        if not self.answers:
            return
        with np.errstate(all="ignore"):
            admitted = [as_answer(answer) for answer in self.answers(values, **case)]
        if isinstance(result, dict):  # Its names are its own, as `5%` is, so its order counts.
            result = list(result.values())
        answer = conform(result, admitted[0])
        if not any(_TOLERANCE.agree(answer, right) for right in admitted):
            got, wanted = (show_value(as_value(a)) for a in (answer, admitted[0]))
            raise Malformed(
                f"returned {got}, but its own resamples give {wanted}",
                "answer",
                explained_by=lambda mistake: self._replays(mistake, values, case, answer),
            )

    def _replays(self, mistake: Body, values: Draws, case: Arguments, answer: Answer) -> bool:
        """Whether a mistake returns this answer when its resamples have these very values."""
        recorded = cycle(values)

        def replay(*resample: Any) -> Any:
            is_resample = summarise(self.summary, resample, case) is not None
            return next(recorded) if is_resample else case[self.records](*resample)

        runner = LocalRunner(mistake, np.random.default_rng(0))
        try:
            with np.errstate(all="ignore"):
                replayed = as_answer(runner.call({**case, self.records: replay}))
        except (ArithmeticError, ValueError):
            return False
        return _TOLERANCE.agree(answer, replayed)


@dataclass
class _Recording:
    """The calls that one run of the function makes to its statistic."""

    reader: ResampleReader
    case: Arguments
    #: Each resample's summary, the statistic's value on it, and a hash of it.
    calls: list[tuple[Any, Any, int]] = field(default_factory=list)
    #: The statistic's value at each call that was no resample.
    on_the_data: list[Any] = field(default_factory=list)
    objection: Malformed | None = None

    def recorder(self) -> Body:
        statistic = self.case[self.reader.records]
        most = 10 * self.case[self.reader.count]

        def record(*args: Any, **kwargs: Any) -> Any:
            if kwargs:
                args = inspect.signature(statistic).bind(*args, **kwargs).args
            resample = [np.array(argument, dtype=float) for argument in args]
            value = statistic(*resample)
            try:
                row = summarise(self.reader.summary, resample, self.case, "resample")
            except Malformed as error:
                self.objection = self.objection or error
            else:
                if row is None and len(self.on_the_data) <= most:
                    self.on_the_data.append(value)
                elif row is not None and len(self.calls) <= most:
                    self.calls.append((row, value, hash(tuple(a.tobytes() for a in resample))))
            return value

        return record

    def resamples(self) -> list[tuple[Any, Any, int]]:
        if self.objection:
            raise self.objection
        # Evaluating each resample twice is wasteful, but not wrong.
        times = max(1, round(len(self.calls) / self.case[self.reader.count]))
        counts = Counter(key for _, _, key in self.calls)
        if any(count % times for count in counts.values()):
            return self.calls
        distinct = {call[2]: call for call in self.calls}
        spare = [call for key, call in distinct.items() for _ in range(counts[key] // times - 1)]
        return [*distinct.values(), *spare] if times > 1 else self.calls

    def miscount(self, made: int) -> Malformed:
        wanted = self.case[self.reader.count]
        count = f"over {made:,}" if len(self.calls) > 10 * wanted else f"{made:,}"
        # Code that never calls the statistic is no attempt at resampling.
        kind = Malformed if made or self.on_the_data else WrongForm
        return kind(
            f"called `{self.reader.records}` on {count} resamples, not on {wanted:,}",
            f"{np.sign(made - wanted)} resamples, {not made}",
        )
