"""The changes between two versions of one DAG."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from leoflow_artifact.document import to_json
from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json
from leoflow_compiler.tools.diff.changes import ABSENT, Change, Kind, exact
from leoflow_compiler.tools.diff.code import Code, DagCode, differences
from leoflow_compiler.tools.diff.fields import differing_fields
from leoflow_compiler.tools.diff.renames import renamed_groups, renamed_tasks
from leoflow_compiler.tools.diff.translate import Translation

# More tasks of one operator than this are added or removed in one change.
_MOST_LISTED_SEPARATELY = 3
_GRAPH = ("groups", "labels", "tasks")
# These follow from other fields, so they are reported only when nothing else is.
_DERIVED = ("dag_dependencies", "deadlines")
# These mean something else in a file of an older format.
_BY_FORMAT = ("migrated_from", "pinned_requirements", "dependencies")


class Comparison:
    """Compares two versions of a DAG. Renames are found first, so their effects are no change."""

    def __init__(self, old: Dag, new: Dag, codes: tuple[DagCode, DagCode] | None) -> None:
        self._original, self._new, self._codes = old, new, codes
        self._tasks = renamed_tasks(old, new, codes)
        self._groups = renamed_groups(old, new, self._tasks) if old.groups and new.groups else {}
        self._translation = Translation(old, new, self._tasks, self._groups)
        # In the new side's names.
        self.old = self._translation.dag(old)

    def changes(self) -> list[Change]:
        old, new = self._original, self._new
        found = [self._change("dag-renamed", [], old.dag_id, new.dag_id)] * (old.dag_id != new.dag_id)
        same_format = old.migrated_from == new.migrated_from
        apart = ["dag_id", "fingerprints", *_GRAPH, *(() if same_format else _BY_FORMAT)]
        found += self._fields("dag-changed", [], self.old, new, *apart, *_DERIVED)
        found += [*self._renames(), *self._group_changes(), *self._task_changes(), *self._edge_changes()]
        if not found and same_format:
            found += self._fields("dag-changed", [], self.old, new, *apart)
        if not found:
            found += self._reorderings()
        found += self._code_changes()
        if same_format:
            found += self._fingerprint_changes(found)
        return found

    def _fingerprint_changes(self, found: list[Change]) -> list[Change]:
        """For the code, values and files whose change isn't shown in full."""
        dag_id = self._new.dag_id
        shown = [change.dags[dag_id] for change in found if change.kind == "code-changed"]
        shown_tasks = {task_id for ids in shown for task_id in ids}
        changes = []
        if self.old.fingerprints != self._new.fingerprints and all(shown):
            was, now = self.old.fingerprints, self._new.fingerprints
            changes.append(Change("dag-changed", {dag_id: []}, ("fingerprints",), was, now))
        for task in self._new.tasks:
            before = self.old.tasks_by_id.get(task.task_id)
            if before and before.fingerprint != task.fingerprint and task.task_id not in shown_tasks:
                where = {dag_id: [task.task_id]}
                changes.append(
                    Change("task-changed", where, ("fingerprint",), before.fingerprint, task.fingerprint)
                )
        return changes

    def _change(self, kind: Kind, ids: Sequence[Json], old: Json = ABSENT, new: Json = ABSENT) -> Change:
        return Change(kind, {self._new.dag_id: ids}, (), old, new)

    def _fields(self, kind: Kind, ids: list[str], old: Json, new: Json, *but: str) -> Iterator[Change]:
        for found in differing_fields(old, new, but):
            if not self._translation.explains(found.old, found.new, found.field):
                yield Change(kind, {self._new.dag_id: ids}, *found)

    def _renames(self) -> Iterator[Change]:
        for was, now in self._groups.items():
            if not self._follows_group(was, now, self._original.groups_by_id[was].parent):
                yield self._change("group-renamed", [now], was, now)
        for was, now in sorted(self._tasks.items()):
            if not self._follows_group(was, now, self._original.tasks_by_id[was].group):
                yield self._change("task-renamed", [now], was, now)

    def _follows_group(self, was: str, now: str, group: str | None) -> bool:
        return group in self._groups and now == f"{self._groups[group]}.{was.removeprefix(f'{group}.')}"

    def _group_changes(self) -> Iterator[Change]:
        old, new = self.old.groups_by_id, self._new.groups_by_id
        yield from (self._change("group-removed", [one]) for one in old if one not in new)
        yield from (self._change("group-added", [one]) for one in new if one not in old)
        for one in (one for one in new if one in old):
            yield from self._fields("group-changed", [one], old[one], new[one])

    def _task_changes(self) -> Iterator[Change]:
        old, new = self.old.tasks_by_id, self._new.tasks_by_id
        for ids, shared in _batches(self.old, new):
            yield self._change("task-removed", ids, old=shared)
        for ids, shared in _batches(self._new, old):
            yield self._change("task-added", ids, new=shared)
        for one in (one for one in new if one in old):
            yield from self._fields("task-changed", [one], old[one], new[one], "depends_on", "fingerprint")

    def _edge_changes(self) -> Iterator[Change]:
        old, new = (
            {(parent, task.task_id) for task in dag.tasks for parent in task.depends_on}
            for dag in (self.old, self._new)
        )
        if old - new:
            yield self._change("edge-removed", sorted(old - new))
        if new - old:
            yield self._change("edge-added", sorted(new - old))
        was, now = (
            {(one.upstream, one.downstream): one.label for one in dag.labels} for dag in (self.old, self._new)
        )
        for ends in sorted(was | now):
            if exact(was.get(ends, ABSENT)) != exact(now.get(ends, ABSENT)):
                yield self._change("label-changed", [ends], was.get(ends, ABSENT), now.get(ends, ABSENT))

    def _reorderings(self) -> Iterator[Change]:
        """All that can be left: the compiler sorts these, but an artifact may have been edited."""
        for name in _GRAPH:
            was, now = (getattr(dag.without_fingerprints(), name) for dag in (self._original, self._new))
            if exact(was) != exact(now):
                ids = [[next(iter(vars(part).values())) for part in parts] for parts in (was, now)]
                yield Change("dag-changed", {self._new.dag_id: []}, (name,), ids[0], ids[1], reordered=True)

    def _code_changes(self) -> Iterator[Change]:
        if not self._codes:
            return
        before, after = self._codes
        yield from self._code([], before.of_dag(), after.of_dag())
        for task in self._original.tasks:
            if successor := self._new.tasks_by_id.get(self._tasks.get(task.task_id, task.task_id)):
                yield from self._code([successor.task_id], before.of_task(task), after.of_task(successor))

    def _code(self, ids: list[str], old: Code, new: Code) -> Iterator[Change]:
        for was, now in differences(old, new):
            if (piece := now or was) and not (was and now and self._translation.explains(was.body, now.body)):
                texts = was.text if was else ABSENT, now.text if now else ABSENT
                yield replace(self._change("code-changed", ids, *texts), field=(piece.file, piece.name))


def _batches(dag: Dag, others: Mapping[str, Task]) -> Iterator[tuple[list[str], dict[str, Json]]]:
    """The tasks that the other side lacks, each batch with the fields that all of it has in common."""
    by_operator = defaultdict(list)
    for task in dag.tasks:
        if task.task_id not in others:
            by_operator[task.operator_class, task.decorator].append(task)
    for tasks in by_operator.values():
        for batch in [tasks] if len(tasks) > _MOST_LISTED_SEPARATELY else [[task] for task in tasks]:
            documents = [to_json(task) for task in batch]
            shared = {**_common(documents), "args": _common([one["args"] for one in documents])}
            yield (
                [task.task_id for task in batch],
                {
                    key: value
                    for key, value in shared.items()
                    if key not in ("task_id", "depends_on", "fingerprint")
                },
            )


def _common(held: Sequence[Mapping[str, Json]]) -> dict[str, Json]:
    return {
        key: value
        for key, value in held[0].items()
        if all(exact(other.get(key, ABSENT)) == exact(value) for other in held[1:])
    }
