"""The slots that a DAG's poking sensors can hold at once. Each figure is one that can really be reached."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from leoflow_artifact.model import Dag, Expansion, Task
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.analysis.branches import has_alternatives
from leoflow_compiler.analysis.schedules import cadence_of
from leoflow_compiler.analysis.sensors import Sensor, argument, sensors_of
from leoflow_compiler.analysis.task_order import upstream_first
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context

_UNLIMITED = 2**53


class Holder(NamedTuple):
    sensor: Sensor
    # In one run.
    instances: int
    # The runs in which it can be poking at once.
    runs: int


class Poking:
    """A DAG's poking sensors, by the stage of a run at which they wait."""

    def __init__(self, built: BuiltDag, context: Context) -> None:
        self._built = built
        self._runs_by_wait: dict[float, int] = {}
        holders = (self._holder(one) for one in sensors_of(built, context) if one.mode == "poke")
        self.holders = [holder for holder in holders if holder.instances and holder.runs]
        self._stages: list[dict[str, int]] = []
        self._arms: dict[str, str | None] = {}
        if self.holders:
            self._place()

    def together(self, holders: Sequence[Holder], *, by_pool_slots: bool) -> list[Holder]:
        """The heaviest group that was found in which none waits for another or excludes it."""

        def weight(group: Sequence[Holder]) -> int:
            return sum(
                one.instances * one.runs * (one.sensor.task.pool_slots if by_pool_slots else 1)
                for one in group
            )

        groups: list[list[Holder]] = []
        for stage_of in self._stages:
            stages: dict[int, dict[str | None, list[Holder]]] = defaultdict(lambda: defaultdict(list))
            for holder in holders:
                if (task_id := holder.sensor.task.task_id) in stage_of:
                    stages[stage_of[task_id]][self._arms[task_id]].append(holder)
            for arms in stages.values():
                groups.append([*arms.pop(None, ()), *max(arms.values(), key=weight, default=())])
        return max(groups, key=weight, default=[])

    def _place(self) -> None:
        """Two sensors with as many others above them, or below them, can't be upstream of each other."""
        dag = self._built.dag
        ordered = upstream_first(dag)
        poking = {holder.sensor.task.task_id for holder in self.holders}
        branches = {task.task_id for task in ordered if has_alternatives(self._built, task)}
        above: dict[str, int] = {}
        below: dict[str, int] = {}
        for task in ordered:
            name = task.task_id
            above[name] = (name in poking) + max((above[one] for one in task.depends_on), default=0)
            # The alternative of a branch that it lies under. A join of several lies under none.
            arms = {name if one in branches else self._arms[one] for one in task.depends_on} - {None}
            self._arms[name] = arms.pop() if len(arms) == 1 else None
        for task in reversed(ordered):
            name = task.task_id
            below[name] = (name in poking) + max(
                (below.get(one, 0) for one in dag.downstream[name]), default=0
            )
        self._stages = [above, below]

    def _holder(self, sensor: Sensor) -> Holder:
        task, dag = sensor.task, self._built.dag
        in_all_runs = _limit(task, "max_active_tis_per_dag")
        instances = min(_instances(task, dag), _limit(task, "max_active_tis_per_dagrun"), in_all_runs)
        if not instances or type(task.pool_slots) is not int:
            return Holder(sensor, 0, 0)
        return Holder(sensor, instances, min(self._overlapping_runs(sensor), in_all_runs // instances))

    def _overlapping_runs(self, sensor: Sensor) -> int:
        dag, wait = self._built.dag, sensor.longest_wait()
        in_turn = any(argument(sensor.task, name) for name in ("depends_on_past", "wait_for_downstream"))
        if wait is None or in_turn or type(dag.max_active_runs) is not int or dag.max_active_runs <= 1:
            return 1
        if wait[0] not in self._runs_by_wait:
            cadence = cadence_of(dag.schedule)
            self._runs_by_wait[wait[0]] = cadence.runs_within(wait[0]) if cadence else 1
        return min(self._runs_by_wait[wait[0]], dag.max_active_runs)


def slots_by_runs(holders: Sequence[Holder], tasks_per_run: int, *, by_pool_slots: bool) -> Counter[int]:
    """For each number of overlapping runs, the slots that each of those runs holds."""
    slots: Counter[int] = Counter()
    for holder in sorted(holders, key=lambda one: -one.runs):
        if instances := min(holder.instances, tasks_per_run):
            tasks_per_run -= instances
            slots[holder.runs] += instances * (holder.sensor.task.pool_slots if by_pool_slots else 1)
    return slots


def _limit(task: Task, name: str) -> int:
    """An unknown limit may be as low as one."""
    value = argument(task, name)
    return _UNLIMITED if value is None else max(value, 0) if type(value) is int else 1


def _instances(task: Task, dag: Dag) -> int:
    mappings = [task.mapping, *(group.mapping for group in dag.groups_of(task))]
    return math.prod(_width(mapping) for mapping in mappings if mapping)


def _width(mapping: Expansion) -> int:
    return math.prod(map(_length, mapping.over.values() if mapping.kind == "expand" else [mapping.over]))


def _length(value: Json) -> int:
    """Zero if it is known only at run time."""
    tag = tag_of(value)
    if tag == "$range":
        return len(range(*value[tag]))
    if tag in ("$tuple", "$set", "$dict"):
        return len(value[tag])
    return len(value) if tag is None and isinstance(value, list | dict) else 0
