"""The result of a comparison."""

from __future__ import annotations

import enum
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from typing import Literal, NamedTuple, TypeAlias

from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json, tag_of

Kind: TypeAlias = Literal[
    "dag-added",
    "dag-removed",
    "dag-renamed",
    "dag-changed",
    "group-added",
    "group-removed",
    "group-renamed",
    "group-changed",
    "task-added",
    "task-removed",
    "task-renamed",
    "task-changed",
    "edge-added",
    "edge-removed",
    "label-changed",
    "code-changed",
]
_SHARED_BY_DAGS = ("dag-changed", "group-changed", "task-changed", "code-changed")


class Absent(enum.Enum):
    """Not set, which differs from None."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


@dataclass(frozen=True)
class Change:
    kind: Kind
    # By DAG, the ids of the tasks or groups concerned, or the pairs of ids of the edges. All are the new ids.
    dags: Mapping[str, Sequence[Json]]
    # The keys that lead to the value. For code, the file and the definition's name.
    field: tuple[str | int, ...] = ()
    old: Json = ABSENT
    new: Json = ABSENT
    # Only the order of the keys differs; `old` and `new` list them.
    reordered: bool = False
    # Those that it is in, unless it is in all that were compared.
    profiles: tuple[str, ...] = ()

    def texts(self) -> tuple[str, str] | None:
        """Both sides, where they are best compared line by line."""
        old, new = _text(self.old), _text(self.new)
        if old is None or new is None or old == new:
            return None
        inlined = "$file" in (tag_of(self.old), tag_of(self.new))
        return (old, new) if inlined or self.kind == "code-changed" or "\n" in old + new else None


class Problem(NamedTuple):
    side: Literal["old", "new"]
    rule: str
    message: str
    file: str
    line: int
    column: int


@dataclass(frozen=True)
class Diff:
    changes: Sequence[Change]
    # Each changed DAG on both sides, by its new id. The old one already has the new ids.
    pairs: Mapping[str, tuple[Dag | None, Dag | None]]
    code_compared: bool
    # DAGs that one side has, and that the other's errors may hide.
    not_compared: Sequence[str] = ()
    problems: Sequence[Problem] = ()
    notes: Sequence[str] = ()
    # Those that were compared, and for each DAG the one that its entry in `pairs` comes from.
    profiles: Sequence[str] = ()
    drawn_in: Mapping[str, str] = dataclass_field(default_factory=dict)

    def is_in_pair(self, change: Change, dag_id: str) -> bool:
        """Whether a drawing of this DAG's entry in `pairs` can show the change."""
        return not change.profiles or self.drawn_in[dag_id] in change.profiles


def exact(value: object) -> str:
    """A key for equality that, unlike `==`, distinguishes 1 from True and one order of keys from another."""
    return json.dumps(value, default=lambda held: {"$absent": 1} if held is ABSENT else vars(held))


def grouped(changes: Iterable[Change]) -> list[Change]:
    merged: dict[str, tuple[Change, dict[str, list[Json]]]] = {}
    for change in changes:
        # Code that a DAG's own callback uses names no task, and would be lost among those that do.
        scope = any(change.dags.values()) if change.kind in _SHARED_BY_DAGS else list(change.dags)
        key = exact(
            [change.kind, scope, change.field, change.old, change.new, change.reordered, change.profiles]
        )
        _, dags = merged.setdefault(key, (change, {}))
        for dag_id, ids in change.dags.items():
            dags.setdefault(dag_id, []).extend(ids)
    return [
        replace(change, dags={dag_id: list(dict.fromkeys(ids)) for dag_id, ids in dags.items()})
        for change, dags in merged.values()
    ]


def _text(value: Json) -> str | None:
    if tag_of(value) == "$file":
        value = value["$file"]["text"]
    return "" if value is ABSENT else value if isinstance(value, str) else None
