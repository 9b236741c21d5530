"""Questions about source that need no evaluation."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from leoflow_shim.core.mutators import COLLECTION_MUTATORS

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def statements(body: Iterable[ast.AST], *, into_definitions: bool = False) -> Iterator[ast.AST]:
    for node in body:
        yield node
        if into_definitions or not isinstance(node, DEFINITIONS):
            for block in ("body", "handlers", "cases", "orelse", "finalbody"):
                yield from statements(getattr(node, block, ()), into_definitions=into_definitions)


def targets(node: ast.AST) -> list[ast.expr]:
    """What a statement assigns to or deletes, with unpacking taken apart."""
    match node:
        case ast.Assign() | ast.Delete():
            return [leaf for target in node.targets for leaf in targets(target)]
        case ast.AugAssign() | ast.For() | ast.AnnAssign(value=ast.expr()):
            return targets(node.target)
        case ast.With():
            return [leaf for item in node.items if item.optional_vars for leaf in targets(item.optional_vars)]
        case ast.Tuple() | ast.List():
            return [leaf for element in node.elts for leaf in targets(element)]
        case ast.Starred():
            return targets(node.value)
        case ast.Name() | ast.Attribute() | ast.Subscript():
            return [node]
    return []


def assigned_names(body: Iterable[ast.AST]) -> set[str]:
    return {
        target.id for node in statements(body) for target in targets(node) if isinstance(target, ast.Name)
    }


def mutated_names(nodes: Iterable[ast.AST]) -> set[str]:
    """Names whose collections these statements change in place."""
    changed: list[ast.expr] = []
    for node in nodes:
        changed += [target for target in targets(node) if isinstance(target, ast.Subscript)]
        match getattr(node, "value", None):
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in COLLECTION_MUTATORS:
                changed.append(owner)
    return {root.id for root in map(container_of, changed) if isinstance(root, ast.Name)}


def constant_keys(body: list[ast.stmt]) -> dict[str, list[object]]:
    """The keys of each dict that one top-level statement writes out, and no other mentions."""
    tables = {}
    for node in body:
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=ast.Dict(keys=keys))
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.Dict(keys=keys))
            ):
                constants: list[object] = [key.value for key in keys if isinstance(key, ast.Constant)]
                if len(constants) == len(keys) and _mentions(body, name) == 1:
                    tables[name] = constants
    return tables


def _mentions(body: list[ast.stmt], name: str) -> int:
    count = 0
    for node in body:
        if not isinstance(node, DEFINITIONS):
            count += sum(isinstance(part, ast.Name) and part.id == name for part in ast.walk(node))
    return count


def container_of(node: ast.expr) -> ast.expr:
    while isinstance(node, ast.Subscript):
        node = node.value
    return node


def decorator_names(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> set[str]:
    return {last_name(decorator) for decorator in node.decorator_list}


def last_name(node: ast.expr | None) -> str:
    """`c` of `c`, `a.b.c` and `a.b.c(...)`."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def signature(arguments: ast.arguments) -> dict[str, ast.expr | None]:
    """The default of each named parameter, positional ones first."""
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + [*arguments.defaults]
    pairs = zip([*positional, *arguments.kwonlyargs], [*defaults, *arguments.kw_defaults], strict=True)
    return {parameter.arg: default for parameter, default in pairs}


def strings_in(node: ast.AST) -> list[str]:
    return [n.value for n in ast.walk(node) if isinstance(n, ast.Constant) and isinstance(n.value, str)]
