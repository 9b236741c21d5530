"""The settings that the control plane's CLI hands to its parser, with its defaults filled in."""

from __future__ import annotations

import json
from collections.abc import Collection
from typing import Any

from leoflow_compiler.core.diagnostics import Span, UsageError
from leoflow_compiler.project.config.located_yaml import KeyPath, LocatedYaml
from leoflow_compiler.project.config.model import RESOLVED_CONFIG_VARIABLE, pointer


def lay_over(document: LocatedYaml, resolved: str, known: Collection[str]) -> None:
    """That CLI has judged the keys, and a newer one has more, so only the `known` ones are kept."""
    try:
        settings = json.loads(resolved, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{RESOLVED_CONFIG_VARIABLE} is not JSON: {error}") from None
    if not isinstance(settings, dict):
        raise UsageError(f"{RESOLVED_CONFIG_VARIABLE} must be a JSON object")
    written = document.value if isinstance(document.value, dict) else {}
    # Go writes a `dag_id` that is missing as the empty text.
    given = {key: value for key, value in settings.items() if value not in (None, "")}
    document.value = {key: value for key, value in (written | given).items() if key in known}
    _locate(document.value, (), document)


def _locate(value: Any, path: KeyPath, document: LocatedYaml) -> None:
    """What the file doesn't hold is reported at its start."""
    for spans in (document.value_spans, document.key_spans):
        spans.setdefault(pointer(path), Span(document.file))
    inside = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, item in inside:
        _locate(item, (*path, step), document)
