"""Where two parts of the model differ. It goes by the dataclasses, so a new field is compared at once."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import fields
from typing import NamedTuple

from leoflow_artifact.document import to_json
from leoflow_artifact.model import Dag, Group, Task
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.tools.diff.changes import ABSENT, exact

Path = tuple[str | int, ...]
# Read as a whole.
_WHOLE = (("schedule",), ("tags",))


class FieldDifference(NamedTuple):
    field: Path
    old: Json
    new: Json
    reordered: bool = False


def differing_fields(
    old: Dag | Task | Group, new: Dag | Task | Group, but: Collection[str]
) -> Iterator[FieldDifference]:
    if exact(_held(old, but)) == exact(_held(new, but)):
        return
    before, after = _as_json(old, but), _as_json(new, but)
    pending: list[FieldDifference] = [
        FieldDifference((name,), before[name], after[name]) for name in reversed(after)
    ]
    while pending:
        found = pending.pop()
        if exact(found.old) != exact(found.new):
            parts = (
                [] if found.reordered or found.field in _WHOLE else _parts(found.field, found.old, found.new)
            )
            pending += reversed(parts)
            if not parts:
                yield found


def _held(part: Dag | Task | Group, but: Collection[str]) -> dict[str, Json]:
    return {spec.name: getattr(part, spec.name) for spec in fields(part) if spec.name not in but}


def _as_json(part: Dag | Task | Group, but: Collection[str]) -> dict[str, Json]:
    return {
        name: {key: to_json(item) for key, item in value.items()}
        if name in ("params", "xcom_input")
        else to_json(value)
        for name, value in _held(part, but).items()
    }


def _parts(path: Path, old: Json, new: Json) -> list[FieldDifference]:
    if type(old) is type(new) is dict and not tag_of(old) and not tag_of(new):
        parts = [
            FieldDifference((*path, key), old.get(key, ABSENT), new.get(key, ABSENT)) for key in old | new
        ]
        order = [key for key in old if key in new], [key for key in new if key in old]
        return [*parts, FieldDifference(path, *order, reordered=True)]
    if tag_of(old) == tag_of(new) == "$tuple":
        old, new = old["$tuple"], new["$tuple"]
    # Item by item only where a list holds things too big to be read on one line, such as statements of SQL.
    if type(old) is type(new) is list and any(map(_is_big, old + new)):
        pairs = enumerate(zip(old, new, strict=False))
        start = next((n for n, (a, b) in pairs if exact(a) != exact(b)), min(len(old), len(new)))
        # The shorter list is padded where they part, so that one insertion is one difference.
        size = max(len(old), len(new))
        padded = [[*one[:start], *[ABSENT] * (size - len(one)), *one[start:]] for one in (old, new)]
        return [FieldDifference((*path, n), a, b) for n, (a, b) in enumerate(zip(*padded, strict=True))]
    return []


def _is_big(item: Json) -> bool:
    if isinstance(item, str):
        return "\n" in item
    return isinstance(item, dict) and tag_of(item) in (None, "$file")
