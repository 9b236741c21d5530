"""Some of a DAG's instances: those that `--task` names, and all that follow from them."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from leoflow_artifact.model import Dag
from leoflow_runner.core.records import Selection
from leoflow_runner.scheduler.structure import Structure, reachable


def select(selection: Selection, task_id: str, indexes: list[int] | None) -> None:
    held = selection.get(task_id, [])
    if held is None or indexes is None:
        selection[task_id] = None
    else:
        selection[task_id] = sorted({*held, *indexes})


def with_downstream(dag: Dag, selection: Selection) -> Selection:
    """Within a mapped group, an instance leads only to those with its own index."""
    structure = Structure(dag)
    result = dict(selection)
    for task_id in sorted(structure.depths, key=structure.depths.__getitem__):
        mapped_by = structure.expansions.get(task_id, {}).keys()
        for parent in (*dag.tasks_by_id[task_id].depends_on, *structure.inputs.get(task_id, ())):
            if parent not in result:
                continue
            if structure.expansions.get(parent, {}).keys() == mapped_by:
                select(result, task_id, result[parent])
            else:
                select(result, task_id, None)
    return result


class PartialGraph(NamedTuple):
    """The graph by which a run of only some tasks is scheduled."""

    dag: Dag
    # By task, the chosen tasks further upstream, which must end first though no edge is left to say so.
    after: dict[str, set[str]]


def partial_graph(dag: Dag, selection: Selection, succeeded: set[str]) -> PartialGraph:
    """A chosen task with no chosen parent runs whatever became of the others.

    Any other follows its trigger rule over its chosen parents, and those that had `succeeded` before.
    """
    tasks = []
    after = {}
    for task in dag.tasks:
        parents: tuple[str, ...] = ()
        if task.task_id in selection:
            if not selection.keys().isdisjoint(task.depends_on):
                parents = tuple(one for one in task.depends_on if one in selection or one in succeeded)
            left_out = [one for one in task.depends_on if one not in selection]
            above = reachable(left_out, lambda one: dag.tasks_by_id[one].depends_on)
            after[task.task_id] = above & selection.keys()
        tasks.append(replace(task, depends_on=parents))
    return PartialGraph(replace(dag, tasks=tuple(tasks)), after)
