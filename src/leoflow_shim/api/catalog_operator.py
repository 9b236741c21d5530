"""Stand-ins for providers' operator classes, made from the catalog's facts alone."""

from __future__ import annotations

import copy
from collections.abc import Container
from functools import cache
from typing import Any, cast

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.argument_groups import (
    PLACEMENT,
)
from leoflow_artifact.airflow.settings import DEFERRABLE
from leoflow_shim.api import base_arguments as base
from leoflow_shim.api.keeping import is_collection
from leoflow_shim.api.members import WORKED_OUT, airflow_has
from leoflow_shim.api.operator import BaseOperator, BaseSensorOperator, with_defaults
from leoflow_shim.api.params import ParamsDict
from leoflow_shim.api.refusals import check_arguments
from leoflow_shim.api.settings import setting
from leoflow_shim.conditions.evaluation import is_plain
from leoflow_shim.core.facts import Attribute, OperatorFacts
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import tainted
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import RuntimeValue, unknown

_ROOTS: dict[str, type[BaseOperator]] = {kind._leo_path: kind for kind in (BaseOperator, BaseSensorOperator)}
_NOT_FOR_THE_BASES = frozenset({*base.BASE_DEFAULTS, *PLACEMENT})
# The catalog doesn't tell a class with no constructor from one whose constructor only passes everything on.
_WITHOUT_CONSTRUCTOR = (
    "airflow.sdk.bases.",
    *(f"airflow.providers.standard.operators.{module}." for module in ("branch", "empty", "latest_only")),
)
# The paths that `catalog_class` has been asked for.
built: list[str] = []


class _ProviderType(type):
    def __getattr__(cls, name: str) -> Any:
        path = cls._leo_path
        if name.startswith(("__", "_leo")) or not (cls._leo_uncatalogued or session.catalog.covers(path)):
            raise AttributeError(name)
        symbol = session.catalog.resolve(path)
        if symbol and isinstance(symbol.value, dict) and name in symbol.value:
            return copy.deepcopy(symbol.value[name])
        return unknown(f"{path}.{name}", Source("import", path))


def _unknown_attribute(task: BaseOperator, name: str, *inputs: object) -> RuntimeValue:
    """Only the provider's own code knows it."""
    value = unknown(
        f"dag.get_task({vars(task).get('task_id')!r}).{name}", Source("import", task._leo_path), inputs
    )
    value._leo.carried = inputs
    return value


def _read_unknown(task: BaseOperator, name: str) -> Any:
    if name.startswith("_") or name in ("custom_operator_name", "operator", "task_id"):
        raise AttributeError(f"{type(task).__name__} has no attribute `{name}`")
    if name in WORKED_OUT and airflow_has(task, name):
        return WORKED_OUT[name](task)
    found = getattr(type(task), name)
    if isinstance(found, RuntimeValue):
        # It may be a method that changes the task.
        task._leo.needs_source |= task._leo.built
        value = _unknown_attribute(task, name)
        facts = task._leo_facts
        if facts is None or name in facts.possible_results:
            # It may be a property that returns the task's result.
            value._leo.inside = (task.output,)
        return value
    return found


def _stored(
    task: BaseOperator, facts: OperatorFacts, name: str, how: Attribute, values: dict[str, Any]
) -> Any:
    inputs = [values[parameter] for parameter in how.parameters if parameter in values]
    parameter = facts.parameters.get(how.parameters[0]) if how.parameters else None
    if how.verbatim and inputs:
        value = inputs[0]
    elif how.verbatim and parameter and parameter.computed is None:
        value = copy.deepcopy(parameter.default)
    else:
        return _unknown_attribute(task, name, *inputs)
    keeping = facts.keeps.get(how.parameters[0])
    if keeping == "same" and value is not None:
        return value
    empty = value is None or (type(value) in (list, dict, tuple, str) and not value)
    return copy.deepcopy(how.fallback) if empty and how.fallback is not None else value


