"""Worker processes that each answer a line of JSON, a list of requests, with a list of replies."""

from __future__ import annotations

import contextlib
import json
import os
import selectors
import signal
import subprocess
import sys
from collections.abc import Generator, Iterator, Sequence
from typing import IO, Any, NamedTuple, Self, cast

from leoflow_compiler.core.paths import PACKAGES_FOLDER
from leoflow_compiler.pipeline.shares import Shares

# With fewer requests than this to each, another worker costs more to start than it saves.
_REQUESTS_PER_WORKER = 4
# Some installations of Python don't start without these.
_INHERITED = ("PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
# The worker must load this very copy of leoflow, even if only PYTHONPATH led to it.
_START = """\
import gc, sys
gc.disable()
if sys.argv[1] not in sys.path:
    sys.path.insert(0, sys.argv[1])
from leoflow_compiler.pipeline.worker import serve
gc.freeze()
gc.set_threshold(50_000)
gc.enable()
serve(sys.argv[2])
"""
# Under another Python, the libraries beside leoflow's own packages must stay out of sight.
_START_APART = """\
import gc, sys
gc.disable()
sys.path.insert(0, sys.argv[1])
import leoflow_artifact, leoflow_compiler, leoflow_runner, leoflow_shim
del sys.path[0]
from leoflow_compiler.pipeline.worker import serve
gc.freeze()
gc.set_threshold(50_000)
gc.enable()
serve(sys.argv[2])
"""
# What git needs to find itself and the user's own ignore rules.
_FOR_GIT = ("PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL")
_GIT_ENVIRONMENT = json.dumps({name: os.environ[name] for name in _FOR_GIT if name in os.environ})
WORKER_COMMAND = (sys.executable, "-P", "-X", "utf8", "-c", _START, PACKAGES_FOLDER, _GIT_ENVIRONMENT)


def command_under(python: str) -> tuple[str, ...]:
    """For an environment that `leoflow sync` made."""
    return (python, "-P", "-X", "utf8", "-c", _START_APART, PACKAGES_FOLDER, _GIT_ENVIRONMENT)


class Died(NamedTuple):
    """In place of a reply. The status is negative for a signal."""

    status: int


class _Worker:
    def __init__(self, command: Sequence[str]) -> None:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        # In a session of its own, Ctrl-C reaches only us, and it can be ended with all that it forked.
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd="/",
            env={**environment, "PYTHONHASHSEED": "0", "TZ": "UTC"},
            start_new_session=True,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self.replies = cast(IO[bytes], self._process.stdout)

    def send(self, request: Any) -> None:
        # If it has died, reading the reply tells.
        with contextlib.suppress(BrokenPipeError):
            self._requests.write(json.dumps(request).encode() + b"\n")
            self._requests.flush()

    def has_ended(self) -> bool:
        """For an idle worker, whose pipe has nothing to read but its end."""
        with selectors.DefaultSelector() as selector:
            selector.register(self.replies, selectors.EVENT_READ)
            return bool(selector.select(0))

    def kill(self) -> None:
        # macOS refuses to signal a group that holds only dead processes.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def stop(self) -> int:
        self.kill()
        with contextlib.suppress(BrokenPipeError):
            self._requests.close()
        self.replies.close()
        return self._process.wait()


_started_early: list[_Worker] = []


@contextlib.contextmanager
def early_worker() -> Iterator[None]:
    """Start a worker for the next Pool to take over, so that it loads while the caller still does."""
    _started_early.append(_Worker(WORKER_COMMAND))
    try:
        yield
    finally:
        while _started_early:
            _started_early.pop().stop()


class Pool:
    """Entering it starts the first worker, which loads while the caller works out its requests."""

    def __init__(self, command: Sequence[str] = WORKER_COMMAND) -> None:
        self._command = command
        self._workers: list[_Worker] = []

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        while self._workers:
            self._workers.pop().stop()

    def interrupt(self) -> None:
        for worker in list(self._workers):
            worker.kill()

    def _start(self) -> _Worker:
        is_started = _started_early and self._command[0] == sys.executable
        self._workers.append(_started_early.pop() if is_started else _Worker(self._command))
        return self._workers[-1]

    def _drop(self, worker: _Worker) -> int:
        self._workers.remove(worker)
        return worker.stop()

    @contextlib.contextmanager
    def _busy_workers(self) -> Iterator[selectors.BaseSelector]:
        """Those that are left busy are ended, or their replies would be taken for the next requests'."""
        with selectors.DefaultSelector() as busy:
            try:
                yield busy
            finally:
                for key in list(busy.get_map().values()):
                    worker, _ = key.data
                    self._drop(worker)

    def map(self, requests: Sequence[Any]) -> Generator[tuple[int, Any | Died]]:
        """Each request's index with its reply, as they come."""
        limit = min(cores(), -(-len(requests) // _REQUESTS_PER_WORKER))
        shares = Shares(len(requests), limit)
        for worker in list(self._workers):
            if worker.has_ended():
                self._drop(worker)
        idle: list[_Worker] = list(self._workers)
        answered: list[tuple[int, Any | Died]] = []
        with self._busy_workers() as busy:
            while True:
                while shares and len(busy.get_map()) < limit:
                    worker = idle.pop() if idle else self._start()
                    batch = shares.take(worker)
                    worker.send([requests[index] for index in batch])
                    busy.register(worker.replies, selectors.EVENT_READ, (worker, batch))
                # Only now, so that the workers needn't wait for the caller.
                yield from answered
                if not busy.get_map():
                    return
                answered = []
                for key, _ in busy.select():
                    worker, batch = key.data
                    busy.unregister(worker.replies)
                    if (line := worker.replies.readline()).endswith(b"\n"):
                        idle.append(worker)
                        answered += zip(batch, json.loads(line), strict=True)
                        continue
                    died = Died(self._drop(worker))
                    if len(batch) == 1:
                        answered.append((batch[0], died))
                    else:
                        shares.retry_singly(batch)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
