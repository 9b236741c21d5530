"""The changes between two versions of one DAG."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from leoflow_artifact.document import to_json
from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json
from leoflow_compiler.analysis.ingredients import Recipes
from leoflow_compiler.tools.diff.changes import ABSENT, Change, Kind, exact
from leoflow_compiler.tools.diff.fields import differing_fields
from leoflow_compiler.tools.diff.fingerprints import moved_fingerprints
from leoflow_compiler.tools.diff.renames import renamed_groups, renamed_tasks
from leoflow_compiler.tools.diff.translate import Translation

# More tasks of one operator than this are added or removed in one change.
_MOST_LISTED_SEPARATELY = 3
_GRAPH = ("groups", "labels", "tasks")
# These follow from other fields, so they are reported only when nothing else is.
_DERIVED = ("dag_dependencies", "deadlines")
# These mean something else in a file of an older format.
_BY_FORMAT = ("migrated_from", "pinned_requirements", "dependencies")
_SETTINGS = (
    *("start_date", "end_date", "timezone", "catchup", "max_active_runs", "max_active_tasks"),
    *("description", "tags", "params"),
)


class Comparison:
    """Compares two versions of a DAG. Renames are found first, so their effects are no change."""

    def __init__(self, old: Dag, new: Dag, recipes: tuple[Recipes, Recipes]) -> None:
        if old.migrated_from != new.migrated_from:
            old, new = old.without_details_for_airflow(), new.without_details_for_airflow()
        self._original, self._new, self._recipes = old, new, recipes
        self._tasks = renamed_tasks(old, new, recipes)
        self._groups = renamed_groups(old, new, self._tasks) if old.groups and new.groups else {}
        self._translation = Translation(old, new, self._tasks, self._groups)
        # In the new side's names.
        self.old = self._translation.dag(old)

    def changes(self) -> list[Change]:
        old, new = self._original, self._new
        found = [self._change("dag-renamed", [], old.dag_id, new.dag_id)] * (old.dag_id != new.dag_id)
        same_format = old.migrated_from == new.migrated_from
        apart = ["dag_id", "fingerprints", *_GRAPH, *(() if same_format else _BY_FORMAT)]
        if not same_format and _same_timetable(old, new):
            apart.append("schedule")
        found += self._fields("dag-changed", [], self.old, new, *apart, *_DERIVED)
        found += [*self._renames(), *self._group_changes(), *self._task_changes(), *self._edge_changes()]
        if not found and same_format:
            found += self._fields("dag-changed", [], self.old, new, *apart)
        if not found:
            found += self._reorderings()
        return [*found, *moved_fingerprints(old, new, self._recipes, self._tasks)]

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
        # A group's wiring follows from the edges, unless those stay as they were.
        implied = ["wired"] if any(self._edge_changes()) else []
        for one in (one for one in new if one in old):
            yield from self._fields("group-changed", [one], old[one], new[one], *implied)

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
        old, new = self._original.without_fingerprints(), self._new.without_fingerprints()
        for name in _GRAPH:
            was, now = getattr(old, name), getattr(new, name)
            if exact(was) != exact(now):
                ids = [[next(iter(vars(part).values())) for part in parts] for parts in (was, now)]
                yield Change("dag-changed", {self._new.dag_id: []}, (name,), ids[0], ids[1], reordered=True)


def summary_of(dag: Dag) -> dict[str, Json]:
    """For a DAG that was added or removed."""
    document = to_json(dag)
    settings = {name: value for name, value in document.items() if name in _SETTINGS}
    for name, value in dag.options.items():
        # Each task holds the default arguments that apply to it.
        if name not in ("default_args", "doc_md"):
            settings[name] = value
    return {
        "source": dag.source,
        "schedule": document["schedule"],
        "dependencies": list(dag.dependencies),
        "tasks": list(dag.tasks_by_id),
        "settings": settings,
        "batches": [{"tasks": ids, "fields": fields} for ids, fields in _batches(dag, {})],
        "edges": sorted([parent, task.task_id] for task in dag.tasks for parent in task.depends_on),
    }


def _same_timetable(old: Dag, new: Dag) -> bool:
    """Of a partition timetable, format 2.0 holds only the text."""
    before, after = old.schedule, new.schedule
    return before.kind == after.kind == "custom" and before.timetable == after.timetable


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
