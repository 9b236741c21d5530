"""The project's own classes behind a task."""

from __future__ import annotations

import ast

from leoflow_compiler.loading.code.pieces import Piece, Reach, once_for_piece


def operator_classes(reach: Reach) -> list[Piece]:
    """Nearest first."""
    return [entry.piece for entry in reach.entries if entry.argument == "operator_class"]


def defined_by_operator(reach: Reach) -> set[str]:
    """Every method and attribute that those classes may give it."""
    names: set[str] = set()
    for piece in operator_classes(reach):
        names |= _defined_by(piece)
    return names


@once_for_piece
def _defined_by(piece: Piece) -> frozenset[str]:
    members = piece.source.outline.scope_of
    names = set()
    for node in ast.walk(piece.node):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            names.add(node.attr)
        elif isinstance(node, ast.stmt) and members[node].node is piece.node:
            names.update(members[node].names)
    return frozenset(names)
