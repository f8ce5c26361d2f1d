"""The seccomp filter: the system calls that computing needs, and no others.

Left out are sockets, signals, new processes, tracing, links, mounts, namespaces and io_uring.
"""

import errno
import fcntl
import os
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
