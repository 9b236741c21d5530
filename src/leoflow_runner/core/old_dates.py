"""Airflow 2's `days_ago`, for both paths."""

from __future__ import annotations

import pendulum


def days_ago(
    n: int, hour: int = 0, minute: int = 0, second: int = 0, microsecond: int = 0
) -> pendulum.DateTime:
    return (
        pendulum.today("UTC")
        .add(days=-n)
        .set(hour=hour, minute=minute, second=second, microsecond=microsecond)
    )
