"""Whether one task runs before another."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from leoflow_artifact.model import Dag


class Ancestry:
    """Answers for the tasks of `among`, which each task holds as the bits of a number if they are above it.

    That takes memory for every pair, so it is worked out only at the first question that no edge answers.
    """

    def __init__(self, dag: Dag, among: Iterable[str]) -> None:
        self._dag = dag
        self._positions = {task_id: position for position, task_id in enumerate(dict.fromkeys(among))}

    def is_upstream(self, earlier: str, later: str) -> bool:
        """`earlier` must be one of `among`."""
        return (earlier, later) in self._edges or bool(self._ancestors[later] >> self._positions[earlier] & 1)

    @cached_property
    def _edges(self) -> set[tuple[str, str]]:
        return {(parent, task.task_id) for task in self._dag.tasks for parent in task.depends_on}

    @cached_property
    def _ancestors(self) -> dict[str, int]:
        waiting = {task.task_id: len(task.depends_on) for task in self._dag.tasks}
        ancestors = dict.fromkeys(waiting, 0)
        ready = [task_id for task_id, parents in waiting.items() if not parents]
        while ready:
            task_id = ready.pop()
            handed_down = ancestors[task_id]
            if task_id in self._positions:
                handed_down |= 1 << self._positions[task_id]
            for child in self._dag.downstream[task_id]:
                ancestors[child] |= handed_down
                waiting[child] -= 1
                if not waiting[child]:
                    ready.append(child)
        return ancestors
