"""`@asset`: an asset, a DAG and the one task that updates it."""

from __future__ import annotations

import inspect
from typing import Any

from leoflow_shim.api.assets import Asset, AssetAll, BaseAsset
from leoflow_shim.api.catalog_operator import catalog_class
from leoflow_shim.api.dag import DAG
from leoflow_shim.api.taskflow import TaskDecorator
from leoflow_shim.core.session import session

_SUPPLIED = ("self", "context", "outlet_events")


def _define(function: Any, dag_id: Any, options: dict[str, Any], outlets: list[BaseAsset]) -> None:
    if function.__name__ != function.__qualname__:
        session.reject(ValueError, "invalid-argument", "`@asset` needs a top-level function", "move it out")
    given_id = options.pop("dag_id", None)
    with DAG(dag_id if given_id is None else given_id, **{"catchup": False, **options}):
        if isinstance(function, TaskDecorator):
            function.override(outlets=outlets)()
            return
        parameters = inspect.signature(function).parameters.values()
        if any(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in parameters):
            session.reject(
                TypeError, "invalid-argument", "an `@asset` can't take `*` or `**`", "take `context`"
            )
        inlets = [
            Asset.ref(name=one.name)
            for one in parameters
            if one.name not in _SUPPLIED and one.default is one.empty
        ]
        python_operator = catalog_class("airflow.providers.standard.operators.python.PythonOperator")
        assert python_operator is not None
        made = python_operator(
            task_id=function.__name__, python_callable=function, inlets=inlets, outlets=outlets
        )
        made._leo.decorator = "asset"


class asset:
    def __init__(
        self,
        *,
        schedule: Any,
        name: Any = None,
        uri: Any = None,
        group: Any = None,
        extra: Any = None,
        watchers: Any = None,
        **options: Any,
    ) -> None:
        self._name = name
        # Airflow accepts `watchers` here and then drops them.
        self._asset = {"uri": uri, "group": group, "extra": extra}
        self._options = {"schedule": schedule, **options}
        self._place = session.here()

    def __call__(self, f: Any) -> Asset:
        with session.pointing_at(self._place):
            made = Asset(f.__name__ if self._name is None else self._name, **self._asset)
            _define(f, made.name, dict(self._options), [made])
        return made

    @staticmethod
    def multi(*, schedule: Any, outlets: Any, **options: Any) -> Any:
        place = session.here()

        def decorate(f: Any) -> AssetAll:
            with session.pointing_at(place):
                _define(f, f.__name__, {"schedule": schedule, **options}, list(outlets))
            return AssetAll(*outlets)

        return decorate