def _adds_nothing(facts: OperatorFacts) -> bool:
    """Such a class is taken to have no constructor but BaseOperator's."""
    stores = facts.attributes or facts.presets or facts.forced or facts.computes
    return not (facts.parameters or facts.open_ended or facts.sensor or stores)


def _drop_default_params(facts: OperatorFacts, kwargs: dict[str, Any]) -> None:
    """Airflow merges the `params` in a group's `default_args` with others only between two constructors."""
    kwargs["default_args"] = defaults = dict(kwargs["default_args"])
    dropped, merged = ParamsDict(defaults.pop("params", None)), ParamsDict(kwargs.get("params"))
    lost = any(
        name not in merged or vars(merged.declared[name]) != vars(one) for name, one in dropped.items()
    )
    if merged and lost and not facts.path.startswith(_WITHOUT_CONSTRUCTOR):
        kind = facts.path.rpartition(".")[2]
        session.error(
            "unsupported-value",
            f"only its own code knows whether {kind} takes its group's default `params`",
            "give them to the task as `params=`",
        )


def pinned_deferral(facts: OperatorFacts, given: Container[str]) -> dict[str, bool]:
    """The arguments that a pin of `[operators] default_deferrable` turns on."""
    if not facts.complete and "deferrable" in facts.parameters:
        if "deferrable" not in given and setting(DEFERRABLE):
            message = f"the project's catalog doesn't say whether `{DEFERRABLE}` applies to this class"
            session.error("unsupported-value", message, "build it again with `leoflow catalog build`")
        return {}
    names = [name for name, one in facts.parameters.items() if one.from_setting and name not in given]
    return dict.fromkeys(names, True) if names and setting(DEFERRABLE) else {}


def _forget_modified(facts: OperatorFacts, arguments: dict[str, Any]) -> None:
    """A collection that the constructor writes into is unknown from then on, wherever else it is used."""
    for name, value in arguments.items():
        if facts.keeps.get(name) == "modified" and is_collection(value):
            text = f"{text_of(value)} after {facts.path.rpartition('.')[2]}({name}=...)"
            tainted[id(value)] = (value, unknown(text, Source("import", facts.path), value))


def _store_attributes(
    task: BaseOperator, facts: OperatorFacts, values: dict[str, Any], passed_up: Container[str]
) -> None:
    """Sets the attributes that the real constructor would set."""
    for name, how in facts.attributes.items():
        if name in PLACEMENT:
            continue
        # The base classes have stored their own arguments, unless one of this class's takes their place.
        if name in passed_up and not any(
            source in facts.parameters and (how.verbatim or source in values) for source in how.parameters
        ):
            continue
        # Such as `template_ext`, which the class has already and an argument only overrides.
        optional = name.startswith("template_") and not any(values.get(source) for source in how.parameters)
        if not (optional and hasattr(BaseOperator, name)):
            value = _stored(task, facts, name, how, values)
            if name == "mode" and facts.sensor and name in facts.parameters:
                value = _own_sensor_mode(value)
            vars(task)[name] = base.converted(name, value)


def _own_sensor_mode(mode: Any) -> Any:
    """A sensor that stores `mode` itself skips Airflow's check, and pokes unless it is told to reschedule."""
    if not is_plain(mode, deep=False) or mode in ("poke", "reschedule"):
        return mode
    message = "`mode` is not a sensor mode, so this sensor pokes"
    session.warn("invalid-mode", message, 'use "poke" or "reschedule"', argument="mode")
    return "poke"


