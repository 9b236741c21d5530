"""dbt's node selection, worked out from a manifest."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any

Node = Mapping[str, Any]

TESTS = ("test", "unit_test")
_CRITERION = re.compile(
    r"(?P<childrens_parents>@)?(?P<parents>(?P<parents_depth>\d*)\+)?"
    r"((?P<method>[\w.]+):)?(?P<value>.*?)(?P<children>\+(?P<children_depth>\d*))?"
)
_WILDCARD = re.compile(r"[*?\[\]]")


class UnknownSelection(Exception):
    """Only dbt can tell what this selects. Its text is the part in question."""


class Selection:
    """Selects as dbt does by default: a test comes along with any node that it tests."""

    def __init__(self, nodes: Mapping[str, Node], selectors: Mapping[str, Any]) -> None:
        self._nodes, self._selectors = nodes, selectors
        self._parents: dict[str, list[str]] = defaultdict(list)
        self._children: dict[str, list[str]] = defaultdict(list)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for key, node in nodes.items():
            for parent in parents_of(node):
                if parent in nodes:
                    self._parents[key].append(parent)
                    self._children[parent].append(key)
            for name in _names_of(node):
                self._by_name[name].add(key)

    def select(self, select: Sequence[str], exclude: Sequence[str], selector: str | None) -> set[str]:
        """The ids of the nodes that these options of dbt's command line select."""
        if not (selector or select or exclude):
            selector = next((name for name, one in self._selectors.items() if one.get("default")), None)
        if selector:
            return self._by_criterion({"method": "selector", "value": selector})
        chosen = self._by_words(select) if select else set(self._nodes)
        return chosen - self._by_words(exclude)

    def _by_words(self, texts: Sequence[str]) -> set[str]:
        chosen: set[str] = set()
        for word in " ".join(texts).split():
            chosen |= set.intersection(*map(self._by_definition, word.split(",")))
        return chosen

    def _by_definition(self, definition: Any) -> set[str]:
        if isinstance(definition, str):
            written = _CRITERION.fullmatch(definition)
            assert written
            return self._by_criterion(written.groupdict())
        for name, combine in (("union", set.union), ("intersection", set.intersection)):
            if name in definition:
                return self._combined(definition[name], combine)
        if len(definition) == 1:
            # As selectors.yml may have it: `tag: nightly`.
            [(method, value)] = definition.items()
            definition = {"method": method, "value": value}
        if "method" not in definition:
            raise UnknownSelection(str(definition))
        return self._by_criterion(definition) - self._combined(definition.get("exclude", []), set.union)

    def _combined(self, parts: Sequence[Any], combine: Callable[..., set[str]]) -> set[str]:
        included, excluded = [], set()
        for part in parts:
            if isinstance(part, dict) and list(part) == ["exclude"]:
                excluded |= self._combined(part["exclude"], set.union)
            else:
                included.append(self._by_definition(part))
        return combine(*included) - excluded if included else set()

    def _by_criterion(self, criterion: Mapping[str, Any]) -> set[str]:
        if (mode := criterion.get("indirect_selection") or "eager") != "eager":
            raise UnknownSelection(f"indirect_selection: {mode}")
        value = str(criterion["value"])
        method = criterion.get("method") or _implied_method(value)
        if method == "selector" and value in self._selectors:
            return self._by_definition(self._selectors[value]["definition"])
        matched = self._matching(method, value)
        chosen = set(matched)
        if criterion.get("childrens_parents"):
            chosen |= _reached(matched, self._children, None)
            chosen |= _reached(chosen, self._parents, None)
        for direction, edges in (("parents", self._parents), ("children", self._children)):
            if criterion.get(direction):
                chosen |= _reached(matched, edges, criterion.get(f"{direction}_depth"))
        beside = _reached(chosen, self._children, 1)
        return chosen | {key for key in beside if self._nodes[key]["resource_type"] in TESTS}

    def _matching(self, method: str, value: str) -> set[str]:
        if method == "fqn" and not _WILDCARD.search(value):
            return set(self._by_name.get(value, ()))
        if method.startswith("config."):
            keys = method.split(".")[1:]
            return {key for key, node in self._nodes.items() if _has_config(node, keys, value)}
        if method not in _METHODS or (method, value) == ("package", "this"):
            raise UnknownSelection(f"{method}:{value}")
        return {key for key, node in self._nodes.items() if _METHODS[method](node, value)}


