"""The templates that a project's operator has as the defaults of its constructor."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from leoflow_artifact.model import Task
from leoflow_compiler.analysis.held_values import text_of
from leoflow_compiler.core.diagnostics import Span
from leoflow_compiler.loading.code.pieces import Reach


def default_templates(task: Task, reach: Reach) -> Iterator[tuple[str, str, Span]]:
    """The field, text and place of each that the task leaves as it is. Only its own class is read."""
    own = next((entry.piece for entry in reach.entries if entry.argument == "operator_class"), None)
    if own is None or not isinstance(own.node, ast.ClassDef):
        return
    if task.mapping and task.mapping.kind != "expand":
        return
    unset = _template_fields(own.node) - dict(task.arguments()).keys()
    for method in own.node.body:
        if isinstance(method, ast.FunctionDef) and method.name == "__init__":
            for name, default in _defaults(method.args):
                text = text_of(default) or ""
                if name in unset and "{" in text and _is_stored_as_given(name, method):
                    yield name, text, own.source.span_of(default)


def _template_fields(operator: ast.ClassDef) -> set[str | None]:
    for statement in operator.body:
        match statement:
            case ast.Assign([ast.Name("template_fields")], fields):
                return set(map(text_of, ast.walk(fields)))
            case ast.AnnAssign(ast.Name("template_fields"), value=ast.expr() as fields):
                return set(map(text_of, ast.walk(fields)))
    return set()


def _defaults(signature: ast.arguments) -> Iterator[tuple[str, ast.expr]]:
    positional = zip(reversed(signature.args), reversed(signature.defaults), strict=False)
    for parameter, default in (*positional, *zip(signature.kwonlyargs, signature.kw_defaults, strict=True)):
        if default:
            yield parameter.arg, default


def _is_stored_as_given(name: str, constructor: ast.FunctionDef) -> bool:
    return f"self.{name} = {name}" in map(ast.unparse, constructor.body)
