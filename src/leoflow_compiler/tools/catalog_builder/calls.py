"""Evaluates calls: a short list of pure built-ins for real, and functions of the source by reading them."""

from __future__ import annotations

import ast
from collections.abc import Callable
from datetime import timedelta
from importlib.util import resolve_name
from typing import TYPE_CHECKING, Any

from packaging.version import Version

from leoflow_compiler.tools.catalog_builder.objects import (
    Catalogued,
    Class,
    ForeignName,
    Function,
    Link,
    Member,
    Module,
    Raised,
    Unknown,
    in_order,
    literal,
)
from leoflow_shim.core.mutators import COLLECTION_MUTATORS

if TYPE_CHECKING:
    from leoflow_compiler.tools.catalog_builder.expressions import ExpressionEvaluator

_METHODS = COLLECTION_MUTATORS | {
    *("copy", "difference", "get", "intersection", "items", "keys", "union", "values"),
    *("endswith", "format", "join", "lower", "replace", "rsplit", "split", "startswith", "strip", "upper"),
}
_TYPES: dict[str, type] = {kind.__name__: kind for kind in (bool, dict, float, int, list, set, str, tuple)}
_COLLECTORS: dict[str, Callable[..., Any]] = {
    function.__name__: function for function in (all, any, frozenset, len, list, set, sorted, tuple)
}
_OF_LITERALS: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (bool, dict, float, int, max, min, str)},
    "datetime.timedelta": timedelta,
    "packaging.version.Version": Version,
    "packaging.version.parse": Version,
}


def apply(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    try:
        return function(*args, **kwargs)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise Unknown from None


def call(evaluator: ExpressionEvaluator, node: ast.Call) -> Any:
    if isinstance(node.func, ast.Attribute):
        owner = evaluator.value(node.func.value)
        if isinstance(owner, str | list | tuple | dict | set | frozenset):
            return _method(owner, node.func.attr, *_arguments(evaluator, node))
        callee = evaluator.program.force(evaluator.attribute(owner, node.func.attr))
    else:
        callee = evaluator.value(node.func)
    if not isinstance(callee, ForeignName | Function | Class | Catalogued):
        raise Unknown
    if callee.path == "warnings.warn":
        evaluator.program.warnings += 1
        return None
    if callee.path == "typing.cast" and len(node.args) == 2:
        return evaluator.reference(node.args[1])
    args, kwargs = _arguments(evaluator, node)
    if isinstance(callee, Class | Catalogued):
        return _enum_member(evaluator, callee, args)
    if callee.path.endswith(".deprecation_tools.add_deprecated_classes"):
        return apply(evaluator.program.deprecations.add, *args, **kwargs)
    if callee.path.endswith(".module_loading.import_string"):
        return _imported(evaluator, *args)
    if isinstance(callee, Function):
        return evaluator.program.call(callee, args, kwargs)
    return _builtin(evaluator, callee.path, args, kwargs)


def _arguments(evaluator: ExpressionEvaluator, node: ast.Call) -> tuple[list[Any], dict[str, Any]]:
    kwargs: dict[str, Any] = {}
    for keyword in node.keywords:
        value = evaluator.value(keyword.value)
        apply(kwargs.update, value if keyword.arg is None else {keyword.arg: value})
    return evaluator.items(node.args), kwargs


def _method(owner: object, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    if name not in _METHODS:
        raise Unknown
    if name in ("extend", "join"):
        args = [in_order(items) for items in args]
    if name == "format" and not all(isinstance(part, str | int) for part in (*args, *kwargs.values())):
        raise Unknown
    result = apply(apply(getattr, owner, name), *args, **kwargs)
    return list(result) if name in ("items", "keys", "values") else result


def _enum_member(evaluator: ExpressionEvaluator, enum: Class | Catalogued, args: list[Any]) -> Member:
    for member in evaluator.program.classes.members(enum).values():
        if args in ([member], [member.value]):
            return member
    raise Unknown


def _imported(evaluator: ExpressionEvaluator, path: object = None) -> Link:
    if not isinstance(path, str):
        raise Unknown
    module, _, name = path.rpartition(".")
    evaluator.program.locate(module, name)
    return Link(module, name)


def _builtin(evaluator: ExpressionEvaluator, path: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    match path, args:
        case "importlib.import_module" | "__import__", [str(name), *rest]:
            if name.startswith("."):
                name = apply(resolve_name, name, *rest, **kwargs)
            return evaluator.program.import_module(name)
        case "getattr", [Module() | ForeignName() as owner, str(name)]:
            return evaluator.attribute(owner, name)
        case "hasattr", [Module(path=module), str(name)]:
            try:
                return bool(evaluator.program.locate(module, name))
            except Raised:
                return False
        case "isinstance", [value, ForeignName(path=kind)] if kind in _TYPES:
            return isinstance(literal(value), _TYPES[kind])
    if path in _COLLECTORS and not kwargs:
        return apply(_COLLECTORS[path], *map(in_order, args))
    if path in _OF_LITERALS and not any(isinstance(arg, Member) for arg in args):
        return apply(_OF_LITERALS[path], *map(literal, args), **{k: literal(v) for k, v in kwargs.items()})
    raise Unknown
