"""Limits the time and memory of an author's own code, which runs in the judge's process.

The judge calls that code from many places, so no call is wrapped. A thread looks at the stack now
and then, and charges the time since its last look to the author's function that it finds there.
Past a limit it raises an exception in the watched thread, whose traceback then names the line.

Compiled code is interrupted only once it returns. On Linux the system also refuses, at once, an
array that is far too large.
"""

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from traceback import walk_stack
from types import FrameType

import psutil

from fairdraw.assignment.dependencies import is_library
from fairdraw.checks.exercise import Exercise
from fairdraw.sandbox.limits import MEGABYTE, Limits

_LEAST_MEGABYTES = Limits().memory_mb
_TICK = 0.1
#: Ticks between interruptions, for code that catches the first.
_PAUSE = 10
#: As multiples of the time for one call: that for all of a compilation, and for a declaration,
#: which asks for a draw or two.
_IN_ALL = 10
_DECLARING = 1 / 6


class OverLimit(Exception):
    """An author's code took too much time or memory."""


class _Interrupt(BaseException):
    """Stops an author's code that has passed a limit.

    It is no Exception, which that code or a check might catch and take for a student's.
    """


@contextmanager
def limited(limits: Limits, *, is_judging: bool = False) -> Iterator[None]:
    """Raise OverLimit if an author's code exceeds a student's limits, or the least that it gets.

    While judging, only each call is timed, since how many there are is up to the student's code.
    """
    megabytes = max(limits.memory_mb, _LEAST_MEGABYTES)
    watch = _Watch(limits.import_seconds, megabytes, is_judging)
    try:
        with ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():
                stack.enter_context(watch.waking())
                if not is_judging:  # The workers would inherit it.
                    stack.enter_context(_refusing_more_than(2 * megabytes * MEGABYTE))
            watch.start()
            stack.callback(watch.stop)
            yield
    except _Interrupt as error:
        watch.stop()  # It may have interrupted its own stopping.
        if not watch.reason:  # It comes from a limit further out.
            raise
        raise OverLimit(watch.reason).with_traceback(error.__traceback__) from None
    except Exception as error:
        # A check reports an error in a summary as a draw that it cannot use.
        for cause in error, error.__cause__:
            if isinstance(cause, MemoryError) and not is_judging:
                raise OverLimit(_too_much(megabytes)).with_traceback(cause.__traceback__) from None
        raise


class _Watch(threading.Thread):
    def __init__(self, seconds: float, megabytes: int, is_judging: bool) -> None:
        super().__init__(daemon=True)
        self._seconds, self._megabytes, self._is_judging = seconds, megabytes, is_judging
        self._watched = threading.get_ident()
        #: What was running already is the caller, and not the author's code.
        self._callers = {frame for frame, _ in walk_stack(sys._getframe())}
        self._process = psutil.Process()
        self._memory_before = self._process.memory_info().rss
        self._spent: dict[FrameType | None, float] = {}
        self._can_wake = False
        self._done = threading.Event()
        self.reason = ""

    @contextmanager
    def waking(self) -> Iterator[None]:
        """Let a signal end a sleep or a wait, which an exception from another thread cannot."""
        with ExitStack() as stack:
            if sys.platform != "win32":
                usual = signal.signal(signal.SIGURG, lambda *_: None)
                stack.callback(signal.signal, signal.SIGURG, usual or signal.SIG_DFL)
                self._can_wake = True
            yield

    def stop(self) -> None:
        self._done.set()
        self.join()

    def run(self) -> None:
        before = time.process_time() - time.thread_time()
        while not self._done.wait(_PAUSE * _TICK if self.reason else _TICK):
            # This thread's own time is not the author's.
            now = time.process_time() - time.thread_time()
            self.reason = self.reason or self._inspect(now - before)
            before = now
            if self.reason:
                thread, exception = ctypes.c_ulong(self._watched), ctypes.py_object(_Interrupt)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, exception)
                if sys.platform != "win32" and self._can_wake:
                    signal.pthread_kill(self._watched, signal.SIGURG)

    def _inspect(self, cpu: float) -> str:
        """Why the code must be stopped, if it must, after `cpu` more seconds."""
        if self._process.memory_info().rss - self._memory_before > self._megabytes * MEGABYTE:
            return _too_much(self._megabytes)
        stack = (frame for frame, _ in walk_stack(sys._current_frames()[self._watched]))
        frames = list(takewhile(lambda frame: frame not in self._callers, stack))
        # To sleep counts, as it does for a student. To wait for a worker does not.
        is_waiting = any(_module(frame) == "fairdraw.sandbox.remote" for frame in frames)
        used = _TICK if cpu < _TICK / 100 and not is_waiting else cpu

        allowed: dict[FrameType | None, float] = {}
        if not self._is_judging:
            allowed[None] = _IN_ALL * self._seconds
        if own := [frame for frame in frames if not is_library(_module(frame))]:
            allowed[own[-1]] = self._seconds
        for frame in frames:
            if frame.f_code is Exercise.__init__.__code__:
                allowed[frame] = _DECLARING * self._seconds
        self._spent = {call: self._spent.get(call, 0.0) + used for call in allowed}
        for call, seconds in allowed.items():
            if self._spent[call] > seconds:
                return (
                    f"it was still running after {round(seconds, 1):g} s. If it needs longer, raise"
                    " `cpu_seconds` in the assignment."
                )
        return ""


def _module(frame: FrameType) -> str:
    return frame.f_globals.get("__name__") or "builtins"


def _too_much(megabytes: int) -> str:
    return (
        f"it took more than {megabytes:,} MB of memory. If it needs that, raise `memory_mb` in the"
        " assignment."
    )


@contextmanager
def _refusing_more_than(more: int) -> Iterator[None]:
    """Have Linux refuse allocations beyond so many more bytes, before it has to kill for them."""
    with ExitStack() as stack:
        if sys.platform == "linux":
            import resource

            usual = resource.getrlimit(resource.RLIMIT_DATA)
            most = psutil.Process().memory_info().data + more
            if usual[0] == resource.RLIM_INFINITY or most < usual[0]:
                resource.setrlimit(resource.RLIMIT_DATA, (most, usual[1]))
                stack.callback(resource.setrlimit, resource.RLIMIT_DATA, usual)
        yield
