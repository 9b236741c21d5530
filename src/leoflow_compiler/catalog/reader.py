"""Answers from the generated catalog, parsing only the entries that are asked for."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from leoflow_compiler.catalog.literals import decode
from leoflow_compiler.catalog.operator_records import BASE_OPERATOR, from_record
from leoflow_compiler.catalog.packages import (
    AIRFLOW_ITSELF,
    PROVIDERS,
    Package,
    prefixes_of,
    provider_named_by,
)
from leoflow_compiler.catalog.storage import FORMAT, INDEX, PackageFile, Record, methods_key, operator_key
from leoflow_compiler.core.import_names import GENERAL_LIBRARIES, import_names
from leoflow_shim.core.facts import OperatorFacts, Symbol

SHIPPED = Path(__file__).parent / "data"
_WITHOUT_METHODS = ("abc.ABC", "typing.Generic", "typing.Protocol")


class Catalog:
    """Implements the shim's `Lookup`. Answers are shared: copy a list or dict before changing it."""

    def __init__(self, project_catalog: Path | None = None) -> None:
        self.project_folder = project_catalog
        self._folders = (SHIPPED,) if project_catalog is None else (SHIPPED, project_catalog)
        self._files: dict[str, PackageFile] = {}
        self._symbols: dict[str, Symbol | None] = {}
        self._operators: dict[str, OperatorFacts | None] = {}

    @cached_property
    def packages(self) -> Mapping[str, Package]:
        return {
            name: Package(
                name,
                entry["version"],
                tuple(entry.get("prefixes", ())),
                tuple(entry.get("connection_types", ())),
                tuple(entry.get("requires", ())),
                entry.get("decorators", {}),
            )
            for name, entry in self._entries.items()
        }

    @property
    def airflow_version(self) -> str:
        return str(self._entries["apache-airflow-core"]["version"])

    @cached_property
    def preinstalled(self) -> frozenset[str]:
        """The distributions that a plain install of Airflow brings, Airflow's own included."""
        return frozenset(self._entries["apache-airflow"]["preinstalled"])

    @cached_property
    def extras(self) -> Mapping[str, tuple[str, ...]]:
        return {extra: tuple(names) for extra, names in self._entries["apache-airflow"]["extras"].items()}

    def package_of(self, dotted: str) -> str | None:
        """The provider or operator package that holds a path; None for Airflow itself and for strangers."""
        owner = self._owner(dotted)
        if owner is None:
            return provider_named_by(dotted, self._namespaces)
        return None if owner in AIRFLOW_ITSELF else owner

    def is_required(self, module: str) -> bool:
        return module in self._required_modules

    def builds_no_tasks(self, module: str) -> bool:
        return self.is_required(module) or module in GENERAL_LIBRARIES

    @cached_property
    def _required_modules(self) -> set[str]:
        distributions = {name for package in self.packages.values() for name in package.requires}
        return {module for name in distributions for module in import_names(name)}

    def covers(self, dotted: str) -> bool:
        return dotted in self._namespaces or self._owner(dotted) is not None

    def lacks(self, dotted: str) -> bool:
        return False

    def has_module(self, dotted: str) -> bool:
        """Whether `import dotted` works, which `resolve` can't tell where a name hides a submodule."""
        return dotted in self._namespaces or self._record(dotted, dotted) is not None

    def resolve(self, dotted: str) -> Symbol | None:
        if dotted not in self._symbols:
            # Also ends a circle of re-exports between packages of mismatched versions.
            self._symbols[dotted] = None
            self._symbols[dotted] = self._resolve(dotted)
        return self._symbols[dotted]

    def names(self, module: str) -> tuple[str, ...]:
        record = self._record(module, module) or {}
        boundaries = (path.rpartition(".") for path in (*self._owners, *self._namespaces))
        found = {name for parent, _, name in boundaries if parent == module}
        found.update(record.get("submodules", ()), record.get("names", ()), record.get("modules", ()))
        found.update(_imports(record))
        return tuple(sorted(found))

    def operator(self, path: str) -> OperatorFacts | None:
        if path not in self._operators:
            record = self._record(path, operator_key(path))
            bases = self._definition(path).get("bases", ())
            # Python puts some mixins after BaseOperator; `resolve` lists those too.
            nearest = tuple(bases[: bases.index(BASE_OPERATOR) + 1]) if BASE_OPERATOR in bases else ()
            self._operators[path] = None if record is None else from_record(path, nearest, record)
        return self._operators[path]

    def keywords(self, path: str) -> tuple[str, ...] | None:
        names = self._definition(path).get("keywords")
        return None if names is None else tuple(names.split())

    def method_keywords(self, hook: str, method: str) -> tuple[str, ...] | None:
        """`method_keywords(hook, method)` gives every keyword that a hook's public method takes.

        `hook` is any dotted path that imports the class, and the method may be inherited. None means that
        no call can be judged: the method takes `**kwargs`, or the catalog doesn't know it.
        """
        symbol = self.resolve(hook)
        if symbol is None:
            return None
        for path in (symbol.path, *symbol.bases):
            if path in _WITHOUT_METHODS:
                continue
            methods = self._record(path, methods_key(path))
            # A base that isn't catalogued may have the method.
            if methods is None:
                return None
            if method in methods:
                names = methods[method]
                return None if names is None else tuple(names.split())
        return None

    def operators(self) -> Iterator[OperatorFacts]:
        for name in sorted(self._entries):
            for path in self._file(name).operator_paths():
                if facts := self.operator(path):
                    yield facts

    def decorator(self, name: str) -> OperatorFacts | None:
        for entry in self._entries.values():
            if path := entry.get("decorators", {}).get(name):
                return self.operator(path)
        return None

    def config_default(self, section: str, key: str) -> str | None:
        section, key = section.lower(), key.lower()
        for name, entry in self._entries.items():
            if section in entry.get("config_sections", ()):
                defaults = self._file(name).get(f"config {section}") or {}
                if key in defaults:
                    return str(defaults[key])
        return None

    @cached_property
    def _indexes(self) -> list[Record]:
        indexes = [json.loads((folder / INDEX).read_bytes()) for folder in self._folders]
        for folder, index in zip(self._folders, indexes, strict=True):
            if index.get("format") != FORMAT:
                raise ValueError(f"the catalog in {folder} has another format; build it again")
        return indexes

    @cached_property
    def _entries(self) -> dict[str, Record]:
        return {
            key.removeprefix("package "): {**entry, "folder": folder}
            for folder, index in zip(self._folders, self._indexes, strict=True)
            for key, entry in index.items()
            if key.startswith("package ")
        }

    @cached_property
    def _owners(self) -> dict[str, str]:
        return {prefix: name for name, entry in self._entries.items() for prefix in entry.get("prefixes", ())}

    @cached_property
    def _namespaces(self) -> frozenset[str]:
        """Packages that only group others, as `airflow.providers.apache` does."""
        parents = {parent for prefix in self._owners for parent in prefixes_of(prefix)}
        return frozenset(parents - self._owners.keys())

    def _owner(self, dotted: str) -> str | None:
        for prefix in prefixes_of(dotted):
            if prefix == PROVIDERS:
                break
            if prefix in self._owners:
                return self._owners[prefix]
        return None

    def _file(self, package: str) -> PackageFile:
        if package not in self._files:
            self._files[package] = PackageFile(self._entries[package]["folder"] / f"{package}.json")
        return self._files[package]

    def _record(self, dotted: str, key: str) -> Record | None:
        owner = self._owner(dotted)
        return None if owner is None else self._file(owner).get(key)

    def _resolve(self, dotted: str) -> Symbol | None:
        module, _, name = dotted.rpartition(".")
        record = self._record(module, module)
        if record is not None and (symbol := self._member(module, name, record)):
            successor = record.get("successors", {}).get(name)
            return symbol if successor == symbol.successor else replace(symbol, successor=successor)
        if self.has_module(dotted):
            return Symbol("module", dotted, successor=(self._record(dotted, dotted) or {}).get("successor"))
        if record is not None:
            return Symbol("value", f"{record['forwards']}.{name}") if "forwards" in record else None
        parent = self.resolve(module) if module else None
        if parent and parent.kind == "module" and parent.path != module:
            return self.resolve(f"{parent.path}.{name}")
        return None

    def _member(self, module: str, name: str, record: Record) -> Symbol | None:
        if name in record.get("names", ()):
            return self._symbol(f"{module}.{name}")
        if target := record.get("modules", {}).get(name):
            return Symbol("module" if self.covers(target) else "value", target)
        if target := _imports(record).get(name):
            return self.resolve(target) if self.covers(target) else Symbol("value", target)
        return None

    def _definition(self, path: str) -> Record:
        module, _, name = path.rpartition(".")
        entry: Any = (self._record(module, module) or {}).get("names", {}).get(name, {})
        return entry if isinstance(entry, dict) else {"kind": entry}

    def _symbol(self, path: str) -> Symbol:
        entry = self._definition(path)
        if "constant" in entry:
            return Symbol("constant", path, decode(entry["constant"]))
        if entry["kind"] in ("function", "value"):
            return Symbol(entry["kind"], path)
        bases = tuple(entry.get("bases", ()))
        literals: Record = {}
        for ancestor in (*reversed(bases), path):
            definition = self._definition(ancestor)
            literals.update(definition.get("literals", {}))
            for hidden in definition.get("hides", ()):
                literals.pop(hidden, None)
        return Symbol(entry["kind"], path, {name: decode(data) for name, data in literals.items()}, bases)


def _imports(record: Record) -> dict[str, str]:
    """Re-exports are stored by source module, as `name` or `alias=name`, with spaces between."""
    if "imported" not in record:
        record["imported"] = {
            item.partition("=")[0]: f"{source}.{item.rpartition('=')[2]}"
            for source, items in record.get("imports", {}).items()
            for item in items.split()
        }
    imported: dict[str, str] = record["imported"]
    return imported
