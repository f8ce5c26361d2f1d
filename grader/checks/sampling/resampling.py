"""Resampling methods, judged by what they hand to a statistic that records its inputs.

The result must follow from the statistic's values, by a formula that is half of the solution. A
release cannot hold that. It holds a few worked examples in its place: the statistic answers each
new resample with an example's next value, and the result must then be that example's.
"""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any

import numpy as np
from numpy.random import Generator

from fairdraw.checks.calls import show_value
from fairdraw.checks.exercise import Body, CommonOptions, explanation, only
from fairdraw.checks.sampling.exercise import SamplerExercise
from fairdraw.checks.sampling.readers import DRAWS_FOR_FORM, DrawForm, Reader, as_records, summarise
from fairdraw.checks.seeds import PUBLIC_SEED, stream
from fairdraw.checks.values.examples import Answer, Tolerance, as_answer, as_value, conform
from fairdraw.sandbox.runner import Arguments, LocalRunner, Runner
from fairdraw.stats.draws import Draws, Malformed, WrongForm

_TOLERANCE = Tolerance(rtol=1e-7, atol=1e-12)
_EXAMPLES_PER_CASE = 8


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
class _Example:
    """The statistic's values in one run of the solution, and the results that follow from them."""

    case: Arguments
    values: Draws
    admitted: list[Answer]
    #: What each declared mistake returns, by its explanation.
    mistaken: dict[str, Answer | None]


@dataclass(frozen=True)
class ResampleReader(Reader):
    """Reads resamples as the draws, and requires each call's result to follow from its own."""

    records: str
    count: str
    summary: Body
    answers: Body | None
    #: In a release, in place of `answers`.
    examples: Sequence[_Example] = ()

    @property
    def watched(self) -> tuple[str, ...]:
        return (self.records,)

    def released(
        self, cases: Sequence[Arguments], solution: Body, mistakes: Sequence[Body]
    ) -> Reader:
        runner, examples = LocalRunner(solution, stream(PUBLIC_SEED, "examples")), []
        for case in [*cases] * _EXAMPLES_PER_CASE:
            recording = _Recording(self, case)
            runner.call({**case, self.records: recording.recorder()})
            values = recording.values()
            mistaken = {explanation(body): self._replayed(body, values, case) for body in mistakes}
            examples.append(_Example(case, values, self._admitted(values, case), mistaken))
        return replace(self, answers=None, examples=examples)

    def draw(self, runner: Runner, case: Arguments, size: int, rng: Generator) -> Draws:
        rows: list[Any] = []
        examples = [example for example in self.examples if example.case is case]
        while len(rows) < size:
            example = examples[rng.integers(len(examples))] if examples else None
            recording = _Recording(self, case, example)
            result = runner.call({**case, self.records: recording.recorder()})
            if isinstance(result, dict):  # Its names are its own, as `5%` is, so its order counts.
                result = list(result.values())
            try:
                rows += self._summaries(recording, result)
            except Malformed as error:
                error.returned = result
                raise
        unreadable = WrongForm("gave a resample that does not have the form that is asked", "shape")
        return as_records(rows[:size], unreadable)

    def form(self, solution: Runner, case: Arguments) -> DrawForm | None:
        return DrawForm.of(solution.call(case, repeat=DRAWS_FOR_FORM))

    def _summaries(self, recording: "_Recording", result: Any) -> list[Any]:
        """The summaries of one call's resamples.

        It is an error if they are too few, or if the call's result does not follow from them.
        """
        case, calls, values = recording.case, recording.resamples(), recording.values()
        if len(values) != case[self.count] or not calls:
            raise recording.miscount(len(calls))
        try:
            self._verify(result, values, case, recording.example)
        except Malformed as error:
            is_short = len(calls) < case[self.count]
            raise recording.miscount(len(calls)) if is_short else error from None
        return [row for row, _, _ in calls]

    def _admitted(self, values: Draws, case: Arguments) -> list[Answer]:
        assert self.answers
        with np.errstate(all="ignore"):
            return [as_answer(answer) for answer in self.answers(values, **case)]

    def _verify(
        self, result: Any, values: Draws, case: Arguments, example: _Example | None
    ) -> None:
        if self.answers:
            admitted = self._admitted(values, case)
        elif example and np.array_equal(np.sort(values, axis=0), np.sort(example.values, axis=0)):
            admitted = example.admitted
        else:
            return  # A resample came twice by chance, so the values are not the example's.
        answer = conform(result, admitted[0])
        if any(_TOLERANCE.agree(answer, right) for right in admitted):
            return

        def is_same(other: Answer | None) -> bool:
            return other is not None and _TOLERANCE.agree(answer, other)

        got, wanted = (show_value(as_value(a)) for a in (answer, admitted[0]))
        error = Malformed(f"returned {got}, but its own resamples give {wanted}", "answer")
        error.due = admitted[0]
        if example:
            error.diagnosis = only([text for text, its in example.mistaken.items() if is_same(its)])
        else:
            error.explained_by = lambda mistake: is_same(self._replayed(mistake, values, case))
        raise error

    def _replayed(self, mistake: Body, values: Draws, case: Arguments) -> Answer | None:
        """What a mistake returns when its resamples have these very values."""
        recorded = cycle(values)

        def replay(*resample: Any) -> Any:
            is_resample = summarise(self.summary, resample, case) is not None
            return next(recorded) if is_resample else case[self.records](*resample)

        runner = LocalRunner(mistake, np.random.default_rng(0))
        try:
            with np.errstate(all="ignore"):
                return as_answer(runner.call({**case, self.records: replay}))
        except (ArithmeticError, ValueError):
            return None


@dataclass
class _Recording:
    """The calls that one run of the function makes to its statistic."""

    reader: ResampleReader
    case: Arguments
    example: _Example | None = None
    #: Each resample's summary, the statistic's value on it, and a hash of it.
    calls: list[tuple[Any, Any, int]] = field(default_factory=list)
    #: The statistic's value at each call that was no resample.
    on_the_data: list[Any] = field(default_factory=list)
    objection: Malformed | None = None

    def recorder(self) -> Body:
        statistic = self.case[self.reader.records]
        most = 10 * self.case[self.reader.count]
        # The example's value for each resample so far: equal resamples must have equal values.
        unused = self.example.values.tolist() if self.example else []
        dealt: dict[int, Any] = {}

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
                    key = hash(tuple(array.tobytes() for array in resample))
                    if key not in dealt and unused:
                        dealt[key] = unused.pop()
                    value = dealt.get(key, value)
                    self.calls.append((row, value, key))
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

    def values(self) -> Draws:
        """The statistic's value on each resample."""
        values = [value for _, value, _ in self.resamples()]
        # A resample may equal the data by chance, and is then taken for a call on the data.
        shortfall = max(self.case[self.reader.count] - len(values), 0)
        return np.array(values + self.on_the_data[:shortfall], dtype=float)

    def miscount(self, made: int) -> Malformed:
        wanted = self.case[self.reader.count]
        count = f"over {made:,}" if len(self.calls) > 10 * wanted else f"{made:,}"
        # Code that never calls the statistic is no attempt at resampling.
        kind = Malformed if made or self.on_the_data else WrongForm
        return kind(
            f"called `{self.reader.records}` on {count} resamples, not on {wanted:,}",
            f"{np.sign(made - wanted)} resamples, {not made}",
        )
