"""Who may start now: the run's slots, the pools, and the limits of the DAG and of each task."""

from __future__ import annotations

import heapq
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping

from leoflow_artifact.model import Dag, Task
from leoflow_runner.core.records import SCHEDULED, Instance
from leoflow_runner.scheduler.priorities import priorities

DEFAULT_POOLS = {"default_pool": 128}


class Pools:
    """Shared by all the runs of one command. A pool that nothing sizes has no limit."""

    def __init__(self, sizes: Mapping[str, int]) -> None:
        self.sizes = DEFAULT_POOLS | dict(sizes)
        self.used: Counter[str] = Counter()

    def fits(self, task: Task) -> bool:
        size = self.sizes.get(task.pool, -1)
        return size < 0 or self.used[task.pool] + task.pool_slots <= size


class Slots:
    """A run's queue of scheduled instances, by priority. Each one that is admitted must be released once."""

    def __init__(self, dag: Dag, count: int, pools: Pools, shared_with: Slots | None = None) -> None:
        self._dag, self._pools = dag, pools
        self.count = min(count, dag.max_active_tasks)
        self.holders: dict[Instance, Task] = {}
        self._of_task: Counter[str] = Counter()
        # By task, over all the runs of a range of dates, for which `count` holds together.
        self._shared: Counter[str] = shared_with._shared if shared_with else Counter()
        self._shared_count = count
        self._queue: list[tuple[int, int, Instance]] = []
        self._order = itertools.count()
        self._priorities = priorities(dag)

    def enqueue(self, instance: Instance) -> None:
        heapq.heappush(self._queue, (-self._priorities[instance.task_id], next(self._order), instance))

    def waiting(self) -> list[Instance]:
        return [instance for *_, instance in self._queue if instance.state == SCHEDULED]

    def admit(self) -> Iterator[Instance]:
        """Each instance that can start; it holds its slots until it is released."""
        held_back = []
        while self._queue and len(self.holders) < self.count and self._shared.total() < self._shared_count:
            entry = heapq.heappop(self._queue)
            instance, task = entry[2], self._dag.tasks_by_id[entry[2].task_id]
            if instance.state != SCHEDULED:
                continue
            if not self._pools.fits(task) or self._is_at_own_limit(task):
                held_back.append(entry)
                continue
            self.holders[instance] = task
            self._count(task, 1)
            yield instance
        for entry in held_back:
            heapq.heappush(self._queue, entry)

    def release(self, instance: Instance) -> None:
        self._count(self.holders.pop(instance), -1)

    def _count(self, task: Task, change: int) -> None:
        self._pools.used[task.pool] += change * task.pool_slots
        self._of_task[task.task_id] += change
        self._shared[task.task_id] += change
        if not self._shared[task.task_id]:
            # So that the total stays quick to add up.
            del self._shared[task.task_id]

    def _is_at_own_limit(self, task: Task) -> bool:
        counts = {"max_active_tis_per_dag": self._shared, "max_active_tis_per_dagrun": self._of_task}
        for name, running in counts.items():
            limit = task.args.get(name)
            if isinstance(limit, int) and 0 < limit <= running[task.task_id]:
                return True
        return False

    def blocking_sensors(self) -> tuple[str, list[Instance]] | None:
        """What is full, and the sensors that fill it, if nothing but poking sensors keeps a task waiting."""
        for instance in self.waiting():
            task = self._dag.tasks_by_id[instance.task_id]
            if len(self.holders) >= self.count:
                full = "every slot"
                holders = list(self.holders)
            elif not self._pools.fits(task):
                full = f"the pool `{task.pool}`"
                holders = [holder for holder in self.holders if self.holders[holder].pool == task.pool]
            else:
                continue
            if holders and all(self.holders[holder].mode == "poke" for holder in holders):
                return full, holders
        return None
