"""Which of the ready tasks starts first: Airflow's `priority_weight` under each `weight_rule`."""

from __future__ import annotations

import graphlib
from collections import defaultdict
from collections.abc import Mapping, Sequence

from leoflow_artifact.model import Dag


def priorities(dag: Dag) -> dict[str, int]:
    """Sets of tasks are bits of an integer, which keeps a long chain cheap."""
    bits = {}
    by_weight: dict[int, int] = defaultdict(int)
    for place, task in enumerate(dag.tasks):
        weight = task.args.get("priority_weight")
        if not isinstance(weight, int):
            weight = 1
        bits[task.task_id] = 1 << place
        by_weight[weight] |= 1 << place
    reach = {"downstream": _reach(dag.downstream, bits)}
    if any(task.args.get("weight_rule") == "upstream" for task in dag.tasks):
        reach["upstream"] = _reach({task.task_id: task.depends_on for task in dag.tasks}, bits)
    result = {}
    for task in dag.tasks:
        rule = str(task.args.get("weight_rule", "downstream"))
        counted = reach.get(rule, bits)[task.task_id]
        total = 0
        for weight, group in by_weight.items():
            total += weight * (counted & group).bit_count()
        result[task.task_id] = total
    return result


def _reach(neighbours: Mapping[str, Sequence[str]], bits: Mapping[str, int]) -> dict[str, int]:
    reach = dict(bits)
    for task_id in graphlib.TopologicalSorter(neighbours).static_order():
        for other in neighbours[task_id]:
            reach[task_id] |= reach[other]
    return reach
