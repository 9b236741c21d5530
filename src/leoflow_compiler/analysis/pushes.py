"""The calls of `xcom_push` in a task's code."""

from __future__ import annotations

import ast
from typing import NamedTuple

from leoflow_compiler.analysis.held_values import text_of
from leoflow_compiler.loading.code.pieces import Piece, Reach, once_for_piece
from leoflow_compiler.loading.parse.facts import last_name


class Push(NamedTuple):
    # None if it is computed.
    key: str | None
    piece: Piece
    call: ast.Call


def pushes_in(reach: Reach) -> list[Push]:
    pushes = []
    for piece in reach.pieces:
        pushes += _pushes_in_piece(piece)
    return pushes


@once_for_piece
def _pushes_in_piece(piece: Piece) -> list[Push]:
    pushes = []
    for node in piece.walk() if piece.source.has_text("xcom_push") else ():
        if isinstance(node, ast.Call) and last_name(node.func) == "xcom_push":
            named = [keyword.value for keyword in node.keywords if keyword.arg == "key"]
            # An operator's own method takes the context first.
            positional = node.args[1:] if ast.unparse(node.func) == "self.xcom_push" else node.args
            pushes.append(Push(text_of(next(iter(named + positional), None)), piece, node))
    return pushes
