"""Airflow 2 spellings, turned into those of Airflow 3 as the file is evaluated."""

from __future__ import annotations

from typing import Any


def dag_arguments(given: dict[str, Any]) -> dict[str, Any]:
    return given


def cron_has_data_intervals() -> bool:
    return False
