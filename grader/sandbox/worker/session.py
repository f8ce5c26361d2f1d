"""A worker's job: load one program, then answer calls until the judge has no more."""

import importlib
import inspect
import io
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn

from fairdraw.sandbox import messages
from fairdraw.sandbox.conversions import Unconvertible, converted, converting, prepare
from fairdraw.sandbox.messages import Call, Callback, Handle, Load, Loaded, Raised, Reply, Returned
from fairdraw.sandbox.protocol import LARGEST_PAYLOAD, Channel, Payload
from fairdraw.sandbox.provided import MODULES
from fairdraw.sandbox.runner import Chains, copies, run_chains
from fairdraw.sandbox.tapes import GivenGenerator, Tape, TapeGenerator, playing
from fairdraw.sandbox.worker.amending import CALLBACK_WORK, Amending, Work
from fairdraw.sandbox.worker.calling import (
    Impatient,
    Patience,
    compiled_binding,
    parts_of,
    signatures_of,
)
from fairdraw.sandbox.worker.cells import serve_cells
from fairdraw.sandbox.worker.errors import absent_behind, describe, is_arithmetic, is_undefined
from fairdraw.sandbox.worker.guards import Guard, Refused, RefusedMethod
from fairdraw.sandbox.worker.imitation import imitate_confinement
from fairdraw.sandbox.worker.libraries import adapt_libraries, seed_libraries
from fairdraw.sandbox.worker.loading import Loading
from fairdraw.sandbox.worker.overwriting import OverwriteWatch
from fairdraw.sandbox.worker.plain import in_order, plain
from fairdraw.sandbox.worker.randomness import Seeding
from fairdraw.sandbox.worker.scripts import Script


class _Oversized(Exception):
    """The result is too large to send."""


#: One for the process, since its thread outlives a job.
_PATIENCE = Patience()


def do_job(channel: Channel) -> bool:
    """Load a program and answer calls. Once it is to be unloaded, say whether that is safe."""
    job, payload = channel.receive_from_judge()
    assert isinstance(job, Load)
    if job.is_notebook:
        serve_cells(job, channel)
    return Session(job, payload, channel).answer_calls()


def serve(
    life: Callable[[Channel], object], incoming: int, outgoing: int, nowhere: int
) -> NoReturn:
    """Speak over two descriptors, and point the student's own I/O at the null device, `nowhere`."""
    status = 1
    try:
        channel = Channel(os.fdopen(os.dup(incoming), "rb"), os.fdopen(os.dup(outgoing), "wb"))
        for descriptor in {0, 1, 2, incoming, outgoing}:
            os.dup2(nowhere, descriptor)
        if sys.platform != "win32":
            # A child that kept the channel open would hide this worker's death from the judge.
            os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, channel.outgoing.fileno()))
        life(channel)
    except EOFError:
        status = 0
    finally:
        os._exit(status)


