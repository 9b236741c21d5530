"""Calls a function in a forked process, under limits on time and memory."""

from __future__ import annotations

import contextlib
import gc
import os
import resource
import select
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, NoReturn

from leoflow_compiler.loading.sandbox.replies import decode

# The exit status of a process that has no memory left to reply with.
OUT_OF_MEMORY = 112
_LENGTH_BYTES = 8
# In the place of a reply's length, which is never 0.
_MORE_TIME = bytes(_LENGTH_BYTES)
# In a child: the pipe to its parent.
_to_parent = -1

# Confines the process that calls it, for good.
Confine = Callable[[], None]


class Ended(NamedTuple):
    """In place of a reply. The status is negative for a signal, and None if the time ran out."""

    status: int | None

    @property
    def how(self) -> str:
        if self.status is None:
            return "its time ran out"
        if self.status < 0:
            return str(signal.strsignal(-self.status))
        return f"exit status {self.status}"


def call_in_child(
    work: Callable[[], bytes],
    seconds: float,
    memory_mb: int,
    confine: Confine | None,
    extensions: Iterable[float] = (),
    meanwhile: Iterable[object] = (),
) -> object:
    """What `work` encoded, or Ended. Raises BadReply if the reply isn't data.

    Each time that `work` calls `ask_for_more_time`, it gets the next of `extensions`, in seconds.
    This process takes steps of `meanwhile` for as long as the child is silent.
    """
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        os.close(reading)
        _serve(work, memory_mb, confine, writing)
    os.close(writing)
    try:
        deadline = time.monotonic() + seconds
        for _ in meanwhile:
            if select.select([reading], [], [], 0)[0]:
                break
        reply = _receive(reading, deadline, iter(extensions), memory_mb << 20)
    except TimeoutError:
        return Ended(None)
    finally:
        os.close(reading)
        status = _stop(pid)
    if reply is None:
        return Ended(status)
    return decode(reply)


def ask_for_more_time() -> None:
    os.write(_to_parent, _MORE_TIME)


def take_more_memory(megabytes: int) -> None:
    limit, _ = resource.getrlimit(resource.RLIMIT_DATA)
    if limit != resource.RLIM_INFINITY:
        _limit_memory(limit + (megabytes << 20))


def _receive(pipe: int, deadline: float, extensions: Iterator[float], most: int) -> bytes | None:
    """A reply starts with its length, so there is no need to wait for the child's end."""
    received = bytearray()
    while len(received) <= most:
        if not select.select([pipe], [], [], max(deadline - time.monotonic(), 0))[0]:
            raise TimeoutError
        if not (block := os.read(pipe, 2**16)):
            break
        received += block
        while received.startswith(_MORE_TIME):
            del received[:_LENGTH_BYTES]
            if (extension := next(extensions, None)) is None:
                return None
            deadline += extension
        if len(received) >= _LENGTH_BYTES + int.from_bytes(received[:_LENGTH_BYTES]):
            return bytes(received[_LENGTH_BYTES:])
    return None


def _stop(pid: int) -> int:
    """A process that is already on its way out keeps its own exit status."""
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _serve(work: Callable[[], bytes], memory_mb: int, confine: Confine | None, pipe: int) -> NoReturn:
    global _to_parent
    _to_parent = pipe
    try:
        replies = os.fdopen(pipe, "wb")
        _limit(memory_mb)
        if confine:
            confine()
        reply = work()
        replies.write(len(reply).to_bytes(_LENGTH_BYTES) + reply)
        replies.flush()
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    finally:
        os._exit(1)


def _limit_memory(size: int) -> None:
    # macOS doesn't let this limit be set.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (size, resource.getrlimit(resource.RLIMIT_DATA)[1]))


def _limit(memory_mb: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    _limit_memory(memory_mb << 20)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The guards and the shim take several frames for each of the file's own.
    sys.setrecursionlimit(5000)
    # Collecting would touch, and so copy, the pages shared with the parent.
    gc.freeze()
    gc.set_threshold(20_000, 50)
