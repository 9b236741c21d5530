"""Edges: `>>` and its relatives, and the functions that chain many tasks."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from leoflow_shim.api.members import undefined_member
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.value import RuntimeValue, refuse_as_structure

if TYPE_CHECKING:
    from leoflow_shim.api.dag import DAG
    from leoflow_shim.api.group import TaskGroup
    from leoflow_shim.api.label import EdgeModifier

_serials = itertools.count()
_GROUP_ID, _OTHER_ID = re.compile(r"[\w-]+$"), re.compile(r"[\w.-]+$")


def check_id(key: object, what: str, *, group: bool = False) -> None:
    limit, pattern = (200, _GROUP_ID) if group else (250, _OTHER_ID)
    allowed = f"letters, digits, dashes{'' if group else ', dots'} and underscores"
    if not isinstance(key, str):
        session.fail(
            TypeError,
            "invalid-id",
            f"a {what} must be a string, not {key!r}",
            f"use {allowed}",
            argument=what,
        )
    if len(key) > limit:
        message = f"this {what} has {len(key)} characters, and Airflow allows {limit}"
        session.reject(ValueError, "invalid-id", message, "shorten it", argument=what)
    elif not pattern.match(key):
        session.reject(
            ValueError, "invalid-id", f"{key!r} is not a valid {what}", f"use only {allowed}", argument=what
        )


def as_list(other: Any) -> Sequence[Wirable]:
    """The operand of `>>` as a list of things that can be wired."""
    other = current(other)
    is_text = isinstance(other, str) and len(other) > 0
    items = other if isinstance(other, Sequence) and not is_text else [other]
    for item in items:
        if isinstance(item, RuntimeValue):
            refuse_as_structure(item)
        if not isinstance(item, Wirable):
            session.fail(AttributeError, "invalid-wiring", *_not_wirable(item))
    return items


def _not_wirable(item: object) -> tuple[str, str]:
    if hasattr(item, "_leo_uncalled"):
        return (
            f"`{getattr(item, '__name__', '')}` is wired without being called",
            "call it, to make the task: add `()`",
        )
    if isinstance(item, list | tuple):
        return "a list of tasks holds another list", "flatten it with `*`, or use `chain`"
    if type(item).__name__ == "OperatorPartial":
        return "the result of `partial` is wired like a task", "call `.expand(...)` on it, to make the task"
    if item is None:
        return "None is wired like a task", "a function that builds a task must return it"
    return f"a {type(item).__name__} is wired like a task", "wire tasks, groups, results, or a list of them"


class Wirable:
    """Anything that may stand on either side of `>>`."""

    @property
    def roots(self) -> Sequence[Any]:
        raise NotImplementedError

    @property
    def leaves(self) -> Sequence[Any]:
        raise NotImplementedError

    def _connect(self, other: Any, upstream: bool, label: EdgeModifier | None) -> None:
        raise NotImplementedError

    def _met(self, other: Wirable, upstream: bool, label: EdgeModifier | None) -> None:
        """Called on the far side of an edge that is being drawn; `upstream` tells where `other` lies."""

    def set_upstream(self, task_or_task_list: Any, edge_modifier: EdgeModifier | None = None) -> None:
        self._connect(task_or_task_list, True, edge_modifier)

    def set_downstream(self, task_or_task_list: Any, edge_modifier: EdgeModifier | None = None) -> None:
        self._connect(task_or_task_list, False, edge_modifier)

    def __rshift__(self, other: Any) -> Any:
        self.set_downstream(other)
        return other

    def __lshift__(self, other: Any) -> Any:
        self.set_upstream(other)
        return other

    def __rrshift__(self, other: Any) -> Any:
        self.set_upstream(other)
        return self

    def __rlshift__(self, other: Any) -> Any:
        self.set_downstream(other)
        return self


class Node(Wirable):
    """A task or a group."""

    task_group: TaskGroup | None
    upstream_task_ids: set[str]
    downstream_task_ids: set[str]
    _dag: DAG | None = None
    _leo_place: Place

    def __getattr__(self, name: str) -> Any:
        return undefined_member(self, name)

    def __hash__(self) -> int:
        # By order of creation, not address, so that a set of tasks has the same order every time.
        return int(vars(self).setdefault("_leo_serial", next(_serials)))

    @property
    def node_id(self) -> Any:
        raise NotImplementedError

    def get_dag(self) -> DAG | None:
        return self._dag

    def has_dag(self) -> bool:
        return self._dag is not None

    @property
    def dag_id(self) -> str:
        return self._dag.dag_id if self._dag else "adhoc_airflow"

    def get_direct_relative_ids(self, upstream: bool = False) -> set[str]:
        return self.upstream_task_ids if upstream else self.downstream_task_ids

    def get_direct_relatives(self, upstream: bool = False) -> list[Any]:
        ids = self.get_direct_relative_ids(upstream)
        return [self._dag.get_task(task_id) for task_id in ids] if self._dag else []

    @property
    def upstream_list(self) -> list[Any]:
        return self.get_direct_relatives(upstream=True)

    @property
    def downstream_list(self) -> list[Any]:
        return self.get_direct_relatives()

    def get_flat_relative_ids(self, *, upstream: bool = False) -> set[str]:
        found: set[str] = set()
        pending = list(self.get_direct_relative_ids(upstream))
        while pending and self._dag:
            if (task_id := pending.pop()) not in found:
                found.add(task_id)
                pending.extend(self._dag.task_dict[task_id].get_direct_relative_ids(upstream))
        return found

    def get_flat_relatives(self, upstream: bool = False) -> list[Any]:
        ids = self.get_flat_relative_ids(upstream=upstream)
        return [self._dag.task_dict[task_id] for task_id in ids] if self._dag else []

    def iter_mapped_task_groups(self) -> Iterator[TaskGroup]:
        group = self.task_group
        while group is not None:
            if group._leo_expansion:
                yield group
            group = group.task_group


def chain(*tasks: Any) -> None:
    for first, second in itertools.pairwise(tasks):
        if isinstance(first, Wirable):
            first.set_downstream(second)
        elif isinstance(second, Wirable):
            second.set_upstream(first)
        elif len(as_list(first)) != len(as_list(second)):
            session.reject(
                ValueError,
                "invalid-wiring",
                f"`chain` pairs up neighbouring lists, but these have {len(first)} and {len(second)} items",
                "use `chain_linear` to put every task of one list before every task of the next",
            )
        else:
            for upstream, downstream in zip(first, second, strict=True):
                upstream.set_downstream(downstream)


def cross_downstream(from_tasks: Any, to_tasks: Any) -> None:
    for task in as_list(list(from_tasks)):
        task.set_downstream(to_tasks)


def chain_linear(*elements: Any) -> None:
    from leoflow_shim.api.label import EdgeModifier

    if any(isinstance(element, EdgeModifier) for element in elements):
        session.fail(
            ValueError, "invalid-wiring", "`chain_linear` doesn't take labels", "use `chain` or `>>`"
        )
    pairs = [
        (task, following)
        for element, following in itertools.pairwise(elements)
        for task in ([element] if isinstance(element, Wirable | RuntimeValue) else element)
    ]
    if not pairs:
        session.reject(
            ValueError, "invalid-wiring", "`chain_linear` has nothing to wire", "unpack a list with `*`"
        )
    for task, following in pairs:
        task >> following
