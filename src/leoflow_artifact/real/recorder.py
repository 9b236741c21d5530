"""Notes the arguments that each operator is built with, which Airflow mixes with its classes' own."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

from leoflow_artifact.real.snapshots import ArgumentSnapshot
from leoflow_artifact.real.values import encode_real
from leoflow_artifact.real.versions import operator_module
from leoflow_artifact.values import Json


class RecordedArguments(NamedTuple):
    arguments: dict[str, Any]
    # Lists and dicts that the constructor changed, as they were before it.
    before: dict[str, Json]
    # What its constructors took from `default_args`.
    defaults: dict[str, Any]
    # The arguments when the constructor returned, and the attributes of the same names.
    after: dict[str, ArgumentSnapshot]
    attributes: dict[str, ArgumentSnapshot]


_given: dict[int, tuple[object, RecordedArguments]] = {}


def given_to(task: object) -> RecordedArguments:
    return _given[id(task)][1] if id(task) in _given else RecordedArguments({}, {}, {}, {}, {})


def record_arguments(translate: Callable[[Any, dict[str, Any]], dict[str, Any]] | None = None) -> None:
    """`translate` may rewrite a call's arguments first."""
    operator = operator_module()
    taken: dict[str, Any] = {}
    merge = operator.get_merged_defaults

    class Watched(dict[str, Any]):
        def __getitem__(self, name: str) -> Any:
            taken[name] = value = super().__getitem__(name)
            return value

    def merge_watched(*args: Any, **kwargs: Any) -> Any:
        defaults, params = merge(*args, **kwargs)
        return Watched(defaults), params

    def build(cls: type, *args: Any, **kwargs: Any) -> Any:
        kwargs = translate(cls, kwargs) if translate else kwargs
        before = {name: encode_real(value) for name, value in kwargs.items() if type(value) in (list, dict)}
        taken.clear()
        task = type.__call__(cls, *args, **kwargs)
        changed = {name: was for name, was in before.items() if was != encode_real(kwargs[name])}
        arguments = taken | kwargs
        after = {name: ArgumentSnapshot(value) for name, value in arguments.items()}
        attributes = {
            name: ArgumentSnapshot(value) for name, value in vars(task).items() if name in arguments
        }
        _given[id(task)] = (task, RecordedArguments(kwargs, changed, dict(taken), after, attributes))
        return task

    def signature(cls: Any) -> inspect.Signature:
        whole = inspect.signature(cls.__init__)
        return whole.replace(parameters=list(whole.parameters.values())[1:])

    operator.get_merged_defaults = merge_watched
    type(operator.BaseOperator).__call__ = build
    # Airflow inspects its classes' signatures, which would otherwise become that of `build`.
    type(operator.BaseOperator).__signature__ = property(signature)
