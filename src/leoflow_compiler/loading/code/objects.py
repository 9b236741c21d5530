"""Joins the objects that loading made to their source, and finds the objects that they hold."""

from __future__ import annotations

import ast
import collections
import contextlib
import gc
import logging
import types
from collections.abc import ItemsView, KeysView, ValuesView
from typing import Any

from leoflow_artifact.values import qualified_name
from leoflow_compiler.loading.code.outline import ModuleOutline
from leoflow_shim.api import xcom
from leoflow_shim.api.dag import DAG
from leoflow_shim.api.params import Param, ParamsDict
from leoflow_shim.api.taskflow import Condition, TaskDecorator
from leoflow_shim.api.wiring import Node
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.decorated import Decorated
from leoflow_shim.symbolic.state import IMMUTABLE, UNKNOWN
from leoflow_shim.symbolic.text import made_by
from leoflow_shim.symbolic.value import RuntimeValue

_CODE = (type, types.ModuleType)
_SHIM_HOLDERS = (Condition, Param, ParamsDict, xcom.LiteralValue)


def may_hold_code(value: object) -> bool:
    kind = type(value)
    if issubclass(kind, _CODE) or kind.__module__ != "builtins":
        return True
    return not issubclass(kind, IMMUTABLE)


def function_nodes(function: types.FunctionType, outline: ModuleOutline) -> list[ast.AST]:
    """One node, unless lambdas on one line can't be told apart."""
    code = function.__code__
    nodes = outline.functions_at.get((qualified_name(code.co_qualname), code.co_firstlineno), [])
    if len(nodes) < 2:
        return list(nodes)
    starts = {(line, column) for line, _, column, _ in code.co_positions()}
    holding = []
    for node in nodes:
        if isinstance(node, ast.Lambda) and (node.body.lineno, node.body.col_offset) in starts:
            holding.append(node)
    return list(holding or nodes)


def enclosed_values(function: types.FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def is_made_from_text(function: types.FunctionType) -> bool:
    """By `exec` or `eval` in one of the project's modules."""
    return (
        getattr(function, "__builtins__", None) is session.builtins
        and function.__module__ in session.module_names
    )


def is_authored(kind: type) -> bool:
    """One of Airflow's classes that the shim models."""
    return kind.__module__.startswith("leoflow_shim.api")


def attributes_of(value: object) -> dict[str, object]:
    """Read without running any of the object's own code."""
    held = {}
    for owner in reversed(type(value).__mro__):
        for name, member in vars(owner).items():
            if type(member) is types.MemberDescriptorType and owner.__module__ in session.module_names:
                with contextlib.suppress(AttributeError):
                    held[name] = member.__get__(value)
    with contextlib.suppress(AttributeError):
        held |= object.__getattribute__(value, "__dict__")
    return {name: item for name, item in held.items() if not str(name).startswith(("_leo", "__"))}


def plain_content(value: Any) -> list[object]:
    """What it holds as a collection, a string or a number, as one value of the built-in class."""
    kind = type(value)
    if issubclass(kind, dict):
        ordered = collections.OrderedDict if issubclass(kind, collections.OrderedDict) else dict
        return [dict(ordered.items(value))]
    for base in (list, tuple, collections.deque):
        if issubclass(kind, base):
            return [list(base.__iter__(value))]
    for unordered in (set, frozenset):
        if issubclass(kind, unordered):
            return [set(value)]
    for scalar in (str, bytes, int, float):
        if issubclass(kind, scalar):
            return list(scalar.__getnewargs__(value))
    if kind in (types.MappingProxyType, collections.ChainMap):
        return [dict(value)]
    if kind is bytearray or issubclass(kind, KeysView | ValuesView | ItemsView):
        return [list(value)]
    return []


def held_by(value: Any) -> list[object]:
    """What an object other than the project's code holds. Other tasks' code isn't among it."""
    kind = type(value)
    if issubclass(kind, _CODE):
        return []
    if kind is types.FunctionType:
        is_ours = value.__globals__.get("__name__", "").startswith("leoflow_")
        return [vars(value).get("__wrapped__"), *([] if is_ours else enclosed_values(value).values())]
    if issubclass(kind, Decorated | TaskDecorator):
        return [value.__wrapped__]
    if issubclass(kind, RuntimeValue):
        state = value._leo
        shadow = None if state.shadow is UNKNOWN else state.shadow
        return [shadow, state.of_class, *state.carried, *state.borrowed, *state.made_from]
    if issubclass(kind, xcom.XComArg):
        return [vars(value).get("sources"), vars(value).get("functions")]
    if issubclass(kind, Node | DAG | logging.Logger | types.FrameType):
        return []
    if kind.__module__.startswith("leoflow_shim") and not issubclass(kind, (*_SHIM_HOLDERS, list, dict)):
        # Assets, deadlines and timetables hold triggers and callbacks.
        return list(getattr(value, "__dict__", {}).values()) if is_authored(kind) else []
    return [kind, *gc.get_referents(value), *made_by(value)]
