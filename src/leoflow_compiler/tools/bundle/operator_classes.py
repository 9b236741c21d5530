"""What the loader needs to stand in for each operator's class."""

from __future__ import annotations

import functools
import json
from pathlib import Path
from typing import Any

from leoflow_artifact.bundled import STANDARD, OperatorClass, class_key
from leoflow_artifact.model import Dag
from leoflow_artifact.values import Encoder, Json, Unencodable
from leoflow_compiler.catalog import Catalog
from leoflow_compiler.catalog.operator_records import BASE_OPERATOR, BASE_SENSOR
from leoflow_shim.core.facts import OperatorFacts

_SHOWN = ("ui_color", "ui_fgcolor", "custom_operator_name", "template_fields_renderers")
_SKIPPING = "airflow.sdk.bases.skipmixin.SkipMixin"


def classes_of(dag: Dag, catalog: Catalog) -> dict[str, OperatorClass]:
    classes = {}
    for task in dag.tasks:
        key = class_key(task)
        if key in classes:
            continue
        if task.decorator == "asset":
            facts = catalog.operator(f"{STANDARD}operators.python.PythonOperator")
        elif task.decorator:
            facts = catalog.decorator(task.decorator.removeprefix("task").removeprefix(".") or "python")
        else:
            facts = catalog.operator(key)
        if facts is None:
            base = BASE_SENSOR if task.mode else BASE_OPERATOR
            classes[key] = OperatorClass(base=base, path=key, attributes={}, fields={}, links={})
        else:
            classes[key] = _described(facts, catalog)
        if task.decorator == "asset":
            classes[key]["path"] = "airflow.sdk.definitions.asset.decorators._AssetMainOperator"
    return classes


def _described(facts: OperatorFacts, catalog: Catalog) -> OperatorClass:
    lineage = (facts.path, *facts.bases)
    light = [path for path in lineage if path.startswith(STANDARD) and ".decorators." not in path]
    light = [path for path in light if catalog.operator(path)]
    base = light[0] if light else BASE_SENSOR if facts.sensor else BASE_OPERATOR
    attributes: dict[str, Json] = {}
    for path in reversed(lineage):
        symbol = catalog.resolve(path)
        if symbol and isinstance(symbol.value, dict) and not path.startswith("airflow.sdk."):
            attributes |= {name: _encoded(symbol.value[name]) for name in _SHOWN if name in symbol.value}
    attributes |= {"template_fields": list(facts.template_fields), "template_ext": list(facts.template_ext)}
    if _SKIPPING in lineage:
        attributes["_can_skip_downstream"] = True
    fields = {}
    for name in facts.template_fields:
        how = facts.attributes.get(name)
        if not (how and how.verbatim and how.parameters):
            continue
        parameter = facts.parameters.get(how.parameters[0])
        if parameter and parameter.computed is None:
            default = how.fallback if parameter.default is None else parameter.default
            fields[name] = (how.parameters[0], _encoded(default))
    looks = _looks().get(facts.path, {})
    attributes |= looks.get("attributes", {})
    return OperatorClass(
        base=base, path=facts.path, attributes=attributes, fields=fields, links=looks.get("links", {})
    )


@functools.cache
def _looks() -> dict[str, Any]:
    """What the UI shows of providers' operators and the catalog lacks, such as their extra links."""
    return dict(json.loads(Path(__file__).with_name("looks.json").read_bytes()))


def _encoded(value: object) -> Json:
    try:
        return Encoder().encode(value)
    except Unencodable:
        return None
