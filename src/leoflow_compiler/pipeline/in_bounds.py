"""Keeps the unconfined processes from reading or showing, for a project, what it couldn't read itself."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from leoflow_artifact import archives
from leoflow_compiler.check.rules.outside_checkout import RULE as OUTSIDE_CHECKOUT
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.project.config.bounds import Bounds, help_to_allow
from leoflow_compiler.project.config.model import Config, mistake, refusal

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import Evaluation

MayRead = Callable[[str], bool]


def refuse_settings_out_of_bounds(config: Config) -> None:
    bounds = Bounds(config)
    mistakes = []
    for place, path in _named_paths(config):
        whole = os.path.join(config.root, path)
        if not bounds.holds(whole):
            mistakes.append(mistake(config.span_of(*place), _leads_out(whole, config), help_to_allow(whole)))
    if mistakes:
        raise refusal(*mistakes)


def _named_paths(config: Config) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Each after its place in leoflow.yaml."""
    for key, paths in (("import_roots", config.import_roots), ("rules", config.rules)):
        for index, path in enumerate(paths):
            yield (key, index), path
    for key, by_name in (("packages", config.packages), ("paths", config.paths)):
        for name, path in by_name.items():
            yield (key, name), path
    if config.catalog:
        yield ("catalog",), config.catalog


def refuse_files_out_of_bounds(paths: Iterable[str], may_read: MayRead, config: Config) -> None:
    """For the files that a project's settings and packages are read from."""
    if path := first_outside(paths, may_read):
        raise refusal(
            mistake(Span(config.file or config.root), _leads_out(path, config), help_to_allow(path))
        )


def first_outside(paths: Iterable[str], may_read: MayRead) -> str | None:
    for path in paths:
        if not may_read(path) and os.path.exists(archives.on_disk(path)):
            return path
    return None


def opened(inputs: Iterable[tuple[str, str]]) -> list[str]:
    return sorted(path for access, path in inputs if access not in ("stat", "resolve"))


def outside_finding(path: str, span: Span, config: Config) -> Diagnostic:
    return OUTSIDE_CHECKOUT.at(span, _leads_out(path, config), help_to_allow(path))


def why_out_of_bounds(
    evaluation: Evaluation, file: str, may_read: MayRead, config: Config
) -> Diagnostic | None:
    """The file may have caught the kernel's refusal, and built another DAG than Airflow would."""
    path = first_outside([*evaluation.modules, *opened(evaluation.inputs)], may_read)
    if path is None:
        return None
    errors = [found.span for found in evaluation.diagnostics if found.severity == "error"]
    return outside_finding(path, errors[0] if errors else Span(file), config)


def _leads_out(path: str, config: Config) -> str:
    return f"`{os.path.relpath(path, config.root)}` leads out of the checkout"


def result_in_bounds(result: FileResult, may_read: MayRead) -> FileResult:
    return replace(
        result,
        diagnostics=tuple(finding_in_bounds(found, may_read) for found in result.diagnostics),
        dags=tuple(dag._replace(span=_span(dag.span, may_read)) for dag in result.dags),
        artifacts=tuple(one._replace(span=_span(one.span, may_read)) for one in result.artifacts),
    )


def finding_in_bounds(found: Diagnostic, may_read: MayRead) -> Diagnostic:
    notes = tuple(Note(message, _span(span, may_read)) for message, span in found.notes)
    return replace(found, span=_span(found.span, may_read), notes=notes, reach=None)


def _span(span: Span, may_read: MayRead) -> Span:
    """A report quotes a span's lines, unless the span is the whole file."""
    span = Span(*span)
    return span if may_read(span.file) else Span(span.file)
