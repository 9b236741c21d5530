from __future__ import annotations

import json
from collections.abc import Iterator

from leoflow_artifact.model import Task
from leoflow_compiler.analysis.sensors import FIVETRAN_SENSOR, argument, may_be_mapped_over
from leoflow_compiler.analysis.task_order import upstream_first
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context

# The older package's classes compile as these, and its `xcom` as `completed_after_time`.
_OPERATORS = tuple(f"fivetran_provider_async.operators.Fivetran{kind}Operator" for kind in ("", "Resync"))
_HAND_OFFS = ("completed_after_time", "xcom")


def check_dag(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    if not any(task.operator_class == FIVETRAN_SENSOR for task in built.dag.tasks):
        return
    # A set of operators is an int, whose bits are their places in `syncs`.
    syncs: list[Task] = []
    by_connector: dict[str | None, int] = {}
    above: dict[str, int] = {}
    for task in upstream_first(built.dag):
        started = 0
        for parent in task.depends_on:
            started |= above[parent]
        if task.operator_class in _OPERATORS and (connector := _connector(task)):
            started |= 1 << len(syncs)
            by_connector[connector] = by_connector.get(connector, 0) | 1 << len(syncs)
            syncs.append(task)
        elif task.operator_class == FIVETRAN_SENSOR and not _is_handed_a_time(task):
            same = started & by_connector.get(_connector(task), 0)
            if same:
                yield _finding(built, syncs[same.bit_length() - 1], task)
        above[task.task_id] = started


def _connector(task: Task) -> str | None:
    """Two tasks with the same template or run-time expression have the same connector, whichever it is."""
    if connector := argument(task, "connector_id"):
        return json.dumps(connector)
    names = [argument(task, "connector_name"), argument(task, "destination_name")]
    return json.dumps(names) if all(names) else None


def _is_handed_a_time(task: Task) -> bool:
    return any(argument(task, name) or may_be_mapped_over(task, name) for name in _HAND_OFFS)


def _finding(built: BuiltDag, sync: Task, sensor: Task) -> Diagnostic:
    origin = built.tasks[sensor.task_id]
    hand_off = f"`completed_after_time=\"{{{{ ti.xcom_pull('{sync.task_id}') }}}}\"`"
    if sync.args.get("wait_for_completion", True) is True:
        problem = f"waits for another sync, since `{sync.task_id}` has already waited for its own to end"
        help = (
            f"remove the sensor; or give the operator `wait_for_completion=False` and the sensor {hand_off}"
        )
    else:
        problem = f"misses the sync that `{sync.task_id}` starts, if that ends before the sensor looks"
        help = f"add {hand_off}; the older `fivetran_provider` calls that argument `xcom`"
    note = Note("the sync is started here", built.tasks[sync.task_id].span)
    return RULE.at(origin.span, f"sensor `{sensor.task_id}` {problem}", help, [note])


_MISSED = """
    from airflow.sdk import DAG
    from fivetran_provider_async.operators import FivetranOperator
    from fivetran_provider_async.sensors import FivetranSensor

    with DAG("orders"):
        start = FivetranOperator(task_id="start", connector_id="crm", wait_for_completion=False)
        start >> FivetranSensor(
            task_id="wait",
            connector_id="crm",
        )
"""
_HANDED_OFF = _MISSED.replace(
    'connector_id="crm",\n',
    'connector_id="crm",\n            completed_after_time="{{ ti.xcom_pull(\'start\') }}",\n',
)
_CONFIG = "dependencies: [airflow-provider-fivetran-async]\nfeatures: [deferrable]\n"

RULE = Rule(
    id="fivetran-missed-sync",
    severity="warning",
    explanation="""
        A FivetranSensor follows a FivetranOperator on the same connector, and doesn't know when the previous
        sync ended. It then waits for a sync that ends after its own first look. It misses one that was
        quicker, and in reschedule mode every one, since each poke is a first look.

        An operator with `wait_for_completion=False` returns that time. Pull it into the sensor's
        `completed_after_time`, which the older `fivetran_provider` calls `xcom`. An operator that waits by
        itself needs no sensor.
    """,
    valid=[Snippet(_HANDED_OFF, _CONFIG)],
    invalid=[Snippet(_MISSED, _CONFIG)],
    check_file=once_per_place(check_dag),
)
