"""Calls a student's function in a worker, and serves the handles that it calls back."""

import inspect
import math
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, NoReturn

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from fairdraw.reports.records import Location, Need
from fairdraw.sandbox import families, messages
from fairdraw.sandbox.chains import Chains
from fairdraw.sandbox.launch import Launcher, Worker
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.messages import Call, Callback, Load, Other, Raised, Reply, Returned, Value
from fairdraw.sandbox.protocol import Payload, ProtocolError
from fairdraw.sandbox.provided import source_of
from fairdraw.sandbox.runner import (
    Arguments,
    Forbidden,
    Overflowed,
    Runner,
    Stopped,
    TimedOut,
    Unanswered,
)
from fairdraw.sandbox.watchdog import Watchdog, out_of_memory

#: How many top-level statements may each take a worker down before the exercise is given up.
_MOST_RESTARTS = 3
#: How many reports of an absent package are kept.
_MOST_ABSENT = 100
#: The largest `size` that a handle will draw, which the judge's memory must hold.
_MOST_HANDLE_DRAWS = 10**7

_signature = lru_cache(inspect.signature)  # Reading one takes longer than a round trip.


class RemoteRunner(Runner):
    """One worker serves every call, so that a student's top-level generator never restarts."""

    _INTERPRETER = "Python"

    def __init__(self, launcher: Launcher, job: Load, limits: Limits, rng: Generator) -> None:
        self._launcher, self._limits, self._rng = launcher, limits, rng
        # Data files go by way of the scratch folder, where the worker's limits do not bind them.
        self._files = job.program.files
        self._job = replace(job, program=replace(job.program, files={}))
        self._worker: Worker | None = None
        self._handles: list[Callable[..., Any]] = []
        self._running: Location | None = None
        self._death: Stopped | None = None
        #: What was skipped while loading, and an excerpt of what has been printed.
        self.notes: list[str] = []
        self.output = ""
        #: All that the code asked for and did not find, in order.
        self._absent: list[Need] = []
        self._absent_before_call = 0
        #: The same, once a call has crashed in a way that its absence would explain.
        self.needs: list[Need] = []

    def call(
        self,
        arguments: Arguments,
        *,
        repeat: int | None = None,
        chains: Chains | None = None,
    ) -> Any:
        if self._death:
            raise self._death
        is_first = not self._worker
        try:
            if is_first:
                self._loaded = self._load()
            self._handles.clear()
            self._absent_before_call = len(self._absent)
            return self._exchange(arguments, repeat, chains)
        except TimedOut as error:
            if is_first and not error.location:
                self._death = TimedOut(f"{error} (is there an endless loop?)")
                raise self._death from None
            raise
        except ProtocolError as error:
            self.close()
            self._death = Stopped(f"sent the grader {error}")
            raise self._death from None

    def close(self) -> int:
        """End the worker, if there is one, and return its exit status."""
        if not self._worker:
            return 0
        worker, self._worker = self._worker, None
        self._watchdog.stop()
        try:
            return worker.end()
        finally:
            self._launcher.scratch.empty()

    def _exchange(self, arguments: Arguments, repeat: int | None, chains: Chains | None) -> Any:
        payload = Payload()
        packed = [payload.pack(value, self._function) for value in (dict(arguments), chains)]
        self._send(Call(packed[0], repeat, packed[1]), payload)
        return self._result()

    def _load(self) -> messages.Loaded:
        """Load the program, starting again without any statement that hangs or kills the worker."""
        fatal: list[str] = []
        while True:
            self.notes, self._running, self._death = [*fatal], None, None
            self._launcher.scratch.furnish(self._files)
            self._worker = self._launcher.start(self._limits, self._job.program.imports)
            self._watchdog = Watchdog(self._worker, self._launcher.scratch, self._limits)
            try:
                self._send(self._job)
                while not isinstance(message := self._receive()[0], messages.Loaded):
                    self._follow_loading(message)
            except Stopped as error:
                if not self._running or len(fatal) == _MOST_RESTARTS:
                    raise type(error)(f"could not be loaded: it {error}", self._running) from None
                fatal.append(f"Skipped {self._running}, which {error}.")
                skip = [*self._job.skip, self._running]
                self._job = replace(self._job, skip=skip)
            else:
                self._watchdog.start_budget(self._limits.cpu_seconds)
                return message

    def _follow_loading(self, message: messages.ToJudge) -> None:
        match message:
            case messages.Running(location, imports):
                self._running = _trimmed(location)
                limits = self._limits
                self._watchdog.start_step(limits.import_seconds if imports else limits.cpu_seconds)
            case messages.Absent(package, version, compiler):
                if len(self._absent) < _MOST_ABSENT:
                    self._absent.append(
                        Need(self._job.program.language, package, version, compiler)
                    )
            case messages.Skipped(location, error):
                if len(self.notes) < messages.MOST_NOTES:
                    self.notes.append(f"Skipped {_trimmed(location)}, which raised {error}")
            case _:
                raise ProtocolError("a message out of turn")

    def _result(self) -> Any:
        while True:
            message, payload = self._receive()
            match message:
                case Returned(value, output):
                    self.output = output
                    return payload.unpack(value, _opaque)
                case Raised():
                    self.output = message.output
                    raise self._stopped(message)
                case Callback():
                    self._serve(message, payload)
                case _:  # The function has imported something.
                    self._follow_loading(message)
                    self._watchdog.start_step(None)

    def _stopped(self, raised: Raised) -> Stopped:
        location = raised.location and _trimmed(raised.location)
        if raised.kind == "undefined" or len(self._absent) > self._absent_before_call:
            self.needs = list(dict.fromkeys(self._absent))
        if raised.kind == "forbidden":
            allowed = families.describe(
                self._job.may_use or frozenset(), self._job.program.language
            )
            return Forbidden(f"used `{raised.text}`, but this exercise allows {allowed}", location)
        if raised.kind == "memory":
            return Stopped(str(out_of_memory(self._limits)), location)
        kind = {"arithmetic": Overflowed, "unanswered": Unanswered}.get(raised.kind, Stopped)
        return kind(raised.text, location, raised.exception)

    def _function(self, function: Any) -> Value:
        if not callable(function):
            raise TypeError(f"a value of type {type(function).__name__} cannot be sent")
        if source := source_of(function):
            return messages.Source(function.__name__, source)
        self._handles.append(function)
        return messages.Handle(len(self._handles) - 1)

    def _serve(self, callback: Callback, payload: Payload) -> None:
        args, kwargs = (
            payload.unpack(v, _opaque) for v in (callback.positional, callback.keywords)
        )
        if not (0 <= callback.handle < len(self._handles)):
            raise ProtocolError("a call to a function that it was not given")
        result = Payload()
        try:
            with np.errstate(all="ignore"):
                value = self._evaluate(self._handles[callback.handle], args, kwargs)
            # This can fail too: the root of a negative number is complex, and so is not plain.
            self._send(Reply(result.pack(value, self._function)), result)
        except Exception as error:
            reason = f"the function that you were given cannot take these arguments ({error})"
            self._send(Reply(None, reason))

    def _evaluate(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        code = getattr(function, "__code__", None)
        if not code or "rng" not in code.co_varnames:
            return function(*args, **kwargs)
        bound = _signature(function).bind_partial(*args, **kwargs)
        if math.prod(np.ravel(bound.arguments.get("size", 1)).tolist()) > _MOST_HANDLE_DRAWS:
            raise ValueError(f"size is over {_MOST_HANDLE_DRAWS:,}")
        if "rng" in bound.signature.parameters:
            bound.arguments["rng"] = self._rng
        return function(*bound.args, **bound.kwargs)

    def _send(self, message: messages.ToWorker, payload: Payload | None = None) -> None:
        assert self._worker
        self._watchdog.waiting = True
        with suppress(OSError):  # A worker that has died is found out by the read that follows.
            self._worker.channel.send(message, payload)

    def _receive(self) -> tuple[messages.ToJudge, Payload]:
        assert self._worker
        self._watchdog.waiting = True
        try:
            return self._worker.channel.receive_from_worker()
        except (EOFError, OSError):
            self._died()
        finally:
            self._watchdog.waiting = False

    def _died(self) -> NoReturn:
        status = self.close()
        if self._watchdog.verdict:
            self._death = self._watchdog.verdict
        elif status < 0:
            self._death = Stopped(f"crashed {self._INTERPRETER} ({signal.strsignal(-status)})")
        else:
            self._death = Stopped(f"made {self._INTERPRETER} exit (status {status})")
        raise self._death from None


def _opaque(value: object) -> Other:
    """Text and functions from a worker are only ever described, never used."""
    return value if isinstance(value, Other) else Other("something that is not plain data")


def _trimmed(location: Location) -> Location:
    if not all(0 <= number < 2**31 for number in (location.cell or 0, location.line)):
        raise ProtocolError("an impossible line number")
    return replace(location, file=location.file[:300], code=location.code[:200])
