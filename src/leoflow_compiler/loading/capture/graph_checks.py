"""What Airflow checks once a file has run."""

from __future__ import annotations

import graphlib
import itertools
from typing import Any

from leoflow_shim.api.dag import DAG
from leoflow_shim.core.session import session


def check_graph(dag: DAG) -> None:
    _check_cycles(dag)
    for task in dag.tasks:
        _check_doubtful_edges(task)
        if task.on_failure_fail_dagrun and not task.is_teardown:
            message = f"`{task.task_id}` has `on_failure_fail_dagrun`, which only a teardown may"
            session.error("invalid-argument", message, "remove it, or call `as_teardown`", task._leo_place)
        for following in sorted(task.downstream_task_ids) if task.is_setup else ():
            work = dag.task_dict[following]
            if not work.is_teardown and work.trigger_rule != "all_success":
                session.error(
                    "invalid-trigger-rule",
                    f"`{following}` follows the setup `{task.task_id}`, so its rule must be all_success",
                    "put an ordinary task between them, or drop the rule",
                    work._leo_place,
                    argument="trigger_rule",
                )


def _check_doubtful_edges(task: Any) -> None:
    for task_id in sorted({other.task_id for other in task._leo.maybe_upstream} - task.upstream_task_ids):
        session.error(
            "opaque-structure",
            f"the result of `{task_id}` reaches `{task.task_id}` through a call that isn't made when "
            "compiling, so whether that makes an edge isn't known",
            f"pass the result as it is, or also draw the edge from `{task_id}` with `>>`",
            task._leo_place,
        )


def _check_cycles(dag: DAG) -> None:
    upstream = {task_id: sorted(task.upstream_task_ids) for task_id, task in dag.task_dict.items()}
    try:
        graphlib.TopologicalSorter(upstream).prepare()
    except graphlib.CycleError as error:
        cycle: list[str] = error.args[1]
        edges = set(itertools.pairwise(cycle))
        closing = next(place for edge, place in reversed(dag._leo_edges.items()) if edge in edges)
        shown = cycle if len(cycle) <= 12 else [*cycle[:6], "...", *cycle[-5:]]
        message = f"this edge closes a cycle: {' >> '.join(shown)}"
        session.error("cycle", message, "remove one of these edges, or turn it round", closing)
