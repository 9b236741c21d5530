"""Operators that Airflow stores like the real ones, without importing a provider or the project."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from airflow import sdk
from airflow.sdk.exceptions import AirflowFailException

from leoflow_artifact.bundled import OperatorClass
from leoflow_artifact.model import Task
from leoflow_artifact.values import decode

BASE_ARGUMENTS = frozenset(sdk.BaseOperator.__init__._BaseOperatorMeta__param_names)
_ONLY_FOR_SCHEDULING = (
    "this task was loaded for scheduling only; run it on a worker or with `airflow dags test`"
)


def stand_in_class(task: Task, facts: OperatorClass, failure: str | None) -> Any:
    """Running it fails the task, with `failure` as the message."""

    def __init__(self: Any, **given: Any) -> None:
        sdk.BaseOperator.__init__(self, **{name: given[name] for name in given.keys() & BASE_ARGUMENTS})

    def execute(self: Any, context: Any = None, **resumed: object) -> None:
        raise AirflowFailException(failure or _ONLY_FOR_SCHEDULING)

    module, _, name = (task.operator_class or facts["path"]).rpartition(".")
    members = {"__module__": module, "__init__": __init__, "execute": execute, "is_async": False}
    members |= {"resume_execution": execute, "mode": "poke"}
    members |= decode(facts["attributes"]) | decode(dict(task.subclass.get("attributes", {})))
    if facts["links"]:
        links = [SimpleNamespace(name=label, xcom_key=key) for label, key in facts["links"].items()]
        members["operator_extra_links"] = links
    if failure:
        # Nothing else may fail first, and hide the message.
        members |= {"template_fields": (), "operator_extra_links": ()}
    base = pkgutil.resolve_name(facts["base"])
    return type(base)(name, (base,), members)


def named_function(module: str, qualname: str) -> Callable[..., None]:
    """Airflow stores a function by its name."""

    def function(*args: object, **kwargs: object) -> None:
        raise AirflowFailException(_ONLY_FOR_SCHEDULING)

    function.__module__, function.__qualname__ = module, qualname
    function.__name__ = qualname.rpartition(".")[2]
    return function
