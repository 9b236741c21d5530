"""The methods of operators, which the catalog doesn't list and a provider's helpers ask for."""

from __future__ import annotations

import ast
import functools
import os
from typing import Any, NoReturn

from leoflow_shim.core.session import session
from leoflow_shim.guards.provider_helpers import help_for
from leoflow_shim.symbolic.files import disk

# Those in which a provider's module under `real_imports` is installed.
folders: list[str] = []


def add_method(kind: type, name: str) -> bool:
    """If the source of an ancestor defines the method, gives that ancestor a stand-in for it."""
    for ancestor in kind.__mro__:
        facts = vars(ancestor).get("_leo_facts")
        if facts is None:
            continue
        module, _, class_name = facts.path.rpartition(".")
        if name in _methods_in(module).get(class_name, ()):
            setattr(ancestor, name, functools.partial(_refuse_call, module, f"{class_name}.{name}"))
            return True
    return False


@functools.cache
def _methods_in(module: str) -> dict[str, set[str]]:
    """By class. A decorated one is left out, since it may be a property."""
    methods: dict[str, set[str]] = {}
    for folder in folders:
        file = os.path.join(folder, *module.split(".")) + ".py"
        if not os.path.isfile(file):
            continue
        disk.library_files.add(("read", file))
        with open(file, "rb") as stream:
            tree = ast.parse(stream.read())
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                functions = [member for member in node.body if isinstance(member, ast.FunctionDef)]
                methods[node.name] = {one.name for one in functions if not one.decorator_list}
        break
    return methods


def _refuse_call(module: str, method: str, /, *args: Any, **kwargs: Any) -> NoReturn:
    message = f"`{method}` is called as the DAG is built, and it isn't imported when compiling"
    session.stop("opaque-structure", message, help_for(module))
