"""Compiles paths and returns the results. It prints nothing, and writes only to the cache."""

from __future__ import annotations

import json
import os
import signal
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from leoflow_compiler.check.rules.worker_died import RULE as WORKER_DIED
from leoflow_compiler.core.cache.states import digest
from leoflow_compiler.core.cache.store import Cache
from leoflow_compiler.core.diagnostics import Span, UsageError
from leoflow_compiler.pipeline.across_dags import findings_across_dags
from leoflow_compiler.pipeline.pool import Died, Pool
from leoflow_compiler.pipeline.results import Compilation, FileResult, diagnostic_from_json
from leoflow_compiler.project.config.model import Config, Options
from leoflow_compiler.project.discover.files import discover
from leoflow_compiler.project.discover.projects import Projects

# These may be the fault of a busy machine, and not recur.
_OF_THE_MOMENT = ("limit-exceeded", "worker-died", "internal-error")


def compile_paths(
    paths: Iterable[str | os.PathLike[str]],
    options: Options | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    *,
    across_dags: bool = True,
    thorough: bool = False,
) -> Compilation:
    """Raises UsageError for a mistake in the paths, options or configuration; any other is a diagnostic.

    `on_progress` is told how many files are done, and of how many. Without `across_dags`, each file is judged
    by itself. With `thorough`, rules across DAGs load files that weren't given on slighter grounds.
    """
    projects = Projects(options or Options())
    with Pool() as pool:
        found = discover([os.fspath(path) for path in paths], projects)
        results = _compile(pool, projects.cache, found.files, on_progress)
        if across_dags:
            findings = findings_across_dags(
                results, found.files, projects, partial(_compile, pool, projects.cache), thorough
            )
            results |= {file: results[file].adding(more) for file, more in findings.items()}
    results |= {file: FileResult(file) for file in found.not_python}
    return Compilation(
        tuple(results[file] for file in sorted(results)), found.files, tuple(found.unreadable_folders)
    )


def _compile(
    pool: Pool,
    cache: Cache,
    configs: Mapping[str, Config],
    on_progress: Callable[[int, int], None] | None = None,
) -> dict[str, FileResult]:
    distinct = {id(config): config for config in configs.values()}
    settings = {key: digest(json.dumps(vars(config)).encode()) for key, config in distinct.items()}
    keys = {file: f"{settings[id(config)]} {file}" for file, config in configs.items()}
    results = {file: FileResult.from_json(held) for file, key in keys.items() if (held := cache.get(key))}
    files = [file for file in configs if file not in results]
    for index, reply in pool.map([{"file": file, "config": vars(configs[file])} for file in files]):
        result = results[files[index]] = result_from(files[index], reply)
        # A process that ended early couldn't tell what it had read.
        is_lasting = result.modules and not any(found.rule in _OF_THE_MOMENT for found in result.diagnostics)
        if is_lasting and result.cacheable:
            cache.put(keys[result.file], reply, result.inputs)
        if on_progress:
            on_progress(len(results), len(configs))
    return results


def result_from(file: str, reply: Any | Died) -> FileResult:
    if isinstance(reply, Died):
        how = signal.strsignal(-reply.status) if reply.status < 0 else f"exit status {reply.status}"
        message = f"the process that was compiling this file ended ({how})"
        help = "see whether the machine ran out of memory, and what the file's top level does"
        return FileResult(file, (WORKER_DIED.at(Span(file), message, help),))
    if "refusal" in reply:
        raise UsageError(reply["refusal"], tuple(map(diagnostic_from_json, reply["diagnostics"])))
    return FileResult.from_json(reply)
