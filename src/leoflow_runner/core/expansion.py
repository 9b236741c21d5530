"""How many instances a mapped task has."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from leoflow_artifact.model import Expansion
from leoflow_artifact.values import Json, tag_of

# Airflow's `max_map_length`: the longest result that a task may be mapped over.
MAX_MAP_LENGTH = 1024
WHOLE = ""

# By mapped task or group, then by argument: the lengths of the values that aren't tasks' results.
KnownLengths = Mapping[str, Mapping[str, int]]
LengthOfResult = Callable[[str], int | None]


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
