"""The modules that get installed along with Airflow and the declared packages, though nothing names them."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.core.import_names import GENERAL_LIBRARIES, import_names, well_known_distribution
from leoflow_compiler.project.dependencies.declared import Declared

# By distribution: its "modules", and what it "requires".
_Table = dict[str, dict[str, list[str]]]


def may_be_brought(module: str, declared: Declared, catalog: Catalog, airflow_version: int) -> bool:
    """Where a package's requirements aren't on record, it may bring any library that is publicly known."""
    table = _table(airflow_version)
    installed = _with_required({"apache-airflow", *declared.available, *_extras(declared)}, table)
    if any(module in _modules_of(name, table) for name in installed):
        return True
    # The catalog has all that Airflow's own packages require.
    unrecorded = installed - table.keys() - catalog.preinstalled
    # A warning is a requirement that was skipped.
    is_complete = not declared.warnings and not unrecorded
    return not is_complete and _is_public(module)


@cache
def _table(airflow_version: int) -> _Table:
    """Written by scripts/generate_brought_modules.py."""
    table: _Table = json.loads(Path(__file__).with_name(f"brought_{airflow_version}.json").read_bytes())
    return table


def _extras(declared: Declared) -> list[str]:
    return [
        f"{one.name}[{extra}]" for one in (*declared.requirements, *declared.others) for extra in one.extras
    ]


def _with_required(names: set[str], table: _Table) -> set[str]:
    found = set(names)
    pending = list(names)
    while pending:
        required = set(table.get(pending.pop(), {}).get("requires", ())) - found
        found |= required
        pending += required
    return found


def _modules_of(name: str, table: _Table) -> set[str]:
    return set(table[name]["modules"]) if name in table else import_names(name)


def _is_public(module: str) -> bool:
    if module in GENERAL_LIBRARIES or well_known_distribution(module):
        return True
    return any(module in entry["modules"] for version in (2, 3) for entry in _table(version).values())
