"""The scheduler's side of a fork server, and of the jobs that it runs."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import signal
import socket
import time
from collections.abc import Callable
from typing import NamedTuple

from leoflow_runner.process.channel import Message, line_of
from leoflow_runner.process.launch import Launch
from leoflow_runner.process.loop import Loop
from leoflow_runner.process.orders import EXIT, KILL, ORDER, SPAWN, TERMINATE

# Between asking a task to stop, which calls its `on_kill`, and killing it.
_GRACE_SECONDS = 2


class Later:
    """An answer that takes turns of the loop to find. The job waits until `give` is called."""

    give: Callable[[Message], None]


class Handlers(NamedTuple):
    answer: Callable[[Message], Message | Later | None]
    # Whole lines.
    output: Callable[[str], None]
    # Called once: with the job's last message, or with {"died": why}.
    finished: Callable[[Message], None]


class Job:
    def __init__(self, host: Host, key: int, request: Message, handlers: Handlers) -> None:
        self._host, self._key, self._handlers = host, key, handlers
        self._unread = {"channel": bytearray(), "output": bytearray()}
        self.done = False
        self._channel, theirs = socket.socketpair()
        self._output, their_output = os.pipe()
        os.set_blocking(self._output, False)
        host.order(SPAWN, key, [theirs.fileno(), their_output])
        theirs.close()
        os.close(their_output)
        host.loop.watch(self._channel, self._read_channel)
        host.loop.watch(self._output, self._read_output)
        self._send(request)

    def stop(self) -> None:
        self._host.order(TERMINATE, self._key)
        self._host.loop.at(time.time() + _GRACE_SECONDS, lambda: self._host.order(KILL, self._key))

    def exited(self, why: str) -> None:
        while not self.done and self._read_channel():
            pass
        self._finish({"died": why})

    def _send(self, message: Message | None) -> None:
        # If it has died, the host will say so.
        with contextlib.suppress(ConnectionError):
            self._channel.sendall(line_of(message))

    def _lines(self, stream: str, data: bytes) -> bytes:
        held = self._unread[stream]
        held += data
        end = held.rfind(b"\n", len(held) - len(data)) + 1
        whole = bytes(held[:end])
        del held[:end]
        return whole

    def _read_channel(self) -> bool:
        try:
            data = self._channel.recv(1 << 20, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return False
        except ConnectionError:
            data = b""
        if not data:
            self._host.loop.forget(self._channel)
        for line in self._lines("channel", data).splitlines():
            message = json.loads(line)
            if message["type"] == "Finished":
                self._finish(message)
            elif isinstance(reply := self._handlers.answer(message), Later):
                reply.give = lambda late: None if self.done else self._send(late)
            else:
                self._send(reply)
        return bool(data)

    def _read_output(self) -> None:
        self._drain_output(limit=1)

    def _drain_output(self, limit: int) -> None:
        for _ in range(limit):
            try:
                data = os.read(self._output, 1 << 20)
            except BlockingIOError:
                return
            if not data:
                self._host.loop.forget(self._output)
                return
            if lines := self._lines("output", data):
                self._handlers.output(lines.decode(errors="replace"))

    def _finish(self, outcome: Message) -> None:
        if self.done:
            return
        self.done = True
        # Bounded, since a process that the task left behind may write for ever.
        self._drain_output(limit=16)
        if rest := self._unread["output"]:
            self._handlers.output(rest.decode(errors="replace") + "\n")
        self.drop()
        self._handlers.finished(outcome)

    def drop(self) -> None:
        """Hear no more of it."""
        self.done = True
        self._host.loop.forget(self._channel)
        self._host.loop.forget(self._output)
        self._channel.close()
        os.close(self._output)
        del self._host.jobs[self._key]


class Host:
    def __init__(self, loop: Loop, launch: Launch) -> None:
        self.loop, self._launch, self._control = loop, launch, launch.control
        self.jobs: dict[int, Job] = {}
        self.alive = True
        self._keys = itertools.count()
        self._exits = bytearray()
        loop.watch(self._control, self._read_exits)

    def start(self, request: Message, handlers: Handlers) -> Job:
        key = next(self._keys)
        self.jobs[key] = job = Job(self, key, request, handlers)
        if not self.alive:
            self.loop.at(0, lambda: job.exited("the process that starts tasks has ended"))
        return job

    def order(self, order: bytes, key: int, descriptors: list[int] | None = None) -> None:
        with contextlib.suppress(OSError):
            socket.send_fds(self._control, [ORDER.pack(order, key)], descriptors or [])

    def close(self) -> None:
        if self.alive:
            self.alive = False
            self.loop.forget(self._control)
        self._launch.close(_GRACE_SECONDS)
        for job in list(self.jobs.values()):
            job.drop()

    def _read_exits(self) -> None:
        data = b""
        with contextlib.suppress(ConnectionError):
            data = self._control.recv(1 << 16)
        if not data:
            self._ended()
        self._exits += data
        while len(self._exits) >= EXIT.size:
            key, status = EXIT.unpack_from(self._exits)
            del self._exits[: EXIT.size]
            if key in self.jobs:
                how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
                self.jobs[key].exited(f"the task's process ended without a result ({how})")

    def _ended(self) -> None:
        self.alive = False
        self.loop.forget(self._control)
        last = self._launch.last_output_line()
        for job in list(self.jobs.values()):
            job.exited(f"the process that starts tasks ended: {last or 'it gave no reason'}")
