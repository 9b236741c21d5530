"""The strings, in values and in code, that may name files of the project."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from leoflow_compiler.loading.code.pieces import Piece

# Without a folder, a name counts only by its ending, since `schema.table` looks the same.
_ENDINGS = (
    "sql|hql|sh|py|csv|tsv|json|jsonl|ya?ml|toml|ini|cfg|conf|txt|xml|html|md|j2|jinja2?|tpl|tmpl|ipynb"
    "|parquet|avro|avsc|xlsx?|graphql|geojson|pkl|R"
)
_FILE_ENDING = re.compile(rf"\.({_ENDINGS})$")
_LITERAL = re.compile(r"""(?<=['"])[^'"\\\n]+(?=['"])""")
_STRING = re.compile(r"""(['"])((?:\\.|(?!\1)[^\\\n])*)\1""")
_JOINS_PATHS = re.compile(r" / |path\.join\(|Path\(")
_FOLDER = re.compile(r"[\w./-]{1,100}")


def may_name_file(text: str) -> bool:
    return "/" in text or has_file_ending(text)


def has_file_ending(text: str) -> bool:
    return len(text) < 250 and bool(_FILE_ENDING.search(text))


def names_in_expression(text: str) -> list[str]:
    return [literal for literal in _LITERAL.findall(text) if may_name_file(literal)]


def texts_in_expression(text: str) -> list[str]:
    """Its literals. A bare word counts as a path where it is joined to one."""
    texts = [literal[2].replace("\\n", "\n") for literal in _STRING.finditer(text)]
    if _JOINS_PATHS.search(text):
        texts += [f"./{one}" for one in texts if _FOLDER.fullmatch(one)]
    return texts


class WrittenNames(NamedTuple):
    """What a piece's literals may contribute to a path."""

    files: list[str]
    # As `.sql` in `f"{table}.sql"`.
    endings: list[str]
    folders: list[str]


def names_written_in(piece: Piece) -> WrittenNames:
    found = WrittenNames([], [], [])
    outline = piece.source.outline
    for node in piece.walk():
        if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            continue
        parent = outline.parent_of.get(node)
        is_in_f_string = isinstance(parent, ast.JoinedStr)
        if has_file_ending(node.value):
            is_appended = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add)
            ending = re.split(r"[}*]|%s", node.value)[-1]
            if "/" not in ending and (ending != node.value or is_in_f_string or is_appended):
                found.endings.append(ending)
            found.files.append(node.value)
        elif _FOLDER.fullmatch(node.value) and (is_in_f_string or isinstance(parent, ast.BinOp | ast.Call)):
            found.folders.append(node.value.strip("/"))
    return found
