"""Finds operator classes by a word or a name, and describes them for a reader."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.airflow2 import table
from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.project.dependencies.connectors import short_name
from leoflow_shim.core.facts import OperatorFacts, Parameter


class CatalogEntry(NamedTuple):
    facts: OperatorFacts
    # None for a class of Airflow itself.
    provider: str | None

    @property
    def name(self) -> str:
        return self.facts.path.rpartition(".")[2]


@dataclass(frozen=True)
class Miss:
    message: str
    help: str
    # The classes that `help` names.
    suggestions: Sequence[str] = ()


def search(catalog: Catalog, words: Sequence[str]) -> list[CatalogEntry]:
    """The classes whose path, package or connection types hold every word; matches in the name come first."""
    wanted = [word.casefold() for word in words]

    def matches(entry: CatalogEntry) -> bool:
        package = catalog.packages.get(entry.provider or "")
        text = " ".join([entry.facts.path, *((package.name, *package.connection_types) if package else ())])
        return all(word in text.casefold() for word in wanted)

    def rank(entry: CatalogEntry) -> tuple[int, str]:
        return -sum(word in entry.name.casefold() for word in wanted), entry.facts.path

    return sorted(filter(matches, _public(catalog)), key=rank)


def find(catalog: Catalog, name: str) -> list[CatalogEntry]:
    """By any path that imports the class, or by its bare name, which several may share."""
    if "." not in name:
        return [entry for entry in _public(catalog) if entry.name.casefold() == name.casefold()]
    symbol = catalog.resolve(name)
    facts = catalog.operator(symbol.path) if symbol else None
    return [CatalogEntry(facts, catalog.package_of(facts.path))] if facts else []


def explain_miss(catalog: Catalog, name: str) -> Miss:
    last = name.rpartition(".")[2]
    if last in table.GONE:
        return Miss(f"Airflow 3 has no {last}", f"use {table.GONE[last]}")
    if successors := _successors(catalog, name):
        return Miss(f"`{name}` is a name from Airflow 2", f"use {_either(successors)}", successors)
    if symbol := catalog.resolve(name):
        help = "the catalog describes operators and sensors; `leoflow catalog search WORD` lists them"
        return Miss(f"`{symbol.path}` exists, but is no operator", help)
    message = f"the catalog has no operator `{name}`"
    for wanted, more in ((last, ""), (last.replace("Async", ""), " with `deferrable=True`")):
        if homes := [entry.facts.path for entry in find(catalog, wanted)]:
            return Miss(message, f"use {_either(homes)}{more}", homes)
    names = {entry.name.casefold(): entry.name for entry in _public(catalog)}
    if nearest := [names[match] for match in difflib.get_close_matches(last.casefold(), names, cutoff=0.75)]:
        return Miss(message, f"did you mean {_either(nearest)}?", nearest)
    return Miss(message, "if a package of yours has it, add that with `leoflow catalog build`")


def describe(catalog: Catalog, entry: CatalogEntry) -> dict[str, object]:
    """As JSON. A default is Python source, since it need not be a JSON value."""
    facts, package = entry.facts, catalog.packages.get(entry.provider or "")
    arguments = {
        **facts.parameters,
        **{name: Parameter(default=value) for name, value in facts.presets.items()},
    }
    return {
        **summarize(entry),
        "version": package.version if package else catalog.airflow_version,
        "preinstalled": package is None or package.name in catalog.preinstalled,
        "connection_types": list(package.connection_types if package else ()),
        "defers": facts.defers,
        "arguments": [
            {
                "name": name,
                "required": parameter.required,
                "default": None if parameter.required else parameter.computed or repr(parameter.default),
            }
            for name, parameter in sorted(arguments.items(), key=lambda item: not item[1].required)
        ],
        "takes_any_keyword": facts.open_ended,
        "templated_fields": templated_arguments(facts),
        "template_extensions": list(facts.template_ext),
    }


def summarize(entry: CatalogEntry) -> dict[str, object]:
    return {
        "name": entry.name,
        "path": entry.facts.path,
        "import": f"from {entry.facts.path.rpartition('.')[0]} import {entry.name}",
        "kind": "sensor" if entry.facts.sensor else "operator",
        "provider": entry.provider,
        "connector": short_name(entry.provider or ""),
    }


def templated_arguments(facts: OperatorFacts) -> list[str]:
    """By the names that an author gives, as a few are stored under another."""
    names = (
        name
        for field in facts.template_fields
        for name in (facts.attributes[field].parameters if field in facts.attributes else ()) or (field,)
    )
    return list(dict.fromkeys(names))


def _public(catalog: Catalog) -> Iterator[CatalogEntry]:
    for facts in catalog.operators():
        if not facts.path.rpartition(".")[2].startswith("_"):
            yield CatalogEntry(facts, catalog.package_of(facts.path))


def _successors(catalog: Catalog, name: str) -> list[str]:
    old_paths = [name] if "." in name else [old for old in table.NAMES if old.endswith(f".{name}")]
    moves = filter(None, map(airflow2.move_of, old_paths))
    return sorted({entry.facts.path for move in moves for entry in find(catalog, move.to)})


def _either(names: Sequence[str]) -> str:
    return " or ".join(f"`{name}`" for name in names)
