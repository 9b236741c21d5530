"""Providers' functions and classes that build tasks, and so need their module under `real_imports`."""

from __future__ import annotations

from leoflow_shim.core.session import session


def helper_module(path: str) -> str | None:
    """The provider's module that defines this group class, or this function that may build tasks."""
    symbol = session.catalog.resolve(path) if path.startswith("airflow.providers.") else None
    if symbol is None:
        return None
    module = symbol.path.rpartition(".")[0]
    is_group = any(base.endswith(".TaskGroup") for base in symbol.bases)
    if is_group or (symbol.kind == "function" and _only_uses_operators(module)):
        return module
    return None


def _only_uses_operators(module: str) -> bool:
    """A module that defines operators imports others as their bases, and its functions serve running them."""
    imports_one = False
    for name in session.catalog.names(module):
        symbol = session.catalog.resolve(f"{module}.{name}")
        if symbol is None or symbol.kind != "operator" or not symbol.path.startswith("airflow.providers."):
            continue
        if symbol.path != f"{module}.{name}":
            imports_one = True
        elif not name.startswith("_"):
            return False
    return imports_one


def help_for(module: str) -> str:
    return f"list `{module}` under `real_imports:` in leoflow.yaml, and run `leoflow sync`"
