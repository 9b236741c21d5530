"""Runs the rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from leoflow_compiler.check.migration import is_about_migration
from leoflow_compiler.check.registry import rules_of
from leoflow_compiler.check.rule import DagSummary, ProjectSummary
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.context import Context

if TYPE_CHECKING:
    from leoflow_compiler.loading.outcome import BuiltDag, Evaluation


def check_file(evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    # What would become of an argument that doesn't exist is beside the point.
    unknown = {found.span for found in evaluation.diagnostics if found.rule == "unknown-argument"}
    findings = _findings(evaluation, context)
    return (found for found in findings if found.severity == "error" or found.span not in unknown)


def _findings(evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    for rule in rules_of(context.config).all:
        if context.config.is_migrating and rule.severity != "error" and not is_about_migration(rule.id):
            continue
        if rule.check_file:
            yield from rule.check_file(evaluation, context)
        if rule.check_dag:
            for built in evaluation.dags:
                yield from rule.check_dag(built, context)


def summarize(built: BuiltDag, context: Context) -> DagSummary:
    rules = () if context.config.is_migrating else rules_of(context.config).across_dags
    facts = {rule.id: rule.summarize(built, context) for rule in rules if rule.summarize}
    return DagSummary(built.dag.dag_id, context.file, built.span, facts)


def needs_project(dags: Sequence[DagSummary], config: Config, thorough: bool) -> bool:
    rules = [rule for rule in rules_of(config).across_dags if rule.id not in config.ignore]
    return any(
        rule.needs_project(dag, config, thorough) for rule in rules if rule.needs_project for dag in dags
    )


def check_project(project: ProjectSummary) -> Iterator[tuple[DagSummary, Diagnostic]]:
    for rule in rules_of(project.config).across_dags:
        if rule.check_project:
            yield from rule.check_project(project)
