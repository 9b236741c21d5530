"""The Airflow 2 spellings that show only in a finished task. Evaluation finds the others."""

from __future__ import annotations

import re
from collections.abc import Iterator

from leoflow_artifact.airflow.airflow2.table import CONTEXT_KEYS, POD_RESOURCES
from leoflow_compiler.analysis.templated import free_names, rendered_texts
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context

_MAY_HAVE_ONE = re.compile(rf"\{{[{{%].*(?<![\w.])({'|'.join(CONTEXT_KEYS)})\b", re.DOTALL)


def old_spellings_in_tasks(built: BuiltDag, context: Context) -> Iterator[Diagnostic]:
    if context.config.airflow_version == 2:
        return
    macros = built.dag.options.get("user_defined_macros", {})
    for task in built.dag.tasks:
        origin = built.tasks[task.task_id]
        if _sizes_a_pod(task.args.get("resources")):
            message = "Airflow 3 doesn't load a pod's requests and limits in `resources=`"
            help = 'use `container_resources=V1ResourceRequirements(requests={"memory": ...}, limits={...})`'
            yield _removed(origin.span_of("resources"), message, help)
        for template in rendered_texts(task):
            names = free_names(template.text) if _MAY_HAVE_ONE.search(template.text) else frozenset()
            for name in sorted(names & CONTEXT_KEYS.keys() - set(macros)):
                yield _dropped(name, "template variable", origin.span_of(template.argument))
        for name, span in origin.function.context_keys.items() if origin.function else ():
            if name in CONTEXT_KEYS:
                yield _dropped(name, "context argument", span)


def _sizes_a_pod(resources: object) -> bool:
    if not isinstance(resources, dict):
        return False
    return not POD_RESOURCES.isdisjoint(resources) or "V1ResourceRequirements" in str(resources)


def _dropped(name: str, kind: str, span: Span) -> Diagnostic:
    message = f"Airflow 3 has no {kind} `{name}`"
    return _removed(span, message, f"use {CONTEXT_KEYS[name]}; check the meaning by hand")


def _removed(span: Span, message: str, help: str) -> Diagnostic:
    return Diagnostic("airflow2-removed", "warning", message, help, span, cause=message)
