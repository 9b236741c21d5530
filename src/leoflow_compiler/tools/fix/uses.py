"""The dotted names that a file reaches through its imports."""

from __future__ import annotations

import ast
from typing import NamedTuple

from leoflow_artifact.airflow.airflow2.table import Move
from leoflow_compiler.tools.fix.bindings import Binding
from leoflow_compiler.tools.fix.source import SourceText
from leoflow_compiler.tools.fix.successors import Successors


class Use(NamedTuple):
    """An imported name with the attributes that follow it, as far as the first that isn't a module."""

    node: ast.Name | ast.Attribute
    dotted: str
    move: Move | None


def uses_of(binding: Binding, source: SourceText, successors: Successors) -> list[Use]:
    found = []
    for name in binding.uses:
        node: ast.Name | ast.Attribute = name
        dotted = binding.meaning
        while successors.is_module(dotted) and (following := suffix(source, node)):
            node, dotted = extended(source, node), dotted + following
        move = None if successors.is_module(dotted) else successors.of(dotted)
        found.append(Use(node, dotted, move))
    return found


def extended(source: SourceText, node: ast.Name | ast.Attribute) -> ast.Name | ast.Attribute:
    """With the attribute that follows it, if one does."""
    parent = source.parents[node]
    return parent if isinstance(parent, ast.Attribute) else node


def suffix(source: SourceText, node: ast.AST) -> str:
    parent = source.parents[node]
    return f".{parent.attr}" if isinstance(parent, ast.Attribute) else ""
