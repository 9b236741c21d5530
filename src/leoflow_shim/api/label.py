"""Labels on edges."""

from __future__ import annotations

from typing import Any

from leoflow_shim.api.wiring import Node, Wirable, as_list
from leoflow_shim.core.session import session


class EdgeModifier(Wirable):
    """Remembers what stands on each side of it, and draws the edges once it has both."""

    def __init__(self, label: Any = None) -> None:
        self.label = label
        self._sides: dict[bool, list[Any]] = {True: [], False: []}

    @property
    def roots(self) -> list[Any]:
        return self._sides[False]

    @property
    def leaves(self) -> list[Any]:
        return self._sides[True]

    def _connect(self, other: Any, upstream: bool, label: EdgeModifier | None) -> None:
        nodes = as_list(other)
        if any(isinstance(node, EdgeModifier) for node in nodes):
            session.fail(
                TypeError, "invalid-wiring", "a label is wired to a label", "put a task between them"
            )
        self._sides[upstream].extend(nodes)
        if all(self._sides.values()):
            self._lift_across_groups()
        for node in self._sides[not upstream]:
            node._connect(other, upstream, self)

    def _met(self, other: Wirable, upstream: bool, label: EdgeModifier | None) -> None:
        self._connect(other, upstream, None)

    def _lift_across_groups(self) -> None:
        """An edge that leaves a group is drawn from the group as a whole."""
        nodes = [
            node if isinstance(node, Node) else node.operator
            for side in self._sides.values()
            for node in side
        ]
        if len({node.task_group.group_id for node in nodes if node.task_group}) == 1:
            return
        for upstream, side in self._sides.items():
            self._sides[upstream] = [
                node.task_group
                if isinstance(node, Node) and node.task_group and not node.task_group.is_root
                else node
                for node in side
            ]


def Label(label: Any) -> EdgeModifier:
    return EdgeModifier(label)
