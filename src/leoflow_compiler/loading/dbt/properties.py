"""Compares what a dbt project's YAML files say with its manifest, which has no checksum of them.

A contradiction shows that the manifest is stale. Agreement proves nothing, since Jinja and `vars`
aren't followed.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from leoflow_compiler.loading.dbt.project import ALL_FOLDERS, DbtProject, layers_of
from leoflow_compiler.loading.dbt.selection import Node

Entry = Mapping[str, Any]

# The kinds of node that have a file of their own, and that an entry describes.
_DESCRIBED = ("model", "seed", "snapshot")
# Those that an entry defines.
_DEFINED = ("source", "exposure", "unit_test")
_SECTIONS = (
    *(f"{kind}s" for kind in (*_DESCRIBED, *_DEFINED)),
    *("data_tests", "functions", "metrics", "semantic_models", "saved_queries"),
)
# Of these, the last value that is written holds.
_SINGLE_VALUES = ("materialized", "enabled", "schema", "alias")
_SETS_CONFIG = re.compile(r"\bconfig\s*\(")


def is_yaml(name: str) -> bool:
    return name.lower().endswith((".yml", ".yaml"))


def file_of(node: Node) -> str:
    return str(node.get("original_file_path") or "").replace("\\", "/")


def has_jinja(value: object) -> bool:
    return "{{" in str(value) or "{%" in str(value)


def entries(holder: Entry, key: str) -> list[Entry]:
    """The items of a list that have a name."""
    items = holder.get(key)
    if not isinstance(items, list):
        return []
    return [item for item in items if isinstance(item, dict) and isinstance(item.get("name"), str)]


def property_files(project: DbtProject) -> list[str]:
    """The YAML files that define or describe a node."""
    names = []
    for setting in ALL_FOLDERS:
        for name in project.parsed_files(setting, ".yml", ".yaml"):
            if any(entries(project.document(name), section) for section in _SECTIONS):
                names.append(name)
    return names


def contradictions(project: DbtProject) -> Iterator[str]:
    """The files that say something else than the manifest."""
    files = property_files(project)
    yield from _other_definitions(project, files)
    described: dict[tuple[str, str], tuple[str, Entry]] = {}
    for name in files:
        for kind in _DESCRIBED:
            for entry in entries(project.document(name), f"{kind}s"):
                described[kind, entry["name"]] = name, entry
    if has_jinja(list(described)):
        return
    tests = _listed_tests(project)
    yield from _other_source_tests(project, files, tests)
    configuring = _configuring_macros(project)
    for node in project.nodes.values():
        kind = node["resource_type"]
        # An entry with versions stands for several nodes, each with settings of its own.
        if kind not in _DESCRIBED or not project.owns(node) or node.get("version") is not None:
            continue
        if is_yaml(file_of(node)):
            continue
        name, entry = described.get((kind, node["name"]), ("", {}))
        listed_in = str(node.get("patch_path") or "").rpartition("://")[2].replace("\\", "/")
        if name != listed_in:
            yield listed_in or name
        elif _other_tests(_written_tests(entry), tests[f"{kind}s.{node['name']}"]):
            yield name
        elif _has_other_config(project, node, entry, f"{node.get('raw_code')} {configuring}"):
            yield f"dbt_project.yml or {name}" if name else "dbt_project.yml"


def _other_definitions(project: DbtProject, files: list[str]) -> Iterator[str]:
    written = set()
    for name in files:
        for kind in _DEFINED:
            for entry in entries(project.document(name), f"{kind}s"):
                if kind != "source":
                    written.add((name, kind, "", entry["name"]))
                # An override changes a package's source, and defines none.
                for table in entries(entry, "tables") if "overrides" not in entry else ():
                    written.add((name, kind, entry["name"], table["name"]))
    listed = set()
    for node in project.own_nodes:
        if node["resource_type"] in _DEFINED:
            listed.add((file_of(node), node["resource_type"], node.get("source_name", ""), node["name"]))
    unsure = {one[0] for one in written if has_jinja(one)}
    yield from sorted({one[0] for one in written ^ listed} - unsure)


def _listed_tests(project: DbtProject) -> dict[str, list[str]]:
    """The names of generic tests, by the entry that has them, such as `models.orders`."""
    tests = defaultdict(list)
    for node in project.own_nodes:
        if node.get("test_metadata"):
            tests[str(node.get("file_key_name"))].append(node["test_metadata"]["name"])
    return tests


def _written_tests(entry: Entry) -> list[str]:
    names = []
    for holder in (entry, *entries(entry, "columns")):
        written = holder.get("data_tests") or holder.get("tests")
        for test in written if isinstance(written, list) else ():
            if isinstance(test, dict):
                test = test.get("test_name") or next(iter(test), "")
            names.append(str(test).rpartition(".")[2])
    return names


def _other_tests(written: list[str], listed: list[str]) -> bool:
    return sorted(written) != sorted(listed) and not has_jinja(written)


def _other_source_tests(project: DbtProject, files: list[str], tests: dict[str, list[str]]) -> Iterator[str]:
    written: dict[str, list[str]] = defaultdict(list)
    places = {}
    for name in files:
        for source in entries(project.document(name), "sources"):
            if "overrides" not in source and not has_jinja(source["name"]):
                places[source["name"]] = name
                for table in entries(source, "tables"):
                    written[source["name"]] += _written_tests(table)
    for source_name, name in places.items():
        if _other_tests(written[source_name], tests[f"sources.{source_name}"]):
            yield name


def _configuring_macros(project: DbtProject) -> str:
    """The text of those that may set the config of a node that calls them."""
    texts = [macro.get("macro_sql", "") for macro in (project.manifest.get("macros") or {}).values()]
    return " ".join(filter(_SETS_CONFIG.search, texts))


def _has_other_config(project: DbtProject, node: Node, entry: Entry, code: str) -> bool:
    """`code` may set some of the config itself, which the manifest doesn't tell from the rest."""
    layers = []
    for layer in layers_of(project.settings.get(f"{node['resource_type']}s"), node.get("fqn") or []):
        layers.append({str(key).removeprefix("+").strip(): value for key, value in layer.items()})
    layers.append({"meta": entry["meta"]} if entry.get("meta") else {})
    layers.append(entry["config"] if isinstance(entry.get("config"), dict) else {})
    # As in `config(**settings)` and `config(settings)`.
    sets_anything = re.search(r"\*\*|\bconfig\s*\(\s*\w+\s*[.()\[]", code)
    for key in ("tags", "meta", *_SINGLE_VALUES):
        written = [layer[key] for layer in layers if layer.get(key) is not None]
        is_set_by_code = bool(sets_anything or re.search(rf"\b{key}['\"]?\s*[=:]", code))
        if key == "tags":
            if _has_other_tags(node, written, is_set_by_code):
                return True
        elif not (is_set_by_code or has_jinja(written)) and _has_other_value(node, key, written):
            return True
    return False


def _has_other_tags(node: Node, written: list[Any], is_set_by_code: bool) -> bool:
    """Those of every level add up."""
    tags: set[str] = set()
    for value in written:
        tags.update(map(str, value) if isinstance(value, list) else [str(value)])
    plain, listed = {tag for tag in tags if not has_jinja(tag)}, set(node.get("tags") or ())
    if is_set_by_code or plain != tags:
        return not plain <= listed
    return plain != listed


def _has_other_value(node: Node, key: str, written: list[Any]) -> bool:
    if key != "meta":
        return (written[-1] if written else None) != (node.get("unrendered_config") or {}).get(key)
    merged = {}
    for meta in written:
        merged.update(meta if isinstance(meta, dict) else {})
    # The rest of it is free text, with dates that JSON spells otherwise.
    return merged.get("cosmos") != ((node.get("config") or {}).get("meta") or {}).get("cosmos")
