"""What is called in place of the built-ins and library functions that can't run as they are."""

from __future__ import annotations

import datetime as dt
import os
import sys
from collections.abc import Callable
from typing import Any

from leoflow_shim.runtime.attributes import assigned_to, attribute
from leoflow_shim.runtime.environment import environ, expand_variables
from leoflow_shim.runtime.hidden import without_address
from leoflow_shim.runtime.ownership import is_ours
from leoflow_shim.runtime.text import call_text
from leoflow_shim.runtime.value import (
    Opaque,
    Runtime,
    State,
    derive_call,
    holds_runtime,
    need,
)
from leoflow_shim.session import session


def _isinstance(value: Any, kinds: Any) -> bool:
    if isinstance(value, Runtime):
        state = value._leo
        if any(source.kind == "clock" for source in state.sources) and isinstance(state.shadow, dt.date):
            value = state.shadow
        elif not state.instance:
            value = need(value, "`isinstance`")
    return isinstance(value, kinds)


def _needing(function: Callable[..., Any], *positions: int) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        purpose = f"`{function.__name__}`"
        given = [need(value, purpose) if at in positions else value for at, value in enumerate(args)]
        return function(*given, **kwargs)

    return call


def _callable(value: Any) -> bool:
    return hasattr(type(value), "_leo_callable") or callable(need(value, "`callable`"))


def _getattr(owner: Any, name: Any, *default: Any) -> Any:
    name = need(name, "an attribute's name")
    if default and isinstance(owner, Runtime):
        return derive_call("getattr", getattr, (owner, name, *default), {})
    return attribute(owner, name) if not default or hasattr(owner, name) else default[0]


def _setattr(owner: Any, name: Any, value: Any) -> None:
    setattr(assigned_to(owner), need(name, "an attribute's name"), value)


def _running(run: Any, mode: str) -> Callable[..., Any]:
    def call(source: Any, /, globals: Any = None, locals: Any = None) -> Any:
        if isinstance(source, Runtime) and mode == "eval":
            return derive_call("eval", lambda text: run(text, {}), (source,), {})
        caller = sys._getframe(2)
        if globals is None:
            globals, locals = caller.f_globals, caller.f_locals
        globals.setdefault("__builtins__", session.builtins)
        source = need(source, f"`{mode}`")
        return run(
            session.compile_text(source, mode) if isinstance(source, str | bytes) else source, globals, locals
        )

    return call


def _str(*args: Any, **kwargs: Any) -> Any:
    if holds_runtime(args):
        return derive_call("str", str, args, kwargs)
    try:
        # The project's own `__str__` may give a run-time value, which `str` would refuse.
        if len(args) == 1 and is_ours(type(args[0]).__str__):
            return args[0].__str__()
        return without_address(str(*args, **kwargs), lambda: call_text("str", args, kwargs))
    except Opaque as opaque:
        return Runtime(State(call_text("str", args, kwargs), opaque.sources))


def _logger(name: Any = None) -> Any:
    import logging

    return logging.getLogger(name if isinstance(name, str) else None)


REPLACEMENTS: dict[str, Callable[..., Any]] = {
    "builtins.isinstance": _isinstance,
    "builtins.callable": _callable,
    "builtins.hasattr": _needing(hasattr, 0, 1),
    "builtins.type": _needing(type, 0),
    "builtins.getattr": _getattr,
    "builtins.setattr": _setattr,
    "builtins.str": _str,
    "builtins.exec": _running(exec, "exec"),
    "builtins.eval": _running(eval, "eval"),
    "builtins.compile": lambda source, filename, mode, **_: session.compile_text(need(source), mode),
    "logging.getLogger": _logger,
    "os.getenv": environ.get,
    "os.putenv": environ.__setitem__,
    "os.chdir": lambda path: os.chdir(need(path, "the working directory")),
    "os.path.expandvars": expand_variables,
    "time.sleep": lambda seconds: None,
}
