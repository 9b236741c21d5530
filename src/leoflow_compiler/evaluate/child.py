"""A forked process that loads files, under limits on time and memory."""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import resource
import select
import signal
import sys
from typing import IO, TYPE_CHECKING, NamedTuple, NoReturn

from leoflow_compiler.diagnostics import Diagnostic, Span
from leoflow_compiler.evaluate import failures
from leoflow_compiler.evaluate.load import Loaded, load
from leoflow_compiler.evaluate.outcome import Evaluation, Job
from leoflow_shim.api.catalog_operator import built
from leoflow_shim.session import session

if TYPE_CHECKING:
    from leoflow_compiler.evaluate.reuse import Pristine

# Time for the file's own process to say where it was, before it is killed.
_GRACE_SECONDS = 2
# The exit status of a process that has no memory left to reply with.
_OUT_OF_MEMORY = 112
_TIME_CURE = "move the slow work into a task, or raise `limits.seconds` in leoflow.yaml"


class Reply(NamedTuple):
    loaded: Loaded
    # The result is what a process of its own would have given.
    reliable: bool = True
    goes_on: bool = False
    # Modules that the process had to import, which its parent can import once for all.
    modules: tuple[str, ...] = ()


class Child:
    def __init__(self, memory_mb: int, pristine: Pristine | None) -> None:
        """With no record of the pristine state, it loads one file."""
        self.memory_mb, self._used = memory_mb, False
        (their_jobs, jobs), (replies, their_replies) = os.pipe(), os.pipe()
        self._pid = os.fork()
        for unused in (their_jobs, their_replies) if self._pid else (jobs, replies):
            os.close(unused)
        if self._pid == 0:
            _serve(os.fdopen(their_jobs, "rb"), os.fdopen(their_replies, "wb"), memory_mb, pristine)
        self._jobs, self._replies = os.fdopen(jobs, "wb"), os.fdopen(replies, "rb")

    def load(self, job: Job, reverse_sets: bool) -> Reply:
        is_first, self._used = not self._used, True
        with contextlib.suppress(BrokenPipeError):
            pickle.dump((job, reverse_sets), self._jobs)
            self._jobs.flush()
        if not select.select([self._replies], [], [], job.timeout_seconds + _GRACE_SECONDS)[0]:
            self.stop()
            return _failure(job, "limit-exceeded", _too_slow(job), _TIME_CURE)
        try:
            reply: Reply | str = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            status = self.stop()
            if status == _OUT_OF_MEMORY:
                return _failure(job, *failures.out_of_memory(job.memory_mb))._replace(reliable=is_first)
            how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            cure = "look for a call such as `os._exit` or `os.abort` at its top level"
            message = f"this file ended the process that was loading it ({how})"
            # The system kills a process when memory runs short.
            rule = "worker-died" if status == -signal.SIGKILL else "load-error"
            return _failure(job, rule, message, cure)._replace(reliable=is_first)
        if isinstance(reply, str) or not reply.goes_on:
            self.stop()
        if isinstance(reply, str):
            raise RuntimeError(f"in the evaluating process:\n{reply}")
        return reply._replace(reliable=True) if is_first else reply

    def stop(self) -> int:
        """A process that is already on its way out keeps its own exit status."""
        os.kill(self._pid, signal.SIGKILL)
        for stream in (self._jobs, self._replies):
            with contextlib.suppress(BrokenPipeError):
                stream.close()
        return os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])


def _serve(jobs: IO[bytes], replies: IO[bytes], memory_mb: int, pristine: Pristine | None) -> NoReturn:
    try:
        _limit(memory_mb)
        while True:
            job, reverse_sets = pickle.load(jobs)
            try:
                reply = pickle.dumps(_load(job, reverse_sets, pristine))
            except MemoryError:
                os._exit(_OUT_OF_MEMORY)
            except BaseException as error:
                reply = pickle.dumps(failures.described(error))
            replies.write(reply)
            replies.flush()
    finally:
        os._exit(1)


def _load(job: Job, reverse_sets: bool, pristine: Pristine | None) -> Reply:
    known = set(sys.modules)
    signal.signal(signal.SIGALRM, lambda *_: session.stop("limit-exceeded", _too_slow(job), _TIME_CURE))
    signal.setitimer(signal.ITIMER_REAL, job.timeout_seconds)
    loaded = load(job, reverse_sets)
    timed_out = not signal.setitimer(signal.ITIMER_REAL, 0)[0]
    loaded = loaded._replace(airflow_names=(*loaded.airflow_names, *built))
    modules = tuple(sys.modules.keys() - known - session.module_names)
    if pristine is None or not pristine.was_plain(loaded):
        return Reply(loaded, reliable=timed_out, modules=modules)
    return Reply(loaded, goes_on=pristine.restore(loaded), modules=modules)


def _limit(memory_mb: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    # macOS doesn't let this limit be set.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(
            resource.RLIMIT_DATA, (memory_mb << 20, resource.getrlimit(resource.RLIMIT_DATA)[1])
        )
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The guards and the shim take several frames for each of the file's own.
    sys.setrecursionlimit(5000)
    # Collecting would touch, and so copy, the pages shared with the parent.
    gc.freeze()
    gc.set_threshold(20_000, 50)


def _too_slow(job: Job) -> str:
    return f"loading this file takes more than {job.timeout_seconds:g} s"


def _failure(job: Job, rule: str, message: str, help: str) -> Reply:
    diagnostic = Diagnostic(rule, "error", message, help, Span(job.file))
    return Reply(Loaded(Evaluation(diagnostics=(diagnostic,))))
