"""A dbt project: its files in the checkout, and the nodes that its manifest lists."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Any

import yaml
from pathspec import GitIgnoreSpec

from leoflow_compiler.loading.dbt.selection import Node, Selection
from leoflow_shim.symbolic.files import disk, within

SECTIONS = (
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
# No task runs an analysis, and only newer versions of dbt have functions.
ALL_FOLDERS = FOLDERS | {"analysis-paths": "analyses", "function-paths": "functions"}
PACKAGE_FILES = ("packages.yml", "dependencies.yml", "package-lock.yml")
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
        for section in SECTIONS:
            for key, node in (manifest.get(section) or {}).items():
                self.nodes[key] = {"unique_id": key, "name": key.split(".", 2)[-1], **node}
        # The files that were asked for and not read, since they may hold secrets.
        self.withheld: set[str] = set()
        self._texts: dict[str, str | None] = {}
        self._documents: dict[str, Mapping[str, Any]] = {}
        self.settings = self.document("dbt_project.yml")

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.nodes, self.manifest.get("selectors") or {})

    def owns(self, node: Node) -> bool:
        """As opposed to one of the packages that it installs."""
        return node.get("package_name") in (None, self.settings.get("name"))

    @cached_property
    def own_nodes(self) -> list[Node]:
        """The disabled ones too."""
        disabled = [node for nodes in (self.manifest.get("disabled") or {}).values() for node in nodes]
        return [node for node in (*self.nodes.values(), *disabled) if self.owns(node)]

    def _path_of(self, name: str) -> str | None:
        return self.folder and in_checkout(os.path.join(self.folder, name))

    def has_file(self, name: str) -> bool:
        return is_file(self._path_of(name))

    def text(self, name: str) -> str | None:
        """Of a file, by its path from the project's folder. None if it is absent, or may hold secrets."""
        if name not in self._texts:
            self._texts[name] = None
            if self.has_file(name):
                path = str(self._path_of(name))
                if disk.secret_source(path):
                    self.withheld.add(name)
                else:
                    self._texts[name] = read(path)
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

    def folders(self, setting: str) -> list[str]:
        return folders_of(self.settings, setting)

    def files(self, setting: str) -> Iterator[str]:
        for folder in self.folders(setting):
            yield from self._files_under(folder)

    def local_package_files(self) -> Iterator[str]:
        """The macros and tests of packages in the checkout, which no package file pins."""
        for name in PACKAGE_FILES:
            packages = self.document(name).get("packages")
            for package in packages if isinstance(packages, list) else ():
                if isinstance(package, dict) and isinstance(folder := package.get("local"), str):
                    settings = self.document(os.path.join(folder, "dbt_project.yml"))
                    for inner in (*folders_of(settings, "macro-paths"), *folders_of(settings, "test-paths")):
                        yield from self._files_under(os.path.normpath(os.path.join(folder, inner)))

    def _files_under(self, name: str) -> Iterator[str]:
        path = self._path_of(name)
        if path and os.path.isdir(path):
            for inner in disk.names_in(path):
                if not inner.startswith((".", "#", "~")):
                    yield from self._files_under(os.path.normpath(os.path.join(name, inner)))
        elif is_file(path):
            yield name

    def parsed_files(self, setting: str, *endings: str) -> Iterator[str]:
        """Without those that `.dbtignore` names."""
        for name in self.files(setting):
            if name.lower().endswith(endings) and not self._ignored.match_file(name):
                yield name

    @cached_property
    def _ignored(self) -> GitIgnoreSpec:
        return GitIgnoreSpec.from_lines((self.text(".dbtignore") or "").splitlines(), backend="simple")


def folders_of(settings: Mapping[str, Any], setting: str) -> list[str]:
    """Those that one of `ALL_FOLDERS` names, in the content of a dbt_project.yml."""
    named = settings.get(setting)
    return [
        os.path.normpath(str(one)) for one in (named if isinstance(named, list) else [ALL_FOLDERS[setting]])
    ]


def layers_of(tree: Any, names: list[str]) -> Iterator[dict[str, Any]]:
    """The settings at each level of a tree of dbt_project.yml, down to a node."""
    for name in (*names, None):
        if not isinstance(tree, dict):
            return
        own = {
            key: one for key, one in tree.items() if str(key)[0] == "+" or not isinstance(one, dict | None)
        }
        if own:
            yield own
        tree = tree.get(name)
