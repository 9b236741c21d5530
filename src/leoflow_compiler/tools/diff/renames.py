"""Which DAGs, groups and tasks were renamed. Where there is doubt, one was removed and another added."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import partial

from leoflow_artifact.document import to_json
from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.analysis.ingredients import Ingredient, Recipe, Recipes
from leoflow_compiler.tools.diff.changes import exact
from leoflow_compiler.tools.diff.translate import last_part, rewritten

# A rename can vouch for its neighbour's. A fixed number of rounds keeps the time linear.
_ROUNDS = 3
_PLACEMENT = ("task_id", "group", "depends_on", "xcom_input")
# These say nothing of which task it is, and often change for a whole DAG at once.
_TUNING = ("retries", "retry_delay_seconds", "execution_timeout_seconds", "pool", "pool_slots", "configured")
_PULL = re.compile(r"""xcom_pull\(\s*(task_ids\s*=\s*)?['"][\w.-]+['"]""")
_Key = Callable[[str], Hashable | None]


def renamed_dags(gone: Mapping[str, Dag], come: Mapping[str, Dag]) -> dict[str, str]:
    def content(dag: Dag) -> Hashable | None:
        tasks = [(task.task_id, task.depends_on, _content(task)) for task in dag.tasks]
        return exact([dag.schedule, tasks]) if any(task.type != "empty" for task in dag.tasks) else None

    renames = _sole_matches(gone, come, lambda old: content(gone[old]), lambda new: content(come[new]))
    left = gone.keys() - renames, come.keys() - set(renames.values())
    for old, new in _sole_matches(*left, lambda old: gone[old].source, lambda new: come[new].source).items():
        before, after = gone[old].tasks_by_id.keys(), come[new].tasks_by_id.keys()
        if 2 * len(before & after) > len(before | after):
            renames[old] = new
    return renames


def renamed_tasks(old: Dag, new: Dag, recipes: tuple[Recipes, Recipes]) -> dict[str, str]:
    kept = old.tasks_by_id.keys() & new.tasks_by_id.keys()
    if len(kept) in (len(old.tasks), len(new.tasks)):
        return {}
    before, after = _Candidates(old, kept, recipes[0]), _Candidates(new, kept, recipes[1])
    renames: dict[str, str] = {}
    for way in (_Candidates.by_name, *[_Candidates.by_place] * _ROUNDS, _Candidates.by_content):
        found = _sole_matches(before.left, after.left, partial(way, before), partial(way, after))
        for was, now in found.items():
            before.settle(was, now)
            after.settle(now, now)
        renames |= found
    return renames


def renamed_groups(old: Dag, new: Dag, tasks: Mapping[str, str]) -> dict[str, str]:
    """A group that is gone, if the tasks that are left of it all sit in one new group, and no others do."""
    forward, backward = defaultdict(set), defaultdict(set)
    for task in old.tasks:
        if successor := new.tasks_by_id.get(tasks.get(task.task_id, task.task_id)):
            for was, now in zip(old.groups_of(task), new.groups_of(successor), strict=False):
                forward[was.group_id].add(now.group_id)
                backward[now.group_id].add(was.group_id)
    return {
        was: now
        for was, (now, *others) in forward.items()
        if not others
        and len(backward[now]) == 1
        and was not in new.groups_by_id
        and now not in old.groups_by_id
    }


class _Candidates:
    """The tasks that only one side has, and the keys by which they may be matched."""

    def __init__(self, dag: Dag, kept: set[str], recipes: Recipes) -> None:
        self._dag = dag
        self._known = {task_id: task_id for task_id in kept}
        self.left: dict[str, str] = {}
        # Those that look like any other of their kind.
        self._plain: set[str] = set()
        for task in (task for task in dag.tasks if task.task_id not in kept):
            bodies = [_body(entry) for _, entry in recipes.by_task.get(task.task_id, Recipe()).entries]
            self.left[task.task_id] = _content(task) + exact(bodies)
            only_a_name = task.decorator and not bodies and not task.args.keys() & {"op_args", "op_kwargs"}
            if task.type == "empty" or only_a_name:
                self._plain.add(task.task_id)

    def settle(self, task_id: str, new_id: str) -> None:
        del self.left[task_id]
        self._known[task_id] = new_id

    def by_name(self, task_id: str) -> Hashable:
        """It moved to another group, or its group was renamed."""
        return self.left[task_id], last_part(task_id)

    def by_place(self, task_id: str) -> Hashable | None:
        around = (self._dag.tasks_by_id[task_id].depends_on, self._dag.downstream[task_id])
        known = tuple(tuple(sorted(self._known.get(one, "") for one in ids)) for ids in around)
        return (self.left[task_id], known) if any(map(any, known)) else None

    def by_content(self, task_id: str) -> Hashable | None:
        return None if task_id in self._plain else self.left[task_id]


def _sole_matches(old: Iterable[str], new: Iterable[str], old_key: _Key, new_key: _Key) -> dict[str, str]:
    held: dict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, (ids, key) in enumerate([(old, old_key), (new, new_key)]):
        for one in sorted(ids):
            held[key(one)][side].append(one)
    held.pop(None, None)
    return {was[0]: now[0] for was, now in held.values() if len(was) == len(now) == 1}


def _content(task: Task) -> str:
    """What the task does, less every name that a rename could change."""
    own_name = re.sub(r"__\d+$", "", last_part(task.task_id))

    def masked(value: Json) -> Json:
        match tag_of(value):
            case "$xcom" | "$mapped_arg" as tag:
                return {tag: value[tag]["key"]}
            case "$function":
                name = last_part(value["$function"]["qualname"])
                return {"$function": "" if name == own_name else name}
        return _without_pulls(value) if isinstance(value, str) else value

    held = {
        name: value
        for name, value in to_json(task).items()
        if name not in (*_PLACEMENT, *_TUNING, "fingerprint")
    }
    return exact(rewritten(held, masked))


def _body(code: Ingredient) -> str:
    """Less its own name, and the ids of the tasks that it pulls from."""
    return _without_pulls((code.text or code.digest).replace(f" {last_part(code.name)}", " ", 1))


def _without_pulls(text: str) -> str:
    return _PULL.sub("xcom_pull(", text)
