"""Findings that a project has accepted for now. An entry has no line number, so it survives moved lines."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from leoflow_artifact import archives
from leoflow_compiler.core.diagnostics import Diagnostic, Span, UsageError
from leoflow_compiler.core.files import write_atomically
from leoflow_compiler.core.paths import is_within
from leoflow_compiler.loading.redaction.placeholders import HIDDEN, could_be
from leoflow_compiler.pipeline.results import Compilation, in_order
from leoflow_compiler.project.config.bounds import Bounds
from leoflow_compiler.project.config.model import CONFIG_NAME, Config, mistake, refusal
from leoflow_compiler.project.config.text import read_text

FORMAT_VERSION = 1
# These say nothing about the project.
_NEVER_ACCEPTED = ("internal-error", "worker-died")


class BaselineEntry(NamedTuple):
    file: str
    rule: str
    message: str


def with_baselines(compilation: Compilation) -> Compilation:
    accepted = set()
    for config, findings in _by_project(compilation, ()):
        left = _read(config) if config.baseline else Counter()
        for found in findings if left else ():
            if entry := _accepting(_entry(found, config), left):
                left[entry] -= 1
                accepted.add(found)
    return replace(compilation, accepted=frozenset(accepted))


def update_baselines(compilation: Compilation, paths: Sequence[str], given: Sequence[Config]) -> list[str]:
    """Gives the files written. Entries beyond the paths are kept; `given` are the paths' own projects."""
    projects = [(config, found) for config, found in _by_project(compilation, given) if config.baseline]
    if not projects:
        raise UsageError(
            f"--update-baseline needs the line `baseline: leoflow-baseline.json` in {CONFIG_NAME}"
        )
    scope = [os.path.realpath(path) for path in paths]
    for config, findings in projects:
        kept: Counter[BaselineEntry] = Counter()
        if not any(is_within(config.root, path) for path in scope):
            for entry, count in _read(config).items():
                file = os.path.normpath(os.path.join(config.root, entry.file))
                if archives.exists(file) and not any(is_within(file, path) for path in scope):
                    kept[entry] = count
        entries = kept | Counter(_entry(found, config) for found in findings)
        listed = [{**entry._asdict(), "count": entries[entry]} for entry in sorted(entries)]
        write_atomically(
            _file(config), json.dumps({"version": FORMAT_VERSION, "findings": listed}, indent=2) + "\n"
        )
    return [_file(config) for config, _ in projects]


def _by_project(
    compilation: Compilation, more: Sequence[Config]
) -> Iterator[tuple[Config, list[Diagnostic]]]:
    configs = {config.root: config for config in [*more, *compilation.configs.values()]}
    findings: dict[str, list[Diagnostic]] = {root: [] for root in configs}
    for result in compilation.files:
        if result.diagnostics and result.file in compilation.configs:
            acceptable = (found for found in result.diagnostics if found.rule not in _NEVER_ACCEPTED)
            findings[compilation.configs[result.file].root].extend(acceptable)
    return ((config, in_order(findings[root])) for root, config in configs.items())


def _entry(found: Diagnostic, config: Config) -> BaselineEntry:
    message = found.message.replace(config.root, "<project>")
    return BaselineEntry(os.path.relpath(found.file, config.root), found.rule, message)


def _accepting(entry: BaselineEntry, left: Counter[BaselineEntry]) -> BaselineEntry | None:
    if left[entry] > 0:
        return entry
    if not HIDDEN.search(entry.message):
        return None
    # What is hidden may be listed in full, or by a line that has moved since.
    for listed, count in left.items():
        is_alike = count > 0 and (listed.file, listed.rule) == (entry.file, entry.rule)
        if is_alike and could_be(entry.message, listed.message):
            return listed
    return None


def _file(config: Config) -> str:
    file = os.path.normpath(os.path.join(config.root, config.baseline or ""))
    Bounds(config).require(file)
    return file


def _read(config: Config) -> Counter[BaselineEntry]:
    if not os.path.exists(file := _file(config)):
        return Counter()
    try:
        held = json.loads(read_text(file))
        if held["version"] > FORMAT_VERSION:
            problem = f"this baseline has format {held['version']}, which a newer leoflow wrote"
        else:
            return Counter(
                {
                    BaselineEntry(*(str(one[key]) for key in BaselineEntry._fields)): int(one["count"])
                    for one in held["findings"]
                }
            )
    except json.JSONDecodeError as error:
        problem = f"the baseline is not JSON: {error}"
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError):
        problem = "this file is not a baseline"
    raise refusal(
        mistake(Span(file), problem, "write it anew: run `leoflow check --update-baseline` at the root")
    )
