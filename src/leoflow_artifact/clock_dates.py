"""Dates such as `pendulum.today('UTC').add(days=-3)`, which need the clock and nothing of the project."""

from __future__ import annotations

import ast
import importlib
import re
from typing import Any

_FUNCTIONS = re.compile(
    r"pendulum\.(now|today|yesterday|tomorrow|duration|timezone|datetime)"
    r"|datetime\.(datetime(\.(now|utcnow|today))?|timedelta)"
    r"|airflow\.sdk\.timezone\.utcnow"
)
_CONSTANTS = ("datetime.timezone.utc", "datetime.UTC", "pendulum.UTC")
_METHODS = ("add", "subtract", "replace", "start_of", "end_of", "in_timezone", "in_tz", "at", "set")


def is_clock_date(expression: str) -> bool:
    """Whether it holds nothing but literals and the calls listed here."""
    try:
        return _is_allowed(ast.parse(expression, mode="eval").body)
    except (SyntaxError, ValueError):
        return False


def clock_date(expression: str) -> Any:
    if not is_clock_date(expression):
        raise ValueError(f"{expression} needs more than the clock")
    modules = {name: importlib.import_module(name) for name in ("airflow", "datetime", "pendulum")}
    importlib.import_module("airflow.sdk.timezone")
    return eval(expression, {"__builtins__": {}, **modules})


def _is_allowed(node: ast.expr) -> bool:
    match node:
        case ast.Constant(value):
            return value is not Ellipsis
        case ast.UnaryOp(ast.USub(), operand):
            return _is_allowed(operand)
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return _is_allowed(left) and _is_allowed(right)
        case ast.Call(function, args, keywords):
            arguments = [*args, *(keyword.value for keyword in keywords)]
            return _may_be_called(function) and all(map(_is_allowed, arguments))
    return ast.unparse(node) in _CONSTANTS


def _may_be_called(function: ast.expr) -> bool:
    if _FUNCTIONS.fullmatch(ast.unparse(function)):
        return True
    return isinstance(function, ast.Attribute) and function.attr in _METHODS and _is_allowed(function.value)
