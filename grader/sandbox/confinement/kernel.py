"""The few Linux calls that the standard library lacks."""

import ctypes
import os
import signal
import struct
from contextlib import suppress

_libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_PDEATHSIG, _PR_SET_KEEPCAPS, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 8, 22, 38
_PR_SET_SECUREBITS, _SECBIT_NO_SETUID_FIXUP = 28, 1 << 2
_SECCOMP_MODE_FILTER = 2
_CAPABILITY_VERSION_3 = 0x20080522
_CAP_DAC_OVERRIDE, _CAP_DAC_READ_SEARCH = 1 << 1, 1 << 2

# An id that no account has by convention, and that a rootless container still maps.
_FIRST_USER, _USERS = 61184, 4096


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def load_filter(program: bytes) -> None:
    instructions = ctypes.create_string_buffer(program, len(program))
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(instructions))
    buffer = ctypes.create_string_buffer(header)
    _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(buffer))


def leave_root(scratch: str, *, landlocked: bool) -> None:
    """Become an unprivileged user who owns the scratch folder, and drop all capabilities.

    Python may be installed where only root can read. So where Landlock decides what is opened,
    one capability stays, to look past file permissions. Docker grants only the wider of the two.
    """
    header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0))
    sets = ctypes.create_string_buffer(24)
    _check(_libc.capget(header, sets))
    held = struct.unpack_from("I", sets, 4)[0] if landlocked else 0
    kept = held & _CAP_DAC_READ_SEARCH or held & _CAP_DAC_OVERRIDE

    user = _FIRST_USER + os.getpid() % _USERS
    if kept:  # Or access(), by which R finds its packages, would answer without the capability.
        with suppress(OSError):
            _prctl(_PR_SET_SECUREBITS, _SECBIT_NO_SETUID_FIXUP)
    _prctl(_PR_SET_KEEPCAPS, 1)
    try:
        os.chown(scratch, user, user)
        os.setgroups([])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)
    except OSError:
        # A user namespace may map no other user. Landlock then holds root like anyone else.
        if not landlocked:
            raise
    _check(_libc.capset(header, struct.pack("6I", kept, kept, 0, 0, 0, 0)))


def _prctl(option: int, *arguments: int) -> None:
    _check(_libc.prctl(option, *map(ctypes.c_ulong, (*arguments, 0, 0, 0, 0)[:4])))


def _check(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
