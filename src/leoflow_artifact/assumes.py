"""How `assumes` records a value that the DAG's shape depended on."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Mapping

from leoflow_artifact.values import Json


def recorded(text: str, secret: bool) -> Json:
    return {"sha256": digest(text)} if secret else text


def digest(text: str) -> str:
    """JSON is digested in one spelling, since exporting a Variable may lay it out anew."""
    import hashlib

    with contextlib.suppress(ValueError, RecursionError):
        text = json.dumps(json.loads(text), ensure_ascii=False)
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def agrees(record: Json, text: str | None) -> bool:
    """Whether a value found at run time, None for unset, is the one that was assumed."""
    if isinstance(record, dict):
        return text is not None and digest(text) == record["sha256"]
    return bool(record == text)


def pins_of_the_world(assumes: Mapping[str, Mapping[str, Json]]) -> list[str]:
    """The pins that Airflow can't be given: it makes the real calls, and reads the real clock."""
    names = [f"`{name}`" for name, record in assumes.get("calls", {}).items() if record is not None]
    if "clock" in assumes:
        names.append("the clock")
    return names


def variable_for(kind: str, name: str) -> str:
    """The environment variable through which Airflow is given this."""
    if kind == "config":
        section, _, key = name.rpartition(".")
        return f"AIRFLOW__{section.replace('.', '_')}__{key}".upper()
    prefix = {"variables": "AIRFLOW_VAR_", "connections": "AIRFLOW_CONN_"}.get(kind)
    return f"{prefix}{name.upper()}" if prefix else name
