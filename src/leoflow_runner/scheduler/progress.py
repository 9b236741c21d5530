"""A run's task instances, and how the end of one decides the others."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterable

from leoflow_artifact.model import Dag, Task
from leoflow_runner.core.database import Database
from leoflow_runner.core.expansion import KnownLengths, instance_count
from leoflow_runner.core.records import (
    FAILED,
    FINISHED,
    REMOVED,
    RETURN_KEY,
    SCHEDULED,
    SKIPPED,
    SUCCESS,
    UPSTREAM_FAILED,
    Instance,
    Run,
)
from leoflow_runner.scheduler.past import Past
from leoflow_runner.scheduler.selection import partial_graph
from leoflow_runner.scheduler.structure import Structure
from leoflow_runner.scheduler.trigger_rules import Tally, verdict

SKIP_KEY = "skipmixin_key"
# In a group that is mapped over a result, Airflow first applies these to the upstream tasks as a whole.
_JUDGED_BEFORE_EXPANDING = ("one_success", "one_failed", "one_done", "none_failed_min_one_success")


class Progress:
    """A run's instances, and the decision of what becomes of each when those upstream have ended.

    `move` is the only way to change a state: it keeps the counts right, stores the instance and reports
    the change. A mapped task has one placeholder, with the index -1, until it is expanded.
    """

    def __init__(
        self,
        dag: Dag,
        run: Run,
        database: Database,
        known_lengths: KnownLengths,
        changed: Callable[[Instance], None],
        past: Past | None,
    ) -> None:
        self._past = past
        # By task, why it waits for the date before.
        self._held: dict[str, str] = {}
        self._run = run
        self._database = database
        self._known_lengths = known_lengths
        self._changed = changed
        self.instances: dict[str, list[Instance]] = {task.task_id: [] for task in dag.tasks}
        for instance in database.instances(run):
            self.instances[instance.task_id].append(instance)
        after = None
        if run.selection is not None:
            dag, after = partial_graph(dag, run.selection, self._succeeded())
        self._dag = dag
        self.structure = Structure(dag, after)
        self._removed = [instance.task_id for instance in self.all() if instance.state == REMOVED]
        self.unfinished = sum(instance.state not in FINISHED for instance in self.all()) - len(self._removed)
        # Kept up as instances end, since counting anew would make a wide join take quadratic time.
        self._tallies = {task.task_id: self._tally(task.depends_on) for task in dag.tasks}
        self._branching = {task_id for task_id in self.instances if self._has_branched(task_id)}
        self._to_decide = deque(self.instances)
        # By skipped task: the round in which `airflow dags test` would have skipped it.
        self._skip_rounds: dict[str, int] = {}

    def all(self) -> Iterable[Instance]:
        for instances in self.instances.values():
            yield from instances

    def _succeeded(self) -> set[str]:
        task_ids = set()
        for task_id, instances in self.instances.items():
            if all(instance.state == SUCCESS for instance in instances):
                task_ids.add(task_id)
        return task_ids

    def deadlock(self) -> str | None:
        """Call it when settled. As in Airflow, a task may wait for ever, on one left out or on its past."""
        is_held = self._held and self._past and self._past.is_settled
        if not (self._removed or is_held) or not self.unfinished:
            return None
        waiting = []
        for instance in self.all():
            if instance.state is None:
                waiting.append(instance)
            elif instance.state not in FINISHED and instance.state != REMOVED:
                return None
        if is_held:
            return next(iter(self._held.values()))
        names = ", ".join(f"`{task_id}`" for task_id in self._removed)
        return f"`{waiting[0].name}` can never start, since the run leaves out {names}"

    def move(self, instance: Instance, state: str) -> None:
        instance.state = state
        if state in FINISHED:
            instance.ended, instance.due, instance.deferral = time.time(), None, None
            self.unfinished -= 1
            for child in self._dag.downstream[instance.task_id]:
                self._tallies[child].states[state] += 1
            if state == SKIPPED:
                self._skip_rounds[instance.task_id] = self._round_of_skip(instance)
            if state == SUCCESS and self._has_branched(instance.task_id, instance.map_index):
                self._branching.add(instance.task_id)
            self._to_decide.extend(self.structure.watchers[instance.task_id])
        self._database.save(self._run, instance)
        self._changed(instance)

    def settle(self) -> None:
        """Decide every instance whose turn has come."""
        self._to_decide.extend(self._held)
        self._held.clear()
        while self._to_decide:
            task = self._dag.tasks_by_id[self._to_decide.popleft()]
            for instance in self.instances[task.task_id]:
                if instance.state is None:
                    self._decide(task, instance)

    def outcome(self) -> str:
        if self._run.selection is not None:
            deciding = list(self._run.selection.keys() & self.instances.keys())
        else:
            deciding = self.structure.deciding_tasks()
        for task_id in deciding:
            for instance in self.instances[task_id]:
                is_own = self._run.includes(task_id, instance.map_index)
                if is_own and instance.state in (FAILED, UPSTREAM_FAILED):
                    return FAILED
        return SUCCESS

    def _decide(self, task: Task, instance: Instance) -> None:
        is_placeholder = instance.map_index < 0 and task.task_id in self.structure.expansions
        if is_placeholder and self._expands_early(task):
            self._expand_if_ready(task, instance)
            return
        state = self._verdict(task, instance)
        if state == SCHEDULED and self._is_held(task):
            return
        if state == SCHEDULED and is_placeholder:
            self._expand_if_ready(task, instance)
        elif state:
            self.move(instance, state)

    def _is_held(self, task: Task) -> bool:
        if self._past and task.task_id not in self._held and (reason := self._past.obstacle(task)):
            self._held[task.task_id] = reason
        return task.task_id in self._held

    def _expands_early(self, task: Task) -> bool:
        """A group, or a task over literals, expands once its length is known; another task in its turn."""
        if not self.structure.inputs[task.task_id]:
            return True
        return not task.mapping and task.trigger_rule not in _JUDGED_BEFORE_EXPANDING

    def _verdict(self, task: Task, instance: Instance) -> str | None:
        """The state that a waiting instance takes now, or None if it must keep waiting."""
        if self._is_skipped_by_branch(task, instance):
            return SKIPPED
        if task.trigger_rule == "always":
            return SCHEDULED

        distant_setups = self._tally(self.structure.distant_setups.get(task.task_id, ()), instance)
        by_setups = verdict("all_success", distant_setups, Tally())
        if by_setups in (SKIPPED, UPSTREAM_FAILED):
            return by_setups

        state = self._by_trigger_rule(task, instance)
        if state == SKIPPED and task.trigger_rule == "all_success" and self._may_yet_fail(task, instance):
            return None
        if state == SCHEDULED:
            work = self._tally(self.structure.must_end_first.get(task.task_id, ()), instance)
            if by_setups is None or not work.done:
                return None
        return state

    def _by_trigger_rule(self, task: Task, instance: Instance) -> str | None:
        upstream = self._tallies[task.task_id]
        in_mapped_group = instance.map_index >= 0 and not task.mapping
        if in_mapped_group:
            upstream = self._tally(task.depends_on, instance)
        setups = []
        if task.teardown:
            setups = [parent for parent in task.depends_on if self._dag.tasks_by_id[parent].setup]
        return verdict(task.trigger_rule, upstream, self._tally(setups, instance))

    def _round_of_skip(self, instance: Instance) -> int:
        depth = self.structure.depths[instance.task_id]
        if instance.has_started:
            return depth
        rounds = self._skip_rounds_above(self._dag.tasks_by_id[instance.task_id])
        if not rounds:
            return depth - 1
        return min(rounds) + 1

    def _skip_rounds_above(self, task: Task) -> list[int]:
        return [self._skip_rounds[parent] for parent in task.depends_on if parent in self._skip_rounds]

    def _may_yet_fail(self, task: Task, instance: Instance) -> bool:
        """Below a skip and a failure, the first to happen would decide. Waiting takes the race out of it."""
        first = min(self._skip_rounds_above(task), default=-1)
        for parent in task.depends_on:
            if self.structure.depths[parent] > first:
                continue
            for other in self._relevant(parent, instance):
                if other.state not in FINISHED:
                    return True
        return False

    def _tally(self, task_ids: Iterable[str], seen_from: Instance | None = None) -> Tally:
        instances: list[Instance] = []
        for task_id in task_ids:
            instances += self._relevant(task_id, seen_from)
        return Tally.of(instances)

    def _relevant(self, task_id: str, seen_from: Instance | None) -> list[Instance]:
        instances = self.instances[task_id]
        if seen_from is None or min(seen_from.map_index, instances[0].map_index) < 0:
            return instances
        if not self.structure.shares_mapped_group(seen_from.task_id, task_id):
            return instances
        # Under nested groups, one has a whole multiple of the other's instances.
        own_count = len(self.instances[seen_from.task_id])
        first = seen_from.map_index * len(instances) // own_count
        return instances[first : first + max(len(instances) // own_count, 1)]

    def _has_branched(self, task_id: str, map_index: int | None = None) -> bool:
        return bool(self._database.xcoms(self._run, task_id, SKIP_KEY, map_index))

    def _is_skipped_by_branch(self, task: Task, instance: Instance) -> bool:
        """A mapped branch sends no order to skip; it only leaves its choice as an XCom."""
        if not self._branching:
            return False
        for parent in self._branching.intersection(task.depends_on):
            index = -1
            if self._dag.tasks_by_id[parent].mapping:
                index = instance.map_index
            for choice in self._database.xcoms(self._run, parent, SKIP_KEY, index):
                if task.task_id not in choice.value.get("followed", [task.task_id]):
                    return True
                if task.task_id in choice.value.get("skipped", ()):
                    return True
        return False

    def _expand_if_ready(self, task: Task, placeholder: Instance) -> None:
        """Once the results to map over are in, replace the placeholder with instances, or end it."""
        input_ids = self.structure.inputs[task.task_id]
        if not self._tally(input_ids).done:
            return
        count = self._instance_count(task)
        placeholder.error = self._why_selection_fails(task, count)
        if placeholder.error:
            self.move(placeholder, FAILED)
            return

        unmapped_inputs = [task_id for task_id in input_ids if self.instances[task_id][0].map_index < 0]
        by_inputs = verdict("all_success", self._tally(unmapped_inputs), Tally())
        if by_inputs in (SKIPPED, UPSTREAM_FAILED):
            self.move(placeholder, by_inputs)
        elif count is None:
            self.move(placeholder, UPSTREAM_FAILED)
        elif count == 0:
            self.move(placeholder, SKIPPED)
        else:
            self._expand(placeholder, count)

    def _why_selection_fails(self, task: Task, count: int | None) -> str | None:
        if self._run.selection is None:
            return None
        input_ids = self.structure.inputs[task.task_id]
        if count is None and not any(map(self._run.includes, input_ids)):
            names = ", ".join(f"`{task_id}`" for task_id in input_ids)
            return f"it is mapped over what {names} returned, which the earlier run doesn't have"
        indexes = self._run.selection[task.task_id]
        if count is not None and indexes and max(indexes) >= count:
            return f"it has {count} instances, so none with the index {max(indexes)}"
        return None

    def _instance_count(self, task: Task) -> int | None:
        """Over the task's own mapping and its groups'. None if a result that it needs is missing."""
        total = 1
        for owner, expansion in self.structure.expansions[task.task_id].items():
            count = instance_count(expansion, self._known_lengths.get(owner, {}), self._length_of_result)
            if count is None:
                return None
            total *= count
        return total

    def _expand(self, placeholder: Instance, count: int) -> None:
        task, tries = self._dag.tasks_by_id[placeholder.task_id], placeholder.tries
        made = [Instance(task.task_id, index, tries=tries, earlier_tries=tries) for index in range(count)]
        self.instances[task.task_id] = made
        self._database.replace_instances(self._run, task.task_id, made)
        self.unfinished += count - 1
        for child in self._dag.downstream[task.task_id]:
            self._tallies[child].total += count - 1
        self._to_decide.append(task.task_id)
        for instance in made:
            if not self._run.includes(task.task_id, instance.map_index):
                self.move(instance, SKIPPED)

    def _length_of_result(self, task_id: str) -> int | None:
        results = self._database.xcoms(self._run, task_id, RETURN_KEY)
        if task_id in self.structure.expansions:
            return len(results)
        if not results:
            return None
        return results[0].length
