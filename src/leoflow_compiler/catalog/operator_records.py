"""OperatorFacts to and from their stored form, which leaves out whatever is usual."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from leoflow_compiler.catalog.literals import decode, encode
from leoflow_compiler.catalog.storage import Record
from leoflow_shim.core.facts import Attribute, Keeping, OperatorFacts, Parameter, Refusal

BASE_OPERATOR = "airflow.sdk.bases.operator.BaseOperator"
BASE_SENSOR = "airflow.sdk.bases.sensor.BaseSensorOperator"

_SEQUENCES = (
    "computes",
    "template_fields",
    "template_ext",
    "results",
    "possible_results",
    "defers_with",
    "consults",
)
_SCALARS = ("open_ended", "sensor", "poke_only", "skips", "defers")


def to_record(facts: OperatorFacts) -> Record:
    """The bases are not included: the class's entry in its module has them."""
    parameters, keeps = {}, {}
    not_stored, from_setting = [], []
    for name, parameter in facts.parameters.items():
        parameters[name] = _parameter_entry(parameter)
        if name not in facts.attributes:
            not_stored.append(name)
        if parameter.from_setting:
            from_setting.append(name)
        if facts.keeps.get(name) != "same":
            keeps[name] = facts.keeps.get(name)
    record: dict[str, object] = {
        "parameters": parameters,
        "not_stored": not_stored,
        "attributes": _unusual_attributes(facts),
        "from_setting": from_setting,
        "presets": _encoded(facts.presets),
        "forced": _encoded(facts.forced),
        "refusals": [[refusal.exception, *refusal.when] for refusal in facts.refusals],
    }
    for key in (*_SEQUENCES, *_SCALARS):
        record[key] = getattr(facts, key)
    stored = {key: value for key, value in record.items() if value}
    # Written even when empty, which distinguishes this record from one of an older catalog.
    stored["keeps"] = keeps
    return stored


def _unusual_attributes(facts: OperatorFacts) -> Record:
    """Usually an attribute just holds the parameter of the same name."""
    entries = {}
    for name, attribute in sorted(facts.attributes.items()):
        if name not in facts.parameters or attribute != Attribute((name,)):
            entries[name] = [attribute.parameters, attribute.verbatim, encode(attribute.fallback)]
    return entries


def _encoded(values: Mapping[str, object]) -> Record:
    return {name: encode(value) for name, value in values.items()}


def from_record(path: str, bases: tuple[str, ...], record: Record) -> OperatorFacts:
    parameters = {name: _parameter(entry) for name, entry in record.get("parameters", {}).items()}
    for name in record.get("from_setting", ()):
        parameters[name] = replace(parameters[name], from_setting=True)
    not_stored = record.get("not_stored", ())
    attributes = {name: Attribute((name,)) for name in parameters if name not in not_stored}
    for name, (sources, verbatim, fallback) in record.get("attributes", {}).items():
        attributes[name] = Attribute(tuple(sources), verbatim, decode(fallback))
    rest: dict[str, Any] = {key: tuple(record.get(key, ())) for key in _SEQUENCES}
    rest.update({key: record[key] for key in _SCALARS if key in record})
    return OperatorFacts(
        path,
        bases,
        parameters,
        presets={name: decode(value) for name, value in record.get("presets", {}).items()},
        forced={name: decode(value) for name, value in record.get("forced", {}).items()},
        attributes=attributes,
        keeps=_keeps(record),
        refusals=tuple(Refusal(exception, tuple(when)) for exception, *when in record.get("refusals", ())),
        complete="keeps" in record,
        **rest,
    )


def _keeps(record: Record) -> dict[str, Keeping]:
    if "keeps" not in record:
        return {}
    keeps = dict.fromkeys(record.get("parameters", ()), "same") | record["keeps"]
    return {name: how for name, how in keeps.items() if how}


def _parameter_entry(parameter: Parameter) -> object:
    if parameter.required:
        return []
    return [encode(parameter.default)] if parameter.computed is None else parameter.computed


def _parameter(entry: str | list[Any]) -> Parameter:
    if isinstance(entry, str):
        return Parameter(computed=entry)
    return Parameter(default=decode(entry[0])) if entry else Parameter(required=True)
