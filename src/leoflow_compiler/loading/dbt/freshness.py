"""Whether a manifest was made from the dbt project's files as they are now. File times play no part.

A manifest has checksums of models, seeds, snapshots and singular tests, the text of macros, and the
selectors. Checksums of YAML files are only in the record that dbt writes beside it for its next parse.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import msgpack

from leoflow_compiler.loading.dbt import properties
from leoflow_compiler.loading.dbt.project import SECTIONS, DbtProject, is_file, note_listing
from leoflow_compiler.loading.dbt.selection import Selection, UnknownSelection

RECORD = "partial_parse.msgpack"
_JINJA_TEXT = re.compile(r"\{#.*?#\}|\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\}", re.DOTALL)
_MACRO = re.compile(r"\{%-?\s*(macro|test|data_test|materialization)\s")
_SNAPSHOT = re.compile(r"\{%-?\s*snapshot\s")
_WITH_CHECKSUMS = ("model", "seed", "snapshot", "test", "function")
# In the place of a macro that the manifest has.
_SEEN = "\0"


class Freshness(NamedTuple):
    """With neither, the manifest is current."""

    # A file that was edited, added or removed since it was made.
    changed: str | None = None
    # Why that can't be ruled out.
    doubt: str | None = None
    lacks_record: bool = False


def freshness_of(project: DbtProject, manifest_file: str) -> Freshness:
    if not project.settings:
        return Freshness()
    recorded = _recorded_checksums(project, os.path.join(os.path.dirname(manifest_file), RECORD))
    in_yaml = properties.contradictions(project) if recorded is None else _changed_yaml(project, recorded)
    checks = (_changed_code(project), _changed_macros(project), in_yaml, _changed_selectors(project))
    for check in (*checks, _added_packages(project)):
        for name in check:
            if name not in project.withheld:
                return Freshness(changed=name)
    if recorded is None:
        return Freshness(doubt=f"the `{RECORD}` of the same parse isn't beside it", lacks_record=True)
    if project.withheld:
        return Freshness(doubt=f"`{min(project.withheld)}` may hold secrets, and so isn't read")
    if properties.has_jinja(_written_selectors(project)):
        return Freshness(doubt="only dbt can render the selectors in `selectors.yml`")
    return Freshness()


def _changed_code(project: DbtProject) -> Iterator[str]:
    checksums: dict[str, str | None] = {}
    for node in project.own_nodes:
        name = properties.file_of(node)
        if node["resource_type"] in _WITH_CHECKSUMS and name and not properties.is_yaml(name):
            checksum = node.get("checksum") or {}
            # Of a large seed, dbt keeps only the path.
            checksums[name] = checksum.get("checksum") if checksum.get("name") == "sha256" else None
    for name, checksum in checksums.items():
        if not _has_checksum(project, name, checksum):
            yield name
    for name in _files_with_nodes(project):
        if name not in checksums:
            yield name


def _files_with_nodes(project: DbtProject) -> Iterator[str]:
    yield from project.parsed_files("model-paths", ".sql", ".py")
    yield from project.parsed_files("seed-paths", ".csv")
    for name in project.parsed_files("snapshot-paths", ".sql"):
        if _SNAPSHOT.search(_JINJA_TEXT.sub("", project.text(name) or "")):
            yield name
    not_singular = _test_folders(project, "generic") + _test_folders(project, "fixtures")
    for name in project.parsed_files("test-paths", ".sql"):
        if not name.startswith(not_singular):
            yield name
    if "functions" in project.manifest:
        yield from project.parsed_files("function-paths", ".sql", ".py")


def _test_folders(project: DbtProject, name: str) -> tuple[str, ...]:
    return tuple(f"{folder}/{name}/" for folder in project.folders("test-paths"))


def _changed_macros(project: DbtProject) -> Iterator[str]:
    by_file: dict[str, list[str]] = defaultdict(list)
    for macro in (project.manifest.get("macros") or {}).values():
        if project.owns(macro):
            by_file[properties.file_of(macro)].append(macro.get("macro_sql", "").replace("\r\n", "\n"))
    names = {*by_file, *project.parsed_files("macro-paths", ".sql")}
    for name in project.parsed_files("test-paths", ".sql"):
        if name.startswith(_test_folders(project, "generic")):
            names.add(name)
    for name in sorted(names):
        rest = (project.text(name) or "").replace("\r\n", "\n")
        for text in by_file[name]:
            rest = rest.replace(text, _SEEN)
        rest = _JINJA_TEXT.sub("", rest)
        # In the folder of generic tests, dbt passes over any other macro.
        is_generic = name.startswith(_test_folders(project, "generic"))
        added = [kind for kind in _MACRO.findall(rest) if kind.endswith("test") or not is_generic]
        if added or rest.count(_SEEN) != len(by_file[name]):
            yield name


def _recorded_checksums(project: DbtProject, path: str) -> dict[str, str] | None:
    """By YAML file. None unless the record comes from the same parse as the manifest."""
    note_listing(path)
    if not is_file(path):
        return None
    with open(path, "rb") as file:
        content = file.read()
    try:
        record = msgpack.unpackb(content, strict_map_key=False)
        if _creation_times(record) != _creation_times(project.manifest):
            return None
        own_name = project.settings["name"]
        checksums = {"dbt_project.yml": record["state_check"]["project_hashes"][own_name]["checksum"]}
        for file_id, one in record["files"].items():
            package, _, name = file_id.partition("://")
            if package == own_name and properties.is_yaml(name):
                checksums[name.replace("\\", "/")] = one["checksum"]["checksum"]
    except (ValueError, LookupError, TypeError, AttributeError):
        # Its layout is dbt's own business, and may change.
        return None
    return checksums


def _creation_times(manifest: Mapping[str, Any]) -> dict[str, float | None]:
    """dbt makes a node anew whenever a file that it comes from changes."""
    times = {}
    for section in SECTIONS:
        for key, node in (manifest.get(section) or {}).items():
            times[key] = node.get("created_at")
    return times


def _changed_yaml(project: DbtProject, recorded: Mapping[str, str]) -> Iterator[str]:
    for name, checksum in recorded.items():
        if not _has_checksum(project, name, checksum):
            yield name
    for name in properties.property_files(project):
        if name not in recorded:
            yield name


def _written_selectors(project: DbtProject) -> dict[str, Any]:
    return {one["name"]: one for one in properties.entries(project.document("selectors.yml"), "selectors")}


def _changed_selectors(project: DbtProject) -> Iterator[str]:
    """The manifest has them in another spelling, so they are compared by what they select."""
    written, listed = _written_selectors(project), project.manifest.get("selectors") or {}
    if properties.has_jinja(written):
        return
    selection = Selection(project.nodes, written)
    if written.keys() != listed.keys():
        yield "selectors.yml"
    for name in (None, *written):
        if _selected(selection, name) != _selected(project.selection, name):
            yield "selectors.yml"


def _selected(selection: Selection, selector: str | None) -> set[str] | None:
    try:
        return selection.select((), (), selector)
    except (UnknownSelection, LookupError, TypeError, RecursionError):
        # The last three come of a definition that dbt would refuse.
        return None


def _added_packages(project: DbtProject) -> Iterator[str]:
    parts = (*project.nodes.values(), *(project.manifest.get("macros") or {}).values())
    listed = {part.get("package_name") for part in parts}
    for package in properties.entries(project.document("package-lock.yml"), "packages"):
        if package["name"] not in listed:
            yield "package-lock.yml"


def _has_checksum(project: DbtProject, name: str, checksum: str | None) -> bool:
    if not checksum:
        return project.has_file(name)
    text = project.text(name)
    return text is not None and checksum in _checksums_of(text)


def _checksums_of(text: str) -> Iterator[str]:
    """The manifest may come from a checkout with other line ends, and versions of dbt differ on blanks."""
    plain = text.replace("\r\n", "\n")
    for spelling in (text, plain, plain.replace("\n", "\r\n")):
        for marked in (spelling, "\ufeff" + spelling):
            for hashed in (marked.strip(), marked, " ".join(marked.split())):
                yield hashlib.sha256(hashed.encode()).hexdigest()
