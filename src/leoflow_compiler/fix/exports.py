"""The names that files take from each other. A task's body may do so, and no artifact would show it."""

from __future__ import annotations

import ast
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable


def module_name(file: str) -> str:
    """The last part of the name under which it is imported."""
    folder, name = os.path.split(file.removesuffix(".py"))
    return os.path.basename(folder) if name == "__init__" else name


def taken_names(sources: Iterable[bytes]) -> dict[str, set[str]]:
    """By the last part of the module's name. Too many is safe: such a name merely keeps its spelling."""
    taken: dict[str, set[str]] = defaultdict(set)
    for data in sources:
        try:
            with warnings.catch_warnings(action="ignore"):
                nodes = list(ast.walk(ast.parse(data)))
        except (SyntaxError, ValueError, RecursionError):
            continue
        aliases = {node.asname or node.name: node.name for node in nodes if isinstance(node, ast.alias)}
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and not (node.module or "").startswith("airflow."):
                names = {alias.name for alias in node.names}
                if "*" in names:
                    names = {one.id for one in nodes if isinstance(one, ast.Name)} - aliases.keys()
                taken[(node.module or "").rpartition(".")[2]] |= names
            elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name | ast.Attribute):
                root, *rest = ast.unparse(node.value).split(".")
                if root in aliases or any(name.startswith(f"{root}.") for name in aliases):
                    path = ".".join([aliases.get(root, root), *rest])
                    if not path.startswith("airflow."):
                        taken[path.rpartition(".")[2]].add(node.attr)
    return taken
