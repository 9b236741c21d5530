"""The guard around every call in the project's code. It decides whether a library call is made."""

from __future__ import annotations

import datetime as dt
import enum
import functools
import io
import pathlib
import types
from collections.abc import Iterator, KeysView, ValuesView
from typing import Any

from leoflow_shim.runtime import callbacks, library
from leoflow_shim.runtime.assumptions import Source, note_unknown_outcome, settle_inside_try
from leoflow_shim.runtime.environment import side_effect
from leoflow_shim.runtime.files import SideEffect
from leoflow_shim.runtime.hidden import call_watched, without_address
from leoflow_shim.runtime.ordering import ordered
from leoflow_shim.runtime.ownership import FUNCTIONS, is_ours
from leoflow_shim.runtime.replacements import REPLACEMENTS
from leoflow_shim.runtime.text import call_text, name_of, text_of
from leoflow_shim.runtime.value import (
    CONTAINERS,
    Opaque,
    Runtime,
    State,
    current,
    derive_call,
    holds_runtime,
    is_knowable,
    need,
    opened,
    tainted,
    unknown,
)
from leoflow_shim.session import session

_IMMUTABLE = (str, bytes, int, float, type, types.ModuleType, dt.date, dt.time, dt.timedelta, dt.tzinfo)
_SLOTS = (types.MethodWrapperType, types.WrapperDescriptorType)
_STORAGE = ("__getattribute__", "__setattr__")


def guarded(function: Any) -> Any:
    """What to call in the function's place. The project's own code and the shim are called as they are."""
    kind = type(function)
    if kind is functools._lru_cache_wrapper and is_ours(function):
        return functools.partial(callbacks.call_cached, function)
    if isinstance(function, enum.EnumType) and function.__module__ in session.module_names:
        return functools.partial(callbacks.call_enum, function)
    if kind is types.MethodType:
        return function if is_ours(function.__func__) else functools.partial(_call_library, function)
    if isinstance(function, Runtime) or is_ours(function) or not callable(function):
        return function
    if kind in _SLOTS and function.__objclass__ is object and function.__name__ in _STORAGE:
        # A guard would look at the object, and so call the override that called this.
        return function
    if kind is functools.partial:
        return functools.partial(guarded(function.func), *function.args, **function.keywords)
    if function is super or (kind is types.BuiltinFunctionType and function in library.NEED_THE_FRAME):
        return function
    return functools.partial(_call_library, function)


