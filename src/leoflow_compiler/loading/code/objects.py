"""Joins the objects that loading made to their source, and finds the objects that they hold."""

from __future__ import annotations

import ast
import contextlib
import gc
import logging
import types
from typing import Any

from leoflow_artifact.values import qualified_name
from leoflow_compiler.loading.code.outline import FUNCTIONS, ModuleOutline
from leoflow_shim.api import xcom
from leoflow_shim.api.dag import DAG
from leoflow_shim.api.params import Param, ParamsDict
from leoflow_shim.api.taskflow import Condition, TaskDecorator
from leoflow_shim.api.wiring import Node
from leoflow_shim.symbolic.decorated import Decorated
from leoflow_shim.symbolic.state import IMMUTABLE, UNKNOWN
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
    nodes = []
    for node in outline.by_qualname.get(qualified_name(code.co_qualname), ()):
        if isinstance(node, (*FUNCTIONS, ast.Lambda)) and _first_line(node) == code.co_firstlineno:
            nodes.append(node)
    if len(nodes) < 2:
        return list(nodes)
    starts = {(line, column) for line, _, column, _ in code.co_positions()}
    holding = []
    for node in nodes:
        if isinstance(node, ast.Lambda) and (node.body.lineno, node.body.col_offset) in starts:
            holding.append(node)
    return list(holding or nodes)


def _first_line(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> int:
    decorators = getattr(node, "decorator_list", ())
    return min(one.lineno for one in [node, *decorators])


def enclosed_values(function: types.FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):
            values[name] = cell.cell_contents
    return values


def held_by(value: Any) -> list[object]:
    """What an object other than a function, a class or a module holds. Other tasks' code isn't among it."""
    kind = type(value)
    if issubclass(kind, Decorated | TaskDecorator):
        return [value.__wrapped__]
    if issubclass(kind, RuntimeValue):
        state = value._leo
        shadow = None if state.shadow is UNKNOWN else state.shadow
        return [shadow, state.of_class, *state.carried, *state.borrowed]
    if issubclass(kind, xcom.XComArg):
        return [vars(value).get("sources"), vars(value).get("functions")]
    if issubclass(kind, Node | DAG | logging.Logger | types.FrameType):
        return []
    if kind.__module__.startswith("leoflow_shim") and not issubclass(kind, (*_SHIM_HOLDERS, list, dict)):
        # Assets, deadlines and timetables hold triggers and callbacks.
        is_authored = kind.__module__.startswith("leoflow_shim.api")
        return list(getattr(value, "__dict__", {}).values()) if is_authored else []
    return [kind, *gc.get_referents(value)]
