"""Airflow stores the source of each function that a task's expansion is passed through with `map`."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping

from leoflow_shim.api.validation import shapes
from leoflow_shim.api.xcom import CombinedXComArg, ExpandCall
from leoflow_shim.core.session import session


def check_stored(expansion: ExpandCall | None) -> None:
    if expansion is None:
        return
    for function in _functions_in(expansion.over):
        if _has_no_source(function):
            name = getattr(function, "__name__", type(function).__name__)
            message = f"Airflow can't store this DAG: `map` is given `{name}`, which has no source"
            help = "give a function of your own that calls it"
            session.error("invalid-mapping", message, help, expansion.place)


def _functions_in(value: object) -> Iterator[object]:
    if not shapes.is_known(value):
        return
    if isinstance(value, CombinedXComArg):
        yield from value.functions
        yield from _functions_in(value.sources)
    elif isinstance(value, Mapping):
        yield from _functions_in(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _functions_in(item)


def _has_no_source(function: object) -> bool:
    if not shapes.is_known(function) or not callable(function):
        return False
    if isinstance(function, type):
        return function.__module__ == "builtins"
    return not inspect.ismethod(function) and not inspect.isfunction(inspect.unwrap(function))
