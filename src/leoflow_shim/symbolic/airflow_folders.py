"""Airflow's names for its own folders. Each follows from a variable or a setting, which can be pinned."""

from __future__ import annotations

from collections.abc import Callable

from leoflow_shim.symbolic.assumptions import MACHINE
from leoflow_shim.symbolic.environment import Configuration, environ
from leoflow_shim.symbolic.state import Opaque
from leoflow_shim.symbolic.value import RuntimeValue, derive


def _as_written(folder: str | None) -> str:
    """Airflow expands `~` and `$NAME`, and its default home starts with `~`."""
    if folder is None or folder.startswith("~") or "$" in folder:
        raise Opaque(frozenset({MACHINE}))
    return folder


def _home(text: str) -> RuntimeValue:
    return derive(text, _as_written, environ.get("AIRFLOW_HOME"))


def _dags_folder(text: str) -> RuntimeValue:
    return derive(text, _as_written, Configuration().get("core", "dags_folder"))


def get_airflow_home() -> RuntimeValue:
    return _home("airflow.configuration.get_airflow_home()")


# By the path of a constant: what gives its value, from that path.
FOLDERS: dict[str, Callable[[str], RuntimeValue]] = {
    "airflow.configuration.AIRFLOW_HOME": _home,
    "airflow.settings.DAGS_FOLDER": _dags_folder,
}
