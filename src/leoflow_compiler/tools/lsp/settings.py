"""Adds to the text of a leoflow.yaml, and keeps its comments and layout."""

from __future__ import annotations

import re
import sys
from typing import Any

import yaml

from leoflow_shim.core.problems import Setting

_REST_OF_LINE = re.compile(r"[^\r\n]*")


def with_setting(source: str, setting: Setting, newline: str) -> str | None:
    """None unless the new text reads as the old one plus the setting. No value is ever replaced."""
    try:
        expected = _merged(yaml.safe_load(source), setting)
        new = _added(source, yaml.compose(source, yaml.SafeLoader), setting, newline)
        return new if yaml.safe_load(new) == expected else None
    except (yaml.YAMLError, ValueError):
        return None


def _merged(old: Any, setting: Setting) -> Any:
    if setting.keys and isinstance(old, dict | None):
        old, first = old or {}, setting.keys[0]
        return old | {first: _merged(old.get(first), _inner(setting))}
    if not setting.keys and old is None:
        return [setting.value] if setting.is_item else setting.value
    if not setting.keys and setting.is_item and isinstance(old, list) and setting.value not in old:
        return [*old, setting.value]
    raise ValueError("it already has a value")


def _added(source: str, root: yaml.Node | None, setting: Setting, newline: str) -> str:
    node = root
    while isinstance(node, yaml.MappingNode) and setting.keys:
        values = [value for key, value in node.value if key.value == setting.keys[0]]
        if not values:
            break
        node, setting = values[-1], _inner(setting)
    is_flow = isinstance(node, yaml.CollectionNode) and node.flow_style
    if node is None or (node is root and not is_flow):
        ending = newline if source.lstrip("\ufeff") and not source.endswith(newline) else ""
        return source + ending + newline.join(_lines(setting)) + newline
    start, end = node.start_mark.index, node.end_mark.index
    if isinstance(node, yaml.ScalarNode):
        # The key has nothing after it, or `null`.
        return source[:start] + ("" if node.value else " ") + _flow(_merged(None, setting)) + source[end:]
    if is_flow:
        item = _flow(_merged(None, setting))[1:-1]
        place = _last_child(node).end_mark.index if node.value else start + 1
        return source[:place] + (", " if node.value else "") + item + source[place:]
    indent = " " * node.start_mark.column
    place = _end_of_block(source, node)
    return source[:place] + "".join(newline + indent + line for line in _lines(setting)) + source[place:]


def _end_of_block(source: str, node: yaml.Node) -> int:
    """The end of its last line, past any comment there."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = _last_child(node)
    rest = _REST_OF_LINE.match(source, len(source[: node.end_mark.index].rstrip()))
    assert rest
    return rest.end()


def _last_child(node: yaml.Node) -> yaml.Node:
    last: yaml.Node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return last


def _inner(setting: Setting) -> Setting:
    return setting._replace(keys=setting.keys[1:])


def _lines(setting: Setting) -> list[str]:
    if not setting.keys:
        return [f"- {_flow(setting.value)}"]
    key, inner = _flow(setting.keys[0]), _inner(setting)
    if not inner.keys:
        return [f"{key}: {_flow(_merged(None, inner))}"]
    return [f"{key}:", *(f"  {line}" for line in _lines(inner))]


def _flow(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, width=sys.maxsize, allow_unicode=True)[1:-2]
