"""How many instances a mapped task has."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from leoflow_artifact.model import Dag, Expansion
from leoflow_artifact.values import Json, decode, is_known, payloads, tag_of

# Airflow's `max_map_length`: the longest result that a task may be mapped over.
MAX_MAP_LENGTH = 1024
WHOLE = ""

# By mapped task or group, then by argument: the lengths of the values that aren't tasks' results.
KnownLengths = Mapping[str, Mapping[str, int]]
LengthOfResult = Callable[[str], int | None]


def mappings_of(dag: Dag) -> dict[str, Expansion]:
    """By mapped task or group."""
    mappings = {}
    for group in dag.groups:
        if group.mapping:
            mappings[group.group_id] = group.mapping
    for task in dag.tasks:
        if task.mapping:
            mappings[task.task_id] = task.mapping
    return mappings


def mapped_over(dag: Dag) -> set[str]:
    """The tasks whose results something is mapped over."""
    task_ids = set()
    for mapping in mappings_of(dag).values():
        for xcom in payloads(mapping.over, "$xcom"):
            task_ids.add(xcom["task_id"])
    return task_ids


def lengths_in_artifact(dag: Dag) -> KnownLengths | None:
    """None if only the DAG's source has one of the values."""
    measured = {}
    for key, mapping in mappings_of(dag).items():
        if not is_known(mapping.over):
            return None
        values = mapping.over if mapping.kind == "expand" else {WHOLE: mapping.over}
        lengths = {}
        for name, value in values.items():
            if not str(tag_of(value)).startswith("$xcom"):
                lengths[name] = len(decode(value, lambda tag, held: tag))
        measured[key] = lengths
    return measured


def instance_count(
    expansion: Expansion, measured: Mapping[str, int], of_result: LengthOfResult
) -> int | None:
    """None if a result that it needs is missing. `measured` has the lengths of values that aren't results."""
    values = expansion.over if expansion.kind == "expand" else {WHOLE: expansion.over}
    count = 1
    for name, value in values.items():
        length = measured[name] if name in measured else _length(value, of_result)
        if length is None:
            return None
        count *= length
    return count


def _length(value: Json, of_result: LengthOfResult) -> int | None:
    tag = tag_of(value)
    payload = value[tag]
    if tag == "$xcom":
        return of_result(payload["task_id"])
    if tag == "$xcom_map":
        return _length(payload["source"], of_result)

    sources = payload["sources"] if tag == "$xcom_zip" else payload
    lengths = []
    for source in sources:
        length = _length(source, of_result)
        if length is None:
            return None
        lengths.append(length)
    if tag == "$xcom_concat":
        return sum(lengths)
    if "fillvalue" in payload:
        return max(lengths)
    return min(lengths)
