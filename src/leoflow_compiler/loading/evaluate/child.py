"""A forked process that loads one file, under limits on time and memory."""

from __future__ import annotations

import itertools
import os
import signal
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.evaluate import failures
from leoflow_compiler.loading.evaluate.load import Loaded, Variation, load
from leoflow_compiler.loading.outcome import Evaluation, Job
from leoflow_compiler.loading.sandbox.process import (
    OUT_OF_MEMORY,
    Confine,
    Ended,
    ask_for_more_time,
    call_in_child,
    take_more_memory,
)
from leoflow_compiler.loading.sandbox.replies import encode
from leoflow_shim.api.catalog_operator import built
from leoflow_shim.core.rule_ids import RuleId
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.files import disk

# Time for the file's own process to say where it was, before it is killed.
_GRACE_SECONDS = 2
# The limits are for the file's own work, so the tasks that it builds earn it more time and memory.
_TASKS_PER_EXTENSION, _EXTENSION_SECONDS, _EXTENSION_MB = 1000, 5, 40
_TIME_HELP = "move the slow work into a task, or raise `limits.seconds` in leoflow.yaml"


class Reply(NamedTuple):
    loaded: Loaded
    # Modules that the process had to import, which its parent can import once for all.
    modules: tuple[str, ...] = ()


def load_in_child(
    job: Job, variation: Variation, confine: Confine | None, meanwhile: Iterable[object]
) -> Reply:
    work = partial(_serve, job, variation)
    prepare = partial(_draft_and_confine, job, confine)
    extensions = [_EXTENSION_SECONDS] * (session.max_tasks // _TASKS_PER_EXTENSION)
    seconds = job.timeout_seconds + _GRACE_SECONDS
    reply = call_in_child(work, seconds, job.memory_mb, prepare, extensions, meanwhile)
    if isinstance(reply, Ended):
        return _ended(job, reply)
    if not isinstance(reply, Reply):
        raise RuntimeError(f"in the evaluating process:\n{reply}")
    return reply


def _draft_and_confine(job: Job, confine: Confine | None) -> None:
    """In this order, since a confined process can't make a file."""
    for path, content in job.overlay.items():
        if not path.endswith(".py"):
            disk.draft(path, content)
    if confine:
        confine()


def _ended(job: Job, ended: Ended) -> Reply:
    if ended.status is None:
        return _failure(job, "limit-exceeded", _too_slow(job), _TIME_HELP)
    if ended.status == OUT_OF_MEMORY:
        return _failure(job, *failures.out_of_memory(job.memory_mb))
    help = "look for a call such as `os._exit` or `os.abort` at its top level"
    # The system kills a process when memory runs short.
    rule: RuleId = "worker-died" if ended.status == -signal.SIGKILL else "load-error"
    return _failure(job, rule, f"this file ended the process that was loading it ({ended.how})", help)


def _serve(job: Job, variation: Variation) -> bytes:
    try:
        return encode(_load(job, variation))
    except MemoryError:
        raise
    except BaseException as error:
        if isinstance(error, PermissionError) and isinstance(error.filename, str):
            return encode(_unreadable(job, error.filename))
        return encode(failures.described(error))


def _load(job: Job, variation: Variation) -> Reply:
    known = len(sys.modules)
    signal.signal(signal.SIGALRM, lambda *_: session.stop("limit-exceeded", _too_slow(job), _TIME_HELP))
    signal.setitimer(signal.ITIMER_REAL, job.timeout_seconds)
    session.on_new_task = partial(_extend_limits, itertools.count(1))
    loaded = load(job, variation)
    signal.setitimer(signal.ITIMER_REAL, 0)
    loaded = loaded._replace(airflow_names=(*loaded.airflow_names, *built))
    # The newest come last. Going over the others would copy the pages that hold their names.
    added = itertools.islice(reversed(sys.modules), max(len(sys.modules) - known, 0))
    return Reply(loaded, tuple(name for name in added if name not in session.module_names))


def _extend_limits(tasks_built: Iterator[int]) -> None:
    count = next(tasks_built)
    if count % _TASKS_PER_EXTENSION == 0 and count <= session.max_tasks:
        left, _ = signal.getitimer(signal.ITIMER_REAL)
        signal.setitimer(signal.ITIMER_REAL, left + _EXTENSION_SECONDS)
        ask_for_more_time()
        take_more_memory(_EXTENSION_MB)


def _unreadable(job: Job, path: str) -> Reply:
    """The input lets the worker tell whether it was the sandbox that refused."""
    message = f"`{os.path.relpath(path, job.root)}` can't be read"
    diagnostic = Diagnostic("load-error", "error", message, "check its permissions", Span(job.file))
    return Reply(Loaded(Evaluation(diagnostics=(diagnostic,), inputs=(("read", path),))))


def _too_slow(job: Job) -> str:
    return f"loading this file takes more than {job.timeout_seconds:g} s"


def _failure(job: Job, rule: RuleId, message: str, help: str) -> Reply:
    diagnostic = Diagnostic(rule, "error", message, help, Span(job.file))
    return Reply(Loaded(Evaluation(diagnostics=(diagnostic,))))
