"""What a DAG generator asks of Airflow: a class by its name, and a constructor's parameters."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from leoflow_artifact.airflow.argument_groups import (
    PLACEMENT,
)
from leoflow_shim.api import base_arguments as base
from leoflow_shim.api.dag import ARGUMENTS, DAG
from leoflow_shim.api.operator import BaseOperator, BaseSensorOperator
from leoflow_shim.core.facts import OperatorFacts
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.files import disk
from leoflow_shim.symbolic.state import Opaque, ValueState
from leoflow_shim.symbolic.text import call_text
from leoflow_shim.symbolic.value import RuntimeValue, derive_call, unknown

_REQUIRED = inspect.Parameter.empty


def import_string(dotted_path: Any) -> Any:
    module, _, name = need(dotted_path, "an import").rpartition(".")
    if not module:
        raise ImportError(f"`{name}` is not a dotted path")
    try:
        return getattr(session.import_functions["importlib.import_module"](module), name)
    except AttributeError as error:
        raised = ImportError(f"`{module}` has no `{name}`")
        vars(raised).update(vars(error))
        raise raised from None


def iter_modules(path: Any = None, prefix: str = "") -> Any:
    """`pkgutil.iter_modules`, which goes round the guards on files."""
    import pkgutil

    folders = need(path, "a search for modules", deep=True)
    if not folders:
        # Airflow's packages have an empty `__path__` here, and None means all that is installed.
        return unknown("pkgutil.iter_modules(...)", Source("host", "the installed packages"))
    try:
        return pkgutil.iter_modules([disk.admit(folder, "list") for folder in folders], prefix)
    except Opaque as outside:
        return RuntimeValue(ValueState(call_text("pkgutil.iter_modules", (path,), {}), outside.sources))


def signature(obj: Any, **options: Any) -> Any:
    """`inspect.signature`. The shim's constructors take `**kwargs` where Airflow's name each parameter."""
    if isinstance(obj, RuntimeValue):
        return derive_call("inspect.signature", inspect.signature, (obj,), options)
    is_class = isinstance(obj, type) and issubclass(obj, BaseOperator | DAG)
    init = obj.__init__ if is_class else getattr(obj, "__func__", obj)
    if path := getattr(init, "_leo_uncatalogued", None) if inspect.isfunction(init) else None:
        return unknown(f"inspect.signature({path})", Source("import", path))
    if (defaults := _parameters_of(init)) is None:
        return inspect.signature(obj, **options)
    kind = inspect.Parameter
    parameters = [kind("self", kind.POSITIONAL_OR_KEYWORD)] if init is obj else []
    parameters += [kind(name, kind.KEYWORD_ONLY, default=default) for name, default in defaults.items()]
    if init is not DAG.__init__:
        parameters.append(kind("kwargs", kind.VAR_KEYWORD))
    return inspect.Signature(parameters)


def _parameters_of(init: Any) -> Mapping[str, Any] | None:
    if init is DAG.__init__:
        return {"dag_id": _REQUIRED, **ARGUMENTS}
    if init is BaseOperator.__init__:
        return {**dict.fromkeys(PLACEMENT), "task_id": _REQUIRED, **base.BASE_DEFAULTS}
    if init is BaseSensorOperator.__init__:
        return base.SENSOR_DEFAULTS
    facts = getattr(init, "_leo_of", None)
    if not isinstance(facts, OperatorFacts):
        return None
    # Which class of a deep hierarchy names a parameter is inferred, so the runner must check the outcome.
    session.changed_process = True
    return _declared_by(facts)


def _declared_by(facts: OperatorFacts) -> Mapping[str, Any]:
    """The catalog lists a constructor's own parameters, then those that it passes on to its bases."""
    parent = next(filter(None, map(session.catalog.operator, facts.bases)), None)
    if parent and parent.path in (BaseOperator._leo_path, BaseSensorOperator._leo_path):
        parent = None
    inherited = parent.parameters if parent else {}
    names, order = list(facts.parameters), list(inherited)
    while names and names[-1] in order and facts.parameters[names[-1]] == inherited[names[-1]]:
        del order[order.index(names.pop()) :]
    own = {name: _default(facts, name) for name in names}
    own |= {k: v for k, v in facts.presets.items() if not parent or k not in parent.presets}
    if own or facts.forced != (parent.forced if parent else {}):
        return own
    if parent:
        return _declared_by(parent)
    return _parameters_of((BaseSensorOperator if facts.sensor else BaseOperator).__init__) or {}


def _default(facts: OperatorFacts, name: str) -> Any:
    parameter = facts.parameters[name]
    if parameter.computed is not None:
        return unknown(parameter.computed, Source("import", facts.path))
    return _REQUIRED if parameter.required else parameter.default
