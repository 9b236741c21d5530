"""Digests of code that ignore comments, docstrings, layout and the version of Python."""

from __future__ import annotations

import ast
import functools
import hashlib
from typing import Any

from leoflow_compiler.loading.code.outline import DEFINITIONS
from leoflow_compiler.loading.code.pieces import Piece, once_for_piece

_SPELLING_FIELDS = frozenset({"ctx", "kind", "type_comment", "type_ignores", "simple"})
_BLOCKS = ("body", "orelse", "finalbody")


def digest_of(*parts: str) -> str:
    text = "".join([f"{len(part)}:{part}" for part in parts])
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def data_in(text: str | bytes) -> str | None:
    """A YAML or JSON text without its comments and layout. None if it is neither."""
    import yaml

    events = []
    try:
        for event in yaml.parse(text, yaml.CSafeLoader):
            held = [getattr(event, name, None) for name in ("anchor", "tag", "implicit", "value")]
            events.append(f"{type(event).__name__} {held}")
    except yaml.YAMLError:
        return None
    return "\n".join(events)


@once_for_piece
def digest_of_piece(piece: Piece) -> str:
    """Without a definition's own name, which is in what refers to it."""
    node = piece.own_code
    if isinstance(node, DEFINITIONS):
        node.name = ""
    return digest_of(*_tokens(node))


def _tokens(tree: ast.AST) -> list[str]:
    """An empty field is left out, since each version of Python adds some."""
    tokens = []
    pending: list[Any] = [tree]
    while pending:
        item = pending.pop()
        kind = type(item)
        if kind is str:
            tokens.append(item)
        elif kind is ast.Constant:
            tokens.append(hex(item.value) if type(item.value) is int else ascii(item.value))
        elif kind is ast.Name:
            tokens += ("<Name", "id=", item.id, ">")
        elif kind is list:
            tokens.append(f"[{len(item)}")
            pending += item
        elif isinstance(item, ast.AST):
            tokens.append(f"<{kind.__name__}")
            pending.append(">")
            _add_fields(item, pending)
        else:
            tokens.append(str(item))
    return tokens


def _add_fields(node: ast.AST, pending: list[Any]) -> None:
    kind: type = type(node)
    for name in _meaningful_fields(kind):
        value = getattr(node, name, None)
        if type(value) is list and type(node) is ast.JoinedStr:
            value = _with_joined_text(value)
        elif type(value) is list and name in _BLOCKS:
            value = [item for item in value if not _does_nothing(item)]
        if value is not None and value != []:
            pending += (value, f"{name}=")


@functools.cache
def _meaningful_fields(kind: Any) -> list[str]:
    return sorted(set(kind._fields) - _SPELLING_FIELDS)


def _does_nothing(node: object) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def _with_joined_text(parts: list[ast.expr]) -> list[ast.expr]:
    """Versions of Python cut the literal text of an f-string in different places."""
    joined: list[ast.expr] = []
    for part in parts:
        if not isinstance(part, ast.Constant):
            joined.append(part)
        elif joined and isinstance(previous := joined[-1], ast.Constant):
            joined[-1] = ast.Constant(str(previous.value) + str(part.value))
        elif part.value:
            joined.append(part)
    return joined
