"""Assets, their aliases and references, and conditions over them."""

from __future__ import annotations

import os
from typing import Any

from leoflow_shim.api import airflow2_checks
from leoflow_shim.api.asset_uris import normal_uri
from leoflow_shim.api.members import undefined_member
from leoflow_shim.api.validation import shapes
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.text import call_text, text_of
from leoflow_shim.symbolic.value import RuntimeValue

_GROUP = shapes.Shape("text that isn't blank", lambda group: isinstance(group, str) and not group.isspace())
_EXTRA = shapes.Shape(
    "a dict of JSON values", lambda extra: isinstance(extra, dict) and shapes.JSON.fits(extra)
)
_URI = shapes.Shape("ASCII text", lambda uri: not isinstance(uri, str) or (uri and uri.isascii()))
_ACCESS = _EXTRA._replace(words="an AssetAccessControl").or_none()
_WATCHERS = shapes.collection_of("a list of AssetWatchers", shapes.NO_KNOWN_VALUE)


def _checked(name: Any, reserved: tuple[str, ...] = ("self", "context")) -> Any:
    if isinstance(name, RuntimeValue):
        return name
    if not isinstance(name, str) or not name.strip() or len(name) > 1500 or name in reserved:
        help = "use text of 1 to 1500 characters, other than `self` and `context`"
        session.reject(ValueError, "invalid-argument", f"{text_of(name)} can't name an asset", help)
    return name


class BaseAsset:
    def __or__(self, other: Any) -> Any:
        own = self.objects if isinstance(self, AssetAny) else (self,)
        return AssetAny(*own, other) if isinstance(other, BaseAsset) else NotImplemented

    def __and__(self, other: Any) -> Any:
        own = self.objects if isinstance(self, AssetAll) else (self,)
        return AssetAll(*own, other) if isinstance(other, BaseAsset) else NotImplemented

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BaseAsset) and self._leo_text() == other._leo_text()

    def __hash__(self) -> int:
        return hash(self._leo_text())

    def _leo_text(self) -> str:
        shown = {key: value for key, value in vars(self).items() if isinstance(value, RuntimeValue) or value}
        return call_text(type(self).__name__, (), shown)


class Asset(BaseAsset, os.PathLike[str]):
    asset_type = "asset"

    @airflow2_checks.signature("Asset", leading=2)
    def __init__(
        self,
        name: Any = None,
        uri: Any = None,
        *,
        group: Any = None,
        extra: Any = None,
        watchers: Any = None,
        access_control: Any = None,
    ) -> None:
        if name is None and uri is None:
            session.fail(
                TypeError, "invalid-argument", "an asset needs a name or a URI", "give `name=` or `uri=`"
            )
        if name is None:
            name = uri if isinstance(uri, RuntimeValue) else str(uri)
        if session.airflow2_rules:
            airflow2_checks.check_uri(name if uri is None else uri)
        self.name = name if session.airflow2_rules else _checked(name)
        self.uri = normal_uri(name if uri is None else uri)
        self.group = self.asset_type if group is None else group
        self.extra = {} if extra is None and not session.airflow2_rules else extra
        self.watchers = [] if watchers is None else watchers
        self.access_control = access_control
        shapes.require("group", self.group, _GROUP)
        shapes.require("extra", self.extra, _EXTRA.or_empty())
        shapes.require("access_control", access_control, _ACCESS)
        shapes.require("uri", self.uri, _URI)
        shapes.require("watchers", self.watchers, _WATCHERS.or_empty())

    @staticmethod
    def ref(*, name: Any = None, uri: Any = None) -> AssetRef:
        airflow2_checks.refuse_new_method("Dataset.ref")
        if (name is None) == (uri is None):
            session.fail(
                TypeError, "invalid-argument", "a reference takes a name or a URI", "give just one of them"
            )
        return AssetRef(name, uri)

    def __getattr__(self, name: str) -> Any:
        return undefined_member(self, name)

    def __fspath__(self) -> Any:
        return self.uri


class Dataset(Asset):
    asset_type = "dataset"


class Model(Asset):
    asset_type = "model"


class AssetRef(BaseAsset):
    def __init__(self, name: Any = None, uri: Any = None) -> None:
        self.name, self.uri = name, uri


class AssetAlias(BaseAsset):
    @airflow2_checks.signature("AssetAlias", leading=2)
    def __init__(self, name: Any, *, group: Any = "asset") -> None:
        self.name, self.group = _checked(name, reserved=()), group
        shapes.require("group", group, _GROUP)


class AssetCondition(BaseAsset):
    def __init__(self, *objects: Any) -> None:
        for item in objects:
            if not isinstance(item, BaseAsset):
                message = f"{text_of(item)} is not an asset"
                session.fail(
                    TypeError, "invalid-schedule", message, "wrap it: `Asset(...)`", argument="schedule"
                )
        self.objects = objects

    def _leo_text(self) -> str:
        return call_text(type(self).__name__, self.objects, {})


class AssetAny(AssetCondition):
    pass


class AssetAll(AssetCondition):
    pass
