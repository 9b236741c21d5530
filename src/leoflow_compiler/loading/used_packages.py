"""The providers that a file uses, and the `dependencies` of its artifacts."""

from __future__ import annotations

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.project.dependencies.declared import Declared


def providers_used(evaluation: Evaluation, catalog: Catalog) -> dict[str, Span]:
    """Each package that doesn't come with Airflow, with its first use. An optional import is no use."""
    uses = [(catalog.package_of(use.name), use.span) for use in evaluation.uses if not use.optional]
    uses += [
        (task.provider, built.tasks[task.task_id].span)
        for built in evaluation.dags
        for task in built.dag.tasks
    ]
    first: dict[str, Span] = {}
    for package, span in uses:
        if package and package not in catalog.preinstalled:
            first.setdefault(package, span)
    return first


def dependencies_of(evaluation: Evaluation, declared: Declared, catalog: Catalog) -> tuple[str, ...]:
    names = {*providers_used(evaluation, catalog), *(each.name for each in declared.requirements)}
    # A bare name says nothing more beside a requirement that has a version, an extra or a marker.
    detailed = [each for each in declared.requirements if str(each) != each.name]
    return tuple(sorted(names - {each.name for each in detailed} | set(map(str, detailed))))