def _constructor(facts: OperatorFacts) -> Any:
    def init(self: BaseOperator, **kwargs: Any) -> None:
        passed_up = _NOT_FOR_THE_BASES | (base.SENSOR_DEFAULTS.keys() if facts.sensor else set())
        turned_on = pinned_deferral(facts, kwargs)
        kwargs |= turned_on
        self._leo.given = turned_on | self._leo.given
        _forget_modified(facts, kwargs)
        self._leo_keep(kwargs, facts.keeps)
        values = dict(kwargs)
        check_arguments(self, facts, values)
        self._leo.passed |= values
        for name in values:
            if name not in PLACEMENT and (
                name in facts.parameters or (facts.open_ended and name not in passed_up)
            ):
                del kwargs[name]
        kwargs.update(values.get("kwargs_to_upstream") or {})
        # A preset is the default of a named argument, so `default_args` still win over it.
        kwargs = {
            **{k: v for k, v in facts.presets.items() if k not in kwargs["default_args"]},
            **kwargs,
            **facts.forced,
        }
        if _adds_nothing(facts):
            _drop_default_params(facts, kwargs)
        chain = list(type(self)._leo_constructors())
        own = next(at for at, kind in enumerate(chain) if vars(kind).get("_leo_facts") is facts)
        vars(chain[own + 1])["__init__"](self, **kwargs)
        _store_attributes(self, facts, values, passed_up)

    vars(init)["_leo_of"] = facts
    return with_defaults(
        init, facts.parameters, [name for name, one in facts.parameters.items() if one.required]
    )


def _build(facts: OperatorFacts, **more: object) -> type[BaseOperator]:
    ancestors = [found for path in facts.bases if (found := _ROOTS.get(path) or catalog_class(path))] or [
        BaseOperator
    ]
    parents = [
        kind
        for kind in ancestors
        if not any(other is not kind and issubclass(other, kind) for other in ancestors)
    ]
    module, _, name = facts.path.rpartition(".")
    members = {
        "__module__": module,
        "__init__": _constructor(facts),
        "__getattr__": _read_unknown,
        "_leo_facts": facts,
        "_leo_path": facts.path,
        "_leo_poke_only": facts.poke_only,
        "template_fields": facts.template_fields,
        "template_ext": facts.template_ext,
        **dict.fromkeys(facts.results, property(lambda task: task.output)),
    }
    return cast(type[BaseOperator], _ProviderType(name, tuple(parents), members | more))


@cache
def catalog_class(path: str) -> type[BaseOperator] | None:
    built.append(path)
    facts = session.catalog.operator(path) if path not in _ROOTS else None
    return _build(facts) if facts else _ROOTS.get(path)


@cache
def decorator_class(name: str) -> type[BaseOperator] | None:
    facts = session.catalog.decorator(name)
    return _build(facts, _leo_decorator="task" if name == "python" else f"task.{name}") if facts else None


@cache
def uncatalogued_class(path: str) -> type[BaseOperator]:
    """Its name is all that tells whether it is a sensor."""
    module, _, name = path.rpartition(".")
    sensor = name.removesuffix("Async").endswith("Sensor") or "sensors" in module.split(".")
    parent = BaseSensorOperator if sensor else BaseOperator
    known = parent._leo_accepted() | set(PLACEMENT)

    def init(self: BaseOperator, **kwargs: Any) -> None:
        own = {key: kwargs.pop(key) for key in list(kwargs) if key not in known}
        # Which of the `default_args` it takes is unknown, so all of them are shown.
        for key, value in kwargs["default_args"].items():
            if key not in known and key not in self._leo.given:
                own[key] = self._leo.given[key] = value
                self._leo.from_defaults.add(key)
        parent.__init__(self, **kwargs)
        vars(self).update({key: value for key, value in own.items() if not hasattr(BaseOperator, key)})
        self._leo.unknown |= own

    vars(init)["_leo_uncatalogued"] = path
    members = {
        "__module__": module,
        "__init__": with_defaults(init, (), ()),
        "__getattr__": _read_unknown,
        "_leo_path": path,
        "_leo_uncatalogued": True,
    }
    return cast(type[BaseOperator], _ProviderType(name, (parent,), members))


@cache
def moved_class(old_path: str, path: str) -> type[BaseOperator]:
    """An Airflow 2 class: its successor, with the arguments translated on the way in."""
    successor: Any = catalog_class(path)
    members = {"__module__": successor.__module__, "_leo_path": path, "_leo_move": airflow2.move_of(old_path)}
    return cast(type[BaseOperator], _ProviderType(successor.__name__, (successor,), members))
