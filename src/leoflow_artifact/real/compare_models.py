"""The differences between an artifact and the model of its source, loaded with real values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from leoflow_artifact.document import to_json
from leoflow_artifact.model import Dag
from leoflow_artifact.real.compare import Difference
from leoflow_artifact.values import payloads, resolve_path, tag_of

# These follow from what else is compared, or from which values were known. A function's body may be edited.
_DERIVED = frozenset(
    {"from_source", "configured", "templated_fields", "xcom_input", "provider", "fingerprint"}
)


def model_differences(stored: Dag, live: Dag, root: str) -> Iterator[Difference]:
    """The run takes the schedule, the dates and the limits from the artifact, as the generic path does."""
    stored, live = stored.without_details_for_airflow(), live.without_details_for_airflow()
    ours, theirs = (_with_plain_paths(to_json(dag), root) for dag in (stored, live))
    for key in ("params", "options", "groups"):
        yield from _compared(None, key, ours.get(key, {}), theirs.get(key, {}))
    old, new = ({task["task_id"]: task for task in document["tasks"]} for document in (ours, theirs))
    for task_id in sorted(old.keys() ^ new.keys()):
        yield Difference(task_id, "exists", task_id in old, task_id in new)
    for task_id in sorted(old.keys() & new.keys()):
        for key in sorted(
            {*old[task_id], *new[task_id]} - {*_DERIVED, *stored.tasks_by_id[task_id].configured}
        ):
            yield from _compared(task_id, key, old[task_id].get(key), new[task_id].get(key))


def _with_plain_paths(value: Any, root: str) -> Any:
    """Whether a path counts as the project's depends on how it was written, which a live import can't see."""
    tag = tag_of(value)
    if tag == "$file":
        return {tag: value[tag]["text"]}
    if tag == "$path":
        return resolve_path(root, value[tag])
    if isinstance(value, list):
        return [_with_plain_paths(item, root) for item in value]
    if not isinstance(value, dict):
        return value
    plain = {key: _with_plain_paths(item, root) for key, item in value.items()}
    return "".join(plain["$concat"]) if tag == "$concat" else plain


def _compared(task_id: str | None, field: str, old: Any, new: Any) -> Iterator[Difference]:
    if old == new or {tag_of(old), tag_of(new)} & {"$runtime", "$object"}:
        return
    # Unknown keys and members change how a collection is written.
    if tag_of(old) in ("$dict", "$set", "$frozenset") and any(payloads(old, "$runtime")):
        return
    # A template file in a folder that was unknown when compiling.
    if isinstance(old, str) and tag_of(new) == "$file":
        return
    if isinstance(old or {}, dict) and isinstance(new or {}, dict) and (old or new):
        for key in {**(old or {}), **(new or {})}:
            yield from _compared(task_id, f"{field}.{key}", (old or {}).get(key), (new or {}).get(key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        if any(any(_compared(task_id, field, *pair)) for pair in zip(old, new, strict=True)):
            yield Difference(task_id, field, old, new)
    else:
        yield Difference(task_id, field, old, new)
