"""The schemas of params."""

from __future__ import annotations

from typing import Any

from leoflow_shim.api.params import NOTSET, InheritedParam, ParamsDict
from leoflow_shim.api.validation.shapes import is_checked
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import holds_runtime


def check_names(params: ParamsDict, place: Place) -> None:
    for name, param in params.items():
        if isinstance(name, str):
            continue
        if str(name) in params:
            message = f"dag.json can't tell the params {name!r} and {str(name)!r} apart"
            session.error("unsupported-value", message, "rename one of them", place, argument="params")
        elif not isinstance(param, InheritedParam):
            message = f"the name of the param {name!r} isn't text, so no trigger's `conf` can set it"
            session.warn("breaks-when-run", message, "put it in quotes", place, argument="params")


def check_schemas(params: ParamsDict, place: Place) -> None:
    """Airflow validates each default as it serializes. It forgives a wrong default, but no wrong schema."""
    for name, param in params.items():
        if isinstance(param, InheritedParam) or param.value is NOTSET or not is_checked("schema"):
            continue
        if problem := _problem(param.schema):
            message = f"Airflow can't store this DAG: the param `{name}` has an invalid schema: {problem}"
            help = 'use the words of JSON Schema, as in `type="integer"` or `type=["string", "null"]`'
            session.error("invalid-argument", message, help, place, argument="params")


def _problem(schema: Any) -> str | None:
    if holds_runtime(schema) or schema == {}:
        return None
    if not isinstance(schema, dict):
        return "it isn't a dict"
    import jsonschema

    try:
        jsonschema.validators.validator_for(schema).check_schema(schema)
    except jsonschema.SchemaError as error:
        return error.message
    return None
