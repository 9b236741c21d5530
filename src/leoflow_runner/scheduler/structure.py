"""What follows from a DAG's graph alone: who waits on whom beyond the edges, and who decides the run."""

from __future__ import annotations

import graphlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from leoflow_artifact.model import Dag, Expansion, Task
from leoflow_artifact.values import payloads


def reachable(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found: set[str] = set()
    pending: list[str] = []
    for task_id in start:
        pending.extend(neighbours(task_id))
    while pending:
        task_id = pending.pop()
        if task_id not in found:
            found.add(task_id)
            pending.extend(neighbours(task_id))
    return found


def _depths(dag: Dag) -> dict[str, int]:
    """The length of the longest path to each task."""
    depths: dict[str, int] = {}
    parents = {task.task_id: task.depends_on for task in dag.tasks}
    for task_id in graphlib.TopologicalSorter(parents).static_order():
        depths[task_id] = max((depths[parent] + 1 for parent in parents[task_id]), default=0)
    return depths


def _expansions(dag: Dag, task: Task) -> dict[str, Expansion]:
    """The mappings that apply to a task, outermost group first, each under its group's or task's id."""
    expansions = {}
    for group in reversed(list(dag.groups_of(task))):
        if group.mapping:
            expansions[group.group_id] = group.mapping
    if task.mapping:
        expansions[task.task_id] = task.mapping
    return expansions


class Structure:
    """Tables about a DAG's graph, each by task id. They are worked out once and never change."""

    def __init__(self, dag: Dag, after: Mapping[str, set[str]] | None = None) -> None:
        """`after` has, by task, more tasks that must end first."""
        self._dag = dag
        self.depths = _depths(dag)
        # Setups further upstream than the task's parents, which must succeed first.
        self.distant_setups: dict[str, list[str]] = defaultdict(list)
        # For a teardown, the tasks between it and its setup.
        self.must_end_first: dict[str, set[str]] = defaultdict(set, after or {})
        for task in dag.tasks:
            if task.setup:
                self._add_setup(task)
        # Only for mapped tasks: what each is expanded over, and the tasks whose results that takes.
        self.expansions: dict[str, dict[str, Expansion]] = {}
        self.inputs: dict[str, list[str]] = {}
        for task in dag.tasks:
            if expansions := _expansions(dag, task):
                self.expansions[task.task_id] = expansions
                self.inputs[task.task_id] = self._inputs(expansions.values())
        # All whose turn may come when the task ends.
        self.watchers = {task_id: dict.fromkeys(children) for task_id, children in dag.downstream.items()}
        for waiting in (self.distant_setups, self.must_end_first, self.inputs):
            for task_id, awaited in waiting.items():
                for other in awaited:
                    self.watchers[other][task_id] = None

    def _above(self, ids: Iterable[str]) -> set[str]:
        return reachable(ids, lambda task_id: self._dag.tasks_by_id[task_id].depends_on)

    def _add_setup(self, setup: Task) -> None:
        tasks, children = self._dag.tasks_by_id, self._dag.downstream[setup.task_id]
        below = reachable([setup.task_id], self._dag.downstream.__getitem__)
        teardowns = [child for child in children if tasks[child].teardown]
        for teardown in teardowns:
            between = below & self._above([teardown])
            self.must_end_first[teardown] |= between - set(tasks[teardown].depends_on)
        dependents = below
        if teardowns:
            dependents = below & self._above(teardowns)
        for task_id in dependents - set(children):
            if not tasks[task_id].teardown:
                self.distant_setups[task_id].append(setup.task_id)

    @staticmethod
    def _inputs(expansions: Iterable[Expansion]) -> list[str]:
        task_ids = set()
        for expansion in expansions:
            for xcom in payloads(expansion.over, "$xcom"):
                task_ids.add(xcom["task_id"])
        return sorted(task_ids)

    def shares_mapped_group(self, task_id: str, other: str) -> bool:
        """Then each instance of the one has its own instance of the other."""
        groups = self.expansions.get(task_id, {}).keys() - {task_id}
        return bool(groups & self.expansions.get(other, {}).keys())

    def deciding_tasks(self) -> list[str]:
        """The leaves, where a teardown counts only if it is marked to."""
        tasks, downstream = self._dag.tasks_by_id, self._dag.downstream

        def counts(task_id: str) -> bool:
            return not tasks[task_id].teardown or tasks[task_id].on_failure_fail_dagrun

        leaves = []
        for task_id in tasks:
            if counts(task_id) and not any(map(counts, downstream[task_id])):
                leaves.append(task_id)
        if leaves:
            return leaves
        return [task_id for task_id in tasks if not downstream[task_id]]
