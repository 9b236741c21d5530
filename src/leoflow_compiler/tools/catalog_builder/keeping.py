"""What a constructor keeps of each argument: the author's own object, or a copy."""

from __future__ import annotations

from collections.abc import Iterable

from leoflow_compiler.tools.catalog_builder.constructor import Construction
from leoflow_compiler.tools.catalog_builder.flows import Flow, Given, Mixed, sources
from leoflow_shim.core.facts import Keeping


def keeps(construction: Construction, parameters: Iterable[str]) -> dict[str, Keeping]:
    """A parameter is listed only if all the attributes that it reaches keep it in the same way."""
    ways: dict[str, set[Keeping | None]] = {name: set() for name in parameters}
    for flow in construction.attributes.values():
        for name in sources(flow) & ways.keys():
            ways[name].add(_keeping(flow))
    found: dict[str, Keeping] = {}
    for name, seen in ways.items():
        if name in construction.modified:
            found[name] = "modified"
        elif len(seen) == 1 and name not in construction.reworked and (way := seen.pop()):
            found[name] = way
    return found


def _keeping(flow: Flow) -> Keeping | None:
    if isinstance(flow, Given):
        return "nonempty" if flow.replaces_empty else "same"
    return flow.copied if isinstance(flow, Mixed) else None
