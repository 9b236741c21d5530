"""Checks `assumes` against the machine that is about to run a task."""

from __future__ import annotations

import os
from collections.abc import Callable

from airflow import sdk
from airflow.sdk.configuration import conf
from airflow.sdk.exceptions import AirflowNotFoundException

from leoflow_artifact.assumes import agrees, variable_for
from leoflow_artifact.loader.deployed import Mismatch
from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json


def _variable(name: str) -> str | None:
    text: str | None = sdk.Variable.get(name, default=None)
    return text


def _setting(name: str) -> str | None:
    section, _, key = name.rpartition(".")
    text: str | None = conf.get(section, key, fallback=None)
    return text


def _connection(name: str) -> str | None:
    try:
        sdk.Connection.get(name)
    except AirflowNotFoundException:
        return None
    return name


# The other kinds can only show in the DAG that the source builds, which is compared too.
_READERS: dict[str, tuple[str, Callable[[str], str | None]]] = {
    "env": ("the environment variable", os.environ.get),
    "variables": ("the Variable", _variable),
    "config": ("the setting", _setting),
    "connections": ("the connection", _connection),
}


def refuse_contradictions(dag: Dag) -> None:
    """Raises Mismatch. What it finds is never shown, since that may be a secret."""
    found = []
    for kind, (what, read) in _READERS.items():
        for name, record in dag.assumes.get(kind, {}).items():
            text = read(name)
            if not (agrees(record, text) or (kind == "config" and _is_same_setting(name, record, text))):
                found.append(f"\n  {what} {name} {_contrast(record, text)}")
    if found:
        raise Mismatch(
            f"this environment contradicts what `{dag.dag_id}` was compiled on:{''.join(found)}\n"
            "change it here, or pin it in leoflow.yaml and bundle again"
        )


def _is_same_setting(name: str, record: Json, text: str | None) -> bool:
    """A setting that wasn't pinned has Airflow's default, and `True` may be written `true`."""
    if record is None:
        default = conf.get_default_value(*name.rsplit(".", 1))
        return variable_for("config", name) not in os.environ and text == default
    return str(record).lower() == str(text).lower() and str(text).lower() in ("true", "false")


def _contrast(record: Json, text: str | None) -> str:
    if record is None:
        return "was taken to be unset, but it is set"
    assumed = repr(record) if isinstance(record, str) else "its pinned value"
    return f"was taken to be {assumed}, but it " + ("isn't set" if text is None else "has another value")
