"""The JSON Schemas that ship with the package."""

from __future__ import annotations

import json
import os
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import jsonschema_rs


@cache
def load_schema(name: str) -> dict[str, Any]:
    with open(os.path.join(os.path.dirname(__file__), "schemas", f"{name}.schema.json"), "rb") as file:
        return dict(json.load(file))


def followed(part: dict[str, Any], name: str) -> dict[str, Any]:
    """What a part of the schema refers to, or else the part itself."""
    if "$ref" not in part:
        return part
    target = load_schema(name)
    for step in part["$ref"].split("/")[1:]:
        target = target[step]
    return target


@cache
def validator(name: str) -> jsonschema_rs.Draft202012Validator:
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(load_schema(name))
