"""The providers that a file uses, and the `dependencies` of its artifacts."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from functools import cache, lru_cache

from packaging.utils import canonicalize_name

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.core.import_names import import_names
from leoflow_compiler.loading.outcome import BuiltDag, Evaluation
from leoflow_compiler.project.context import Context
from leoflow_compiler.project.dependencies.connectors import connectors

_SQL_PROVIDER = "apache-airflow-providers-common-sql"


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


def dependencies_of(built: BuiltDag, evaluation: Evaluation, context: Context) -> tuple[str, ...]:
    """What its file imports, what its tasks' code imports, and the providers of its operators."""
    catalog, declared = context.catalog, context.declared
    names = {task.provider for task in built.dag.tasks}
    candidates = frozenset(one.name for one in declared.requirements)
    # A lock file also lists what comes with Airflow.
    candidates |= {one.name for one in declared.others} - catalog.preinstalled
    for module in {use.name for use in evaluation.uses} | _imported_by_tasks(built):
        package = catalog.package_of(module)
        if package:
            names |= {package} & declared.available
        else:
            names |= _distributions_of(module, candidates)
    names |= providers_used(replace(evaluation, dags=()), catalog).keys()
    imported = {module.name.partition(".")[0] for module in evaluation.uses}
    loaded = [*evaluation.modules, *(path for access, path in evaluation.inputs if access == "read")]
    for library in declared.real_imports:
        place = os.path.join(library.folder, library.module)
        if library.module in imported or any(path.startswith(place) for path in loaded):
            names.add(library.distribution)
    if _SQL_PROVIDER in names:
        # Its operators and hooks take their provider from a connection, which only a run knows.
        known = connectors(catalog)
        names |= {known.get(name.lower().replace("-", ".")) for name in context.config.connectors}
    used = {canonicalize_name(name) for name in names if name}
    return tuple(sorted(used - (catalog.preinstalled - candidates)))


def _imported_by_tasks(built: BuiltDag) -> set[str]:
    """The modules that only a task imports are not among the file's uses."""
    reaches = [built.code, *(origin.code for origin in built.tasks.values())]
    return {module for reach in reaches for module in reach.imports}


@lru_cache(maxsize=4096)
def _distributions_of(module: str, candidates: frozenset[str]) -> set[str]:
    """Of those that share a top-level name, such as Google's, the ones whose name fits the module best."""
    fitting = {name for name in candidates if module.partition(".")[0] in _import_names(name)}
    dashed = re.sub(r"[._]", "-", module.lower()) + "-"
    return {name for name in fitting if dashed.startswith(f"{name}-")} or fitting


_import_names = cache(import_names)