class Session:
    def __init__(self, job: Load, payload: Payload, channel: Channel) -> None:
        self._job = job
        self._channel = channel
        #: The student's threads take turns at the functions that they were given.
        self._turn = threading.RLock()
        self._output = PrintedOutput()
        self._guard = Guard(job.may_use, job.methods)
        self._seeding = Seeding(job.seed)
        seed_libraries(job.seed, stage=0)
        #: The generator of the tape that is playing, if one is.
        self._taped: TapeGenerator | None = None
        self._work = Work()
        adapt_libraries()
        imitate_confinement()
        self._loading = Loading(job, channel, self._guard)
        prepare(job.conversions)
        provided = payload.unpack(job.globals, self._function_argument)
        #: Why the sheet's globals could not be made. Every call raises it.
        self._unconvertible: Unconvertible | None = None
        try:
            provided = converted(provided, job.conversions)
        except Unconvertible as error:
            self._unconvertible = error
        self._module = self._loading.load(provided)
        self._resets = [compile(reset.source, reset.file, "exec") for reset in job.program.resets]
        #: Whether a call was broken off, which may leave a library half-way through something.
        self._was_broken_off = False
        self._script = None
        if job.program.script_start is not None:
            self._script = Script(job.program, self._loading, self._module)
        self._amending = Amending(
            job.program, self._module, self._script, self._seeding, self._work
        )
        self._seeding.reseed_globals()
        seed_libraries(job.seed, stage=1)
        # Warnings would name this program's internals, and bury what the student printed.
        warnings.simplefilter("ignore")
        function = getattr(self._module, job.program.function, None)
        channel.send(Loaded(signatures_of(function, job.method), holds_data=function is not None))

    def answer_calls(self) -> bool:
        while True:
            call, payload = self._channel.receive_from_judge()
            if isinstance(call, messages.Unload):
                return not self._was_broken_off
            if isinstance(call, messages.Amend):
                self._channel.send(self._amend(call))
                continue
            drafts = None
            if isinstance(call, messages.Try):
                drafts, (call, payload) = (call, payload), self._channel.receive_from_judge()
            assert isinstance(call, Call)
            arguments = payload.unpack(call.arguments, self._function_argument)
            chains = payload.unpack(call.chains, lambda text: text)
            fields = payload.unpack(call.tape, lambda text: text)
            tape = Tape(**fields) if fields else None
            if drafts:
                with self._playing(tape):
                    draft_call = partial(self._call_of_draft, call, arguments, chains)
                    for tried in self._amending.tried(*drafts, draft_call):
                        self._channel.send(*tried)
                self._channel.send(Returned(None, ""))
                continue
            result, self._watch = Payload(), OverwriteWatch()
            try:
                with _PATIENCE.lasting(call.patience), self._playing(tape):
                    returned = self._call(call, arguments, chains)
                value = result.pack(returned, lambda other: other)
                if len(result.data) > LARGEST_PAYLOAD:
                    raise _Oversized(
                        f"returned {len(result.data):,} bytes, far more than was asked"
                    )
            except BaseException as error:
                self._was_broken_off |= isinstance(error, Impatient | MemoryError)
                self._channel.send(self._raised(self._guard.refusal or error))
            else:
                overwritten = sorted(self._watch.names)
                work = self._work.since()
                used = [[*row.values()] for row in tape.used] if tape and call.counts_tape else []
                output = str(self._output)
                self._channel.send(Returned(value, output, overwritten, work, used), result)

    def _amend(self, request: messages.Amend) -> Returned | Raised:
        self._guard.armed, self._guard.refusal = False, None
        try:
            self._amending.amend(request)
        except Exception as error:
            return self._raised(error)
        return Returned(None, "")

    def _call_of_draft(
        self, call: Call, arguments: dict[str, Any], chains: Chains | None
    ) -> tuple[Any, list[str]]:
        self._watch, self._guard.refusal = OverwriteWatch(), None
        if self._taped:
            self._taped.go_to_row(-1)
        try:
            with _PATIENCE.lasting(call.patience):
                return self._call(call, arguments, chains), sorted(self._watch.names)
        except (Impatient, MemoryError):
            self._was_broken_off |= not self._work.is_over
            raise

    @contextmanager
    def _playing(self, tape: Tape | None) -> Iterator[None]:
        if not tape:
            yield
            return
        try:
            with playing(tape, self._seeding.beyond_tape, vars(self._module)) as self._taped:
                yield
        finally:
            # A refusal may be the tape's doing, so it is not kept for the ordinary calls.
            self._taped = self._guard.refusal = None

    def _call(self, call: Call, arguments: dict[str, Any], chains: Chains | None) -> Any:
        if self._unconvertible:
            raise self._unconvertible
        names = dict.fromkeys([*arguments, *(chains["starts"] if chains else ()), "rng"])
        binding = compiled_binding(call.binding, tuple(names), self._module)
        if self._script:
            binding = self._script.followed_by(binding)
        binding = converting(binding, call.conversions)
        rng, resets, repeat = self._taped or self._seeding.rng, self._resets, call.repeat

        def evaluate(given: dict[str, Any]) -> Any:
            if self._taped:
                self._taped.next_row()
            for reset in resets:
                exec(reset, vars(self._module))
            return self._watch.call(binding, given, rng)

        self._guard.start_call()
        if call.parts:
            results = [parts_of(evaluate(arguments))]
        elif chains:
            results = [plain(run_chains(evaluate, arguments, chains))]
        else:
            returned = map(evaluate, copies(arguments, repeat or 1))
            results = [plain(in_order(r, call.result_names, not repeat)) for r in returned]
        self._guard.end_call()
        return plain(results) if repeat else results[0]

    def _raised(self, error: BaseException) -> Raised:
        kind: Any = "error"
        text = f"raised {describe(error)}"
        error = self._loading.refusal_behind(error) or error
        if isinstance(error, Refused):
            kind = "ready-made" if isinstance(error, RefusedMethod) else "forbidden"
            text = str(error)
        elif isinstance(error, Impatient):
            kind, text = "slow", "took too long"
        elif isinstance(error, Unconvertible):
            kind, text, error = "unconvertible", str(error), error.__cause__ or error
        elif isinstance(error, _Oversized):
            text = str(error)
        elif isinstance(error, MemoryError):
            kind = "memory"
        elif isinstance(error, NotImplementedError):
            kind = "unanswered"
        elif is_arithmetic(error):
            kind = "arithmetic"
        elif is_undefined(error):
            kind = "undefined"
        if absent := absent_behind(error):
            self._channel.send(absent)
        exception = "" if isinstance(error, _Oversized) else type(error).__name__[:100]
        location, work = self._loading.locate(error), self._work.since()
        reached = self._loading.reached(error) if kind == "slow" else ""
        return Raised(kind, text, location, str(self._output), exception, work, reached)

    def _function_argument(self, value: Any) -> Any:
        if isinstance(value, Handle):
            return lambda *args, **kwargs: self._call_back(value.number, args, kwargs)
        return self._provided(value) if isinstance(value, messages.Source) else value

    def _call_back(self, handle: int, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self._work.tick(CALLBACK_WORK)
        payload = Payload()
        positional = payload.pack([plain(value) for value in args], lambda other: other)
        keywords = payload.pack({k: plain(v) for k, v in kwargs.items()}, lambda other: other)
        with self._turn:
            row = self._taped.row if self._taped else -1
            self._channel.send(Callback(handle, positional, keywords, row), payload)
            reply, payload = self._channel.receive_from_judge()
        assert isinstance(reply, Reply)
        if reply.error:
            raise ValueError(reply.error)
        return payload.unpack(reply.value, lambda text: text)

    def _provided(self, sent: messages.Source) -> Callable[..., Any]:
        namespace: dict[str, Any] = {
            name: importlib.import_module(module)
            for name, module in MODULES.items()
            if f"{name}." in sent.source
        }
        exec(f"from __future__ import annotations\n{sent.source}", namespace)
        function: Callable[..., Any] = namespace[sent.name]
        parameters = list(inspect.signature(function).parameters)
        if "rng" not in parameters:
            return function
        guard, rng, place = self._guard, self._seeding.fresh_generator(), parameters.index("rng")

        def draw(*args: Any, **kwargs: Any) -> Any:
            # Whatever stands for the generator, or nothing, the function draws from its own.
            own = GivenGenerator(self._taped) if self._taped else rng
            with self._turn:
                was_armed, guard.armed = guard.armed, False
                try:
                    return function(*args[:place], **kwargs | {"rng": own})
                finally:
                    guard.armed = was_armed

        return draw


#: Bytes, at each end.
_KEPT = 600


class PrintedOutput(io.RawIOBase):
    """Keeps the start and the end of what a student's code prints, however much that is."""

    def __init__(self) -> None:
        self._head = b""
        self._tail = b""
        self._size = 0
        self._text = io.TextIOWrapper(io.BufferedWriter(self), "utf-8", errors="replace")
        sys.stdout = sys.stderr = self._text

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        room = _KEPT - len(self._head)
        self._head += bytes(data[:room])
        self._tail = (self._tail + bytes(data[room:][-_KEPT:]))[-_KEPT:]
        self._size += len(data)
        return len(data)

    def __str__(self) -> str:
        if not self._text.closed:
            self._text.flush()
        omitted = self._size - len(self._head) - len(self._tail)
        gap = f"\n[{omitted:,} bytes left out]\n".encode() if omitted else b""
        return (self._head + gap + self._tail).decode(errors="replace")