def parents_of(node: Node) -> list[str]:
    return list((node.get("depends_on") or {}).get("nodes") or ())


def _reached(starts: Iterable[str], edges: Mapping[str, list[str]], depth: str | int | None) -> set[str]:
    found: set[str] = set()
    steps_left = -1 if depth in (None, "") else int(depth or 0)
    latest = set(starts)
    while latest and steps_left:
        latest = {following for key in latest for following in edges.get(key, ())} - found
        found |= latest
        steps_left -= 1
    return found


def _implied_method(value: str) -> str:
    if "/" in value:
        return "path"
    return "file" if value.lower().endswith((".sql", ".py", ".csv")) else "fqn"


def _dotted_names(node: Node) -> list[str]:
    """With and without its package. A source is only found by `source:`."""
    if node["resource_type"] == "source":
        return []
    parts = node.get("fqn") or [node.get("package_name") or "", node["name"]]
    return [".".join(parts), ".".join(parts[1:])]


def _names_of(node: Node) -> set[str]:
    names: set[str] = set()
    for dotted in _dotted_names(node):
        parts = dotted.split(".")
        names.update(".".join(parts[:count]) for count in range(1, len(parts) + 1))
        names.add(node["name"])
        if (version := node.get("version")) is not None:
            names.update((f"{node['name']}.v{version}", f"{node['name']}_v{version}"))
    return names


def _is_under(node: Node, pattern: str) -> bool:
    wanted = PurePosixPath(pattern).parts
    if "**" in wanted:
        raise UnknownSelection(f"path:{pattern}")
    own = PurePosixPath(node.get("original_file_path") or "").parts
    described_in = PurePosixPath((node.get("patch_path") or "").rpartition("://")[2]).parts
    for parts in (own[: len(wanted)], described_in):
        if len(parts) == len(wanted) and all(map(fnmatchcase, parts, wanted)):
            return True
    return False


def _is_in_file(node: Node, pattern: str) -> bool:
    path = PurePosixPath(node.get("original_file_path") or "")
    return fnmatchcase(path.name, pattern) or fnmatchcase(path.stem, pattern)


def _is_source(node: Node, pattern: str) -> bool:
    if node["resource_type"] != "source":
        return False
    wanted = pattern.split(".")
    if len(wanted) == 1:
        wanted.append("*")
    # Its id is the word `source`, then its package, its source and its table.
    return all(map(fnmatchcase, reversed(node["unique_id"].split(".", 3)), reversed(wanted)))


def _is_exposure(node: Node, pattern: str) -> bool:
    parts = reversed(node["unique_id"].split("."))
    return node["resource_type"] == "exposure" and all(map(fnmatchcase, parts, reversed(pattern.split("."))))


def _is_test_of_type(node: Node, kind: str) -> bool:
    if node["resource_type"] != "test":
        return node["resource_type"] == "unit_test" and kind == "unit"
    return kind in (("data", "generic", "schema") if node.get("test_metadata") else ("data", "singular"))


def _has_config(node: Node, keys: Sequence[str], wanted: str) -> bool:
    held = node.get("config")
    for key in keys:
        held = held.get(key) if isinstance(held, dict) else None
    for value in held if isinstance(held, list) else [held]:
        ignores_case = isinstance(value, bool) or keys == ["severity"]
        if value == wanted or (ignores_case and str(value).lower() == wanted.lower()):
            return True
    return False


_METHODS: dict[str, Callable[[Node, str], bool]] = {
    "fqn": lambda node, pattern: any(fnmatchcase(name, pattern) for name in _dotted_names(node)),
    "tag": lambda node, pattern: any(fnmatchcase(tag, pattern) for tag in node.get("tags") or ()),
    "package": lambda node, pattern: fnmatchcase(node.get("package_name") or "", pattern),
    "resource_type": lambda node, kind: node["resource_type"] == kind,
    "path": _is_under,
    "file": _is_in_file,
    "source": _is_source,
    "exposure": _is_exposure,
    "test_type": _is_test_of_type,
}
