"""The guard around every call in the project's code. It decides whether a library call is made."""

from __future__ import annotations

import enum
import functools
import types
from typing import Any

from leoflow_shim.core.session import session
from leoflow_shim.guards import callbacks, library
from leoflow_shim.guards.handover import hand_over
from leoflow_shim.guards.library_call import LibraryCall
from leoflow_shim.guards.ownership import FUNCTIONS, is_ours
from leoflow_shim.guards.pinned_functions import call_pinned, may_be_pinned
from leoflow_shim.guards.replacements import REPLACEMENTS
from leoflow_shim.guards.unmade import watch_result
from leoflow_shim.symbolic.changed import current, tainted
from leoflow_shim.symbolic.state import UNKNOWN, ValueState
from leoflow_shim.symbolic.value import RuntimeValue

_SLOTS = (types.MethodWrapperType, types.WrapperDescriptorType)
_STORAGE = ("__getattribute__", "__setattr__")


def guarded(function: Any) -> Any:
    """What to call in the function's place. The project's own code and the shim are called as they are."""
    function = current(function) if type(function).__module__ not in session.module_names else function
    if may_be_pinned(function):
        return functools.partial(call_pinned, function, _unpinned(function))
    return _unpinned(function)


def _unpinned(function: Any) -> Any:
    kind = type(function)
    if kind is functools._lru_cache_wrapper and is_ours(function):
        return functools.partial(callbacks.call_cached, function)
    if isinstance(function, enum.EnumType) and function.__module__ in session.module_names:
        return functools.partial(callbacks.call_enum, function)
    if kind is types.FunctionType and "registry" in vars(function) and "dispatch" in vars(function):
        return functools.partial(callbacks.call_dispatching, function)
    if isinstance(function, RuntimeValue) or not callable(function):
        return function
    if is_ours(function.__func__ if kind is types.MethodType else function):
        return functools.partial(_call_with_current, function) if tainted else function
    if kind in _SLOTS and function.__objclass__ is object and function.__name__ in _STORAGE:
        # A guard would look at the object, and so call the override that called this.
        return function
    if kind is functools.partial:
        return functools.partial(guarded(function.func), *function.args, **function.keywords)
    if function is super or (kind is types.BuiltinFunctionType and function in library.NEED_THE_FRAME):
        return function
    return functools.partial(_call_library, function)


def _call_with_current(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The shim reads collections with no guard, so it is given what they have become."""

    def given(value: Any) -> Any:
        return current(value) if isinstance(value, list | dict | set | enum.Enum) else value

    return function(*map(given, args), **{name: given(value) for name, value in kwargs.items()})


def _call_library(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    package, name, receiver = library.identify(function)
    dotted = f"{package}.{name}"
    if receiver is None and (replacement := REPLACEMENTS.get(dotted) or session.import_functions.get(dotted)):
        return replacement(*args, **kwargs)
    args = tuple(map(_with_guard, args))
    kwargs = {key: _with_guard(value) for key, value in kwargs.items()}
    return LibraryCall(function, args, kwargs).result()


def _with_guard(value: Any) -> Any:
    """A library's function on its way into a library, where no guard would see it called."""
    if isinstance(value, FUNCTIONS) and not is_ours(getattr(value, "__func__", value)):
        package, name, receiver = library.identify(value)
        dotted = f"{package}.{name}"
        replaced = dotted in REPLACEMENTS or dotted in session.import_functions
        if replaced or library.source_of(package, name, receiver, ()):
            return guarded(value)
    return value


def after_call(result: ValueState, callee: Any, given: tuple[Any, ...], changes: bool) -> None:
    """Of a call whose result is a run-time value."""
    is_method = isinstance(callee, RuntimeValue) and callee._leo.attribute is not None
    if is_method and library.is_logging(callee._leo.text):
        return
    if isinstance(callee, RuntimeValue):
        owner = callee._leo.parent if is_method else callee._leo
        # What it is a method of, or the class behind a decorator.
        given += (RuntimeValue(owner),) if owner else ()
    elif isinstance(callee, types.MethodType | types.BuiltinMethodType):
        given += (callee.__self__,)
    hand_over(result, given, changes=changes)
    if changes and result.shadow is UNKNOWN:
        watch_result(result)
