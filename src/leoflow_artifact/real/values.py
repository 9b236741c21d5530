"""Encodes real Airflow's values, and tells whether an artifact's value stands for one."""

from __future__ import annotations

import enum
import inspect
import os
import pathlib
from typing import Any

from leoflow_artifact.docstrings import normal_docstring
from leoflow_artifact.real.airflow2 import is_airflow_2
from leoflow_artifact.real.versions import asset_class
from leoflow_artifact.values import (
    Encoder,
    Json,
    Unencodable,
    decode,
    payloads,
    qualified_name,
    resolve_path,
    tag_of,
)


def is_a(value: object, *names: str) -> bool:
    """By name, since Airflow moves its classes from one release to the next."""
    return any(kind.__name__ in names for kind in type(value).__mro__)


class _RealEncoder(Encoder):
    def other(self, value: Any) -> Json:
        if is_a(value, "XComArg"):
            return self._xcom(value)
        if is_a(value, "BaseAsset", "SerializedAssetBase", "BaseDataset"):
            return self._asset(value)
        if is_a(value, "LiteralValue"):
            return {"$literal": self.encode(value.value)}
        if is_a(value, "DagParam"):
            return {"$param": value._name}
        if is_a(value, "MappedArgument"):
            return {"$mapped_arg": {"key": value._key}}
        if isinstance(value, enum.Enum):
            return {"$enum": {"member": value.name, "value": self.encode(value.value)}}
        if isinstance(value, pathlib.PurePath):
            return {"$pathlib": str(value)}
        if callable(value) and isinstance(name := getattr(value, "__qualname__", None), str):
            return {
                "$function": {
                    "qualname": qualified_name(name),
                    "unwrapped": getattr(inspect.unwrap(value), "__qualname__", name),
                }
            }
        return {"$object": {"class": type(value).__name__}}

    def _xcom(self, value: Any) -> Json:
        if is_a(value, "PlainXComArg"):
            return {"$xcom": {"task_id": value.operator.task_id, "key": value.key}}
        if is_a(value, "MapXComArg"):
            return {
                "$xcom_map": {
                    "source": self.encode(value.arg),
                    "functions": self.encode(list(value.callables)),
                }
            }
        if is_a(value, "ConcatXComArg"):
            return {"$xcom_concat": self.encode(list(value.args))}
        filled = {} if is_a(value.fillvalue, "ArgNotSet") else {"fillvalue": self.encode(value.fillvalue)}
        return {"$xcom_zip": {"sources": self.encode(list(value.args)), **filled}}

    def _asset(self, value: Any) -> Json:
        # Airflow 2 puts this in the place of an alias, with the datasets that it stands for at the moment.
        if is_a(value, "_DatasetAliasCondition"):
            return {"$asset_alias": {"name": value.name}}
        if hasattr(value, "objects"):
            tag = "$asset_any" if "Any" in type(value).__name__ else "$asset_all"
            return {tag: self.encode(list(value.objects))}
        held = {key: self.encode(getattr(value, key, None)) for key in ("name", "uri", "group", "extra")}
        held = {key: item for key, item in held.items() if item and (key, item) != ("group", "asset")}
        kind = type(value).__name__
        if is_a(value, "Dataset"):
            held = {"name": held["uri"], **held}
        return {"$asset_ref" if "Ref" in kind else "$asset_alias" if "Alias" in kind else "$asset": held}


def encode_real(value: object) -> Json:
    try:
        return _RealEncoder().encode(value)
    except Unencodable:
        return {"$object": {"class": type(value).__name__}}


class Matcher:
    def __init__(self, root: str) -> None:
        self._root = root

    def same_text(self, ours: Json, theirs: Json) -> bool:
        """For documentation, which may come from a docstring."""
        if isinstance(ours, str) and isinstance(theirs, str):
            return normal_docstring(ours) == normal_docstring(theirs.lstrip("\ufeff"))
        return self.same(ours, theirs)

    def same(self, ours: Json, theirs: Json) -> bool:
        tag, their_tag = tag_of(ours), tag_of(theirs)
        if tag == "$runtime":
            return True
        if tag in ("$dict", "$set", "$frozenset") and any(payloads(ours, "$runtime")):
            # Unknown keys and members may turn out to be text, or equal to each other.
            if tag != "$dict":
                return tag == their_tag
            if their_tag is None and isinstance(theirs, dict):
                return len(theirs) < len(ours[tag]) or self.same(ours[tag], [*map(list, theirs.items())])
        if tag == "$object":
            return their_tag in ("$object", "$function", "$enum")
        if tag in ("$path", "$concat"):
            return bool(decode(ours, lambda _, path: resolve_path(self._root, path)) == theirs)
        if tag == "$file":
            return self._same_file(ours[tag], theirs)
        if their_tag == "$enum":
            return bool(
                ours[tag]["member"] == theirs[tag]["member"]
                if tag == "$enum"
                else ours == theirs["$enum"]["value"]
            )
        if tag != their_tag:
            return False
        if tag == "$function":
            return ours[tag]["qualname"] in theirs[tag].values()
        if tag == "$mapped_arg":
            return bool(ours[tag]["key"] == theirs[tag]["key"])
        if tag == "$asset":
            return self._same_asset(ours[tag], theirs[tag])
        if type(ours) is dict and type(theirs) is dict:
            return list(ours) == list(theirs) and all(self.same(ours[key], theirs[key]) for key in ours)
        if type(ours) is list and type(theirs) is list:
            return len(ours) == len(theirs) and all(map(self.same, ours, theirs))
        return type(ours) is type(theirs) and ours == theirs

    def _same_file(self, file: Json, theirs: Json) -> bool:
        """Airflow inlines some templates as it loads a file, and finds the rest when it renders them."""
        if not isinstance(theirs, str):
            return False
        if theirs.lstrip("\ufeff") == file["text"]:
            return True
        path = pathlib.Path(self._root, file["path"])
        named = os.path.normpath(path).endswith(os.path.normpath(f"/{theirs.lstrip('/')}"))
        return named and path.is_file() and path.read_text("utf-8-sig") == file["text"]

    def _same_asset(self, ours: Json, theirs: Json) -> bool:
        if is_airflow_2():
            # A dataset has no name apart from its URI.
            ours = {**ours, "name": ours["uri"]}
        if isinstance(ours["uri"], str) and ours["uri"] != theirs["uri"]:
            # A provider may refine the normal form, as by adding a default port.
            if is_airflow_2():
                uri = asset_class()(ours["uri"]).uri
                ours = {**ours, "name": uri, "uri": uri}
            else:
                ours = {**ours, "uri": asset_class()(name="asset", uri=ours["uri"]).uri}
        return all(self.same(ours.get(key), theirs.get(key)) for key in ("name", "uri", "group", "extra"))
