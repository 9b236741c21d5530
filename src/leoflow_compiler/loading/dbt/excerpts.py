"""The parts of a dbt project that decide what dbt does for a node.

They are read from the project's files, which dbt runs whatever a manifest says. The manifest stands in for
files that aren't in the checkout.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import yaml

from leoflow_compiler.loading.code.digests import digest_of
from leoflow_compiler.loading.dbt.project import FOLDERS, PACKAGE_FILES, DbtProject, layers_of
from leoflow_compiler.loading.dbt.selection import Node, parents_of

_DEFINITION = re.compile(r"\{%-?\s*(macro|test|materialization)\s+(\w+).*?\{%-?\s*end\1\s*-?%\}", re.DOTALL)
# dbt calls these itself.
_CALLED_BY_DBT = re.compile(r"generate_\w+_name|ref|source|get_incremental_\w+_sql")
# A macro or a variable that is looked up by anything but a name in quotes.
_COMPUTED_MACRO = re.compile(
    r"""\b(?:context\s*\[|context\.get\s*\(|dispatch\s*\()(?!\s*(?:\w+\s*=\s*)?['"]\w+['"]\s*[,)\]])"""
)
_COMPUTED_VARIABLE = re.compile(r"""\bvar\s*\((?!\s*['"][^'"]+['"]\s*[,)])""")
# The keys of dbt_project.yml that set the config of nodes, by folder.
_TREES = ("models", "seeds", "snapshots", "sources", "tests", "data_tests", "unit_tests", "exposures")
# A manifest's config has environment variables filled in, so only these are shown.
_PLAIN_CONFIG = ("materialized", "incremental_strategy", "unique_key", "on_schema_change", "severity", "tags")


class Excerpt(NamedTuple):
    """A file, or with `part`, what it says of one thing."""

    # From the dbt project's folder.
    file: str
    part: str = ""
    text: str = ""


class Excerpts:
    """Of one project, whose nodes share its macros."""

    def __init__(self, project: DbtProject) -> None:
        self._project = project
        self._variables = _by_name(project.settings.get("vars"))
        self._by_node: dict[str, list[Excerpt]] = {}

    def of_nodes(self, ids: Iterable[str]) -> list[Excerpt]:
        found = list(self._common)
        for key in self._with_ephemeral_parents(ids):
            if key not in self._by_node:
                self._by_node[key] = list(self._of_node(self._project.nodes[key]))
            found += self._by_node[key]
        return list(dict.fromkeys(found))

    def of_everything(self) -> list[Excerpt]:
        names = ["dbt_project.yml", "selectors.yml", *PACKAGE_FILES]
        for setting in FOLDERS:
            names += self._project.files(setting)
        names += self._project.local_package_files()
        return [Excerpt(name) for name in names if not name.endswith(".md")]

    def _with_ephemeral_parents(self, ids: Iterable[str]) -> list[str]:
        """Their SQL becomes a part of the query that refers to them."""
        nodes = self._project.nodes
        found = sorted(ids)
        for key in found:
            for parent in parents_of(nodes[key]):
                config = nodes.get(parent, {}).get("config") or {}
                if config.get("materialized") == "ephemeral" and parent not in found:
                    found.append(parent)
        return found

    @cached_property
    def _common(self) -> list[Excerpt]:
        general = {key: value for key, value in self._project.settings.items() if key not in _TREES}
        general.pop("vars", None)
        found = [Excerpt(name) for name in PACKAGE_FILES]
        if general:
            found.append(Excerpt("dbt_project.yml", "general settings", _as_yaml(general)))
        built_in = set()
        for macro in (self._project.manifest.get("macros") or {}).values():
            if macro.get("package_name", "").partition("_")[0] == "dbt":
                built_in.add(macro.get("name"))
        overriding = [name for name in self._macros if name in built_in or _CALLED_BY_DBT.fullmatch(name)]
        return found + self._used_by(" ".join([*overriding, str(general)]))

    def _of_node(self, node: Node) -> Iterator[Excerpt]:
        file = (node.get("original_file_path") or node["unique_id"]).replace("\\", "/")
        is_own, is_described = self._project.owns(node), file.endswith((".yml", ".yaml"))
        code = self._project.text(file) if is_own and node["resource_type"] != "seed" else None
        if is_own and not is_described and self._project.settings:
            yield Excerpt(file)
        else:
            file = file if is_own else f"{node['package_name']}:{file}"
            code = f"{node.get('raw_code') or ''}\n"
            yield Excerpt(file, node["name"], code + str((node.get("checksum") or {}).get("checksum", "")))
        parts = [Excerpt(file, f"config of {node['name']}", _config_of(node)), *self._settings_of(node)]
        yield from parts
        names = [key.rpartition(".")[2] for key in (node.get("depends_on") or {}).get("macros") or ()]
        names.append(str((node.get("config") or {}).get("materialized")))
        yield from self._used_by(" ".join([code or "", *names, *(part.text for part in parts)]))

    def _settings_of(self, node: Node) -> Iterator[Excerpt]:
        """What the project's YAML files say of it, and of the sources that it reads."""
        kind, name = node["resource_type"], node["name"]
        layers: list[Any] = []
        for tree in ("tests", "data_tests") if kind == "test" else (f"{kind}s",):
            layers += layers_of(self._project.settings.get(tree), node.get("fqn") or [name])
        if layers:
            yield Excerpt("dbt_project.yml", name, _as_yaml(layers))
        subject = self._project.nodes.get(node.get("attached_node") or "", node)
        for one in (subject, *map(self._project.nodes.get, parents_of(node))):
            if one is subject or (one and one["resource_type"] == "source"):
                yield from self._entry_of(one, with_tests=kind == "test")

    def _entry_of(self, node: Node, with_tests: bool) -> Iterator[Excerpt]:
        file = (node.get("patch_path") or node.get("original_file_path") or "").rpartition("://")[2]
        if not (file.endswith((".yml", ".yaml")) and self._project.owns(node)):
            return
        dropped = [] if with_tests else ["tests", "data_tests"]
        if not (node.get("config") or {}).get("persist_docs"):
            dropped.append("description")
        entry = _named(self._project.document(file).get(f"{node['resource_type']}s"), node, "source_name")
        if "tables" in entry:
            entry = {**entry, "tables": _named(entry["tables"], node, "name")}
        if text := _without(entry, dropped):
            part = f"{node['name']}, with its tests" if with_tests else node["name"]
            yield Excerpt(file, part, _as_yaml(text))

    def _used_by(self, text: str) -> list[Excerpt]:
        """The macros and variables that it names, and those that they name."""
        found: list[Excerpt] = []
        texts = [text]
        seen: set[str] = set()
        for one in texts:
            names = set(re.findall(r"\w+", one))
            if _COMPUTED_MACRO.search(one):
                names.update(self._macros)
            if _COMPUTED_VARIABLE.search(one):
                names.update(self._variables)
            for name in sorted(names - seen):
                seen.add(name)
                named = [*self._macros.get(name, ()), *self._variables.get(name, ())]
                found += named
                texts += [excerpt.text for excerpt in named]
        return found

    @cached_property
    def _macros(self) -> Mapping[str, list[Excerpt]]:
        """By the name that leads to each. That of `postgres__x` is `x`, through dbt's dispatch."""
        texts = []
        own_files = (*self._project.files("macro-paths"), *self._project.files("test-paths"))
        for file in (*own_files, *self._project.local_package_files()):
            if file.endswith(".sql"):
                texts.append((file, self._project.text(file) or ""))
        own_name = (self._project.manifest.get("metadata") or {}).get("project_name")
        for macro in (self._project.manifest.get("macros") or {}).values():
            if not self._project.settings and macro.get("package_name") == own_name:
                texts.append((macro.get("original_file_path", ""), macro.get("macro_sql", "")))
        macros = defaultdict(list)
        for file, text in texts:
            for found in _DEFINITION.finditer(text):
                name = found[2]
                for caller in {name, name.partition("__")[2] or name, name.removeprefix("test_")}:
                    macros[caller].append(Excerpt(file, name, found[0]))
                if found[1] == "test":
                    macros[f"test_{name}"].append(Excerpt(file, name, found[0]))
        return macros


def _by_name(variables: Any, scope: str = "vars") -> dict[str, list[Excerpt]]:
    """A mapping may be a variable's value, or the variables of one package."""
    found = defaultdict(list)
    for name, value in variables.items() if isinstance(variables, dict) else ():
        found[name].append(Excerpt("dbt_project.yml", f"{scope}.{name}", _as_yaml({name: value})))
        if scope == "vars":
            for inner, excerpts in _by_name(value, f"vars.{name}").items():
                found[inner] += excerpts
    return found


def _config_of(node: Node) -> str:
    config = dict(node.get("config") or {})
    shown = {name: config.pop(name) for name in _PLAIN_CONFIG if config.get(name)}
    rest = json.dumps([config, (node.get("test_metadata") or {}).get("kwargs")], sort_keys=True, default=str)
    return _as_yaml({**shown, "digest of the rest": digest_of(rest)})


def _named(entries: Any, node: Node, key: str) -> Mapping[str, Any]:
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict) and entry.get("name") == node.get(key, node["name"]):
            return entry
    return {}


def _without(value: Any, keys: list[str]) -> Any:
    """Also without the entries of which only a name is left."""
    if isinstance(value, list):
        return [kept for item in value if (kept := _without(item, keys)) != {}]
    if not isinstance(value, dict):
        return value
    kept = {key: _without(item, keys) for key, item in value.items() if key not in keys}
    if kept.get("columns") == []:
        del kept["columns"]
    return {} if list(kept) == ["name"] else kept


def _as_yaml(value: object) -> str:
    return yaml.dump(value, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
