"""Calls a student's function in a worker, and tells what became of each call."""

import math
import signal
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NoReturn

import numpy as np
import psutil
from msgspec.structs import replace
from numpy.random import Generator

from fairdraw.reports.records import Location, Need
from fairdraw.sandbox import families, messages
from fairdraw.sandbox.conversions import Conversions, modules_for
from fairdraw.sandbox.handles import Handles, opaque
from fairdraw.sandbox.launch import Launcher, SandboxError, Worker
from fairdraw.sandbox.limits import Limits
from fairdraw.sandbox.messages import Call, Callback, Load, Raised, Returned
from fairdraw.sandbox.protocol import Payload, ProtocolError
from fairdraw.sandbox.runner import (
    Arguments,
    Chains,
    Forbidden,
    GivenUp,
    Overflowed,
    Runner,
    Stopped,
    TimedOut,
    Unanswered,
    Undefined,
)
from fairdraw.sandbox.signatures import Mismatch, usual_call
from fairdraw.sandbox.tapes import STREAMS, TapeGenerator
from fairdraw.sandbox.watchdog import Watchdog, out_of_memory
from fairdraw.submissions.program import Snippet

#: How many top-level statements may each take a worker down before the exercise is given up.
_MOST_RESTARTS = 3
#: How many reports of an absent package are kept, and of a statement that failed.
_MOST_ABSENT = 100

#: In a screening, the CPU seconds for each top-level statement, as a multiple of those for a call.
_STATEMENT_PATIENCE = 5
#: The CPU seconds that a run needs to stop and report, before the watchdog would kill it.
_TIME_TO_REPORT = 0.25
_TIME_TO_UNLOAD = 2.0

_KINDS = {
    "arithmetic": Overflowed,
    "slow": GivenUp,
    "unanswered": Unanswered,
    "undefined": Undefined,
}
#: SIGHUP, SIGKILL and SIGTERM. No fault in a student's code raises these.
_SENT_FROM_OUTSIDE = 1, 9, 15


