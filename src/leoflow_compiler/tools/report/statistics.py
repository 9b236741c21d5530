"""Findings counted by rule, and errors grouped by cause."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TextIO

from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.core.paths import shown
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.pipeline.causes import by_cause
from leoflow_compiler.pipeline.results import Compilation, in_order
from leoflow_compiler.tools.report import json_view
from leoflow_compiler.tools.report.terminal import harmless


def write_statistics(compilation: Compilation, format: str, stream: TextIO) -> None:
    counts = _statistics(compilation)
    if format == "json":
        json_view.write(by_cause(compilation), stream, statistics=counts)
    else:
        stream.writelines(f"{harmless(line)}\n" for line in _lines(counts))
    stream.flush()


def _statistics(compilation: Compilation) -> dict[str, Any]:
    """`files` counts DAG files, so a finding in a helper counts for each that loads it."""
    reported = Counter((found.rule, found.severity) for found in by_cause(compilation))
    by_rule = _grouped(compilation, lambda found: (found.rule, found.severity))
    causes = _grouped(compilation, lambda found: (found.rule, found.severity, found.cause or found.message))
    return {
        "files": len(compilation.files),
        "files_with_errors": sum(result.failed for result in compilation.files),
        "rules": [
            {
                "rule": first.rule,
                "severity": first.severity,
                "findings": reported[first.rule, first.severity],
                "files": files,
            }
            for first, files in by_rule
        ],
        "causes": [
            {
                "rule": first.rule,
                "cause": first.cause or first.message,
                "help": first.help,
                "files": files,
                "example": f"{shown(first.file)}:{first.line}",
            }
            for first, files in causes
            if first.severity == "error"
        ],
    }


def _grouped(compilation: Compilation, key: Callable[[Diagnostic], Hashable]) -> list[tuple[Diagnostic, int]]:
    """Each group's first finding, with how many files it has; errors first, then the widest."""
    findings: dict[Hashable, list[Diagnostic]] = defaultdict(list)
    files: dict[Hashable, set[str]] = defaultdict(set)
    for result in compilation.files:
        for found in result.diagnostics:
            if found not in compilation.accepted:
                findings[key(found)].append(found)
                files[key(found)].add(result.file)
    groups = [(in_order(group)[0], len(files[name])) for name, group in findings.items()]
    return sorted(groups, key=lambda group: (group[0].severity, -group[1], group[0].rule))


def _lines(counts: dict[str, Any]) -> Iterator[str]:
    if counts["rules"]:
        yield f"{'files':>6} {'findings':>9}  rule"
    for row in counts["rules"]:
        yield f"{row['files']:>6} {row['findings']:>9}  {row['severity']}[{row['rule']}]"
    if counts["causes"]:
        yield ""
        yield f"Errors by cause, in {counts['files_with_errors']} of {counted(counts['files'], 'file')}:"
    for row in counts["causes"]:
        cause, help = (row[key].partition("\n")[0] for key in ("cause", "help"))
        yield f"{counted(row['files'], 'file'):>11}  [{row['rule']}] {cause} ({row['example']}): {help}"
