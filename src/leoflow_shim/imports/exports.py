"""Which of Airflow's definitions the shim models. Any other name is symbolic."""

from __future__ import annotations

import datetime as dt
from typing import Any, NamedTuple, NoReturn

from leoflow_shim.api import assets, dates, timetables, wiring
from leoflow_shim.api.asset_decorator import asset
from leoflow_shim.api.context import scope
from leoflow_shim.api.dag import DAG, dag
from leoflow_shim.api.group import TaskGroup
from leoflow_shim.api.group_decorator import task_group
from leoflow_shim.api.introspection import import_string
from leoflow_shim.api.label import EdgeModifier, Label
from leoflow_shim.api.mapping import MappedOperator
from leoflow_shim.api.operator import BaseOperator, BaseSensorOperator, poke_mode_only
from leoflow_shim.api.params import NOTSET, ArgNotSet, DagParam, Param, ParamsDict
from leoflow_shim.api.setup_teardown import ContextWrapper
from leoflow_shim.api.task import AbstractOperator, TriggerRule
from leoflow_shim.api.taskflow import (
    get_unique_task_id,
    result,
    setup,
    task,
    task_decorator_factory,
    teardown,
)
from leoflow_shim.api.xcom import LiteralValue, PlainXComArg, XComArg
from leoflow_shim.core.exceptions import airflow_exception
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.airflow_folders import get_airflow_home
from leoflow_shim.symbolic.environment import Configuration, ModelVariable, Variable


class _ParsingContext(NamedTuple):
    """Empty, as when Airflow loads a file for all of its DAGs."""

    dag_id: None = None
    task_id: None = None


def get_current_context() -> NoReturn:
    message = "`get_current_context` is called while the file loads, when no task is running"
    raised = airflow_exception("AirflowException") if session.airflow_version == 2 else RuntimeError
    session.fail(raised, "load-error", message, "call it inside a task's function")


class _DagContext:
    get_current = get_current_dag = staticmethod(lambda: scope.dag)


class _TaskGroupContext:
    get_current = staticmethod(scope.group)


def _by_name(*definitions: Any) -> dict[str, Any]:
    return {definition.__name__: definition for definition in definitions}


_TIMETABLES = {
    name: kind
    for name, kind in vars(timetables).items()
    if isinstance(kind, type)
    and name not in ("Timetable", "CustomTimetable")
    and issubclass(kind, timetables.Timetable)
}
_TIMEZONE = _by_name(dates.parse, dates.utcnow, dates.datetime, dates.convert_to_utc, dates.make_aware)
_TIMEZONE |= {"coerce_datetime": dates.coerce_datetime, "utc": dt.UTC}

# By the package or module that holds the definition, then by name.
_EXPORTS: dict[str, dict[str, Any]] = {
    "airflow.sdk.bases": _by_name(BaseOperator, BaseSensorOperator, poke_mode_only, get_unique_task_id)
    | _by_name(wiring.chain, wiring.chain_linear, wiring.cross_downstream, task_decorator_factory),
    "airflow.sdk.definitions": _by_name(DAG, dag, TaskGroup, task_group, Label, EdgeModifier, result, asset)
    | _by_name(Param, ParamsDict, DagParam, XComArg, PlainXComArg, MappedOperator, AbstractOperator, Variable)
    | _by_name(assets.Asset, assets.AssetAlias, assets.AssetAll, assets.AssetAny, assets.BaseAsset)
    | _by_name(assets.Dataset, assets.Model, ContextWrapper, LiteralValue, get_current_context, ArgNotSet)
    | {"task": task, "setup": setup, "setup_task": setup, "teardown": teardown, "teardown_task": teardown}
    | {"literal": LiteralValue, "context_wrapper": ContextWrapper, "get_parsing_context": _ParsingContext}
    | {"NOTSET": NOTSET, "DagContext": _DagContext, "TaskGroupContext": _TaskGroupContext}
    | _TIMETABLES
    | {"EventsTimetable": timetables.SdkEventsTimetable}
    | {"AssetTriggeredTimetable": timetables.SdkAssetTriggeredTimetable},
    "airflow.serialization.definitions.notset": {"NOTSET": NOTSET, "ArgNotSet": ArgNotSet},
    "airflow.timetables": _TIMETABLES,
    "airflow.models.variable": {"Variable": ModelVariable},
    "airflow.models.xcom_arg": {"XComArg": XComArg},
    "airflow.sdk.configuration": {"conf": Configuration("airflow.sdk")},
    "airflow.configuration": {"conf": Configuration(), "get_airflow_home": get_airflow_home},
    "airflow.task.trigger_rule": {"TriggerRule": TriggerRule},
    "airflow.sdk._shared.timezones": _TIMEZONE,
    "airflow._shared.timezones": _TIMEZONE,
    "airflow.sdk._shared.module_loading": _by_name(import_string),
    "airflow._shared.module_loading": _by_name(import_string),
    "airflow.providers.standard.decorators.python": {"python_task": task},
}


def modelled(path: str) -> Any:
    """The stand-in for what is defined at this path, or None."""
    module, _, name = path.rpartition(".")
    while module:
        if name in _EXPORTS.get(module, ()):
            return _EXPORTS[module][name]
        module = module.rpartition(".")[0]
    return None
