"""Answers `dbt ls --output json` from a manifest."""

from __future__ import annotations

import json
from collections.abc import Sequence

from leoflow_compiler.loading.dbt.project import DbtProject

_USUAL_KEYS = (
    *("alias", "name", "package_name", "depends_on", "tags", "config"),
    *("resource_type", "source_name", "original_file_path", "unique_id"),
)
_NOT_LISTED = ("analysis", "operation")


def dbt_ls(command: Sequence[str], project: DbtProject) -> str:
    """Raises UnknownSelection."""
    options: dict[str, list[str]] = {}
    values: list[str] = []
    for word in command:
        if word.startswith("--"):
            values = options.setdefault(word, [])
        else:
            values.append(word)
    selector = "".join(options.get("--selector", ()))
    chosen = project.selection.select(options.get("--select", ()), options.get("--exclude", ()), selector)
    keys = options.get("--output-keys", _USUAL_KEYS)
    lines = []
    for unique_id in sorted(chosen):
        node = project.nodes[unique_id]
        if node["resource_type"] not in _NOT_LISTED:
            lines.append(json.dumps({key: value for key, value in node.items() if key in keys}))
    return "\n".join(lines)
