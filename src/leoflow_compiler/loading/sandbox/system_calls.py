"""The seccomp filter: the system calls that computing and reading take. Any other fails with EPERM."""

from __future__ import annotations

import errno
import fcntl
import os
import sys
import termios
from collections.abc import Iterator

import pyseccomp
from pyseccomp import EQ, MASKED_EQ, Arg

_ALWAYS = (
    # Memory.
    *("brk", "mmap", "mmap2", "munmap", "mremap", "mprotect", "madvise", "membarrier"),
    # Files. Landlock decides which of them open.
    *("read", "readv", "pread64", "write", "writev", "lseek", "_llseek", "close", "dup", "dup2", "dup3"),
    *("stat", "lstat", "fstat", "newfstatat", "statx", "stat64", "lstat64", "fstat64", "fstatat64"),
    *("access", "faccessat", "faccessat2", "readlink", "readlinkat", "getdents", "getdents64"),
    *("getcwd", "chdir", "fchdir", "umask", "statfs", "fstatfs"),
    # Threads and asyncio, within the process.
    *("futex", "futex_time64", "set_robust_list", "set_tid_address", "rseq", "sched_yield"),
    *("pipe", "pipe2", "eventfd2", "poll", "ppoll", "select", "pselect6"),
    *("epoll_create1", "epoll_ctl", "epoll_wait", "epoll_pwait", "getsockname", "sendto", "recvfrom"),
    # Time, and its own signals.
    *("clock_gettime", "clock_gettime64", "clock_getres", "gettimeofday", "time", "times"),
    *("nanosleep", "clock_nanosleep", "pause", "alarm", "setitimer", "getitimer", "restart_syscall"),
    *("rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "rt_sigpending", "sigreturn", "sigaltstack"),
    # Facts about itself and the machine.
    *("getpid", "getppid", "gettid", "getuid", "geteuid", "getgid", "getegid", "getgroups", "getpgrp"),
    *("uname", "sysinfo", "getrusage", "getrlimit", "getrandom", "getcpu", "sched_getaffinity"),
    *("exit", "exit_group"),
)
_CLONE_THREAD, _AF_UNIX, _SOCK_STREAM = 0x10000, 1, 1
# Not F_SETOWN, with which a file can signal another process.
_FILE_CONTROLS = (
    *(fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL),
    *(fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC),
)
# Stands for the child's process id, so that one filter is compiled for all children.
_OWN_PID = 0x7EADBEEF
_AS_BINARY_TREE = 2


def _allowed() -> Iterator[tuple[str, list[Arg]]]:
    for name in _ALWAYS:
        yield name, []
    # Before Linux 6.2, Landlock lets O_TRUNC empty a file that is opened only for reading.
    for name, flags in (("open", 1), ("openat", 2)):
        yield name, [Arg(flags, MASKED_EQ, os.O_TRUNC, 0)]
        yield name, [Arg(flags, MASKED_EQ, os.O_ACCMODE, os.O_WRONLY)]
    for command in _FILE_CONTROLS:
        yield "fcntl", [Arg(1, EQ, command)]
    for request in (termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO):
        yield "ioctl", [Arg(1, EQ, request)]
    for name in ("kill", "tgkill"):
        yield name, [Arg(0, EQ, _OWN_PID)]
    yield "prlimit64", [Arg(0, EQ, 0)]
    yield "clone", [Arg(0, MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD)]
    # asyncio wakes itself through a connected pair, which can reach nothing else.
    yield "socketpair", [Arg(0, EQ, _AF_UNIX), Arg(1, MASKED_EQ, 0xF, _SOCK_STREAM)]


def compiled_filter() -> bytes:
    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
    # The kernel tries a new filter on every call's number, which is slower if the filter is a list.
    rules.set_attr(pyseccomp.Attr.CTL_OPTIMIZE, _AS_BINARY_TREE)
    for name, conditions in _allowed():
        # An older libseccomp doesn't know the newest calls.
        if (number := pyseccomp.resolve_syscall(pyseccomp.Arch.NATIVE, name)) >= 0:
            rules.add_rule(pyseccomp.ALLOW, number, *conditions)
    # A filter can't see its flags. With this answer, the C library uses `clone`.
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "clone3")
    # Not a file, which `ulimit -f` would cut short. The filter is far smaller than a pipe's buffer.
    reading, writing = os.pipe()
    with open(reading, "rb") as source:
        with open(writing, "wb") as sink:
            rules.export_bpf(sink)
        return source.read()


def for_this_process(program: bytes) -> bytes:
    return program.replace(_OWN_PID.to_bytes(4, sys.byteorder), os.getpid().to_bytes(4, sys.byteorder))
