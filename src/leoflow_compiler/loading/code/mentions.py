"""What a piece of code says of the files and modules that it looks for only when it runs."""

from __future__ import annotations

import ast
import functools
import re
from dataclasses import dataclass, field

from leoflow_compiler.loading.code.pieces import Piece

# Stands for a part of a name that isn't known.
UNKNOWN = "*"
_PLACEHOLDER = re.compile(r"\{\{.{0,200}?\}\}|\$?\{[^{}\n]{0,200}\}|\$\([^()\n]{0,200}\)|\$\w+|%s")
_WORD = re.compile(r"[\w.@+:/*-]+")
_FILE_NAME = re.compile(r"[\w.*-]*[\w*]\.[A-Za-z]\w*")
_MODULE_OPTION = re.compile(r"(?<!\S)-m\s+([A-Za-z_][\w.]*)")
_DBT_COMMAND = re.compile(
    r"(?<![\w.-])dbt\s+(--\S+\s+)*(run|build|test|seed|snapshot|compile|source|docs|\*)"
)
# In a command, these come before a path, which may then be a bare word.
_BEFORE_PATH = frozenset({"cd", "pushd", "-C", "-f", "--project-dir", "source", "bash", "sh", "cat"})
_TAKE_PATHS = frozenset(
    {"open", "join", "joinpath", "with_name", "Path", "glob", "rglob", "iglob", "listdir", "scandir", "walk"}
)
_LIST_FOLDERS = frozenset({"iterdir", "listdir", "scandir", "walk", "copytree", "make_archive"})
_IMPORT = frozenset({"import_module", "__import__", "import_string", "run_module", "resolve_name"})


@dataclass(eq=False)
class Mentions:
    """A string that is put together is given as one text, with `*` for each unknown part."""

    # Where a relative name is tried first.
    folder: str = ""
    texts: list[str] = field(default_factory=list)
    # The texts that are surely paths or parts of one, however they look.
    path_parts: list[str] = field(default_factory=list)
    # The names that it hands to a function that imports.
    imported: list[str] = field(default_factory=list)
    lists_a_folder: bool = False
    reads_subclasses: bool = False
    reads_docstrings: bool = False


def may_mention(text: str) -> bool:
    return "/" in text or "." in text or " " in text


def is_script(path: str, text: str) -> bool:
    return path.endswith((".sh", ".bash", ".R", "Makefile")) or text.startswith("#!")


def without_comments(script: str) -> str:
    return re.sub(r"(?m)^[ \t]*#.*", "", script)


def mentions_in(piece: Piece, folder: str) -> Mentions:
    found = Mentions(folder)
    parent_of = piece.source.outline.parent_of
    for node in piece.walk():
        if isinstance(node, ast.Name | ast.Attribute):
            name = _last_name(node)
            found.lists_a_folder |= name in _LIST_FOLDERS
            found.reads_subclasses |= name == "__subclasses__"
            found.reads_docstrings |= name in ("__doc__", "getdoc")
            continue
        parent = parent_of.get(node)
        if _is_text(node) and not (_is_text(parent) or isinstance(parent, ast.Expr)):
            text = _pattern_of(node)
            if _is_path_part(parent):
                found.path_parts.append(text)
            elif may_mention(text):
                found.texts.append(text)
        elif isinstance(node, ast.List) and node.elts and _is_text(node.elts[0]):
            # It may be a command's words.
            found.texts.append(" ".join(map(_pattern_of, node.elts)))
        elif isinstance(node, ast.Call) and _last_name(node.func) in _IMPORT:
            found.imported.append(_pattern_of(node.args[0]) if node.args else UNKNOWN)
    return found


def _last_name(node: ast.AST) -> str:
    return str(getattr(node, "attr", None) or getattr(node, "id", ""))


def _is_text(node: ast.AST | None) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        return _is_text(node.right) or _is_text(node.left)
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and type(node.value) is str)


def _is_path_part(parent: ast.AST | None) -> bool:
    if isinstance(parent, ast.BinOp):
        return isinstance(parent.op, ast.Div)
    return isinstance(parent, ast.Call) and _last_name(parent.func) in _TAKE_PATHS


def _pattern_of(node: ast.AST) -> str:
    match node:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(_pattern_of, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _pattern_of(left) + _pattern_of(right)
    return UNKNOWN


def with_unknowns(text: str) -> str:
    """With `*` for the placeholders of Jinja, the shell and `format`."""
    return _PLACEHOLDER.sub(UNKNOWN, text)


@functools.lru_cache(maxsize=4096)
def paths_in(text: str) -> list[str]:
    """The words of a command, or a lone name, that may be paths."""
    words = _WORD.findall(with_unknowns(text))
    paths = []
    for before, word in zip(["", *words], words, strict=False):
        if "://" in word or len(word) > 250:
            continue
        # `schema.table` in a query looks like a file too, but files in a command are few.
        is_file_name = _FILE_NAME.fullmatch(word) and (len(words) == 1 or "select" not in text[:2000].lower())
        if "/" in word or before in _BEFORE_PATH or is_file_name:
            paths += word.split(":")
    return list(dict.fromkeys(paths))


def names_something(text: str) -> bool:
    return bool(paths_in(text) or modules_run_in(text) or runs_dbt(text) or "macros." in text)


def modules_run_in(command: str) -> list[str]:
    return _MODULE_OPTION.findall(command) if "python" in command else []


def runs_dbt(text: str) -> bool:
    return "dbt" in text and bool(_DBT_COMMAND.search(with_unknowns(text)))
