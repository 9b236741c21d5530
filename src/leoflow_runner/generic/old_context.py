"""Gives tasks what Airflow 2's context had and Airflow 3's lacks, as `airflow dags test` on 2.11 did."""

from __future__ import annotations

import datetime as dt
import inspect
from typing import Any

import pendulum
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

from leoflow_artifact.model import Dag
from leoflow_runner.generic.old_members import add_old_members, tick_after, tick_before


def supply_airflow2_context(dag: Dag, timetable: Any) -> None:
    """For every task that this process forks. `timetable` is None if the DAG has no times."""
    new_context = RuntimeTaskInstance.get_template_context

    def get_template_context(ti: Any) -> Any:
        context = new_context(ti)
        in_use = _names_in_use(ti.task)
        for name, value in _dropped_keys(context, timetable).items():
            if name not in in_use:
                context.setdefault(name, value)
        return context

    RuntimeTaskInstance.get_template_context = get_template_context
    add_old_members(dag, timetable)
    _export_execution_date()


def _dropped_keys(context: dict[str, Any], timetable: Any) -> dict[str, Any]:
    from airflow.configuration import conf

    values: dict[str, Any] = {
        "conf": conf,
        "triggering_dataset_events": context.get("triggering_asset_events"),
    }
    date: pendulum.DateTime | None = context.get("logical_date")
    if date is None:
        return values
    # A run that no schedule gives has its own date for the previous and the next one too.
    following = previous = date
    if tick_after(timetable, date):
        following = context["data_interval_end"]
        previous = tick_before(timetable, date) or date
    day = dt.timedelta(days=1)
    dates = {"next": following, "prev": previous, "yesterday": date - day, "tomorrow": date + day}
    for name, one in dates.items():
        values[f"{name}_ds"] = one.strftime("%Y-%m-%d")
        values[f"{name}_ds_nodash"] = one.strftime("%Y%m%d")
    values["execution_date"] = date
    values["next_execution_date"] = following
    values["prev_execution_date"] = previous
    values["prev_execution_date_success"] = context.get("prev_data_interval_start_success")
    return values


def _names_in_use(task: Any) -> set[str]:
    """The DAG's macros, and the parameters of the task's function that mean something else."""
    names = set(task.dag.user_defined_macros or ())
    function = getattr(task, "python_callable", None)
    if not inspect.isfunction(function):
        return names
    positional = getattr(task, "op_args", ())
    given = len(positional) if isinstance(positional, list | tuple) else 0
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if place < given or (parameter.name == "conf" and parameter.default is not parameter.empty):
            names.add(parameter.name)
    return names


def _export_execution_date() -> None:
    """Airflow has a hook for more AIRFLOW_CTX_ variables, which operators' own `env` gets too."""
    from airflow import settings

    configured = settings.get_airflow_context_vars

    def variables(context: Any) -> dict[str, str]:
        values = dict(configured(context))
        if date := context.get("logical_date"):
            values["execution_date"] = date.isoformat()
        return values

    settings.get_airflow_context_vars = variables
