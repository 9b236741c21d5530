"""A DAG's fields: what Airflow checks as they are set, and what its schema for stored DAGs demands."""

from __future__ import annotations

import datetime as dt
from collections.abc import Mapping, Sized
from typing import Any
from urllib.parse import urlsplit

from leoflow_shim.api.validation import shapes
from leoflow_shim.api.validation.shapes import BOOLEAN, DICT, TEXT, Shape, collection_of, of_type
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import holds_runtime

_RUN_TYPES = (
    *("asset_materialization", "asset_triggered", "backfill"),
    *("manual", "operator_triggered", "scheduled"),
)


def _is_link(link: object) -> bool:
    if not isinstance(link, str):
        return False
    parts = urlsplit(link)
    if parts.scheme == "mailto":
        return bool(parts.path)
    return bool(parts.scheme and parts.netloc)


def _are_links(links: object) -> bool:
    return isinstance(links, Mapping) and all(map(Shape("", _is_link).fits, links.values()))


_RUN_TYPE = Shape("", lambda value: value in _RUN_TYPES, f"use {', '.join(_RUN_TYPES)}")
_WHEN_SET = {
    "description": TEXT.or_none(),
    "dag_display_name": TEXT,
    "doc_md": TEXT.or_none(),
    "default_args": DICT,
    "access_control": of_type("a dict of permissions by role", Mapping).or_none(),
    "owner_links": Shape("a dict of links by owner", _are_links, "give each a whole URL"),
    "tags": collection_of("a list of text", of_type("", Sized, help="put each tag in quotes")).or_empty(),
    "allowed_run_types": collection_of("a list of run types", _RUN_TYPE).or_none(),
    "deadline": collection_of("a DeadlineAlert or a list of them", shapes.NO_KNOWN_VALUE).or_none(),
}
_NUMBER = Shape("a number", lambda value: not isinstance(value, bool))
# Airflow leaves an empty list out of what it stores.
_FLAG = BOOLEAN._replace(test=lambda value: isinstance(value, bool) or value == [])
_WHEN_STORED = {
    "catchup": _FLAG,
    "is_paused_upon_creation": _FLAG.or_none(),
    "disable_bundle_versioning": _FLAG.or_none(),
    "max_active_runs": _NUMBER,
    "max_active_tasks": _NUMBER,
    "max_consecutive_failed_dag_runs": _NUMBER,
    "dagrun_timeout": Shape("zero or longer", lambda value: value >= dt.timedelta()).or_none(),
    "tags": collection_of("a list of text", TEXT),
}


def is_taken(name: str, value: object) -> bool:
    """Checks a value that the file gives to the constructor or assigns."""
    if name == "tags":
        shapes.warn_of_split_text(name, value)
    if name in ("on_success_callback", "on_failure_callback"):
        warn_of_uncallable(name, value)
    return name not in _WHEN_SET or shapes.require(name, value, _WHEN_SET[name])


def warn_of_uncallable(name: str, value: Any) -> None:
    callbacks = [value]
    if type(value) in (list, tuple):
        callbacks = value
    for callback in callbacks:
        if shapes.is_known(callback) and callback and not callable(callback):
            message = f"`{name}` is given a {type(callback).__name__}, which Airflow can't call"
            session.warn("breaks-when-run", message, "give the function itself, without `()`", argument=name)
            return


def check_run_types(allowed: Any, timetable: Any) -> None:
    if allowed is None or timetable.kind == "custom":
        return
    if not isinstance(allowed, Sized) or holds_runtime(allowed) or not allowed:
        return
    needed = "manual"
    if timetable.kind.startswith("assets"):
        needed = "asset_triggered"
    elif timetable.can_be_scheduled:
        needed = "scheduled"
    shape = Shape(f"a list with `{needed}` for this schedule", lambda types: needed in types, "add it")
    shapes.require("allowed_run_types", allowed, shape)


def check_stored(dag: Any) -> None:
    for name, shape in _WHEN_STORED.items():
        place = dag._leo_assigned_at.get(name, dag._leo_place)
        shapes.require_to_store(name, getattr(dag, name), shape, place)
    for edge, label in dag.labels.items():
        shapes.require_to_store("label", label, TEXT, dag._leo_edges.get(edge, dag._leo_place))
