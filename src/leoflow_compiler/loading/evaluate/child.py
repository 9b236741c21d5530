"""A forked process that loads one file, under limits on time and memory."""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import resource
import select
import signal
import sys
from typing import IO, NamedTuple, NoReturn

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.evaluate import failures
from leoflow_compiler.loading.evaluate.load import Loaded, Variation, load
from leoflow_compiler.loading.outcome import Evaluation, Job
from leoflow_shim.api.catalog_operator import built
from leoflow_shim.core.rule_ids import RuleId
from leoflow_shim.core.session import session

# Time for the file's own process to say where it was, before it is killed.
_GRACE_SECONDS = 2
# The exit status of a process that has no memory left to reply with.
_OUT_OF_MEMORY = 112
_TIME_HELP = "move the slow work into a task, or raise `limits.seconds` in leoflow.yaml"


class Reply(NamedTuple):
    loaded: Loaded
    # Modules that the process had to import, which its parent can import once for all.
    modules: tuple[str, ...] = ()


def load_in_child(job: Job, variation: Variation) -> Reply:
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        os.close(reading)
        _serve(job, variation, os.fdopen(writing, "wb"))
    os.close(writing)
    with os.fdopen(reading, "rb") as replies:
        if not select.select([replies], [], [], job.timeout_seconds + _GRACE_SECONDS)[0]:
            _stop(pid)
            return _failure(job, "limit-exceeded", _too_slow(job), _TIME_HELP)
        try:
            reply: Reply | str = pickle.load(replies)
        except (EOFError, pickle.UnpicklingError):
            return _died(job, _stop(pid))
    _stop(pid)
    if isinstance(reply, str):
        raise RuntimeError(f"in the evaluating process:\n{reply}")
    return reply


def _stop(pid: int) -> int:
    """A process that is already on its way out keeps its own exit status."""
    os.kill(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])


def _died(job: Job, status: int) -> Reply:
    if status == _OUT_OF_MEMORY:
        return _failure(job, *failures.out_of_memory(job.memory_mb))
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    help = "look for a call such as `os._exit` or `os.abort` at its top level"
    # The system kills a process when memory runs short.
    rule: RuleId = "worker-died" if status == -signal.SIGKILL else "load-error"
    return _failure(job, rule, f"this file ended the process that was loading it ({how})", help)


def _serve(job: Job, variation: Variation, replies: IO[bytes]) -> NoReturn:
    try:
        _limit(job.memory_mb)
        try:
            reply = pickle.dumps(_load(job, variation))
        except MemoryError:
            os._exit(_OUT_OF_MEMORY)
        except BaseException as error:
            reply = pickle.dumps(failures.described(error))
        replies.write(reply)
        replies.flush()
    finally:
        os._exit(1)


def _load(job: Job, variation: Variation) -> Reply:
    known = set(sys.modules)
    signal.signal(signal.SIGALRM, lambda *_: session.stop("limit-exceeded", _too_slow(job), _TIME_HELP))
    signal.setitimer(signal.ITIMER_REAL, job.timeout_seconds)
    loaded = load(job, variation)
    signal.setitimer(signal.ITIMER_REAL, 0)
    loaded = loaded._replace(airflow_names=(*loaded.airflow_names, *built))
    return Reply(loaded, tuple(sys.modules.keys() - known - session.module_names))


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


def _failure(job: Job, rule: RuleId, message: str, help: str) -> Reply:
    diagnostic = Diagnostic(rule, "error", message, help, Span(job.file))
    return Reply(Loaded(Evaluation(diagnostics=(diagnostic,))))
