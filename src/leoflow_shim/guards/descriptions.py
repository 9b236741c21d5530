"""The name, module and docstring of a function or class whose code isn't run when compiling."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from leoflow_shim.core.session import session
from leoflow_shim.guards.library_call import LibraryCall
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.changed import current, tainted
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import RuntimeValue, unknown

DESCRIBING = frozenset({"__name__", "__qualname__", "__module__", "__doc__"})


class _Placeholder(str):
    """Python takes only text as a function's name. The guards see the run-time value that this has become."""


def description(owner: Any, name: str) -> Any:
    """`owner.name`, for one of `DESCRIBING`. A stand-in must not answer with what describes itself."""
    if isinstance(owner, RuntimeValue):
        return owner._leo_attribute(name)
    found = current(getattr(owner, name))
    if name in ("__module__", "__doc__") and _is_the_shims(owner, name):
        return unknown(f"{text_of(owner, atom=True)}.{name}", Source("import", "airflow"))
    return found


def _is_the_shims(owner: Any, name: str) -> bool:
    module = getattr(owner, "__module__", None)
    if type(module) is not str or module in session.module_names:
        return False
    # A class that is made from the catalog has its real module, but no docstring.
    kind = owner if isinstance(owner, type) else type(owner)
    is_catalogued = name == "__doc__" and "_leo_path" in vars(kind)
    return is_catalogued or module.startswith("leoflow_shim.")


def update_wrapper(
    wrapper: Any,
    wrapped: Any,
    assigned: Iterable[str] = functools.WRAPPER_ASSIGNMENTS,
    updated: Iterable[str] = functools.WRAPPER_UPDATES,
) -> Any:
    wrapped = current(wrapped)
    if not isinstance(wrapped, RuntimeValue):
        return LibraryCall(functools.update_wrapper, (wrapper, wrapped, assigned, updated), {}).result()
    for name in sorted(DESCRIBING.intersection(assigned)):
        value = description(wrapped, name)
        if isinstance(value, RuntimeValue):
            placeholder = _Placeholder(getattr(wrapper, name, None) or "")
            tainted[id(placeholder)] = (placeholder, value)
            value = placeholder
        setattr(wrapper, name, value)
    wrapper.__wrapped__ = wrapped
    return wrapper


def wraps(
    wrapped: Any,
    assigned: Iterable[str] = functools.WRAPPER_ASSIGNMENTS,
    updated: Iterable[str] = functools.WRAPPER_UPDATES,
) -> Any:
    return functools.partial(update_wrapper, wrapped=wrapped, assigned=assigned, updated=updated)
