"""What the artifact and the settings alone say about a task's path. The native host checks the rest."""

from __future__ import annotations

import configparser
import datetime as dt
import os
import re
from collections.abc import Iterator, Mapping

from leoflow_artifact.airflow.argument_groups import DOCS
from leoflow_artifact.model import Dag, Schedule, Task
from leoflow_artifact.values import decode
from leoflow_runner.core.assets import inactive_assets
from leoflow_runner.core.expansion import mapped_over
from leoflow_runner.core.settings import Packages, Settings
from leoflow_runner.engines.environment import name_in
from leoflow_runner.native.operators import operator_for
from leoflow_runner.native.secrets import is_plain_connection

# Arguments of every operator that the scheduler or the native task handles, or that change nothing locally.
_COMMON = frozenset(
    {"do_xcom_push", "multiple_outputs", "owner", "priority_weight", "weight_rule", "task_display_name"}
    | {"retry_exponential_backoff", "max_retry_delay", "max_active_tis_per_dag", "max_active_tis_per_dagrun"}
    | {"email", "email_on_failure", "email_on_retry", "start_date", "end_date", "inlets", "outlets", "sla"}
    | {"depends_on_past", "wait_for_downstream", "ignore_first_depends_on_past", "queue", "executor"}
    | {"executor_config", "run_as_user", "resources", *DOCS}
)
# Airflow's settings that would change what such a task does.
_RELEVANT_SETTINGS = re.compile(
    r"AIRFLOW__(SECRETS__|WORKERS__SECRETS|OPERATORS__|OPENLINEAGE__|CORE__(XCOM|DEFAULT_T|DAG_RUN_CONF|PLUGINS))"
    r"|AIRFLOW__SENSORS__|AIRFLOW_CONFIG|OPENLINEAGE_"
)
# The same in airflow.cfg, each with Airflow's default.
_USUAL_SETTINGS = {
    ("core", "default_timezone"): "utc",
    ("operators", "default_deferrable"): "false",
    ("sensors", "default_timeout"): "604800",
}
_PROVIDER = re.compile(r"(apache-)?airflow-provider")


def obstacles(
    dag: Dag, tasks: list[Task], settings: Settings, environment: Mapping[str, str], declared: Packages | None
) -> dict[str, str]:
    """By task, why it takes the generic path."""
    shared = next(_for_every_task(settings, environment), None)
    if shared:
        return {task.task_id: shared for task in tasks}
    mapped = _involved_in_mapping(dag)
    # A command may start a program that one of the project's packages installs.
    names = {*dag.dependencies, *map(name_in, declared.requirements if declared else ())}
    packages = [name for name in sorted(names) if not _PROVIDER.match(name)]
    inactive = inactive_assets(dag)
    reasons = {}
    for task in tasks:
        reason = next(_for_one(task, mapped, packages), None)
        if task.task_id in inactive:
            reason = "one of its assets clashes with another"
        if reason:
            reasons[task.task_id] = reason
    return reasons


def _involved_in_mapping(dag: Dag) -> set[str]:
    """The tasks that are mapped, alone or with a group, and those whose results they are mapped over."""
    task_ids = set()
    for task in dag.tasks:
        if task.mapping or any(group.mapping for group in dag.groups_of(task)):
            task_ids.add(task.task_id)
    return task_ids | mapped_over(dag)


def _for_every_task(settings: Settings, environment: Mapping[str, str]) -> Iterator[str]:
    if not settings.native_host:
        yield "--no-native was given"
    if settings.lineage:
        yield "lineage comes from Airflow's listener"
    for name, value in environment.items():
        if _RELEVANT_SETTINGS.match(name) or (
            name.startswith("AIRFLOW_CONN_") and not is_plain_connection(value)
        ):
            yield f"only Airflow can interpret {name}"
    if (home := environment.get("AIRFLOW_HOME")) and _is_customised(home):
        yield "AIRFLOW_HOME has plugins, backends or defaults of its own"


def _is_customised(home: str) -> bool:
    settings = configparser.RawConfigParser(strict=False)
    try:
        settings.read(os.path.join(home, "airflow.cfg"), encoding="utf-8")
    except (configparser.Error, ValueError):
        return True
    if settings.get("secrets", "backend", fallback=""):
        return True
    if not settings.get("core", "xcom_backend", fallback="BaseXCom").endswith("BaseXCom"):
        return True
    for (section, name), usual in _USUAL_SETTINGS.items():
        if settings.get(section, name, fallback=usual).lower() != usual:
            return True
    for name in ("plugins", "config"):
        folder = os.path.join(home, name)
        if os.path.isdir(folder) and os.listdir(folder):
            return True
    return False


def _for_one(task: Task, mapped: set[str], packages: list[str]) -> Iterator[str]:
    operator = operator_for(task)
    if operator is None:
        yield f"{task.operator_class or f'@{task.decorator}'} has no native form"
        return
    given = {name for name, value in task.args.items() if value is not None}
    unsupported = (given - operator.defaults.keys()) | task.attributes.keys()
    for name in sorted(unsupported - _COMMON):
        yield f"it has `{name}`"
    related = {task.task_id}.union(*task.xcom_input.values())
    if related & mapped:
        yield "it takes part in dynamic mapping"
    if operator.uses_packages and packages:
        yield f"it may need {packages[0]}, which the project declares"


def plain_interval(schedule: Schedule, logical_date: str | None) -> list[str | None] | None:
    """A manual run's data interval, or None if it is Airflow's to work out."""
    schedule = schedule.time or schedule
    if logical_date is None:
        return [None, None]
    if schedule.kind in ("custom", "events") or "interval" in schedule.args:
        return None
    end = dt.datetime.fromisoformat(logical_date)
    if not schedule.data_intervals:
        return [logical_date, logical_date]
    if schedule.kind == "delta":
        delta = decode(schedule.delta, lambda tag, held: None)
        if type(delta) is not dt.timedelta:
            return None
        return [(end - delta).isoformat(), logical_date]
    if schedule.timezone != "UTC" or not schedule.expression or schedule.expression == "@quarterly":
        return None
    from croniter import croniter

    if not croniter.is_valid(schedule.expression):
        return None
    ticks = croniter(schedule.expression, end.replace(microsecond=0) + dt.timedelta(seconds=1))
    end = ticks.get_prev(dt.datetime)
    start = ticks.get_prev(dt.datetime)
    return [start.isoformat(), end.isoformat()]
