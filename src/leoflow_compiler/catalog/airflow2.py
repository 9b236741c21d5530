"""The catalog as a project on Airflow 2 sees it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.airflow2 import table
from leoflow_compiler.catalog.reader import SHIPPED, Catalog
from leoflow_shim.core.facts import OperatorFacts, Symbol

# Airflow 2.11, and the main providers at releases that still have what Airflow 2 deprecated.
OLD_FOLDER = SHIPPED / "airflow2"
STANDARD = "apache-airflow-providers-standard"
# Which of a provider's two catalogued releases a project may have.
Release = Literal["old", "new", "either"]


class Airflow2Catalog(Catalog):
    """Airflow 2 decides which names exist and what each operator takes.

    A definition that Airflow 3 still has keeps its Airflow 3 path, so both spellings give one artifact.
    """

    def __init__(self, project_catalog: Path | None, releases: Mapping[str, Release]) -> None:
        super().__init__(project_catalog)
        self._new = Catalog(project_catalog)
        self._old = Catalog(OLD_FOLDER)
        self._releases = releases

    def lacks(self, dotted: str) -> bool:
        package = self.package_of(dotted)
        if package is None:
            return f"{dotted}.".startswith("airflow.sdk.") or self._old.resolve(dotted) is None
        if package == STANDARD:
            return STANDARD not in self._releases
        if self._release_of(dotted) != "old":
            return False
        # The table also knows names from before the old release.
        is_moved = airflow2.move_of(dotted) is not None or dotted in airflow2.old_modules()
        return not is_moved and self._old.resolve(dotted) is None

    def has_module(self, dotted: str) -> bool:
        if self.lacks(dotted):
            return False
        return any(catalog.has_module(dotted) for catalog in self._sources(dotted))

    def names(self, module: str) -> tuple[str, ...]:
        found: set[str] = set()
        for catalog in self._sources(module):
            found.update(catalog.names(module))
        return tuple(sorted(name for name in found if not self.lacks(f"{module}.{name}")))

    def decorator(self, name: str) -> OperatorFacts | None:
        facts = super().decorator(name)
        if facts and self.lacks(facts.path) and self._core_facts(facts.path) is None:
            return None
        return facts

    def config_default(self, section: str, key: str) -> str | None:
        return self._old.config_default(section, key)

    def operator(self, path: str) -> OperatorFacts | None:
        if path not in self._operators:
            self._operators[path] = self._facts(path)
        return self._operators[path]

    def method_keywords(self, hook: str, method: str) -> tuple[str, ...] | None:
        names: list[str] = []
        for catalog in self._sources(hook):
            taken = catalog.method_keywords(hook, method)
            if taken is None:
                return None
            names.extend(taken)
        return tuple(dict.fromkeys(names))

    def _release_of(self, dotted: str) -> Release:
        package = self.package_of(dotted)
        if package is None:
            return "old"
        return self._releases.get(package, "old" if package == STANDARD else "either")

    def _sources(self, dotted: str) -> list[Catalog]:
        by_release = {"old": [self._old], "new": [self._new], "either": [self._new, self._old]}
        return by_release[self._release_of(dotted)]

    def _resolve(self, dotted: str) -> Symbol | None:
        new = self._new.resolve(dotted)
        if new and new.kind == "enum" and self._release_of(dotted) == "old":
            # The members differ, as in DagRunType.
            old = self._old.resolve(dotted)
            if old and old.path == new.path:
                return old
        if new and (new.kind not in ("module", "constant") or self._release_of(dotted) != "old"):
            return new
        if new is None and (self._release_of(dotted) == "new" or self._is_translated(dotted)):
            return None
        old = self._old.resolve(dotted)
        if old is None or (new and new.kind == old.kind == "module" and not new.successor):
            return new
        if old.path != dotted and old.kind != "module":
            return self.resolve(old.path) or old
        return old

    def _is_translated(self, dotted: str) -> bool:
        """Whether the table of old spellings leads from this name to something in Airflow 3."""
        if dotted in table.FUNCTIONS:
            return True
        move = airflow2.move_of(dotted)
        return move is not None and (move.to in table.FUNCTIONS or self._new.resolve(move.to) is not None)

    def _facts(self, path: str) -> OperatorFacts | None:
        new = self._new.operator(path)
        if new is None:
            return self._old.operator(path)
        release = self._release_of(path)
        old = self._core_facts(path)
        if old is None and release != "new":
            old = self._old.operator(path)
        if old is None:
            # Its conditions were read as they are under Airflow 3.
            return replace(new, refusals=())
        old = _without_renamed(old, new)
        if release == "old":
            attributes = {**old.attributes, **new.attributes}
            return replace(old, path=new.path, bases=new.bases, attributes=attributes)
        return _either(old, new)

    def _core_facts(self, path: str) -> OperatorFacts | None:
        """Those of the class in Airflow 2 itself that has since moved to a provider."""
        old_path = self._core_paths.get(path.rpartition(".")[2])
        if old_path is None:
            return None
        successor = self._new.resolve(old_path)
        if self.package_of(path) == STANDARD or (successor and successor.path == path):
            return self._old.operator(old_path)
        return None

    @cached_property
    def _core_paths(self) -> dict[str, str]:
        paths = self._old._file("apache-airflow-core").operator_paths()
        return {path.rpartition(".")[2]: path for path in paths}


def _without_renamed(old: OperatorFacts, new: OperatorFacts) -> OperatorFacts:
    """An argument that the table renames reaches the class under its new name."""
    renames = airflow2.renames_for([new.path, *new.bases])
    parameters = dict(old.parameters)
    refusals, templated = old.refusals, list(old.template_fields)
    for name in renames.keys() & old.parameters.keys() - new.parameters.keys():
        parameter = parameters.pop(name)
        refusals = tuple(refusal for refusal in refusals if not _mentions(refusal.when, name))
        if successor := renames[name]:
            parameters.setdefault(successor, parameter)
            if name in templated and successor not in templated:
                templated[templated.index(name)] = successor
    return replace(old, parameters=parameters, refusals=refusals, template_fields=tuple(templated))


def _mentions(term: object, name: str) -> bool:
    if isinstance(term, list | tuple):
        return any(_mentions(part, name) for part in term)
    return term == name


def _either(old: OperatorFacts, new: OperatorFacts) -> OperatorFacts:
    """It takes what either release takes, needs what both need, and refuses what both refuse."""
    parameters = {**old.parameters, **new.parameters}
    for name, parameter in parameters.items():
        is_needed = all(name in one.parameters and one.parameters[name].required for one in (old, new))
        if parameter.required and not is_needed:
            parameters[name] = replace(parameter, required=False)
    only_old = old.parameters.keys() - new.parameters.keys()
    return replace(
        new,
        parameters=parameters,
        refusals=tuple(refusal for refusal in new.refusals if refusal in old.refusals),
        consults=(*new.consults, *old.consults),
        open_ended=old.open_ended or new.open_ended,
        attributes={**old.attributes, **new.attributes},
        keeps={**{name: how for name, how in old.keeps.items() if name in only_old}, **new.keeps},
        template_fields=(*new.template_fields, *(name for name in old.template_fields if name in only_old)),
    )
