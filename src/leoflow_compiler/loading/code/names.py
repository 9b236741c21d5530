"""The names that a piece of code takes from outside itself."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from leoflow_compiler.loading.code.outline import FUNCTIONS, Bindings, ImportedName
from leoflow_compiler.loading.code.pieces import NameAt, Piece


class OuterName(NamedTuple):
    # `("helpers", "load")` for `helpers.load`.
    path: tuple[str, ...]
    at: NameAt
    # The scope that binds it; the module's, if none does.
    scope: Bindings
    # It stands in a parameter's default, which was worked out when the function was defined.
    in_default: bool = False


def outer_names(piece: Piece) -> Iterator[OuterName]:
    """Also the names that the piece imports by itself, since those lead out of it too."""
    outline = piece.source.outline
    nodes = piece.walk()
    own = {piece.node, *nodes} - {outline.top.node}
    attribute_of = {node.value: node for node in nodes if isinstance(node, ast.Attribute)}
    # `count += 1` reads the name too.
    updated = {node.target for node in nodes if isinstance(node, ast.AugAssign)}
    in_defaults: set[ast.AST] = set()
    if isinstance(piece.node, (*FUNCTIONS, ast.Lambda)):
        for default in filter(None, [*piece.node.args.defaults, *piece.node.args.kw_defaults]):
            in_defaults.update(ast.walk(default))
    for node in nodes:
        if not isinstance(node, ast.Name) or not (isinstance(node.ctx, ast.Load) or node in updated):
            continue
        scope = outline.scope_of[node].holder_of(node.id) or outline.top
        if scope.node in own and node.id not in scope.imports:
            continue
        path = [node.id]
        attribute = attribute_of.get(node)
        while attribute:
            path.append(attribute.attr)
            attribute = attribute_of.get(attribute)
        yield OuterName(
            tuple(path), (piece.source.path, node.lineno, node.col_offset), scope, node in in_defaults
        )


def imports_in(piece: Piece) -> Iterator[ImportedName]:
    """What it imports when it runs. A module's top level runs then, whether or not a name of it is used."""
    nodes = list(piece.walk())
    if piece.kind == "top level":
        nodes += ast.iter_child_nodes(piece.node)
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield ImportedName(0, alias.name, None)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                yield ImportedName(node.level, node.module or "", alias.name)


def modules_named_in(piece: Piece) -> Iterator[str]:
    """Those that it imports through a call, as far as the name is written out."""
    for node in piece.walk():
        if not isinstance(node, ast.Call):
            continue
        match node.func, node.args:
            case ast.Name(called) | ast.Attribute(attr=called), [ast.Constant(str(name)), *_]:
                if called in ("import_module", "__import__"):
                    yield name
