"""Does once, before forking, what Airflow would otherwise do anew for every task."""

from __future__ import annotations

import functools
import importlib

import pydantic
from airflow.sdk.execution_time import task_runner
from airflow.sdk.listener import get_listener_manager
from airflow.sdk.plugins_manager import integrate_macros_plugins


def warm_up() -> None:
    get_listener_manager()
    integrate_macros_plugins()
    for module in ("jinja2.ext", "airflow.sdk.definitions.asset.metadata"):
        importlib.import_module(module)
    # It builds the same validator again for each templated field.
    if hasattr(task_runner, "TypeAdapter"):
        task_runner.TypeAdapter = functools.cache(pydantic.TypeAdapter)
        task_runner.TypeAdapter(pydantic.JsonValue)
