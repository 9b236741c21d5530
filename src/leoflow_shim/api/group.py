"""Task groups."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from leoflow_shim.api import airflow2_checks
from leoflow_shim.api.context import scope
from leoflow_shim.api.documents import documentation
from leoflow_shim.api.keeping import deep_copy
from leoflow_shim.api.used_ids import UsedIds
from leoflow_shim.api.validation import groups, read_only
from leoflow_shim.api.wiring import Node, Wirable, as_list, check_id
from leoflow_shim.core.exceptions import airflow_exception
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.concrete import opened, plain_text

if TYPE_CHECKING:
    from leoflow_shim.api.dag import DAG
    from leoflow_shim.api.label import EdgeModifier
    from leoflow_shim.api.xcom import ExpandCall

_INHERIT: Any = object()
DISPLAY_DEFAULTS = {
    "group_display_name": "",
    "prefix_group_id": True,
    "tooltip": "",
    "doc_md": None,
    "ui_color": "CornflowerBlue",
    "ui_fgcolor": "#000",
}


def refuse_duplicate(what: str, node_id: str, first: Place) -> None:
    session.reject(
        airflow_exception("DuplicateTaskIdFound"),
        "duplicate-task-id",
        f"the {what} id `{node_id}` is already used in this DAG",
        "give each task and group an id of its own; in a loop, put the loop's variable in it",
        argument=f"{what}_id",
        notes=((f"`{node_id}` is first used here", first),),
    )


class TaskGroup(Node):
    """Tasks and groups under one id prefix. Every DAG has a root group, whose id is None."""

    _leo_expansion: ExpandCall | None = None

    @airflow2_checks.signature("TaskGroup", leading=2)
    def __init__(
        self,
        group_id: str | None,
        group_display_name: str = "",
        prefix_group_id: bool = True,
        parent_group: TaskGroup | None = _INHERIT,
        dag: DAG | None = _INHERIT,
        default_args: dict[str, Any] | None = _INHERIT,
        tooltip: str = "",
        doc_md: str | None = None,
        ui_color: str = "CornflowerBlue",
        ui_fgcolor: str = "#000",
        add_suffix_on_collision: bool = False,
    ) -> None:
        self._leo_place = session.here()
        # By where it was wired, and whether to something upstream: how many tasks the DAG had then, and the
        # group or the task ids at the other end.
        self._leo_wirings: dict[tuple[Place, bool], tuple[int, Any]] = {}
        self._group_id = plain_text(group_id, "a group's id")
        groups.check_prefix(prefix_group_id)
        self.prefix_group_id = bool(prefix_group_id)
        self.group_display_name, self.tooltip, self.doc_md = (
            group_display_name,
            tooltip,
            documentation(doc_md),
        )
        self.ui_color, self.ui_fgcolor = ui_color, ui_fgcolor
        is_none = default_args is None and session.airflow_version != 2
        if default_args is _INHERIT or not groups.has_valid_defaults(default_args):
            default_args = None
        self.default_args = copy.deepcopy(deep_copy(opened(default_args, "`default_args`"))) or {}
        # Airflow keeps the None, and fails when it merges it for a task.
        self._leo_defaults_are_none = is_none
        self.children: dict[str, Any] = {}
        self.upstream_task_ids, self.downstream_task_ids = set(), set()
        self.upstream_group_ids: set[str] = set()
        self.downstream_group_ids: set[str] = set()
        self.task_group = parent = scope.group() if parent_group is _INHERIT else parent_group
        self._dag = dag if dag is not _INHERIT else parent.dag if parent else None
        if self._dag is None:
            message = "a task group must belong to a DAG"
            help = "put it in a `with DAG(...)` block, or give `dag=`"
            if parent_group is None and scope.dag:
                message = (
                    "with `parent_group=None`, Airflow leaves this group out of the DAG's tree of groups"
                )
                help = "leave the argument out, or give `dag.task_group`"
            session.fail(RuntimeError, "invalid-argument", message, help)
        self.used_ids: UsedIds = parent.used_ids if parent else UsedIds()
        if self._group_id is not None:
            self._join(add_suffix_on_collision)

    def __setattr__(self, name: str, value: Any) -> None:
        if not read_only.refuses_assignment("group", self, name):
            groups.check_field(name, value)
            if name == "default_args":
                self._leo_defaults_are_none = False
            super().__setattr__(name, value)

    def _join(self, add_suffix: bool) -> None:
        check_id(self._group_id, "group_id", group=True)
        if self.group_id in self.used_ids and add_suffix:
            base = re.sub(r"__\d+$", "", self._group_id)
            last = self.used_ids.last_suffixes.get(base)
            self._group_id = f"{self._group_id}__1" if last is None else f"{base}__{last + 1}"
        self.task_group = self.task_group or self.dag.task_group
        if self.group_id in self.used_ids or self.group_id in self.task_group.children:
            sibling = self.task_group.children.get(self.group_id)
            refuse_duplicate(
                "group", self.group_id, sibling._leo_place if sibling else self.used_ids[self.group_id]
            )
        if self.task_group.dag is not self.dag:
            session.fail(
                ValueError, "invalid-argument", "a group and its parent are in different DAGs", "drop `dag=`"
            )
        self.task_group.children[self.group_id] = self
        vars(self)["default_args"] = {**self.task_group.default_args, **self.default_args}
        for node_id in (self.group_id, self.upstream_join_id, self.downstream_join_id):
            self.used_ids.add(node_id, self._leo_place)

    def __enter__(self) -> TaskGroup:
        scope.groups.append(self)
        return self

    def __exit__(self, *raised: object) -> None:
        scope.groups.pop()

    def __iter__(self) -> Iterator[Any]:
        # Without recursion, which would hand each task up through every group around it.
        entered = [iter(self.children.values())]
        while entered:
            for child in entered[-1]:
                if isinstance(child, TaskGroup):
                    entered.append(iter(child.children.values()))
                    break
                yield child
            else:
                entered.pop()

    iter_tasks = __iter__

    def __getitem__(self, label: str) -> Any:
        return self.children[self.child_id(plain_text(label, "a task's id"))]

    get_child_by_label = __getitem__

    def _leo_text(self) -> str:
        return f"TaskGroup({self.group_id!r})"

    @property
    def dag(self) -> DAG:
        assert self._dag is not None
        return self._dag

    @property
    def parent_group(self) -> TaskGroup | None:
        return self.task_group

    @property
    def group_id(self) -> Any:
        return (
            self.task_group.child_id(self._group_id) if self._group_id and self.task_group else self._group_id
        )

    @property
    def node_id(self) -> Any:
        return self.group_id

    @property
    def label(self) -> Any:
        return self.group_display_name or self._group_id

    @property
    def is_root(self) -> bool:
        return not self._group_id

    @property
    def upstream_join_id(self) -> str:
        return f"{self.group_id}.upstream_join_id"

    @property
    def downstream_join_id(self) -> str:
        return f"{self.group_id}.downstream_join_id"

    def child_id(self, label: str) -> str:
        return f"{self.group_id}.{label}" if self.prefix_group_id and self._group_id else label

    def add(self, task: Any) -> Any:
        node = getattr(task, "operator", task) if not isinstance(task, Node) else task
        if node.task_group and node.task_group is not self:
            if not scope.groups and not isinstance(node, TaskGroup):
                message = f"`{node.node_id}` is already in another group"
                session.fail(ValueError, "invalid-argument", message, "create the task inside this group")
            node.task_group.children.pop(node.node_id, None)
        node.task_group = self
        self.children.setdefault(node.node_id, node)
        return task

    def has_task(self, task: Any) -> bool:
        return any(member.task_id == task.task_id for member in self)

    def get_task_group_dict(self) -> dict[Any, TaskGroup]:
        found = {self.group_id: self}
        for child in self.children.values():
            if isinstance(child, TaskGroup):
                found |= child.get_task_group_dict()
        return found

    def topological_sort(self) -> list[Any]:
        return groups.children_in_order(self)

    def _leo_tasks_in_order(self) -> Iterator[Any]:
        for child in self.topological_sort():
            if isinstance(child, TaskGroup):
                yield from child._leo_tasks_in_order()
            else:
                yield child

    def get_roots(self) -> Iterator[Any]:
        members = {task.task_id: task for task in self}
        return (task for task in members.values() if members.keys().isdisjoint(task.upstream_task_ids))

    def get_leaves(self) -> Iterator[Any]:
        """A teardown doesn't hold up what follows its group, so the work before it stands in for it."""
        members = {task.task_id: task for task in self}

        def inside(ids: set[str]) -> list[Any]:
            return [members[task_id] for task_id in ids if task_id in members]

        def work_before(teardown: Any) -> Iterator[Any]:
            for task in inside(teardown.upstream_task_ids):
                if task.is_teardown:
                    yield from work_before(task)
                elif not task.is_setup and all(
                    after.is_teardown for after in inside(task.downstream_task_ids)
                ):
                    yield task

        for task in members.values():
            if members.keys().isdisjoint(task.downstream_task_ids):
                yield from work_before(task) if task.is_teardown else (task,)

    @property
    def roots(self) -> list[Any]:
        return list(self.get_roots())

    @property
    def leaves(self) -> list[Any]:
        return list(self.get_leaves())

    def _exits(self) -> list[Any]:
        """An empty group passes on what it was wired to, or else its parent's exits."""
        group: TaskGroup | None = self
        while group is not None:
            if found := group.leaves or [self.dag.get_task(task_id) for task_id in group.upstream_task_ids]:
                return found
            group = group.task_group
        return []

    def _connect(self, other: Any, upstream: bool, label: EdgeModifier | None) -> None:
        others = as_list(other)
        ends = self.get_roots() if upstream else self._exits()
        for item in others:
            self._met(item, upstream, label)
        for task in ends:
            task._connect(others, upstream, None)

    def _met(self, other: Wirable, upstream: bool, label: EdgeModifier | None) -> None:
        if isinstance(other, TaskGroup):
            if upstream:
                before, after, far_ends = other, self, [other.downstream_join_id]
            else:
                before, after, far_ends = self, other, [other.upstream_join_id]
            after.upstream_group_ids.add(before.group_id)
            before.downstream_group_ids.add(after.group_id)
        else:
            if not all(isinstance(root, Node) for root in other.roots):
                message = "a label between a group and a `@task` result is refused by Airflow"
                session.fail(RuntimeError, "invalid-wiring", message, "wire the result's `.operator`")
            far_ends = [root.node_id for root in other.roots if root is not self]
            self.get_direct_relative_ids(upstream).update(far_ends)
        if far_ends:
            met = other if isinstance(other, TaskGroup) else far_ends
            self._leo_wirings.setdefault((session.here(), upstream), (len(self.dag.task_dict), met))
        if not label:
            return
        for far_end in far_ends:
            if upstream:
                self.dag.labels[far_end, self.upstream_join_id] = label.label
            else:
                self.dag.labels[self.downstream_join_id, far_end] = label.label
