"""Joins a task's function to what the parser noted of its body."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Iterator
from typing import Any

from leoflow_compiler.loading.capture.locator import Locator
from leoflow_compiler.loading.outcome import FunctionOrigin, Pull
from leoflow_compiler.loading.parse.facts import FunctionFacts
from leoflow_compiler.loading.parse.source import SourceFile
from leoflow_shim.api.xcom import ExpandCall
from leoflow_shim.core.places import Place


def function_origin(
    given: dict[str, Any], expansion: ExpandCall | None, locator: Locator
) -> FunctionOrigin | None:
    if "python_callable" not in given:
        return None
    function = inspect.unwrap(given["python_callable"])
    if not inspect.isfunction(function):
        return None
    code = function.__code__
    source = locator.sources.get(code.co_filename)
    facts = source and source.facts.functions.get(code.co_firstlineno)
    if not source or not facts:
        return None
    node = facts.node
    contexts = set(facts.context_names)
    if node.args.kwarg:
        contexts.add(node.args.kwarg.arg)
    keys = {}
    for parameter in _parameters_after(given.get("op_args"), node.args):
        keys[parameter.arg] = source.span_of(parameter)
    for owner, key, written in facts.lookups:
        if owner in contexts:
            keys[key] = source.span_of(written)
    filled = _filled_by_name(given.get("op_kwargs"), expansion)
    name_end = node.col_offset + len(f"def {node.name}".encode())
    return FunctionOrigin(
        span=source.span(Place(source.path, node.lineno, node.col_offset, node.lineno, name_end)),
        context_keys={key: span for key, span in keys.items() if key not in filled},
        pulls=tuple(_pulls(facts, source)),
        may_push=bool(contexts or keys.keys() & {"ti", "task_instance"})
        or not {"get_current_context", "xcom_push"}.isdisjoint(code.co_names),
    )


def _parameters_after(op_args: object, signature: ast.arguments) -> list[ast.arg]:
    """The parameters that `op_args` leaves unfilled."""
    positional = [*signature.posonlyargs, *signature.args]
    if isinstance(op_args, list | tuple):
        positional = positional[len(op_args) :]
    return [*positional, *signature.kwonlyargs]


def _filled_by_name(op_kwargs: object, expansion: ExpandCall | None) -> set[str]:
    filled: set[str] = set()
    if isinstance(op_kwargs, dict):
        filled.update(key for key in op_kwargs if isinstance(key, str))
    if expansion and expansion.kind == "expand":
        filled.update(expansion.over.keys())
    return filled


def _pulls(facts: FunctionFacts, source: SourceFile) -> Iterator[Pull]:
    for name, call, args, keywords in facts.xcom_calls:
        given = dict(zip(("task_ids", "dag_id", "key", "include_prior_dates"), args, strict=False)) | keywords
        if name != "xcom_pull" or given.get("dag_id") is not None or None in given:
            continue
        if given.get("include_prior_dates") or given.get("run_id") is not None:
            continue
        ids, key = given.get("task_ids"), given.get("key", "return_value")
        for task_id in ids if isinstance(ids, list | tuple) else [ids]:
            if isinstance(task_id, str):
                yield Pull(task_id, key if isinstance(key, str) else None, source.span_of(call))
