"""Adds to the text of a leoflow.yaml, and keeps its comments and layout."""

from __future__ import annotations

import sys
from typing import Any

import yaml


def with_settings(source: str, addition: dict[str, Any], newline: str) -> str | None:
    """Mappings are merged and lists extended. None unless the new text reads as exactly that."""
    try:
        root = yaml.compose(source, yaml.SafeLoader)
        if root is None:
            ending = newline if source and not source.endswith("\n") else ""
            new = source + ending + _block(addition, "", newline)
        else:
            new = _added(source, root, addition, newline)
        expected = _merged(yaml.safe_load(source), addition)
        return new if new != source and yaml.safe_load(new) == expected else None
    except (yaml.YAMLError, ValueError):
        return None


def _added(source: str, node: yaml.Node, addition: Any, newline: str) -> str:
    start, indent = node.start_mark.index, " " * node.start_mark.column
    if isinstance(node, yaml.MappingNode) and isinstance(addition, dict):
        for key, value in node.value:
            if key.value in addition:
                return _added(source, value, addition[key.value], newline)
    if not isinstance(node, yaml.CollectionNode):
        # Only a key with no value can take it.
        return source if node.value else f"{source[:start]} {_flow(addition)}{source[start:]}"
    if node.flow_style:
        inserted = _flow(addition)[1:-1] + (", " if node.value else "")
        return source[: start + 1] + inserted + source[start + 1 :]
    if not indent and isinstance(node, yaml.MappingNode):
        return source + ("" if source.endswith("\n") else newline) + _block(addition, "", newline)
    return source[:start] + _block(addition, indent, newline) + source[start:]


def _flow(value: Any) -> str:
    return yaml.safe_dump(value, default_flow_style=True, width=sys.maxsize, allow_unicode=True).strip()


def _block(value: Any, indent: str, newline: str) -> str:
    lines = yaml.safe_dump(value, width=sys.maxsize, allow_unicode=True)
    return lines.replace("\n", newline + indent)


def _merged(old: Any, addition: Any) -> Any:
    if isinstance(old, dict) and isinstance(addition, dict):
        return old | {key: _merged(old.get(key), value) for key, value in addition.items()}
    if isinstance(old, list) and isinstance(addition, list):
        return addition + old
    return addition
