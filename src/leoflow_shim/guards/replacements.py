"""What is called in place of the built-ins and library functions that can't run as they are."""

from __future__ import annotations

import functools
import types
from collections.abc import Callable
from typing import Any

from leoflow_shim.core.session import session
from leoflow_shim.guards import descriptions, dynamic_code, newer_members, type_tests
from leoflow_shim.guards.attributes import assigned_to, attribute
from leoflow_shim.guards.handlers import or_if_it_raises, thread_pool
from leoflow_shim.guards.hidden import without_address
from leoflow_shim.guards.logic import identity, membership
from leoflow_shim.guards.ownership import is_ours
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import current, holds_runtime
from leoflow_shim.symbolic.concrete import need, opened
from leoflow_shim.symbolic.environment import environ, expand_variables
from leoflow_shim.symbolic.files import disk
from leoflow_shim.symbolic.ordering import arranged, with_sets_arranged
from leoflow_shim.symbolic.state import Opaque, ValueState
from leoflow_shim.symbolic.text import call_text
from leoflow_shim.symbolic.value import RuntimeValue, derive_call, unknown


def _type(first: Any, /, *rest: Any, **options: Any) -> Any:
    first = need(first, "`type`")
    if len(rest) != 2 or not holds_runtime(rest[0]):
        return type(first, *rest, **options)
    # Only a `class` statement asks a base that isn't imported for its stand-in.
    bases, members = rest
    return types.new_class(first, bases, options, lambda body: body.update(opened(members, "`type`")))


def _getattr(owner: Any, name: Any, *default: Any) -> Any:
    owner, name = current(owner), need(name, "an attribute's name")
    if default and isinstance(owner, RuntimeValue):
        return derive_call("getattr", getattr, (owner, name, *default), {})
    return attribute(owner, name) if not default or _hasattr(owner, name) else default[0]


def _hasattr(owner: Any, name: Any) -> Any:
    owner, name = need(owner, "`hasattr`"), need(name, "`hasattr`")
    if newer_members.is_missing(owner, name):
        return False
    if not isinstance(getattr(type(owner), name, None), property | functools.cached_property):
        return hasattr(owner, name)
    return or_if_it_raises(lambda: hasattr(owner, name), lambda error: False)


def _setattr(owner: Any, name: Any, value: Any) -> None:
    name = need(name, "an attribute's name")
    setattr(newer_members.assigning(assigned_to(owner), name), name, value)


def _str(*args: Any, **kwargs: Any) -> Any:
    if holds_runtime(args):
        return derive_call("str", str, args, kwargs)
    try:
        # The project's own `__str__` may give a run-time value, which `str` would refuse.
        if len(args) == 1 and is_ours(type(args[0]).__str__):
            return args[0].__str__()
        return without_address(
            str(*with_sets_arranged(args), **kwargs), lambda: call_text("str", args, kwargs)
        )
    except Opaque as opaque:
        return RuntimeValue(ValueState(call_text("str", args, kwargs), opaque.sources))


def _logger(name: Any = None) -> Any:
    import logging

    return logging.getLogger(name if isinstance(name, str) else None)


def _tzset() -> None:
    session.changed_process = True
    environ.written.setdefault("TZ", unknown("os.environ.get('TZ')", Source("host", "the local time zone")))


def _as_completed(fs: Any, timeout: Any = None) -> Any:
    return iter(arranged(list(fs), "threads"))


REPLACEMENTS: dict[str, Callable[..., Any]] = {
    "builtins.isinstance": type_tests.is_instance,
    "builtins.issubclass": type_tests.is_subclass,
    "builtins.callable": type_tests.is_callable,
    "builtins.hasattr": _hasattr,
    "builtins.type": _type,
    "builtins.getattr": _getattr,
    "builtins.setattr": _setattr,
    "builtins.str": _str,
    "builtins.exec": dynamic_code.guarded_exec,
    "builtins.eval": dynamic_code.guarded_eval,
    "builtins.compile": dynamic_code.guarded_compile,
    "concurrent.as_completed": _as_completed,
    "concurrent.ThreadPoolExecutor": thread_pool,
    "functools.update_wrapper": descriptions.update_wrapper,
    "functools.wraps": descriptions.wraps,
    "operator.is_": lambda left, right: identity(left, right, True),
    "operator.is_not": lambda left, right: identity(left, right, False),
    "operator.contains": lambda collection, item: membership(item, collection, True),
    "logging.getLogger": _logger,
    "os.getenv": environ.get,
    "os.putenv": environ.__setitem__,
    "os.unsetenv": environ.__delitem__,
    "os.chdir": lambda path: disk.change_folder(need(path, "the working directory")),
    "os.path.expandvars": expand_variables,
    "time.tzset": _tzset,
    "time.sleep": lambda seconds: None,
}
