"""Runs ordinary tasks without Airflow, where the result is the same."""


class NeedsAirflow(BaseException):
    """Why a task takes the generic path. A DAG file's `except Exception` doesn't catch it."""
