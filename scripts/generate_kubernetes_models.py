"""Prints the fields of the Kubernetes models that make up a pod or a job, from the installed client."""

from __future__ import annotations

import importlib.metadata
import json
import types
import typing
from typing import Any

from kubernetes.client import models
from pydantic import BaseModel, Strict

found: dict[str, dict[str, Any]] = {}


def kind_of(annotation: Any) -> str:
    """A built-in type, a model's name, `list:KIND`, `dict:KIND`, or `any` for what isn't checked."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in (typing.Union, types.UnionType):
        choices = [one for one in arguments if one is not type(None)]
        return kind_of(choices[0]) if len(choices) == 1 else "any"
    if origin is typing.Annotated:
        is_strict = any(isinstance(one, Strict) for one in arguments)
        return arguments[0].__name__ if is_strict and arguments[0] in (str, int, bool) else "any"
    if origin in (list, dict):
        return f"{origin.__name__}:{kind_of(arguments[-1])}"
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        describe(annotation)
        return annotation.__name__
    return "any"


def describe(model: type[BaseModel]) -> None:
    if model.__name__ in found:
        return
    found[model.__name__] = described = {"fields": {}, "required": [], "aliases": {}}
    for name, field in model.model_fields.items():
        described["fields"][name] = kind_of(field.rebuild_annotation())
        if field.is_required():
            described["required"].append(name)
        choices = getattr(field.validation_alias, "choices", [field.validation_alias])
        for alias in choices:
            if alias and alias != name:
                described["aliases"][alias] = name


describe(models.V1Pod)
describe(models.V1Job)
lines = [f"{json.dumps(name)}: {json.dumps(found[name])}" for name in sorted(found)]
print(f'{{"version": "{importlib.metadata.version("kubernetes")}", "models": {{')
print(",\n".join(lines))
print("}}")
