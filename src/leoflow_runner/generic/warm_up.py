"""Does once, before forking, what Airflow would otherwise do anew for every task."""

from __future__ import annotations

from airflow.sdk.listener import get_listener_manager
from airflow.sdk.plugins_manager import integrate_macros_plugins


def warm_up() -> None:
    get_listener_manager()
    integrate_macros_plugins()
