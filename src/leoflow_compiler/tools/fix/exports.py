"""The names that files take from each other. A task's body may do so, and no artifact would show it."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping

from leoflow_compiler.tools.fix.tree import Tree

# In place of the names, where code looks one up by a text that it computes.
ANY_NAME = "*"
_LOOK_UPS = ("globals", "locals", "eval", "exec")


def taken_names(trees: Iterable[Tree]) -> dict[str, set[str]]:
    """By the last part of the module's name. Too many is safe: such a name merely keeps its spelling."""
    taken: dict[str, set[str]] = defaultdict(set)
    for tree in trees:
        aliases = {node.asname or node.name: node.name for node in tree.all(ast.alias)}
        for statement in tree.all(ast.ImportFrom):
            if not (statement.module or "").startswith("airflow."):
                names = {alias.name for alias in statement.names}
                if "*" in names:
                    names = {one.id for one in tree.all(ast.Name)} - aliases.keys()
                taken[(statement.module or "").rpartition(".")[2]] |= names
        for attribute in tree.all(ast.Attribute):
            if module := _module(attribute.value, aliases):
                taken[module].add(attribute.attr)
        for call in tree.all(ast.Call):
            is_look_up = tree.real_name(call.func) in ("getattr", "vars")
            if is_look_up and call.args and (module := _module(call.args[0], aliases)):
                taken[module].add(ANY_NAME)
    return taken


def exported_by(tree: Tree, taken: Mapping[str, set[str]]) -> set[str]:
    """The names that have a reader which a rewrite of this file wouldn't reach."""
    names = set(taken.get(tree.module_name, ()))
    # `from . import name` doesn't say which package it takes from.
    if tree.path.endswith("__init__.py"):
        names.update(taken.get("", ()))
    if ANY_NAME in names or _looks_up_own_names(tree):
        names.update(tree.binders, [ANY_NAME])
    return names


def _looks_up_own_names(tree: Tree) -> bool:
    for call in tree.all(ast.Call):
        if isinstance(call.func, ast.Name) and call.func.id in _LOOK_UPS:
            match tree.parents[call]:
                # This is how a factory publishes its DAGs.
                case ast.Subscript(ctx=ast.Store()) | ast.Attribute(attr="update"):
                    continue
            return True
    return any(ast.unparse(node) == "sys.modules[__name__]" for node in tree.all(ast.Subscript))


def _module(node: ast.expr, aliases: Mapping[str, str]) -> str | None:
    """The last part of the imported module that an expression may name."""
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    root, *rest = ast.unparse(node).split(".")
    if root not in aliases and not any(name.startswith(f"{root}.") for name in aliases):
        return None
    path = ".".join([aliases.get(root, root), *rest])
    return None if path.startswith("airflow.") else path.rpartition(".")[2]
