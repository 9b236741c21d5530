"""What the schema finds wrong with a leoflow.yaml, in its author's terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from jsonschema_rs import ValidationError, ValidationErrorKind

from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.core.schema import followed, load_schema, validator
from leoflow_compiler.project.config.located_yaml import LocatedYaml
from leoflow_compiler.project.config.model import mistake, pointer
from leoflow_shim.core.suggest import did_you_mean

_TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a mapping",
    "string": "text",
}


def schema_mistakes(document: LocatedYaml, settings: Any) -> Iterator[Diagnostic]:
    for error in validator("leoflow").iter_errors(settings):
        path = [str(step) for step in error.instance_path]
        yield from _explain(error, path, document)


def _explain(error: ValidationError, path: list[str], document: LocatedYaml) -> Iterator[Diagnostic]:
    schema = _schema_at(path)
    kind = error.kind
    name = f"`{'.'.join(path)}`" if path else "the file"
    span = document.value_spans[pointer(path)]
    about = schema.get("description", "see docs/configuration.md")
    if isinstance(kind, ValidationErrorKind.AdditionalProperties):
        known = [key for key, value in schema["properties"].items() if "not" not in value]
        for key in kind.unexpected:
            message = f"unknown key `{key}`" + (f" under {name}" if path else "")
            help = did_you_mean(key, known, f"the keys are {', '.join(known)}")
            yield mistake(document.key_spans[pointer([*path, key])], message, help)
    elif isinstance(kind, ValidationErrorKind.PropertyNames):
        key = str(kind.error.instance)
        yield mistake(document.key_spans[pointer([*path, key])], f"`{key}` can't be a key of {name}", about)
    elif isinstance(kind, ValidationErrorKind.Not):
        yield mistake(document.key_spans[pointer(path)], f"{name} is not supported", about)
    elif isinstance(kind, ValidationErrorKind.Enum):
        choices = [str(choice) for choice in schema["enum"]]
        help = did_you_mean(str(error.instance), choices, f"use one of {', '.join(choices)}")
        yield mistake(span, f"`{error.instance}` is not a choice for `{path[0]}`", help)
    elif isinstance(kind, ValidationErrorKind.Type):
        expected = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
        yield mistake(span, f"{name} must be {_TYPE_NAMES[expected]}", about)
    elif isinstance(kind, ValidationErrorKind.Required):
        missing = schema["properties"][kind.property]["description"]
        yield mistake(span, f"{name} lacks the key `{kind.property}`", missing)
    else:
        yield mistake(span, f"{name} is invalid: {error.message}", about)


def _schema_at(path: Sequence[str]) -> dict[str, Any]:
    """The schema of the value at this path, with the nearest description."""
    schema = load_schema("leoflow")
    for step in path:
        inner = (
            schema.get("properties", {}).get(step) or schema.get("items") or schema["additionalProperties"]
        )
        schema = {"description": schema["description"], **followed(inner, "leoflow")}
    return schema
