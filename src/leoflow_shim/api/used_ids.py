"""The ids that a DAG's tasks and groups have taken."""

from __future__ import annotations

from leoflow_shim.core.places import Place


class UsedIds(dict[str, Place]):
    """Each id, with the place that took it."""

    def __init__(self) -> None:
        super().__init__()
        # By `name`, the highest number of an id such as `name__2`.
        self.last_suffixes: dict[str, int] = {}

    def add(self, node_id: str, place: Place) -> None:
        self[node_id] = place
        stem, _, number = node_id.rpartition("__")
        if number.isdecimal():
            self.last_suffixes[stem] = max(int(number), self.last_suffixes.get(stem, 0))
