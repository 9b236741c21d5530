"""An artifact has Airflow 3's names, so what Airflow 2 built is put in those before it is compared."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from leoflow_artifact.airflow.airflow2 import move_of, moved_arguments, renamed, renames_for
from leoflow_artifact.airflow.airflow2.differences import MOVED_MODULES
from leoflow_artifact.real.versions import airflow_release

_CORE_PACKAGES = ("airflow.operators.", "airflow.sensors.")
_DAG_ATTRIBUTES = {"fail_fast": "fail_stop"}


def is_airflow_2() -> bool:
    return airflow_release() < (3, 0)


def dag_attribute(real: Any, name: str) -> Any:
    if is_airflow_2():
        name = _DAG_ATTRIBUTES.get(name, name)
    return getattr(real, name, None)


def start_dates(real: Any) -> list[Any]:
    """Airflow 2 leaves a date in `default_args` to the tasks, and schedules from theirs."""
    if is_airflow_2() and real.start_date is None:
        return [real.default_args.get("start_date"), None]
    return [real.start_date]


def paths_of(kind: type) -> list[str]:
    """The class's own path, then the one that it has in Airflow 3."""
    path = f"{kind.__module__}.{kind.__qualname__}"
    if not is_airflow_2():
        return [path]
    if move := move_of(path):
        return [path, move.to]
    if module := MOVED_MODULES.get(kind.__module__):
        return [path, f"{module}.{kind.__qualname__}"]
    if path.startswith(_CORE_PACKAGES):
        return [path, path.replace("airflow.", "airflow.providers.standard.", 1)]
    if path == "airflow.models.baseoperator.BaseOperator":
        return [path, "airflow.sdk.bases.operator.BaseOperator"]
    return [path]


def in_new_names(kind: type, arguments: Mapping[str, Any], kept: Mapping[str, Any]) -> dict[str, Any]:
    """An operator's arguments. Those that are in `kept` stay as they are."""
    if not is_airflow_2():
        return dict(arguments)
    move = move_of(paths_of(kind)[0])
    if move and kept.keys().isdisjoint(move.renamed):
        arguments = moved_arguments(move, arguments, {})
    lineage = [paths_of(ancestor)[-1] for ancestor in kind.__mro__]
    return renamed(arguments, renames_for(lineage), kept)
