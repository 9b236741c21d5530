"""Records as rows of the state's tables, and back."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterable
from typing import Any

from leoflow_artifact.values import is_unicode
from leoflow_runner.core.records import Instance, Run, RunOptions

_AS_JSON = frozenset({"conf", "document", "selection", "options", "rendered"})
INSTANCE_COLUMNS = [spec.name for spec in dataclasses.fields(Instance)]
RUN_COLUMNS = [spec.name for spec in dataclasses.fields(Run)]


def row_of(record: object, columns: Iterable[str]) -> list[Any]:
    values = []
    for name in columns:
        value = getattr(record, name)
        if isinstance(value, RunOptions):
            value = dataclasses.asdict(value)
        values.append(json.dumps(value) if name in _AS_JSON else _to_column(value))
    return values


def _to_column(value: Any) -> Any:
    """SQLite's text is UTF-8, which a path needn't be."""
    return value.encode(errors="surrogatepass") if isinstance(value, str) and not is_unicode(value) else value


def _from_column(value: Any) -> Any:
    return value.decode(errors="surrogatepass") if isinstance(value, bytes) else value


def fields_of(row: Iterable[Any], columns: list[str]) -> dict[str, Any]:
    return {
        name: json.loads(value) if name in _AS_JSON else _from_column(value)
        for name, value in zip(columns, row, strict=True)
    }


def run_from(row: Iterable[Any]) -> Run:
    fields = fields_of(row, RUN_COLUMNS)
    fields["options"] = RunOptions(**fields["options"])
    return Run(**fields)
