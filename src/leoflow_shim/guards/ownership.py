"""Tells the project's code and the shim's, which are called as they are, from a library's."""

from __future__ import annotations

import types
from typing import Any

from leoflow_shim.core.session import session

FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType, types.MethodType, types.MethodDescriptorType)


def is_projects_class(kind: type) -> bool:
    """One that `exec` made may name the built-ins as its module."""
    if kind.__module__ == "builtins":
        return "__module__" in vars(kind) and not issubclass(kind, BaseException)
    return kind.__module__ in session.module_names


def is_ours(function: Any) -> bool:
    if type(function) is types.FunctionType and getattr(function, "__builtins__", None) is session.builtins:
        return True
    module = getattr(function, "__module__", None) or ""
    return (
        module in session.module_names or module.startswith("leoflow_shim") or hasattr(function, "_leo_facts")
    )
