from __future__ import annotations

from collections.abc import Iterator

from leoflow_artifact.model import DEFERRABLE, DYNAMIC_MAPPING
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Span, Subject
from leoflow_compiler.loading.outcome import BuiltDag, TaskOrigin
from leoflow_compiler.project.context import Context


def check_dag(built: BuiltDag, context: Context) -> Iterator[Diagnostic]:
    features = context.config.features

    def refuse(feature: str, span: Span, message: str, rewrite: str) -> Diagnostic:
        line = f"features: [{', '.join(sorted({*features, feature}))}]"
        help = f"{rewrite}; or, if your runtime offers it, put `{line}` in leoflow.yaml"
        return RULE.at(
            span,
            f"{message}, which needs the `{feature}` feature",
            help,
            cause=feature,
            subject=Subject("feature", feature),
        )

    for task in built.dag.tasks:
        origin = built.tasks[task.task_id]
        if task.defers and DEFERRABLE not in features:
            span = origin.span_of("deferrable")
            yield refuse(DEFERRABLE, span, *_deferral(task.task_id, "deferrable" in task.args, origin))
        if task.mapping and DYNAMIC_MAPPING not in features:
            message = f"task `{task.task_id}` is mapped with `.{task.mapping.kind}`"
            yield refuse(
                DYNAMIC_MAPPING, origin.mapped_at or origin.span, message, "build the tasks in a loop"
            )
    for group in built.dag.groups:
        if group.mapping and DYNAMIC_MAPPING not in features:
            message = f"task group `{group.group_id}` is mapped with `.{group.mapping.kind}`"
            span = built.groups.get(group.group_id, built.span)
            yield refuse(DYNAMIC_MAPPING, span, message, "build the groups in a loop")


def _deferral(task_id: str, asked: bool, origin: TaskOrigin) -> tuple[str, str]:
    """What defers, and how to stop it."""
    if not origin.deferral_switch:
        return (
            f"task `{task_id}` always defers",
            f"replace {origin.operator_name} with a synchronous operator",
        )
    reason = "" if asked else f" by the default of {origin.operator_name}"
    return f"task `{task_id}` defers{reason}", "set `deferrable=False`"


_DEFERRED = """
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG

    with DAG("orders"):
        FileSensor(task_id="wait", filepath="orders.csv", timeout=3600, deferrable=True)
"""
_MAPPED = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        BashOperator.partial(task_id="load").expand(bash_command=["echo eu", "echo us"])
"""
_MAPPED_GROUP = """
    from airflow.sdk import DAG, task, task_group

    @task
    def load(region):
        print(region)

    @task_group
    def regional(region):
        load(region)

    with DAG("orders"):
        regional.expand(region=["eu", "us"])
"""

RULE = Rule(
    id="unsupported-feature",
    severity="error",
    explanation="""
        A task defers, or a task or group is mapped, and the project doesn't say that its runtime can do
        that. A runtime is only expected to offer synchronous operators, and sensors in poke or reschedule
        mode. Some operators defer by default.

        Rewrite the task, or name `deferrable` or `dynamic-mapping` under `features:` in leoflow.yaml. The
        artifact then lists the feature under `requires`.
    """,
    valid=[
        _DEFERRED.replace("deferrable=True", 'mode="reschedule"'),
        Snippet(_DEFERRED, config="features: [deferrable]"),
        Snippet(_MAPPED, config="features: [dynamic-mapping]"),
    ],
    invalid=[_DEFERRED, _MAPPED, _MAPPED_GROUP],
    check_dag=check_dag,
)
