"""How many instances a mapped task has."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

from leoflow_artifact.model import Expansion
from leoflow_artifact.values import Json, tag_of

# Airflow's `max_map_length`: the longest result that a task may be mapped over.
MAX_MAP_LENGTH = 1024
WHOLE = ""

LengthOfResult = Callable[[str], int | None]


def instance_count(
    expansion: Expansion, measured: Mapping[str, int], of_result: LengthOfResult
) -> int | None:
    """None if a result that it needs is missing. `measured` has the lengths of values that aren't results."""
    values = expansion.over if expansion.kind == "expand" else {WHOLE: expansion.over}
    lengths = [
        measured[name] if name in measured else _length(value, of_result) for name, value in values.items()
    ]
    return None if None in lengths else math.prod(length for length in lengths if length is not None)


def _length(value: Json, of_result: LengthOfResult) -> int | None:
    tag = tag_of(value)
    if tag == "$xcom":
        return of_result(value[tag]["task_id"])
    if tag == "$xcom_map":
        return _length(value[tag]["source"], of_result)
    sources = value[tag]["sources"] if tag == "$xcom_zip" else value[tag]
    lengths = [length for source in sources if (length := _length(source, of_result)) is not None]
    if len(lengths) < len(sources):
        return None
    return (
        sum(lengths) if tag == "$xcom_concat" else max(lengths) if "fillvalue" in value[tag] else min(lengths)
    )
