"""The Airflow 2 spellings that show only in a finished task. Evaluation finds the others."""

from __future__ import annotations

from collections.abc import Iterator

from leoflow_artifact.airflow.airflow2.table import POD_RESOURCES
from leoflow_compiler.analysis.leftovers import dropped_keys, dropped_variables
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context


def old_spellings_in_tasks(built: BuiltDag, context: Context) -> Iterator[Diagnostic]:
    if context.config.airflow_version == 2:
        return
    for task in built.dag.tasks:
        if _sizes_a_pod(task.args.get("resources")):
            span = built.tasks[task.task_id].span_of("resources")
            message = "Airflow 3 doesn't load a pod's requests and limits in `resources=`"
            help = 'use `container_resources=V1ResourceRequirements(requests={"memory": ...}, limits={...})`'
            yield Diagnostic("airflow2-removed", "warning", message, help, span, cause=message)
    done = set()
    for found in (*dropped_keys(built), *dropped_variables(built)):
        if (found.span, found.message) not in done:
            done.add((found.span, found.message))
            yield found.diagnostic("airflow2-removed", context.config.root)


def _sizes_a_pod(resources: object) -> bool:
    if not isinstance(resources, dict):
        return False
    return not POD_RESOURCES.isdisjoint(resources) or "V1ResourceRequirements" in str(resources)
