"""What Airflow checks once a file has run."""

from __future__ import annotations

from typing import Any

from leoflow_shim.api.dag import DAG
from leoflow_shim.api.validation import graph
from leoflow_shim.core.session import session


def check_graph(dag: DAG) -> None:
    graph.check_cycles(dag, session.error)
    for task in dag.tasks:
        _check_doubtful_edges(task)
        if task.on_failure_fail_dagrun and not task.is_teardown:
            message = f"`{task.task_id}` has `on_failure_fail_dagrun`, which only a teardown may"
            session.error("invalid-argument", message, "remove it, or call `as_teardown`", task._leo_place)
    graph.check_work_after_setups(dag, session.error)


def _check_doubtful_edges(task: Any) -> None:
    for task_id in sorted({other.task_id for other in task._leo.maybe_upstream} - task.upstream_task_ids):
        session.error(
            "opaque-structure",
            f"the result of `{task_id}` reaches `{task.task_id}` through a call that isn't made when "
            "compiling, so whether that makes an edge isn't known",
            f"pass the result as it is, or also draw the edge from `{task_id}` with `>>`",
            task._leo_place,
        )
