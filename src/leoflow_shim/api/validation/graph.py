"""Checks of a DAG's edges. Airflow makes them once the file has run, and whenever the file asks."""

from __future__ import annotations

import graphlib
import itertools
from collections.abc import Callable
from typing import Any

# `session.error`, or `session.fail` with its exception.
Report = Callable[..., None]


def check_cycles(dag: Any, report: Report) -> None:
    upstream = {task_id: sorted(task.upstream_task_ids) for task_id, task in dag.task_dict.items()}
    try:
        graphlib.TopologicalSorter(upstream).prepare()
    except graphlib.CycleError as error:
        cycle: list[str] = error.args[1]
        edges = set(itertools.pairwise(cycle))
        closing = next(place for edge, place in reversed(dag._leo_edges.items()) if edge in edges)
        shown = cycle if len(cycle) <= 12 else [*cycle[:6], "...", *cycle[-5:]]
        message = f"this edge closes a cycle: {' >> '.join(shown)}"
        report("cycle", message, "remove one of these edges, or turn it round", closing)


def check_work_after_setups(dag: Any, report: Report) -> None:
    for task in dag.tasks:
        if not task.is_setup:
            continue
        for following in sorted(task.downstream_task_ids):
            work = dag.task_dict[following]
            if not work.is_teardown and work.trigger_rule != "all_success":
                report(
                    "invalid-trigger-rule",
                    f"`{following}` follows the setup `{task.task_id}`, so its rule must be all_success",
                    "put an ordinary task between them, or drop the rule",
                    work._leo_place,
                    argument="trigger_rule",
                )
