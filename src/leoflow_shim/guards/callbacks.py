"""Library machinery that stands between the project's code and its own functions and classes."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from leoflow_shim.symbolic.changed import holds_runtime
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.text import call_text, name_of
from leoflow_shim.symbolic.value import derive, derive_call

_remembered: dict[tuple[object, str], Any] = {}


def call_cached(cached: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`functools.lru_cache` would hash a run-time value; equal expressions have equal values."""
    if not holds_runtime((args, kwargs)):
        return cached(*args, **kwargs)
    key = (cached, call_text("", args, kwargs))
    if key not in _remembered:
        _remembered[key] = cached.__wrapped__(*args, **kwargs)
    return _remembered[key]


def call_dispatching(function: Any, first: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`functools.singledispatch` chooses by the class of the first argument."""
    return function.dispatch(type(need(first, "`singledispatch`")))(first, *args, **kwargs)


def call_enum(members: Any, /, *args: Any, **kwargs: Any) -> Any:
    if len(args) == 1 and holds_runtime(args):
        return derive_call(name_of(members), members, args, kwargs)
    return members(*args, **kwargs)


def substitute(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], at: int) -> Any:
    """`re.sub`, where the argument at this position is a function that may give run-time values."""

    def replacing(replacement: Callable[[Any], Any]) -> Any:
        return function(*args[:at], replacement, *args[at + 1 :], **kwargs)

    def filled(values: list[Any]) -> Any:
        return replacing(lambda _: values.pop(0))

    values: list[Any] = []
    replacing(lambda match: values.append(args[at](match)))
    if not holds_runtime(values):
        return filled(values)
    return derive(call_text(name_of(function), (*args[:at], values, *args[at + 1 :]), kwargs), filled, values)
