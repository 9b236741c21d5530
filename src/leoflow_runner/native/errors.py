"""Airflow's exceptions, as the shim gives them to a DAG file."""

from __future__ import annotations


class AirflowTaskTimeout(BaseException):
    """As in Airflow, a task's `except Exception` doesn't catch it."""


def airflow_error(name: str, message: str) -> Exception:
    from leoflow_shim.core.exceptions import airflow_exception

    return airflow_exception(name)(message)


def is_airflows(error: BaseException, *names: str) -> bool:
    return any("_leo_path" in vars(kind) and kind.__name__ in names for kind in type(error).__mro__)
