"""Compiles paths and returns the results. It prints nothing and writes nothing."""

from __future__ import annotations

import os
import signal
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from leoflow_compiler.check.ignore import is_reported
from leoflow_compiler.check.rule import DagSummary
from leoflow_compiler.check.rules.worker_died import RULE as WORKER_DIED
from leoflow_compiler.check.run import check_project
from leoflow_compiler.config.model import Config, Options
from leoflow_compiler.diagnostics import Diagnostic, Span, UsageError
from leoflow_compiler.discover.files import discover
from leoflow_compiler.discover.projects import Projects
from leoflow_compiler.pipeline.pool import Died, Pool
from leoflow_compiler.pipeline.results import Compilation, FileResult, diagnostic_from_json


def compile_paths(
    paths: Iterable[str | os.PathLike[str]],
    options: Options | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    *,
    across_dags: bool = True,
) -> Compilation:
    """Raises UsageError for a mistake in the paths, options or configuration; any other is a diagnostic.

    `on_progress` is told how many files are done, and of how many. Without `across_dags`, each file is judged
    by itself.
    """
    results: dict[str, FileResult] = {}
    with Pool() as pool:
        found = discover([os.fspath(path) for path in paths], Projects(options or Options()))
        files = list(found.files)
        for index, reply in pool.map([{"file": file, "config": vars(found.files[file])} for file in files]):
            results[files[index]] = result_from(files[index], reply)
            if on_progress:
                on_progress(len(results), len(files))
    for file, findings in _across_dags(results, found.files).items() if across_dags else ():
        results[file] = results[file].adding(findings)
    results |= {file: FileResult(file) for file in found.not_python}
    return Compilation(
        tuple(results[file] for file in sorted(results)), found.files, tuple(found.unreadable_folders)
    )


def result_from(file: str, reply: Any | Died) -> FileResult:
    if isinstance(reply, Died):
        how = signal.strsignal(-reply.status) if reply.status < 0 else f"exit status {reply.status}"
        message = f"the process that was compiling this file ended ({how})"
        help = "see whether the machine ran out of memory, and what the file's top level does"
        return FileResult(file, (WORKER_DIED.at(Span(file), message, help),))
    if "refusal" in reply:
        raise UsageError(reply["refusal"], tuple(map(diagnostic_from_json, reply["diagnostics"])))
    return FileResult.from_json(reply)


def _across_dags(
    results: Mapping[str, FileResult], configs: Mapping[str, Config]
) -> dict[str, list[Diagnostic]]:
    """The findings of the rules that look at a whole project, by the file that they count against."""
    by_root: dict[str, list[DagSummary]] = defaultdict(list)
    for file in sorted(results):
        by_root[configs[file].root] += results[file].dags
    findings = defaultdict(list)
    for config in {config.root: config for config in configs.values()}.values():
        for dag, finding in check_project(by_root[config.root], config):
            if is_reported(finding, config):
                findings[dag.file].append(finding)
    return findings
