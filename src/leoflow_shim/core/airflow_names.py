"""The names that a DAG file can reach in real Airflow, from `scripts/generate_airflow_names.py`."""

from __future__ import annotations

import json
from pathlib import Path

from leoflow_shim.core.session import session

_NAMES = {
    version: json.loads(Path(__file__).with_name(f"airflow{version}_names.json").read_bytes())
    for version in (2, 3)
}
_NEW = {
    kind: set(names.split()) - set(_NAMES[2]["members"][kind].split())
    for kind, names in _NAMES[3]["members"].items()
}
# The members that Airflow 3 added to any of the classes.
NEW_MEMBERS: frozenset[str] = frozenset().union(*_NEW.values())


def _versions() -> list[int]:
    """`fix` loads a file that is partly rewritten, and so may use the names of both."""
    if session.airflow_version == 2 and not session.airflow2_rules:
        return [2, 3]
    return [session.airflow_version]


def is_listed(kind: str) -> bool:
    return kind in _NAMES[3]["members"]


def is_new(kind: str, name: str) -> bool:
    return name in _NEW[kind]


def has_member(kind: str, name: str) -> bool:
    return any(name in _NAMES[version]["members"][kind].split() for version in _versions())


def imported_submodules() -> set[str]:
    """Those of the standard library that Airflow has imported by the time it loads a file."""
    found: set[str] = set()
    for version in _versions():
        found.update(_NAMES[version]["submodules"].split())
    return found
