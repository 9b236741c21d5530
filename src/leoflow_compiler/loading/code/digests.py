"""Digests of code that ignore comments, docstrings, layout and the version of Python."""

from __future__ import annotations

import ast
import functools
import hashlib
from collections.abc import Iterator

from leoflow_compiler.loading.code.outline import DEFINITIONS
from leoflow_compiler.loading.code.pieces import Piece

_SPELLING_FIELDS = frozenset({"ctx", "kind", "type_comment", "type_ignores", "simple"})


def digest_of(*parts: str) -> str:
    text = "".join(f"{len(part)}:{part}" for part in parts)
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


@functools.lru_cache(maxsize=8192)
def digest_of_piece(piece: Piece) -> str:
    """Without a definition's own name, which is in what refers to it."""
    node = piece.own_code
    if isinstance(node, DEFINITIONS):
        node.name = ""
    return digest_of(*_tokens(node))


def _tokens(tree: ast.AST) -> Iterator[str]:
    """An empty field is left out, since each version of Python adds some."""
    pending: list[object] = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, ast.Constant):
            yield hex(item.value) if type(item.value) is int else ascii(item.value)
        elif isinstance(item, ast.AST):
            yield f"<{type(item).__name__}"
            pending.append(">")
            for name, value in sorted(_fields(item).items()):
                pending += [value, f"{name}="]
        elif isinstance(item, list):
            yield f"[{len(item)}"
            pending += item
        else:
            yield str(item)


def _fields(node: ast.AST) -> dict[str, object]:
    fields: dict[str, object] = {}
    for name, value in ast.iter_fields(node):
        if isinstance(node, ast.JoinedStr):
            value = _with_joined_text(value)
        elif isinstance(value, list):
            value = [item for item in value if not _does_nothing(item)]
        if name not in _SPELLING_FIELDS and value is not None and value != []:
            fields[name] = value
    return fields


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
