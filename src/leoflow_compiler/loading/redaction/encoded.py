"""Goes through an encoded value, knowing which of its parts stand under a sensitive name."""

from __future__ import annotations

from collections.abc import Callable

from leoflow_artifact.values import Json, tag_of

# Their payload is encoded values. That of any other tag is the codec's own.
_CONTAINERS = ("$tuple", "$set", "$frozenset", "$dict", "$literal", "$pathlib")
_VALUE_FIELDS = {"$object": "state", "$asset": "extra"}


class NamedWalk:
    """Rebuilds a value. `leaf` gets each scalar or tagged value, and whether its name is sensitive."""

    def __init__(self, is_sensitive: Callable[[str], bool], leaf: Callable[[Json, bool], Json]) -> None:
        self._is_sensitive, self._leaf = is_sensitive, leaf

    def value(self, value: Json, sensitive: bool) -> Json:
        tag = tag_of(value)
        if isinstance(value, list | tuple):
            return self._items(list(value), sensitive)
        if isinstance(value, dict) and tag is None:
            return self._entries(value, sensitive)
        if tag in _CONTAINERS:
            return {tag: self.value(value[tag], sensitive)}
        if tag in _VALUE_FIELDS and isinstance(value[tag], dict) and _VALUE_FIELDS[tag] in value[tag]:
            field = _VALUE_FIELDS[tag]
            return {tag: {**value[tag], field: self.value(value[tag][field], sensitive)}}
        return self._leaf(value, sensitive)

    def _names(self, name: Json) -> bool:
        return isinstance(name, str) and self._is_sensitive(name)

    def _entries(self, entries: dict[str, Json], sensitive: bool) -> Json:
        rebuilt = {}
        for key, item in entries.items():
            # As Kubernetes and ECS list environment variables.
            is_named_value = key.lower() == "value" and self._names(entries.get("name", entries.get("Name")))
            rebuilt[key] = self.value(item, sensitive or is_named_value or self._names(key))
        return rebuilt

    def _items(self, items: list[Json], sensitive: bool) -> Json:
        rebuilt = []
        previous = None
        for item in items:
            # A pair of a name and its value, or an option of a command.
            is_named = self._names(previous) and (len(items) == 2 or str(previous).startswith("--"))
            rebuilt.append(self.value(item, sensitive or is_named))
            previous = item
        return rebuilt
