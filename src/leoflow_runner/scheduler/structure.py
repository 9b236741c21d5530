"""What follows from a DAG's graph alone: who waits on whom beyond the edges, and who decides the run."""

from __future__ import annotations

import graphlib
from collections import defaultdict
from collections.abc import Callable, Iterable

from leoflow_artifact.model import Dag, Expansion, Task
from leoflow_artifact.values import payloads


def reachable(start: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    found: set[str] = set()
    pending = [near for task_id in start for near in neighbours(task_id)]
    while pending:
        if (task_id := pending.pop()) not in found:
            found.add(task_id)
            pending.extend(neighbours(task_id))
    return found


class Structure:
    def __init__(self, dag: Dag) -> None:
        self._dag = dag
        self.depths: dict[str, int] = {}
        edges = {task.task_id: task.depends_on for task in dag.tasks}
        for task_id in graphlib.TopologicalSorter(edges).static_order():
            self.depths[task_id] = max((self.depths[parent] + 1 for parent in edges[task_id]), default=0)
        # By task: setups further upstream that must succeed, and for a teardown the work that must end first.
        self.distant_setups: dict[str, list[str]] = defaultdict(list)
        self.scope: dict[str, set[str]] = defaultdict(set)
        for task in dag.tasks:
            if task.setup:
                self._spread(task)
        # By task: what it is expanded over, outermost group first, each under its task's or group's id.
        self.expansions: dict[str, dict[str, Expansion]] = {}
        for task in dag.tasks:
            groups = {group.group_id: group.mapping for group in dag.groups_of(task) if group.mapping}
            if found := dict(reversed(groups.items())) | (
                {task.task_id: task.mapping} if task.mapping else {}
            ):
                self.expansions[task.task_id] = found
        self.inputs = {task_id: self._inputs(found.values()) for task_id, found in self.expansions.items()}
        # By task: all whose turn may come when it ends.
        self.watchers = {task_id: dict.fromkeys(children) for task_id, children in dag.downstream.items()}
        for waiting in (self.distant_setups, self.scope, self.inputs):
            for task_id, awaited in waiting.items():
                for other in awaited:
                    self.watchers[other][task_id] = None

    def _above(self, ids: Iterable[str]) -> set[str]:
        return reachable(ids, lambda task_id: self._dag.tasks_by_id[task_id].depends_on)

    def _spread(self, setup: Task) -> None:
        tasks, children = self._dag.tasks_by_id, self._dag.downstream[setup.task_id]
        below = reachable([setup.task_id], self._dag.downstream.__getitem__)
        teardowns = [child for child in children if tasks[child].teardown]
        for teardown in teardowns:
            self.scope[teardown] |= (below & self._above([teardown])) - set(tasks[teardown].depends_on)
        for task_id in (below & self._above(teardowns) if teardowns else below) - set(children):
            if not tasks[task_id].teardown:
                self.distant_setups[task_id].append(setup.task_id)

    @staticmethod
    def _inputs(expansions: Iterable[Expansion]) -> list[str]:
        return sorted(
            {xcom["task_id"] for expansion in expansions for xcom in payloads(expansion.over, "$xcom")}
        )

    def shares_mapped_group(self, task_id: str, other: str) -> bool:
        """Then each instance of the one has its own instance of the other."""
        groups = self.expansions.get(task_id, {}).keys() - {task_id}
        return bool(groups & self.expansions.get(other, {}).keys())

    def deciding_tasks(self) -> list[str]:
        """The leaves, where a teardown counts only if it is marked to."""
        tasks, downstream = self._dag.tasks_by_id, self._dag.downstream

        def counts(task_id: str) -> bool:
            return not tasks[task_id].teardown or tasks[task_id].on_failure_fail_dagrun

        leaves = [
            task_id for task_id in tasks if counts(task_id) and not any(map(counts, downstream[task_id]))
        ]
        return leaves or [task_id for task_id in tasks if not downstream[task_id]]
