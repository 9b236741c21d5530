"""Airflow's exception classes, made on demand so that files can raise, catch and subclass them."""

from __future__ import annotations

import builtins
from functools import cache

from leoflow_shim.core.session import session


@cache
def exception_at(path: str) -> type[Exception]:
    symbol = session.catalog.resolve(path) if "." in path else None
    if symbol is None or symbol.kind != "exception":
        found = getattr(builtins, path, None)
        return found if isinstance(found, type) and issubclass(found, BaseException) else Exception  # type: ignore[return-value]
    if symbol.path != path:
        return exception_at(symbol.path)
    ancestors = list(dict.fromkeys(map(exception_at, symbol.bases)))
    parents = [
        kind
        for kind in ancestors
        if not any(other is not kind and issubclass(other, kind) for other in ancestors)
    ]
    module, _, name = path.rpartition(".")
    return type(name, tuple(parents) or (Exception,), {"__module__": module, "_leo_path": path})


def airflow_exception(name: str) -> type[Exception]:
    return exception_at(f"airflow.sdk.exceptions.{name}")
