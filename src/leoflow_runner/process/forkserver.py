"""A process that loads what tasks need once, forks for each job, and outlives none of them."""

from __future__ import annotations

import contextlib
import ctypes
import gc
import importlib
import os
import select
import selectors
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterable
from typing import NoReturn

import psutil

from leoflow_runner.process.channel import Channel, Message
from leoflow_runner.process.orders import EXIT, ORDER, SPAWN, TERMINATE

_PR_SET_CHILD_SUBREAPER = 36
_USUAL_GC_THRESHOLD = 700

Work = Callable[[Message, Channel], Message]


def serve(prepare: Work, work: Work, meanwhile: Iterable[str] = ()) -> NoReturn:
    """The process's first argument is its socket. The first job is done here, each later one in a fork.

    `meanwhile` names modules to import for as long as the first job hasn't come.
    """
    control = socket.socket(fileno=int(sys.argv[1]))
    control.set_inheritable(False)
    _adopt_orphans()
    for module in meanwhile:
        if not select.select([control], [], [], 0)[0]:
            importlib.import_module(module)
    try:
        _Server(control, prepare, work).run()
    finally:
        _kill(psutil.Process().children(recursive=True))
    os._exit(0)


def _adopt_orphans() -> None:
    """Bash runs in a session of its own, and what it leaves behind would otherwise be out of our sight."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.kill()


def _do(work: Work, descriptors: list[int]) -> None:
    channel = Channel(socket.socket(fileno=descriptors[0]))
    channel.socket.set_inheritable(False)
    for standard in (1, 2):
        os.dup2(descriptors[1], standard)
    os.close(descriptors[1])
    outcome = work(channel.receive(), channel)
    for stream in (sys.stdout, sys.stderr):
        stream.flush()
    channel.notify({"type": "Finished", **outcome})
    channel.close()


class _Server:
    def __init__(self, control: socket.socket, prepare: Work, work: Work) -> None:
        self._control, self._work = control, work
        self._prepare: Work | None = prepare
        self._jobs: dict[int, int] = {}
        self._spare: tuple[int, socket.socket] | None = None
        # What a job had started when it was asked to stop; Bash may leave these behind as it dies.
        self._started_by: dict[int, list[psutil.Process]] = {}
        self._woken, self._waker = socket.socketpair()

    def run(self) -> None:
        self._waker.setblocking(False)
        signal.set_wakeup_fd(self._waker.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        with selectors.PollSelector() as selector, contextlib.suppress(ConnectionError, EOFError):
            selector.register(self._control, selectors.EVENT_READ, self._obey)
            selector.register(self._woken, selectors.EVENT_READ, self._reap)
            while True:
                for key, _ in selector.select():
                    key.data()

    def _obey(self) -> None:
        data, descriptors, _, _ = socket.recv_fds(self._control, ORDER.size, 2)
        if not data:
            raise EOFError
        order, key = ORDER.unpack(data)
        if order == SPAWN and self._prepare:
            self._prepare_here(self._prepare, descriptors)
        elif order == SPAWN:
            self._spawn(key, descriptors)
        for pid in [pid for pid, job in self._jobs.items() if job == key and order != SPAWN]:
            with contextlib.suppress(psutil.Error):
                self._started_by.setdefault(pid, []).extend(psutil.Process(pid).children(recursive=True))
            os.kill(pid, signal.SIGTERM if order == TERMINATE else signal.SIGKILL)

    def _prepare_here(self, prepare: Work, descriptors: list[int]) -> None:
        own_output = os.dup(2)
        _do(prepare, descriptors)
        for standard in (1, 2):
            os.dup2(own_output, standard)
        os.close(own_output)
        self._prepare = None
        # Else each fork's collector would touch, and so copy, all that was loaded.
        gc.freeze()
        gc.set_threshold(_USUAL_GC_THRESHOLD)

    def _spawn(self, key: int, descriptors: list[int]) -> None:
        (pid, line), self._spare = self._spare or self._fork(), None
        self._jobs[pid] = key
        # If it has died, reaping it will say so.
        with line, contextlib.suppress(OSError):
            socket.send_fds(line, [SPAWN], descriptors)
        for descriptor in descriptors:
            os.close(descriptor)
        self._spare = self._fork()

    def _fork(self) -> tuple[int, socket.socket]:
        """Ahead of its job, since a fork takes as long as a short task. Gives the line on which it waits."""
        ours, theirs = socket.socketpair()
        if (pid := os.fork()) == 0:
            try:
                signal.set_wakeup_fd(-1)
                for number in (signal.SIGCHLD, signal.SIGTERM):
                    signal.signal(number, signal.SIG_DFL)
                for inherited in (self._control, self._woken, self._waker, ours):
                    inherited.close()
                os.setpgid(0, 0)
                with theirs:
                    descriptors = socket.recv_fds(theirs, len(SPAWN), 2)[1]
                if descriptors:
                    _do(self._work, descriptors)
                os._exit(0)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        theirs.close()
        return pid, ours

    def _reap(self) -> None:
        self._woken.recv(4096)
        with contextlib.suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                _kill(self._started_by.pop(ended[0], []))
                if self._spare and ended[0] == self._spare[0]:
                    self._spare[1].close()
                    self._spare = None
                if ended[0] in self._jobs:
                    self._control.sendall(
                        EXIT.pack(self._jobs.pop(ended[0]), os.waitstatus_to_exitcode(ended[1]))
                    )