def _call_library(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    package, name, receiver = library.identify(function)
    session.library_calls.add((package, name))
    dotted = f"{package}.{name}"
    if receiver is None and (replacement := REPLACEMENTS.get(dotted) or session.import_functions.get(dotted)):
        return replacement(*args, **kwargs)
    if source := library.source_of(package, name, receiver, args):
        return _unknowable(function, source, args, kwargs)
    if library.is_output(package, name, receiver, kwargs):
        return None
    if type(function) is types.MethodDescriptorType and args and isinstance(args[0], Runtime):
        return getattr(args[0], name)(*args[1:], **kwargs)
    if type(current(receiver)) is dict and name == "update":
        args = tuple(opened(value, "a dict's keys") for value in args)
    args = tuple(_passed(value, name, package) for value in args)
    kwargs = {key: _passed(value, name, package) for key, value in kwargs.items()}
    if isinstance(current(receiver), Runtime):
        return getattr(current(receiver), name)(*args, **kwargs)
    if _stays_symbolic(package, name, receiver, args, kwargs):
        result = derive_call(name_of(function), function, args, kwargs)
        result._leo.carried = (args, kwargs) if name in library.COLLECTORS else ()
        if name in library.CONVERTERS:
            settle_inside_try(result._leo.text, result._leo.sources, None)
        return result
    if package in library.GATHERING_PACKAGES and not is_knowable((args, kwargs)):
        return _gathered(derive_call(name_of(function), function, args, kwargs), name, receiver)
    if not isinstance(receiver, CONTAINERS) and package not in library.STRUCTURAL_PACKAGES:
        purpose = f"the call of `{name}`"
        args = tuple(need(value, purpose, deep=True) for value in args)
        kwargs = {key: need(value, purpose, deep=True) for key, value in kwargs.items()}
    if dotted in ("re.sub", "re.subn") and any(map(callable, args[:2])):
        return callbacks.substitute(function, args, kwargs, at=int(receiver is None))
    try:
        made = call_watched(package, name, function, args, kwargs)
    except SideEffect as effect:
        result = side_effect(call_text(name_of(function), args, kwargs), effect.what)
        if receiver is not None and not isinstance(receiver, (*_IMMUTABLE, pathlib.PurePath, *CONTAINERS)):
            # A socket that didn't connect would fail at its next use.
            _turn_unknown(receiver, result)
        return result
    except Opaque as opaque:
        note_unknown_outcome(opaque.sources)
        result = Runtime(State(call_text(name_of(function), args, kwargs), opaque.sources))
        if package in library.GATHERING_PACKAGES:
            return _gathered(result, name, receiver)
        # The receiver may be left half changed, as a list that was extended from an outside folder.
        result._leo.handed = (receiver,)
        return result
    if name in ("repr", "ascii", "format", "format_map", "pformat", "dumps"):
        return without_address(made, lambda: call_text(name_of(function), args, kwargs))
    return made


def _gathered(result: Runtime, name: str, receiver: Any) -> Runtime:
    """As a ConfigParser that was to read a file outside the project, the receiver is unknown from here on."""
    result._leo.handed = ()
    if receiver is not None and name in library.GATHERING_METHODS:
        _turn_unknown(receiver, result)
    return result


def _turn_unknown(receiver: Any, call: Runtime) -> None:
    text = f"{text_of(receiver)} after {call._leo.text.removeprefix(f'{text_of(receiver)}.')}"
    tainted[id(receiver)] = (receiver, Runtime(State(text, call._leo.sources, atomic=False)))


def _passed(value: Any, name: str, package: str) -> Any:
    """An argument on its way into a library, where no guard would see it again."""
    if isinstance(value, FUNCTIONS) and not is_ours(getattr(value, "__func__", value)):
        inner_package, inner_name, receiver = library.identify(value)
        replaced = f"{inner_package}.{inner_name}" in REPLACEMENTS
        if replaced or name == "map" or library.source_of(inner_package, inner_name, receiver, ()):
            return guarded(value)
    if name in library.TAKE_ORDER or package == "itertools":
        value = ordered(value)
    if name in library.CONSUMERS and isinstance(value, Iterator | KeysView | ValuesView):
        return list(value)
    return value


def _stays_symbolic(
    package: str, name: str, receiver: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> bool:
    if package == "builtins" and receiver is None and (name in library.COLLECTORS or name == "bool"):
        return any(isinstance(current(value), Runtime) for value in args)
    if package == "builtins" and name in library.COMPARING and len(args) == 1 and holds_runtime(args):
        # Only what is compared must be known: a dict's keys, or what `key=` picks from each item.
        items, key = current(args[0]), kwargs.get("key")
        if isinstance(items, CONTAINERS) and not holds_runtime(kwargs):
            return holds_runtime([item if key is None else guarded(key)(item) for item in items])
    if package == "builtins" and receiver is None:
        pure = name in library.PURE_BUILTINS
    elif receiver is None or isinstance(receiver, (*_IMMUTABLE, pathlib.PurePath)):
        pure = package in library.PURE_PACKAGES or package == "logging" or receiver is not None
    else:
        pure = package in library.PURE_RECEIVERS
    given = (*args, *kwargs.values())
    writes = name == "dump" and any(isinstance(value, io.IOBase) for value in given)
    return pure and not writes and holds_runtime(given)


def _unknowable(function: Any, source: Source, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Runtime:
    package, name, receiver = library.identify(function)
    text = call_text(
        f"random.{name}" if package == "random" and receiver else name_of(function), args, kwargs
    )
    if source.kind == "effect":
        return side_effect(text, source.name, args, kwargs)
    if source.kind == "clock" and not holds_runtime((args, kwargs)):
        # Never revealed, but it tells the type and the time zone.
        return unknown(text, source, shadow=function(*args, **kwargs))
    result = unknown(text, source, args, kwargs)
    result._leo.handed = args if name == "shuffle" else ()
    return result
