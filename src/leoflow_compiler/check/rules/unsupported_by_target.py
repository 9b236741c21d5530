from __future__ import annotations

from collections.abc import Iterator

from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.project.config.model import CONTROL_PLANE_TARGET
from leoflow_compiler.project.context import Context
from leoflow_compiler.targets.registry import target_of


def check_file(evaluation: Evaluation, context: Context) -> Iterator[Diagnostic]:
    target = target_of(context.config)
    refusals = target.refusals(evaluation, context)
    if refusals is None:
        return
    for (span, problem, way_out), subjects in refusals.found.items():
        more = f" and {len(subjects) - 1} more" if len(subjects) > 1 else ""
        subject = f"{subjects[0]}{more}" if subjects else "this file"
        yield RULE.at(span, f"{target.name} can't run {subject}: {problem}", way_out, cause=problem)


_TARGET = f"target: {CONTROL_PLANE_TARGET}"
_SENSOR = """
    from airflow.providers.standard.sensors.filesystem import FileSensor
    from airflow.sdk import DAG

    with DAG("orders"):
        FileSensor(task_id="wait", filepath="orders.csv", timeout=3600, mode="reschedule", soft_fail=True)
"""
_NESTED = """
    from airflow.sdk import dag, task

    @dag
    def orders():
        @task
        def load():
            print("loading")

        load()

    orders()
"""

RULE = Rule(
    id="unsupported-by-target",
    severity="error",
    explanation="""
        The target is `leoflow-1.0`, and the DAG uses something that this format can't hold or that the
        Leoflow control plane can't run, such as branching, an argument that isn't JSON, or a function that
        is defined inside another. Leaving it out would change what the DAG does.

        Each message gives a way out, and docs/control-plane.md lists what the target supports. The default
        target has none of these limits.
    """,
    valid=[Snippet(_SENSOR.replace(", soft_fail=True", ""), config=_TARGET), _NESTED],
    invalid=[Snippet(_SENSOR, config=_TARGET), Snippet(_NESTED, config=_TARGET)],
    check_file=check_file,
)