class RemoteRunner(Runner):
    """One worker serves every call, so that a student's top-level generator never restarts."""

    _INTERPRETER = "Python"
    _HANDLES = Handles

    def __init__(
        self, launcher: Launcher, job: Load, limits: Limits, rng: Generator, provided: Arguments
    ) -> None:
        """`provided` are the globals that the sheet provides."""
        self._launcher, self._limits = launcher, limits
        self._handles = self._HANDLES(rng)
        self._provided = provided
        #: The binding that is evaluated. Until the first call, None stands for the usual one.
        self.binding = job.call
        #: In a screening: the CPU seconds after which a call is given up.
        self.patience: float | None = None
        #: The CPU seconds that are left for calls on a tape.
        self._tape_seconds = limits.tape_seconds
        #: The CPU seconds for each top-level statement, if fewer than the limits allow.
        self.statement_seconds: float | None = None
        #: The top-level statements that ran out of time, each with its note.
        self.too_slow: dict[Location, str] = {}
        #: What each top-level statement that failed did, as in "raised KeyError: 3".
        self.failed: dict[Location, str] = {}
        #: For trusted code: whether a tape is told what was used of it, as in this process.
        self.counts_tape = False
        self._used_of_tape: list[list[int]] = []
        #: The CPU seconds that its workers have used, as of their end.
        self._spent = 0.0
        # Data files go by way of the scratch folder, where the worker's limits do not bind them.
        self._files = job.program.files
        self._job = replace(job, program=replace(job.program, files={}))
        self._worker: Worker | None = None
        self._loaded = messages.Loaded()
        self._running: Location | None = None
        self._death: Stopped | None = None
        #: What went wrong on the host, if anything did. The job's result is then no verdict.
        self.trouble: SandboxError | None = None
        #: What was skipped while loading, and an excerpt of what has been printed.
        self.notes: list[str] = []
        self.output = ""
        #: The arguments that any call so far has changed in place.
        self.overwritten: set[str] = set()
        #: The work that amended statements have counted.
        self.work = 0.0
        #: What each of the latest drafts gave, and how many are still to come.
        self.tried: list[tuple[messages.Tried, Any]] = []
        self._drafts_due = 0
        #: The CPU seconds that the top-level code took.
        self.loading_seconds = 0.0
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
        if "rng" in arguments:
            return self._call_on_tape(arguments, repeat, chains)
        is_first = not self._worker
        try:
            with self._calling():
                return self._exchange(arguments, repeat, chains)
        except TimedOut as error:
            if is_first and not error.location:
                self._death = TimedOut(f"{error} (is there an endless loop?)")
                raise self._death from None
            raise

    def _call_on_tape(self, arguments: Arguments, repeat: int | None, chains: Chains | None) -> Any:
        """These calls have an allowance of their own, so they never make an answer too slow."""
        if self._tape_seconds <= 0:
            raise GivenUp("took too long")
        before, patience = self.seconds, self.patience
        self.patience = min(self._tape_seconds, patience or math.inf)
        self._handles.taped = TapeGenerator(arguments["rng"], self._handles.rng.bit_generator)
        try:
            with self._calling():
                return self._exchange(arguments, repeat, chains)
        finally:
            self.patience, self._handles.taped = patience, None
            self._tape_seconds -= self.seconds - before
            if self._worker:
                self._watchdog.extend_budget(self.seconds - before)

    def parts(self, arguments: Arguments) -> dict[str, Any]:
        """The result of one call under "whole", and each of its parts under a label."""
        with self._calling():
            parts = self._exchange(arguments, None, None, parts=True)
        return parts if isinstance(parts, dict) else {}

    def signatures(self) -> list[messages.Signature]:
        """The ways in which the function can be called, once the program is loaded."""
        with self._in_protocol():
            if not self._worker:
                self._loaded = self._load()
        if not self._loaded.signatures and self._job.program.script_start is None:
            text = "is not a function once the top-level code has run"
            if self._loaded.holds_data:
                raise Unanswered(text)
            raise self._stopped(Raised("undefined", text, None, ""))
        return self._loaded.signatures

    def amend(self, statements: list[Snippet], most_work: float, seed: int | None) -> None:
        """Run edited statements in the loaded program. See `messages.Amend`."""
        if seed is not None:
            self._handles.rng = np.random.default_rng(seed)
        self.overwritten = set()
        with self._calling():
            self._send(messages.Amend(statements, most_work, seed))
            self._result()

    def try_drafts(
        self,
        drafts: messages.Try,
        sources: bytes,
        arguments: Arguments,
        repeat: int | None,
        chains: Chains | None,
    ) -> None:
        """Make one call for each draft. If one of them kills the worker, `tried` ends before it."""
        self.tried, self._drafts_due = [], len(drafts.places)
        try:
            with self._calling():
                self._send(drafts, Payload(sources))
            self.call(arguments, repeat=repeat, chains=chains)
        finally:
            self._drafts_due = 0
            read = partial(self._read, arguments=arguments, repeat=repeat, chains=chains)
            self.tried = [(message, read(value)) for message, value in self.tried]

    def _read(
        self, result: Any, arguments: Arguments, repeat: int | None, chains: Chains | None
    ) -> Any:
        """What a worker returned, as Python code would have given it."""
        return result

    def run_cell(self, cell: messages.RunCell) -> messages.Ran:
        """Run a notebook's cell. Raises `Stopped` only if that takes the worker down."""
        with self._calling():
            self._send(cell)
            while not isinstance(message := self._next(), messages.Ran):
                self._follow_loading(message)
        if message.error:
            self._check_disk()
        return message

    @property
    def absent(self) -> list[Need]:
        """All that the code has asked for and not found."""
        return list(dict.fromkeys(self._absent))

    def aim(
        self,
        binding: str,
        indices: Collection[str],
        result_names: Collection[str],
        conversions: Conversions,
    ) -> None:
        """Evaluate another binding from now on, which may be for another exercise."""
        self.binding = binding
        self._job = replace(self._job, indices=frozenset(indices), result_names=[*result_names])
        self._job = replace(self._job, conversions=dict(conversions))

    @property
    def is_dead(self) -> bool:
        return self._death is not None

    @property
    def seconds(self) -> float:
        """The CPU time that its workers have used."""
        return self._spent + (self._watchdog.seconds if self._worker else 0.0)

    @property
    def cpu_seconds(self) -> float:
        """Its latest worker's time, less any asleep. A busy host makes a worker seem to sleep."""
        return self._watchdog.cpu_seconds if hasattr(self, "_watchdog") else 0.0

    @property
    def skipped(self) -> list[Location]:
        """The top-level statements that were too slow, or killed a worker."""
        return self._job.skip

    @contextmanager
    def _in_protocol(self) -> Iterator[None]:
        if self._death:
            raise self._death
        try:
            yield
        except ProtocolError as error:
            self.close()
            self._death = Stopped(f"sent the grader {error}")
            raise self._death from None

    @contextmanager
    def _calling(self) -> Iterator[None]:
        job = self._job
        with self._in_protocol():
            if not self._worker:
                self._loaded = self._load()
            if self.binding is None:
                function, language = job.program.function, job.program.language
                signature = next((s for s in self.signatures() if s.method == job.method), None)
                if not signature:
                    raise Unanswered(f"is missing: {function} has no method {job.method}")
                try:
                    self.binding = usual_call(
                        function, signature, job.parameters, job.by_position, language
                    )
                except Mismatch as error:
                    raise Stopped(str(error)) from None
            self._handles.start_call()
            self._absent_before_call = len(self._absent)
            self._start_call()
            start = self.seconds
            yield
            self.latest_seconds = self.seconds - start

    def _start_call(self) -> None:
        # Compiled code cannot be interrupted, so even a screening may have to be killed.
        self._watchdog.start_step(self.patience and 2 * self.patience + 0.3)

    def unload(self) -> None:
        """Have the worker undo the job, so that `close` keeps its process for the next."""
        if self._worker:
            self._watchdog.start_step(_TIME_TO_UNLOAD)
            self._watchdog.waiting = True
            self._worker.unload()

    def close(self) -> int:
        """End the worker, if there is one, and return its exit status."""
        if not self._worker:
            return 0
        worker, self._worker = self._worker, None
        self._watchdog.stop()
        self._spent += self._watchdog.seconds
        try:
            return worker.end()
        finally:
            self._launcher.scratch.empty()

    def _exchange(
        self, arguments: Arguments, repeat: int | None, chains: Chains | None, parts: bool = False
    ) -> Any:
        assert self.binding is not None
        payload, arguments = Payload(), dict(arguments)
        tape = arguments.pop("rng", None)
        pack = partial(payload.pack, otherwise=self._handles.pack)
        call = Call(
            self.binding,
            arguments=pack(arguments),
            repeat=repeat,
            chains=pack(chains),
            result_names=self._job.result_names,
            conversions=self._job.conversions,
            parts=parts,
            patience=self.patience or self._last_moment(),
            tape=tape and pack({"rows": tape.rows, "strict": tape.strict}),
        )
        self._send(replace(call, counts_tape=self.counts_tape), payload)
        result = self._result()
        if tape and self.counts_tape:
            tape.used.extend(dict(zip(STREAMS, row, strict=True)) for row in self._used_of_tape)
        return result

    def _last_moment(self) -> float | None:
        """When a long run gives up by itself, so that it can say how far it got."""
        if not self._job.has_long_runs:
            return None
        return max(0.01, 0.99 * self._watchdog.seconds_left - _TIME_TO_REPORT)

    @property
    def imports(self) -> list[str]:
        """The outside modules that the job uses."""
        program = self._job.program
        imports = (
            modules_for(self._job.conversions.values()) if program.language == "python" else []
        )
        if "torch" in imports:  # Its optimisers import its compiler, which takes seconds.
            imports.append("torch._dynamo")
        return [*imports, *program.imports]

    def _start(self) -> None:
        self._launcher.scratch.furnish(self._files, as_copies=self._job.is_notebook)
        self._worker = self._launcher.start(self._limits, self.imports)
        self._watchdog = Watchdog(self._worker, self._launcher.scratch, self._limits)

    def _load(self) -> messages.Loaded:
        """Load the program, starting again without any statement that hangs or kills the worker."""
        fatal: list[str] = []
        while True:
            self.notes, self._running, self._death = [*fatal], None, None
            self._start()
            payload = Payload()
            provided = self._handles.pack_globals(dict(self._provided), payload)
            try:
                self._send(replace(self._job, globals=provided), payload)
                while not isinstance(message := self._next(), messages.Loaded):
                    self._follow_loading(message)
            except Stopped as error:
                if not self._running or len(fatal) == _MOST_RESTARTS:
                    raise type(error)(f"could not be loaded: it {error}", self._running) from None
                fatal.append(f"Skipped {self._running}, which {error}.")
                self.failed[self._running] = str(error)
                if isinstance(error, TimedOut):
                    self.too_slow[self._running] = fatal[-1]
                skip = [*self._job.skip, self._running]
                self._job = replace(self._job, skip=skip)
            else:
                self._watchdog.start_budget(self._limits.cpu_seconds)
                self.loading_seconds = self.cpu_seconds
                return message

    def _next(self) -> messages.ToJudge:
        """The next message but a callback: top-level code may call the sheet's functions."""
        while True:
            message, payload = self._receive()
            if not isinstance(message, Callback):
                return message
            self._send(*self._handles.serve(message, payload))

    def _follow_loading(self, message: messages.ToJudge) -> None:
        match message:
            case messages.Running(location, imports):
                self._running = _trimmed(location)
                seconds = min(self._limits.cpu_seconds, self.statement_seconds or math.inf)
                if self.patience:
                    seconds = min(seconds, max(0.5, _STATEMENT_PATIENCE * self.patience))
                self._watchdog.start_step(self._limits.import_seconds if imports else seconds)
            case messages.Absent(package, version, compiler):
                if len(self._absent) < _MOST_ABSENT:
                    self._absent.append(
                        Need(self._job.program.language, package, version, compiler)
                    )
            case messages.Skipped(location, error, is_refused):
                self._check_disk()
                what = self._used(error) if is_refused else f"raised {error}"
                note = f"Skipped {_trimmed(location)}, which {what}"
                if len(self.notes) < messages.MOST_NOTES and note not in self.notes:
                    self.notes.append(note)
                if len(self.failed) < _MOST_ABSENT:
                    self.failed.setdefault(_trimmed(location), what)
            case _:
                raise ProtocolError("a message out of turn")

    def _result(self) -> Any:
        while True:
            message, payload = self._receive()
            match message:
                case Returned(value, output, overwritten):
                    self.output, self._used_of_tape = output, message.used
                    self.work += message.work
                    self.overwritten.update(set(overwritten) & set(self._job.parameters))
                    return payload.unpack(value, opaque)
                case Raised():
                    self.output = message.output
                    self.work += message.work
                    raise self._stopped(message)
                case Callback():
                    self._send(*self._handles.serve(message, payload))
                case messages.Tried(value=value) if self._drafts_due:
                    self._drafts_due -= 1
                    self.tried.append((message, payload.unpack(value, opaque)))
                    self._start_call()
                    if self._handles.taped:
                        self._handles.taped.go_to_row(-1)
                case _:  # The function has imported something.
                    self._follow_loading(message)
                    self._watchdog.start_step(None)

    def _stopped(self, raised: Raised) -> Stopped:
        self._check_disk()
        location = raised.location and _trimmed(raised.location)
        if raised.kind == "undefined" or len(self._absent) > self._absent_before_call:
            self.needs = self.absent
        if raised.kind == "unconvertible" and not self.needs:
            self.trouble = SandboxError(raised.text)
        if raised.kind == "forbidden":
            used = self._used(raised.text)
            if (note := f"Skipped {location}, which {used}") in self.notes:
                self.notes.remove(note)
            return Forbidden(used, location)
        if raised.kind == "ready-made":
            text = f"used `{raised.text}`, but this exercise asks you to write the method yourself"
            return Forbidden(text, location)
        if raised.kind == "memory":
            return Stopped(str(out_of_memory(self._limits)), location)
        if raised.kind == "slow" and self._job.has_long_runs and not self.patience:
            reached = f", and had got as far as {raised.reached}" if raised.reached else ""
            text = f"was still running after {self._limits.cpu_seconds:g} s{reached}"
            return TimedOut(text, location)
        return _KINDS.get(raised.kind, Stopped)(raised.text, location, raised.exception)

    def _used(self, sampler: str) -> str:
        allowed = families.describe(self._job.may_use or frozenset(), self._job.program.language)
        return f"used `{sampler}`, but this exercise allows {allowed}"

    def _check_disk(self) -> None:
        """An error on a full disk may be the disk's."""
        if self._launcher.scratch.lacks_room():
            self.trouble = SandboxError("the disk that holds temporary files is full")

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
            self._watchdog.waiting = False  # The wait to see how it ends is not the student's time.
            self._died()
        finally:
            self._watchdog.waiting = False

    def _died(self) -> NoReturn:
        assert self._worker
        has_ended = _ends_by_itself(self._worker)
        status = self.close()
        if self._watchdog.verdict and self._watchdog.was_paused:
            self.trouble = SandboxError("its worker was paused from outside")
        if has_ended and -status in _SENT_FROM_OUTSIDE and not self._watchdog.verdict:
            self.trouble = SandboxError("its worker was killed from outside, perhaps for memory")
        if self._watchdog.verdict:
            self._death = self._watchdog.verdict
        elif status < 0:
            self._death = Stopped(f"crashed {self._INTERPRETER} ({signal.strsignal(-status)})")
        else:
            self._death = Stopped(f"made {self._INTERPRETER} exit (status {status})")
        raise self._death from None


def _ends_by_itself(worker: Worker) -> bool:
    """Whether a worker whose channel has closed is dying, before the judge kills what is left."""
    with suppress(psutil.Error):
        for _ in range(200):
            if worker.process.status() == psutil.STATUS_ZOMBIE:
                return True
            time.sleep(0.005)
        return False
    return True


def _trimmed(location: Location) -> Location:
    if not all(0 <= number < 2**31 for number in (location.cell or 0, location.line)):
        raise ProtocolError("an impossible line number")
    return replace(location, file=location.file[:300], code=location.code[:200])
