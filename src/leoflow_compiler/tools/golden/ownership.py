"""Distinguishes an artifact, which `compile` may replace, from a file of the user's."""

from __future__ import annotations

import json
import os
import re

_VERSION = re.compile(r"\d+\.\d+")
_CONFLICT_MARKER = re.compile(rb"^(<{7}|\|{7}|={7}|>{7}).*\n", re.MULTILINE)
# How every artifact begins, in both formats.
_OPENING = re.compile(rb'\{\s*"schema_version": "\d+\.\d+",\s*"dag_id": "')


def may_replace(path: str) -> bool:
    """Whether nothing would be lost that compiling can't make again."""
    if not os.path.lexists(path):
        return True
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        data = file.read()
    # Scripts make an empty file to reserve a temporary name.
    if not data.strip():
        return True
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        # Compiling again is how one repairs an artifact that is cut short or has a merge conflict.
        return _OPENING.match(_CONFLICT_MARKER.sub(b"", data)) is not None
    return _is_artifact(document)


def _is_artifact(document: object) -> bool:
    match document:
        case {"schema_version": str(version), "dag_id": str(), "tasks": list()}:
            return _VERSION.fullmatch(version) is not None
    return False
