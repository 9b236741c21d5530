"""Conditions that only decide whether the file raises. The DAG exists only if they pass."""

from __future__ import annotations

import sys
from typing import Any

from leoflow_shim.core.session import DAG_MODULE_PREFIX, session
from leoflow_shim.symbolic.assumptions import Source, is_unset, refuse, required
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.outcomes import may_raise
from leoflow_shim.symbolic.shadows import Shadowing
from leoflow_shim.symbolic.value import RuntimeValue


def _is_assumed(source: Source) -> bool:
    return source.name in session.assumes.get(source.kind, {})


def passing(value: Any, wanted: bool, decides: bool) -> Any:
    """A part of such a condition. `wanted` lets the file go on; if it `decides`, the other answer raises."""
    value = current(value)
    if not isinstance(value, RuntimeValue) or value._leo.nonempty or value._leo.definition:
        return value
    shadowing = Shadowing()
    shadow = shadowing.of(value, deep=False)
    unset = list(filter(is_unset, shadowing.sources))
    is_assumable = all(source.assumable for source in shadowing.sources)
    if is_assumable and (session.would_catch() or (not unset and (shadowing.known or shadowing.failure))):
        # The pins answer it, or a handler makes it an ordinary branch.
        return value
    if shadowing.is_knowable:
        fails_if_unset = decides and bool(shadow) is not wanted
        if all(map(_is_assumed, unset)):
            if fails_if_unset:
                refuse(value._leo.text, frozenset(unset), None, "a condition")
            return value
        if fails_if_unset:
            required.update(source for source in unset if not _is_assumed(source))
    may_raise(value._leo.text)
    # The condition's text may quote a secret, so the record names the code that holds it.
    frame = sys._getframe(1)
    module = str(frame.f_globals.get("__name__", "")).removeprefix(DAG_MODULE_PREFIX)
    name = f"{module}.{frame.f_code.co_qualname}".removesuffix(".<module>")
    session.assumes.setdefault("guards", {})[name] = None
    return wanted
