"""Whether one task runs before another."""

from __future__ import annotations

from functools import cached_property

from leoflow_artifact.model import Dag


class Ancestry:
    """Holds each task's ancestors as the bits of a number, worked out at the first question."""

    def __init__(self, dag: Dag) -> None:
        self._dag = dag

    def is_upstream(self, earlier: str, later: str) -> bool:
        return bool(self._ancestors[later] >> self._positions[earlier] & 1)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {task.task_id: position for position, task in enumerate(self._dag.tasks)}

    @cached_property
    def _ancestors(self) -> dict[str, int]:
        waiting = {task.task_id: len(task.depends_on) for task in self._dag.tasks}
        ancestors = dict.fromkeys(waiting, 0)
        ready = [task_id for task_id, parents in waiting.items() if not parents]
        while ready:
            task_id = ready.pop()
            handed_down = ancestors[task_id] | 1 << self._positions[task_id]
            for child in self._dag.downstream[task_id]:
                ancestors[child] |= handed_down
                waiting[child] -= 1
                if not waiting[child]:
                    ready.append(child)
        return ancestors
