"""Runs the compiled seccomp filter in an interpreter, so that any host can check both targets."""

import errno
import os
import struct

import pytest

seccomp = pytest.importorskip("pyseccomp")

from fairdraw.sandbox.confinement.kernel import compile_filter  # noqa: E402

# From the kernel's audit.h and its tables of system calls.
TARGETS = {
    "X86_64": (0xC000003E, dict(read=0, openat=257, clone=56, socket=41, kill=62, execve=59)),  # noqa: C408
    "AARCH64": (0xC00000B7, dict(read=63, openat=56, clone=220, socket=198, kill=129, execve=221)),  # noqa: C408
}
ALLOW, DENY, KILL = 0x7FFF0000, 0x50000 | errno.EPERM, 0


def verdict(program, architecture, number, *arguments):
    data = struct.pack("<iI7Q", number, architecture, 0, *(*arguments, 0, 0, 0, 0, 0, 0)[:6])
    instructions, at, held = list(struct.iter_unpack("<HBBI", program)), 0, 0
    while True:
        code, if_true, if_false, k = instructions[at]
        at += 1
        if code == 0x06:
            return k
        if code == 0x20:
            [held] = struct.unpack_from("<I", data, k)
        elif code == 0x54:
            held &= k
        elif code == 0x05:
            at += k
        else:
            at += if_true if {0x15: held == k, 0x25: held > k, 0x35: held >= k}[code] else if_false


@pytest.mark.parametrize("target", TARGETS)
def test_the_filter_allows_computing_and_nothing_more(target, monkeypatch):
    native = seccomp.SyscallFilter

    def for_target(default):
        rules = native(default)
        if seccomp.system_arch() != getattr(seccomp.Arch, target):
            rules.add_arch(getattr(seccomp.Arch, target))
            rules.remove_arch(seccomp.Arch.NATIVE)
        return rules

    monkeypatch.setattr(seccomp, "SyscallFilter", for_target)
    program, (architecture, numbers) = compile_filter(), TARGETS[target]

    def on(name, *arguments):
        return verdict(program, architecture, numbers[name], *arguments)

    thread, fork = 0x3D0F00, 0x1200011
    assert (
        on("read") == on("clone", thread) == on("openat", 0, 0, os.O_WRONLY | os.O_TRUNC) == ALLOW
    )
    assert on("socket") == on("kill") == on("execve") == on("clone", fork) == DENY
    assert on("openat", 0, 0, os.O_RDONLY | os.O_TRUNC) == DENY
    assert verdict(program, 0x40000003, 3) == KILL  # A 32-bit call.
