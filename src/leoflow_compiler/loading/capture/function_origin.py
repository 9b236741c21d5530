"""Joins a task's function to what the parser noted of its body."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from typing import Any

from leoflow_compiler.loading.capture.locator import Locator
from leoflow_compiler.loading.outcome import FunctionOrigin, Pull
from leoflow_compiler.loading.parse.facts import FunctionFacts
from leoflow_compiler.loading.parse.source import SourceFile
from leoflow_shim.api.xcom import ExpandCall
from leoflow_shim.core.session import Place


def function_origin(
    given: dict[str, Any], expansion: ExpandCall | None, locator: Locator
) -> FunctionOrigin | None:
    if "python_callable" not in given or not inspect.isfunction(
        function := inspect.unwrap(given["python_callable"])
    ):
        return None
    code = function.__code__
    source = locator.sources.get(code.co_filename)
    facts = source and source.facts.functions.get(code.co_firstlineno)
    if not source or not facts:
        return None
    node = facts.node
    op_args, op_kwargs = given.get("op_args"), given.get("op_kwargs")
    filled = {key for key in op_kwargs if isinstance(key, str)} if isinstance(op_kwargs, dict) else set()
    filled |= expansion.over.keys() if expansion and expansion.kind == "expand" else set()
    positional = [*node.args.posonlyargs, *node.args.args][
        len(op_args) if isinstance(op_args, list | tuple) else 0 :
    ]
    keys = {one.arg: source.span_of(one) for one in (*positional, *node.args.kwonlyargs)}
    contexts = facts.context_names | ({node.args.kwarg.arg} if node.args.kwarg else set())
    keys |= {key: source.span_of(written) for owner, key, written in facts.lookups if owner in contexts}
    name_end = node.col_offset + len(f"def {node.name}".encode())
    return FunctionOrigin(
        span=source.span(Place(source.path, node.lineno, node.col_offset, node.lineno, name_end)),
        context_keys={key: span for key, span in keys.items() if key not in filled},
        pulls=tuple(_pulls(facts, source)),
        may_push=bool(contexts or keys.keys() & {"ti", "task_instance"})
        or not {"get_current_context", "xcom_push"}.isdisjoint(code.co_names),
    )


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
