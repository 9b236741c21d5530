"""A dbt project: its files in the checkout, and the nodes that its manifest lists."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Any

import yaml

from leoflow_compiler.loading.dbt.selection import Node, Selection
from leoflow_shim.symbolic.files import disk, within

_SECTIONS = (
    *("nodes", "sources", "exposures", "unit_tests", "functions"),
    *("metrics", "semantic_models", "saved_queries"),
)
# By the setting that names them: where dbt looks for files unless it is set.
FOLDERS = {
    "model-paths": "models",
    "seed-paths": "seeds",
    "snapshot-paths": "snapshots",
    "test-paths": "tests",
    "macro-paths": "macros",
}
# By the folder that tasks are given, as it is written.
projects: dict[str, DbtProject] = {}


def in_checkout(path: Any) -> str | None:
    """None for a path outside the project."""
    if "://" in str(path):
        return None
    found = disk.in_checkout(disk.absolute(os.fspath(path)))
    return found if within(found, disk.folders) else None


def is_file(path: str | None) -> bool:
    return path is not None and os.path.isfile(path)


def note_listing(path: str) -> None:
    """Of a manifest, or a saved `dbt ls`."""
    disk.listings.add(path)
    disk.excerpted.add(path)


def read(path: str) -> str:
    disk.excerpted.add(path)
    with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
        return file.read()


@cache
def read_manifest(path: str) -> Mapping[str, Any]:
    """Raises ValueError if it is none."""
    note_listing(path)
    manifest = json.loads(read(path))
    if not isinstance(manifest, dict) or not isinstance(manifest.get("nodes"), dict):
        raise ValueError("it lists no nodes")
    return manifest


class DbtProject:
    """`folder` is None where only the manifest is in the checkout."""

    def __init__(self, folder: str | None, manifest: Mapping[str, Any]) -> None:
        self.folder, self.manifest = folder, manifest
        self.nodes: dict[str, Node] = {}
        for section in _SECTIONS:
            for key, node in (manifest.get(section) or {}).items():
                self.nodes[key] = {"unique_id": key, "name": key.split(".", 2)[-1], **node}
        self._texts: dict[str, str | None] = {}
        self._documents: dict[str, Mapping[str, Any]] = {}
        self.settings = self.document("dbt_project.yml")

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.nodes, self.manifest.get("selectors") or {})

    def owns(self, node: Node) -> bool:
        """As opposed to one of the packages that it installs."""
        return node.get("package_name") in (None, self.settings.get("name"))

    def text(self, name: str) -> str | None:
        """Of a file, by its path from the project's folder. None if it is absent, or may hold secrets."""
        if name not in self._texts:
            path = self.folder and in_checkout(os.path.join(self.folder, name))
            is_readable = is_file(path) and not disk.secret_source(str(path))
            self._texts[name] = read(str(path)) if is_readable else None
        return self._texts[name]

    def document(self, name: str) -> Mapping[str, Any]:
        if name not in self._documents:
            text = self.text(name) or ""
            try:
                held = yaml.load(text, yaml.CSafeLoader)
            except yaml.YAMLError:
                held = {"not valid YAML": hashlib.sha256(text.encode()).hexdigest()}
            self._documents[name] = held if isinstance(held, dict) else {}
        return self._documents[name]

    def files(self, setting: str) -> Iterator[str]:
        """Those in the folders that one of `FOLDERS` names."""
        for folder in self.settings.get(setting) or [FOLDERS[setting]]:
            yield from self._files_under(os.path.normpath(folder))

    def _files_under(self, name: str) -> Iterator[str]:
        path = self.folder and in_checkout(os.path.join(self.folder, name))
        if path and os.path.isdir(path):
            for inner in disk.names_in(path):
                if not inner.startswith((".", "#", "~")):
                    yield from self._files_under(os.path.join(name, inner))
        elif is_file(path):
            yield name

    @cached_property
    def changed_model(self) -> str | None:
        """The file of a model that was edited, added or removed since the manifest was made."""
        if not self.settings:
            return None
        checksums: dict[str, str | None] = {}
        disabled = [node for nodes in (self.manifest.get("disabled") or {}).values() for node in nodes]
        for node in (*self.nodes.values(), *disabled):
            if node["resource_type"] == "model" and self.owns(node) and node.get("original_file_path"):
                name = node["original_file_path"].replace("\\", "/")
                checksums[name] = (node.get("checksum") or {}).get("checksum")
        for name, checksum in checksums.items():
            text = self.text(name)
            if text is None or (checksum and checksum not in _checksums_of(text)):
                return name
        from pathspec import GitIgnoreSpec

        ignored = GitIgnoreSpec.from_lines((self.text(".dbtignore") or "").splitlines(), backend="simple")
        for name in self.files("model-paths"):
            if name.endswith((".sql", ".py")) and name not in checksums and not ignored.match_file(name):
                return name
        return None


def _checksums_of(text: str) -> Iterator[str]:
    """The manifest may come from a checkout with other line ends, and versions of dbt differ on blanks."""
    plain = text.replace("\r\n", "\n")
    for spelling in (text, plain, plain.replace("\n", "\r\n"), "\ufeff" + text):
        for hashed in (spelling.strip(), spelling, " ".join(spelling.split())):
            yield hashlib.sha256(hashed.encode()).hexdigest()
