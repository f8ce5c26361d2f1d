"""What is asked of the Linux kernel itself: the seccomp filter, and an unprivileged identity.

The filter allows the system calls that computing needs, and no others. Left out are sockets,
signals, new processes, tracing, links, mounts, namespaces and io_uring.
"""

import ctypes
import errno
import fcntl
import os
import signal
import struct
import tempfile
import termios
from contextlib import suppress
from typing import Any

_ALLOWED = """
    read write readv writev pread64 pwrite64 close close_range lseek dup dup2 dup3 pipe pipe2
    stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2
    readlink readlinkat getdents64 getcwd chdir fchdir umask
    mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate fsync fdatasync sendfile
    brk mmap munmap mremap mprotect madvise msync mbind get_mempolicy
    futex set_robust_list set_tid_address rseq membarrier sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer getitimer
    poll ppoll select pselect6 pause nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit getrandom sysinfo uname
    getpid gettid getppid getuid geteuid getgid getegid exit exit_group
""".split()

# Landlock does not govern these, so they must not happen; but copying a file calls them, and
# should not fail for it.
_IGNORED = "chmod fchmod fchmodat utimensat flock listxattr llistxattr flistxattr".split()

_CLONE_THREAD = 0x10000
_FCNTLS = [fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL]
_IOCTLS = [termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO, termios.FIONREAD]


def compile_filter() -> bytes:
    """The filter as a BPF program. Building it takes milliseconds, so workers share one."""
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def add(action: int, name: str, *conditions: Any) -> None:
        with suppress(OSError):  # This libseccomp does not know the call, so it stays denied.
            rules.add_rule(action, name, *conditions)

    for name in _ALLOWED:
        add(seccomp.ALLOW, name)
    for name in _IGNORED:
        add(seccomp.ERRNO(0), name)
    # Threads, but no processes. A filter cannot read clone3's flags; libc then tries clone.
    add(seccomp.ALLOW, "clone", seccomp.Arg(0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    add(seccomp.ERRNO(errno.ENOSYS), "clone3")
    add(seccomp.ALLOW, "prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))
    # Other commands of these two can send signals, or change a file that is open for reading.
    for name, commands in ("fcntl", _FCNTLS), ("ioctl", _IOCTLS):
        for command in commands:
            add(seccomp.ALLOW, name, seccomp.Arg(1, seccomp.EQ, command))
    # Before its third version, Landlock lets a file be truncated by opening it for reading.
    for name, flags in ("open", 1), ("openat", 2):
        add(seccomp.ALLOW, name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in os.O_WRONLY, os.O_RDWR:
            condition = seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC | 3, os.O_TRUNC | mode)
            add(seccomp.ALLOW, name, condition)

    # With no `dir`, tempfile would remember a folder that a jail is about to put out of reach.
    with tempfile.TemporaryFile(dir=".") as program:
        rules.export_bpf(program)
        program.seek(0)
        return program.read()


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
