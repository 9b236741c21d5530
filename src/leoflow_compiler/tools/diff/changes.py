"""The result of a comparison."""

from __future__ import annotations

import enum
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.tools.diff.layout import laid_out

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
# A DAG on the old side and on the new.
DagPair: TypeAlias = tuple[Dag | None, Dag | None]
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
    # For code: the name that it had, if it was renamed.
    old_name: str | None = None

    def texts(self) -> tuple[str, str] | None:
        """Both sides, where they are best compared line by line."""
        old, new = _text(self.old), _text(self.new)
        if old is None or new is None or old == new:
            return None
        if self.kind == "code-changed" and self.field[1]:
            return laid_out(old), laid_out(new)
        inlined = "$file" in (tag_of(self.old), tag_of(self.new))
        return (old, new) if inlined or self.kind == "code-changed" or "\n" in old + new else None


class SourceEdit(NamedTuple):
    """Adjoining statements or lines that differ in a file which a DAG file uses."""

    file: str
    # Among the file's edits, so that profiles can tell that they saw the same one.
    number: int
    line: int
    dags: Sequence[str]
    # What the changes don't show of it. These are hashes, since a word of it may be secret.
    unexplained: frozenset[int]


class Untraced(NamedTuple):
    """A file with edits that no change accounts for."""

    file: str
    # On the new side: where each edit starts.
    lines: Sequence[int]
    # Those whose files load it or name it.
    dags: Sequence[str]


class Consequence(NamedTuple):
    kind: Literal["next-runs", "backlog", "history", "downstream"]
    dag: str
    text: str
    details: Mapping[str, Json]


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
    pairs: Mapping[str, DagPair]
    code_compared: bool
    # DAGs that one side has, and that the other's errors may hide.
    not_compared: Sequence[str] = ()
    # Those that were masked, for a view that shows more of `pairs` than the changes.
    secrets: frozenset[str] = dataclass_field(default=frozenset(), repr=False)
    problems: Sequence[Problem] = ()
    notes: Sequence[str] = ()
    # Those that were compared, and for each DAG the one that its entry in `pairs` comes from.
    profiles: Sequence[str] = ()
    drawn_in: Mapping[str, str] = dataclass_field(default_factory=dict)
    consequences: Sequence[Consequence] = ()
    edits: Sequence[SourceEdit] = ()

    @cached_property
    def untraced(self) -> list[Untraced]:
        """The edits that no profile's changes account for, by file."""
        merged: dict[tuple[str, int], SourceEdit] = {}
        for edit in self.edits:
            first = merged.get((edit.file, edit.number), edit)
            merged[edit.file, edit.number] = first._replace(unexplained=first.unexplained & edit.unexplained)
        by_file: dict[str, list[SourceEdit]] = {}
        for edit in merged.values():
            if edit.unexplained:
                by_file.setdefault(edit.file, []).append(edit)
        found = []
        for file, edits in by_file.items():
            found.append(Untraced(file, sorted({edit.line for edit in edits}), edits[0].dags))
        return found

    def is_in_pair(self, change: Change, dag_id: str) -> bool:
        """Whether a drawing of this DAG's entry in `pairs` can show the change."""
        return not change.profiles or self.drawn_in[dag_id] in change.profiles

    @property
    def may_differ(self) -> bool:
        return bool(self.changes or self.not_compared or self.untraced)


def exact(value: object) -> str:
    """A key for equality that, unlike `==`, distinguishes 1 from True and one order of keys from another."""
    return json.dumps(value, default=lambda held: {"$absent": 1} if held is ABSENT else vars(held))


def grouped(changes: Iterable[Change]) -> list[Change]:
    merged: dict[str, tuple[Change, dict[str, list[Json]]]] = {}
    for change in changes:
        # Code that a DAG's own callback uses names no task, and would be lost among those that do.
        scope = any(change.dags.values()) if change.kind in _SHARED_BY_DAGS else list(change.dags)
        content = [change.field, change.old, change.new, change.reordered, change.old_name]
        key = exact([change.kind, scope, change.profiles, content])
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
