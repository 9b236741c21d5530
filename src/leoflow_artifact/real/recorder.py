"""Notes the arguments that each operator is built with, which Airflow mixes with its classes' own."""

from __future__ import annotations

import inspect
from typing import Any, NamedTuple

from leoflow_artifact.real.values import encode_real
from leoflow_artifact.values import Json


class Given(NamedTuple):
    arguments: dict[str, Any]
    # Lists and dicts that the constructor changed, as they were before it.
    before: dict[str, Json]


_given: dict[int, tuple[object, Given]] = {}


def given_to(task: object) -> Given:
    return _given[id(task)][1] if id(task) in _given else Given({}, {})


def record_arguments() -> None:
    from airflow.sdk import BaseOperator

    def build(cls: type, *args: Any, **kwargs: Any) -> Any:
        before = {name: encode_real(value) for name, value in kwargs.items() if type(value) in (list, dict)}
        task = type.__call__(cls, *args, **kwargs)
        changed = {name: was for name, was in before.items() if was != encode_real(kwargs[name])}
        _given[id(task)] = (task, Given(kwargs, changed))
        return task

    def signature(cls: Any) -> inspect.Signature:
        whole = inspect.signature(cls.__init__)
        return whole.replace(parameters=list(whole.parameters.values())[1:])

    type(BaseOperator).__call__ = build
    # Airflow inspects its classes' signatures, which would otherwise become that of `build`.
    type(BaseOperator).__signature__ = property(signature)
