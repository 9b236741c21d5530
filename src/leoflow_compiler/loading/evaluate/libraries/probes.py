"""Answers for a library that asks what a class or a task has, as generators do to find their own hooks."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from leoflow_compiler.loading.evaluate.libraries.provider_methods import add_method
from leoflow_shim.api.catalog_operator import uncatalogued_class
from leoflow_shim.api.operator import BaseOperator
from leoflow_shim.core.session import session
from leoflow_shim.guards.foreign import Foreign

_MISSING = object()


def _lacks(owner: Any, name: Any) -> bool:
    """Whether it is an operator in which the catalog shows no such attribute."""
    kind: Any = owner if isinstance(owner, type) else type(owner)
    if not isinstance(name, str) or not issubclass(kind, BaseOperator) or kind._leo_facts is None:
        return False
    if any(name in vars(holder) for holder in (owner, *kind.__mro__)):
        return False
    symbol = session.catalog.resolve(kind._leo_path)
    if symbol and isinstance(symbol.value, dict) and name in symbol.value:
        return False
    # The catalog doesn't list methods, so the runner must check the outcome against the source.
    session.changed_process = True
    return not add_method(kind, name)


def _getattr(guarded: Any, owner: Any, name: Any, default: Any = _MISSING) -> Any:
    if default is _MISSING:
        return guarded(owner, name)
    return default if _lacks(owner, name) else guarded(owner, name, default)


def _hasattr(guarded: Any, owner: Any, name: Any) -> Any:
    if isinstance(owner, Foreign) and (symbol := session.catalog.resolve(owner._leo.text)):
        if symbol.kind == "function":
            return hasattr(_hasattr, name)
        if name == "notify" and symbol.kind == "class":
            return any(base.endswith(".BaseNotifier") for base in symbol.bases)
    return not _lacks(owner, name) and guarded(owner, name)


def _issubclass(guarded: Any, kind: Any, parents: Any) -> Any:
    if isinstance(kind, Foreign):
        # Its ancestors are unknown, so here too the runner must check.
        kind, session.changed_process = uncatalogued_class(kind._leo.text), True
    return guarded(kind, parents)


SPECIAL: dict[str, Callable[..., Any]] = {
    "builtins.getattr": _getattr,
    "builtins.hasattr": _hasattr,
    "builtins.issubclass": _issubclass,
}
