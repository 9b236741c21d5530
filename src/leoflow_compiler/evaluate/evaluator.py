"""Evaluates each file in a forked process, so that none can affect another, or hang the compiler."""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import pickle
import resource
import select
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.diagnostics import Diagnostic, Span
from leoflow_compiler.evaluate import failures
from leoflow_compiler.evaluate.load import Loaded, load
from leoflow_compiler.evaluate.outcome import Evaluation, Job
from leoflow_shim import modules
from leoflow_shim.session import session

# Time for the file's own process to say where it was, before it is killed.
_GRACE_SECONDS = 2
# The shim imports these only when a file needs them.
_ON_DEMAND = ("croniter", "jsonschema", "pendulum", "zoneinfo", "difflib")
_TIME_CURE = "move the slow work into a task, or raise `limits.seconds` in leoflow.yaml"


class Evaluator:
    """It forks, so it must live in a process with one thread."""

    def __init__(self) -> None:
        session.catalog = Catalog()
        self._last: Loaded | None = None

    def evaluate(self, job: Job) -> Evaluation:
        self._warm_up()
        loaded = _in_child(job, reverse_sets=False)
        self._last = None if job.project_catalog else loaded
        if loaded.unordered and loaded.evaluation.dags:
            reordered = _in_child(job, reverse_sets=True).evaluation
            if [built.dag for built in reordered.dags] != [built.dag for built in loaded.evaluation.dags]:
                return replace(loaded.evaluation, order_dependent=loaded.unordered)
        return loaded.evaluation

    def _warm_up(self) -> None:
        """Files are alike, so what the last one had to load is loaded once here, for all later forks."""
        last, self._last = self._last, None
        if last is None:
            return
        for name in last.libraries:
            # Some modules act when they are imported.
            if name not in sys.modules and name.partition(".")[0] not in ("antigravity", "this", "idlelib"):
                with contextlib.suppress(ImportError):
                    importlib.import_module(name)
        modules.prepare(last.airflow_names)
        gc.freeze()


def _in_child(job: Job, reverse_sets: bool) -> Loaded:
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        os.close(reading)
        _be_child(job, reverse_sets, writing)
    os.close(writing)
    reply = _read_until(reading, time.monotonic() + job.timeout_seconds + _GRACE_SECONDS)
    os.close(reading)
    if reply is None:
        os.kill(child, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if reply is None:
        return _failure(job, "limit-exceeded", _too_slow(job), _TIME_CURE)
    if status or not reply:
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        cure = "look for a call such as `os._exit` or `os.abort` at its top level"
        return _failure(job, "load-error", f"this file ended the process that was loading it ({how})", cure)
    loaded = pickle.loads(reply)
    if isinstance(loaded, str):
        raise RuntimeError(f"in the evaluating process:\n{loaded}")
    return loaded  # type: ignore[no-any-return]


def _read_until(descriptor: int, deadline: float) -> bytes | None:
    chunks: list[bytes] = []
    while select.select([descriptor], [], [], max(deadline - time.monotonic(), 0))[0]:
        if not (chunk := os.read(descriptor, 1 << 20)):
            return b"".join(chunks)
        chunks.append(chunk)
    return None


def _be_child(job: Job, reverse_sets: bool, pipe: int) -> NoReturn:
    status = 1
    try:
        try:
            _limit(job)
            if job.project_catalog:
                modules.use_catalog(Catalog(Path(job.project_catalog)))
            loaded = load(job, reverse_sets)
            signal.setitimer(signal.ITIMER_REAL, 0)
            on_demand = tuple(name for name in _ON_DEMAND if name in sys.modules)
            reply = pickle.dumps(loaded._replace(libraries=loaded.libraries + on_demand))
        except BaseException as error:
            reply = pickle.dumps(failures.described(error))
        with os.fdopen(pipe, "wb") as stream:
            stream.write(reply)
        status = 0
    finally:
        os._exit(status)


def _limit(job: Job) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    # macOS doesn't let this limit be set.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(
            resource.RLIMIT_DATA, (job.memory_mb << 20, resource.getrlimit(resource.RLIMIT_DATA)[1])
        )
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGALRM, lambda *_: session.stop("limit-exceeded", _too_slow(job), _TIME_CURE))
    signal.setitimer(signal.ITIMER_REAL, job.timeout_seconds)
    # The guards and the shim take several frames for each of the file's own.
    sys.setrecursionlimit(5000)
    # Collecting would touch, and so copy, the pages shared with the parent.
    gc.set_threshold(100_000)


def _too_slow(job: Job) -> str:
    return f"loading this file takes more than {job.timeout_seconds:g} s"


def _failure(job: Job, rule: str, message: str, help: str) -> Loaded:
    diagnostic = Diagnostic(rule, "error", message, help, Span(job.file))
    return Loaded(Evaluation(diagnostics=(diagnostic,), modules=(job.file,)))
