"""Weighs equal outputs once.

Every student gets the same random numbers, so in a class many answers return the very same values,
however they are written. A check's next call, and its verdict, follow from those values alone. So
the calls of an earlier answer are made again, and if every value is the same to the last bit, its
verdict is this answer's too. At the first that differs, the check starts from the beginning, and is
handed the values so far. Either way the code gets just the calls that it otherwise would.
"""

import hashlib
import pickle
import time
from collections import deque
from dataclasses import dataclass
from typing import Any

from numpy.random import Generator

from fairdraw.checks.compiled import Compiled
from fairdraw.checks.sampling.ends import SLOWEST_CALL
from fairdraw.reports.records import ExerciseResult
from fairdraw.sandbox.runner import Arguments, Chains, Runner

_MOST_PRECEDENTS = 24
#: A check may treat slow code otherwise. So no precedent holds once a call has taken this many
#: seconds, except the first, which loads the program.
_SLOW = 0.8 * SLOWEST_CALL


@dataclass(frozen=True)
class _Call:
    arguments: Arguments
    repeat: int | None
    chains: Chains | None


@dataclass(frozen=True)
class _Reply:
    #: What the call returned, or the exception that it raised.
    value: Any
    seconds: float


@dataclass(frozen=True)
class _Precedent:
    calls: list[_Call]
    digests: list[bytes]
    result: ExerciseResult


class Precedents:
    """The verdicts that one check has reached, always on the same stream."""

    def __init__(self, compiled: Compiled[Any]) -> None:
        self._compiled = compiled
        self._known: list[_Precedent] = []

    def judge(self, runner: Runner, rng: Generator) -> ExerciseResult:
        if not self._compiled.public.depends_on_values_alone:
            return self._compiled.judge(runner, rng)
        record, fitting = _Record(runner), self._known
        while fitting:
            step = len(record.calls)
            if step == len(fitting[0].calls):
                return fitting[0].result
            record.make_ahead(fitting[0].calls[step])
            if not record.is_usual:
                break
            fitting = [each for each in fitting if each.digests[step] == record.digests[step]]

        result = self._compiled.judge(record, rng)
        if record.is_usual and len(self._known) < _MOST_PRECEDENTS:
            self._known = [*self._known, _Precedent(record.calls, record.digests, result)]
        return result


class _Record(Runner):
    """Notes each call and what came of it. One that was made ahead is not made again."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._ahead: deque[_Reply] = deque()
        #: Whether the calls so far could be any other answer's too. Only such calls are noted.
        self.is_usual = True
        self.calls: list[_Call] = []
        self.digests: list[bytes] = []

    def make_ahead(self, call: _Call) -> None:
        self._ahead.append(self._make(call))

    def call(
        self, arguments: Arguments, *, repeat: int | None = None, chains: Chains | None = None
    ) -> Any:
        if self._ahead:
            reply = self._ahead.popleft()
        else:
            reply = self._make(_Call(dict(arguments), repeat, chains))
        self.latest_seconds = reply.seconds
        if isinstance(reply.value, Exception):
            raise reply.value
        return reply.value

    def _make(self, call: _Call) -> _Reply:
        start = time.monotonic()
        try:
            value = self._runner.call(call.arguments, repeat=call.repeat, chains=call.chains)
        except Exception as error:
            value = error
        seconds = time.monotonic() - start

        # An error names the student's own lines, and a check may watch how a function is called.
        if isinstance(value, Exception) or _has_function(call.arguments):
            self.is_usual = False
        if self.calls and seconds > _SLOW:
            self.is_usual = False
        if self.is_usual:
            self.calls.append(call)
            self.digests.append(hashlib.sha256(pickle.dumps(value)).digest())
        return _Reply(value, seconds)


def _has_function(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_has_function, value.values()))
    if isinstance(value, list | tuple):
        return any(map(_has_function, value))
    return callable(value)
