"""One finding for one cause. It is for reports: a baseline lists and matches the findings one by one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from leoflow_compiler.core.diagnostics import Diagnostic, Note, Reach
from leoflow_compiler.pipeline.results import Compilation, FileResult, in_order

# One entry in leoflow.yaml settles every finding of these rules that has the same cause and help.
_PROJECT_WIDE = (
    "assumed-unset",
    "runtime-shape",
    "undeclared-import",
    "undeclared-provider",
    "unsupported-feature",
)
# By rule: the one whose help also settles it, where both stand at one place.
_SETTLED_BY = {"sensor-without-timeout": "sensor-outlives-schedule"}


def by_cause(compilation: Compilation, findings: Sequence[Diagnostic] | None = None) -> list[Diagnostic]:
    """Each cause at its first place, with its reach. The findings are the compilation's unless given."""
    reached_from: dict[Diagnostic, list[FileResult]] = defaultdict(list)
    for result in compilation.files:
        for found in result.diagnostics:
            reached_from[found].append(result)

    groups: dict[Hashable, list[Diagnostic]] = defaultdict(list)
    ordered = in_order(compilation.diagnostics if findings is None else findings)
    by_place = {(str(found.rule), found.severity, found.span): found for found in reversed(ordered)}
    settled = []
    for found in ordered:
        if leader := by_place.get((_SETTLED_BY.get(found.rule, ""), found.severity, found.span)):
            settled.append((leader, found))
            continue
        roots = {_root_of(result, compilation) for result in reached_from[found]}
        groups[_cause_of(found, frozenset(roots))].append(found)
    for leader, found in settled:
        groups[_cause_of(leader, frozenset())].append(found)

    grouped = []
    for group in groups.values():
        results = {result.file: result for found in group for result in reached_from[found]}
        grouped.append(replace(group[0], reach=_reach(group, list(results.values()), compilation)))
    return grouped


def each_cause_once(findings: Sequence[Diagnostic]) -> list[Diagnostic]:
    """As `by_cause`, where the files that reach them aren't known."""
    return by_cause(Compilation((), {}), findings)


def _root_of(result: FileResult, compilation: Compilation) -> str:
    config = compilation.configs.get(result.file)
    return config.root if config else ""


def _cause_of(found: Diagnostic, roots: frozenset[str]) -> Hashable:
    """Findings with different help need different fixes, so they are never made one."""
    if found.rule in _PROJECT_WIDE and found.cause and found.subjects:
        return found.rule, found.severity, found.help, found.cause, roots
    return found.rule, found.severity, found.help, found.span


def _reach(group: list[Diagnostic], results: list[FileResult], compilation: Compilation) -> Reach:
    first = group[0]
    others = dict.fromkeys(Note(found.message, found.span) for found in group)
    del others[Note(first.message, first.span)]

    giving = {name for found in group for name in compilation.found_in.get(found, ())}
    if len(compilation.profiles) == 1 and results:
        giving = set(compilation.profiles)
    declared: set[str] = set()
    for result in results:
        if config := compilation.configs.get(result.file):
            declared.update(config.profiles)
    profiles = tuple(name for name in compilation.profiles if name in giving and name in declared)

    return Reach(
        dag_files=tuple(sorted(result.file for result in results)),
        dags=sum(len(result.dags) for result in results),
        profiles=profiles,
        in_every_profile=len(profiles) > 1 and len(profiles) == len(declared),
        others=tuple(others),
    )
