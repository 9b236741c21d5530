"""What the names that code imports from Airflow stand for, under any of their spellings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from leoflow_compiler.analysis.held_values import Held

if TYPE_CHECKING:
    from leoflow_compiler.catalog import Catalog

_GIVE_A_CONNECTION = (".get_connection", ".Connection.get", ".Connection.get_connection_from_secrets")


def defining_path(dotted: str, catalog: Catalog) -> str:
    symbol = catalog.resolve(dotted)
    return symbol.path if symbol else dotted


def object_named(held: Held, catalog: Catalog) -> str | None:
    """The context's key for such an object, or `Connection`."""
    if held.kind == "value":
        return held.name
    if held.name.endswith(_GIVE_A_CONNECTION):
        return "Connection"
    if defining_path(held.name, catalog) == "airflow.sdk.definitions.dag.DAG":
        return "dag"
    return None
