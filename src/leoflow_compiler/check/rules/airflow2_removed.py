from __future__ import annotations

import re
from collections.abc import Iterator

from leoflow_artifact.airflow.airflow2.table import CONTEXT_KEYS, POD_RESOURCES
from leoflow_compiler.analysis.templated import free_names, rendered_texts
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context

_MAY_HAVE_ONE = re.compile(rf"\{{[{{%].*(?<![\w.])({'|'.join(CONTEXT_KEYS)})\b", re.DOTALL)


def check_dag(built: BuiltDag, context: Context) -> Iterator[Diagnostic]:
    """Evaluation finds the other spellings; these show only in a finished task."""
    if context.config.airflow_version == 2:
        return
    macros = built.dag.options.get("user_defined_macros", {})
    for task in built.dag.tasks:
        origin = built.tasks[task.task_id]
        if _sizes_a_pod(task.args.get("resources")):
            message = "Airflow 3 doesn't load a pod's requests and limits in `resources=`"
            help = 'use `container_resources=V1ResourceRequirements(requests={"memory": ...}, limits={...})`'
            yield RULE.at(origin.span_of("resources"), message, help, cause=message)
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
    return RULE.at(span, message, f"use {CONTEXT_KEYS[name]}; check the meaning by hand", cause=message)


_OLD = """
    from airflow import DAG
    from airflow.operators.dummy import DummyOperator

    with DAG("orders", schedule_interval=None):
        DummyOperator(task_id="start")
"""
_TEMPLATE = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        BashOperator(task_id="show", bash_command="echo {{ execution_date }}")
"""
_CONTEXT = """
    from airflow.sdk import DAG, task

    @task
    def show(**context):
        print(context["next_ds"])

    with DAG("orders"):
        show()
"""
_POD = """
    from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        KubernetesPodOperator(task_id="load", image="load", resources={"limit_memory": "2G"})
"""
_KUBERNETES = "connectors: [cncf.kubernetes]"

RULE = Rule(
    id="airflow2-removed",
    severity="warning",
    explanation="""
        An Airflow 2 spelling that Airflow 3 rejects or ignores. leoflow compiles it as its successor, and
        runs it, but Airflow 3 itself won't.

        `leoflow fix` rewrites imports, arguments and trigger rules. Template variables and context
        arguments such as `execution_date` are left to you, since their successors can mean another date.
        If you still run Airflow 2, put `airflow_version: 2` in leoflow.yaml.
    """,
    valid=[
        _TEMPLATE.replace("execution_date", "logical_date"),
        _TEMPLATE.replace("execution_date", "dag_run.conf"),
        Snippet(_OLD, config="airflow_version: 2"),
        Snippet(_POD.replace('"limit_memory": "2G"', '"ram": 2048'), config=_KUBERNETES),
    ],
    invalid=[_OLD, _TEMPLATE, _CONTEXT, Snippet(_POD, config=_KUBERNETES)],
    check_dag=check_dag,
)
