"""Applies a plan: files and identity once in the server, then limits and seccomp in each worker."""

import ctypes
import math
import os
import resource
import sys
from pathlib import Path
from typing import Any

from fairdraw.sandbox import limits as most
from fairdraw.sandbox.confinement.kernel import (
    compile_filter,
    die_with_parent,
    leave_root,
    load_filter,
)
from fairdraw.sandbox.confinement.plan import Plan
from fairdraw.sandbox.limits import CONFINED, Limits


class Restrictions:
    def __init__(self, plan: Plan) -> None:
        self._filter = b"" if plan.method == "none" else compile_filter()
        # Opened now, because /proc is about to go out of reach.
        self._memory = os.open("/proc/self/statm", os.O_RDONLY)
        self._tasks = os.open("/proc/loadavg", os.O_RDONLY)
        if plan.method == "jail":
            os.chroot(plan.root)
        scratch = Path("/" if plan.method == "jail" else plan.root, plan.scratch)
        os.chdir(scratch)
        os.environ.update(HOME=str(scratch), TMPDIR=str(scratch))
        if plan.method != "none" and os.geteuid() == 0:
            leave_root(str(scratch), landlocked=plan.method == "landlock")
        if plan.method == "landlock":
            _enter_landlock(plan, scratch)
            _hide_kernel_files()

    def prepare(self) -> None:
        """Note, just before a fork, what is already in use and so is not the worker's."""
        self._mapped = int(os.pread(self._memory, 100, 0).split()[0]) * resource.getpagesize()
        # RLIMIT_NPROC counts all of a user's tasks, and the user may be the instructor.
        self._running = int(os.pread(self._tasks, 100, 0).split()[3].split(b"/")[1])

    def impose(self, limits: Limits) -> None:
        os.close(self._memory)
        os.close(self._tasks)
        die_with_parent()
        # Unlike RLIMIT_DATA, RLIMIT_AS also counts shared maps.
        _limit(resource.RLIMIT_AS, self._mapped + limits.memory_mb * most.MEGABYTE)
        _limit(resource.RLIMIT_CORE, 0)
        _limit(resource.RLIMIT_CPU, math.ceil(limits.lifetime_seconds))
        _limit(resource.RLIMIT_FSIZE, most.LARGEST_FILE)
        if self._filter:
            os.environ[CONFINED] = "1"
            _limit(resource.RLIMIT_NOFILE, most.MOST_OPEN_FILES)
            _limit(resource.RLIMIT_NPROC, self._running + 4 * most.MOST_THREADS)
            load_filter(self._filter)


def _hide_kernel_files() -> None:
    """Make /proc and /sys seem absent, as they are in a jail.

    Landlock lets them be seen but not opened. scikit-learn and joblib open them if they see them.
    """
    exists = os.path.exists

    def exists_for_worker(path: Any) -> bool:
        return not str(path).startswith(("/proc/", "/sys/")) and exists(path)

    os.path.exists = exists_for_worker


def _limit(kind: int, value: int) -> None:
    _, ceiling = resource.getrlimit(kind)
    if ceiling != resource.RLIM_INFINITY:
        value = min(value, ceiling)
    resource.setrlimit(kind, (value, value))


def _enter_landlock(plan: Plan, scratch: Path) -> None:
    from landlock import FSAccess, Ruleset

    ctypes.set_errno(0)  # The binding takes any earlier call's error for its own.
    try:
        rules = Ruleset()
    except OSError:
        sys.exit("this host does not offer Landlock")
    for path in [*plan.readable, "/dev/urandom", f"{plan.root}/data"]:
        listing = FSAccess.READ_DIR if Path(path).is_dir() else FSAccess(0)
        rules.allow(path, rules=FSAccess.READ_FILE | listing)
    rules.allow(*plan.listable, rules=FSAccess.READ_DIR)
    rules.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
    rules.allow(scratch)
    rules.apply()
    # The binding leaves its descriptor open, and no worker should inherit it.
    os.close(rules._fd)
