"""Encodes the values that a DAG file gave, the shim's own among them."""

from __future__ import annotations

import enum
import functools
import pathlib
import re
import types
from typing import Any

from leoflow_artifact.values import Encoder, Json, Unencodable, qualified_name
from leoflow_compiler.loading.capture.project_paths import ProjectPaths
from leoflow_compiler.loading.capture.templates import TemplateFolders
from leoflow_compiler.loading.redaction.arguments import FileSecrets
from leoflow_shim.api import assets, xcom
from leoflow_shim.api.params import NOTSET, DagParam
from leoflow_shim.api.task import TriggerRule
from leoflow_shim.api.taskflow import Condition, TaskDecorator
from leoflow_shim.core.places import Place
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.decorated import Decorated
from leoflow_shim.symbolic.files import disk
from leoflow_shim.symbolic.history import as_handed_over, with_later_changes
from leoflow_shim.symbolic.text import module_of, name_of, text_of
from leoflow_shim.symbolic.value import RuntimeValue

_FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType, type)
_KUBERNETES_MODEL = re.compile(r"kubernetes\.client\.(\w+\.)*V1\w+")
_PLAIN_BASES: tuple[Any, ...] = (dict, list, tuple, set, frozenset, str, int, float)


class ValueCapture(Encoder):
    def __init__(self, paths: ProjectPaths, templates: TemplateFolders, secrets: FileSecrets | None) -> None:
        super().__init__()
        self._paths, self._templates = paths, templates
        self._secrets = secrets
        self._extensions: tuple[str, ...] = ()
        self._open_objects: set[int] = set()
        self._opens_models = False

    def argument(self, name: str, value: object, place: Place, template_ext: tuple[str, ...] = ()) -> Json:
        try:
            return self.without_secrets(name, self._with_extensions(template_ext, value))
        except (Unencodable, UnicodeDecodeError) as error:
            help = (
                "save the template as UTF-8"
                if isinstance(error, UnicodeError)
                else "build the value inside a task"
            )
            session.error(
                "unsupported-value", f"`{name}` can't be written: {error}", help, place, argument=name
            )
            return None

    def with_kubernetes_models(self, name: str, value: object, place: Place) -> Json:
        """A scheduler needs a pod override, so each model in it is written with its arguments."""
        self._opens_models = True
        try:
            return self.argument(name, value, place)
        finally:
            self._opens_models = False

    def _model(self, value: RuntimeValue) -> Json:
        held = value._leo
        if held.call is None or held.assigned or with_later_changes(held) != held.text:
            return None
        path, args, kwargs = held.call
        if args or not _KUBERNETES_MODEL.fullmatch(path):
            return None
        given = {name: as_handed_over(item, held) for name, item in kwargs.items()}
        return {"$object": {"class": path, "state": self._unrendered(given)}}

    def without_secrets(self, name: str, encoded: Json) -> Json:
        if self._secrets is None:
            return encoded
        return self._secrets.without(name, encoded)

    def _with_extensions(self, extensions: tuple[str, ...], value: object) -> Json:
        outer, self._extensions = self._extensions, extensions
        try:
            return self.encode(value)
        finally:
            self._extensions = outer

    def _unrendered(self, value: object) -> Json:
        return self._with_extensions((), value)

    key = _unrendered

    def text(self, value: str) -> Json:
        if value.endswith(self._extensions) and (found := self._templates.find(value)):
            if disk.secret_source(found[0]):
                return {"$runtime": f"<the text of {self._paths.relative(found[0])}>"}
            return {"$file": {"path": self._paths.relative(found[0]), "text": found[1]}}
        encoded = super().text(value)
        return self._paths.encode(value) if encoded is value else encoded

    def compound(self, value: Any) -> Json:
        value = current(value)
        if isinstance(value, RuntimeValue) and not isinstance(value, Decorated):
            return (self._opens_models and self._model(value)) or self.runtime(value)
        return super().compound(value)

    def runtime(self, value: object) -> Json:
        text, value = text_of(value), current(value)
        if isinstance(value, RuntimeValue):
            text = with_later_changes(value._leo)
        return {"$runtime": self._paths.in_expression(text).encode(errors="replace").decode()}

    def other(self, value: Any) -> Json:
        if isinstance(value, xcom.XComArg):
            return self._xcom(value)
        if isinstance(value, assets.BaseAsset) and type(value).__module__ == assets.__name__:
            return self._asset(value)
        if isinstance(value, xcom.LiteralValue):
            return {"$literal": self._unrendered(value.value)}
        if isinstance(value, xcom.MappedArgument):
            return {"$mapped_arg": {"group_id": value.group.group_id, "key": value.key}}
        if isinstance(value, DagParam):
            return {"$param": value.name}
        if isinstance(value, enum.Enum):
            return self._enum(value)
        if isinstance(value, pathlib.PurePath):
            return {"$pathlib": self._unrendered(str(value))}
        if isinstance(value, Decorated | TaskDecorator | functools._lru_cache_wrapper):
            return self.encode(value.__wrapped__)
        if isinstance(value, _FUNCTIONS) and isinstance(getattr(value, "__self__", types), types.ModuleType):
            if isinstance(current(value.__qualname__), RuntimeValue):
                return self.runtime(value)
            return {"$function": {"module": module_of(value), "qualname": qualified_name(value.__qualname__)}}
        return self._object(value)

    def _xcom(self, value: Any) -> Json:
        if isinstance(value, xcom.PlainXComArg):
            return {"$xcom": {"task_id": value.operator.task_id, "key": value.key}}
        sources = self.encode(list(value.sources))
        if value.how == "map":
            return {"$xcom_map": {"source": sources[0], "functions": self.encode(list(value.functions))}}
        if value.how == "concat":
            return {"$xcom_concat": sources}
        filled = {} if value.fillvalue is NOTSET else {"fillvalue": self._unrendered(value.fillvalue)}
        return {"$xcom_zip": {"sources": sources, **filled}}

    def _asset(self, value: Any) -> Json:
        if isinstance(value, assets.AssetCondition):
            return {
                "$asset_all" if isinstance(value, assets.AssetAll) else "$asset_any": self.encode(
                    list(value.objects)
                )
            }
        held = {key: self._unrendered(item) for key, item in vars(value).items()}
        held = {
            key: item
            for key, item in held.items()
            if item not in (None, [], {}) and (key, item) != ("group", "asset")
        }
        tags = {assets.AssetRef: "$asset_ref", assets.AssetAlias: "$asset_alias"}
        return {tags.get(type(value), "$asset"): held}

    def _enum(self, value: enum.Enum) -> Json:
        path = getattr(type(value), "_leo_path", None)
        # Airflow takes the value of one of its own states or rules wherever it takes the member.
        if isinstance(value, TriggerRule) or (
            path and isinstance(value, str) and not session.catalog.package_of(path)
        ):
            return value.value
        if path:
            return {"$enum": {"class": path, "member": value.name}}
        return {
            "$object": {
                "class": name_of(type(value)),
                "state": {"name": value.name, "value": self._unrendered(value.value)},
            }
        }

    def _object(self, value: Any) -> Json:
        """What a reviewer can see of an object that only the source can rebuild."""
        kind = type(value)
        if isinstance(value, functools.partial):
            state: Any = {"function": value.func, "args": list(value.args), "keywords": value.keywords}
        elif isinstance(value, types.MethodType) and type(value.__self__).__module__ in session.module_names:
            state = {"function": value.__func__, "self": value.__self__}
        elif isinstance(value, _PLAIN_BASES):
            state = next(base for base in _PLAIN_BASES if isinstance(value, base))(value)
        elif (kind.__module__ in session.module_names or kind is Condition) and not hasattr(
            kind, "_leo_text"
        ):
            slots = [
                name
                for owner in reversed(kind.__mro__)
                for name, member in vars(owner).items()
                if isinstance(member, types.MemberDescriptorType) and owner.__module__ in session.module_names
            ]
            state = {name: getattr(value, name, None) for name in slots} | getattr(value, "__dict__", {})
        else:
            return self.runtime(value)
        if id(value) in self._open_objects:
            return {"$object": {"class": name_of(kind), "state": None}}
        self._open_objects.add(id(value))
        try:
            shown = "airflow.sdk.task" if kind is Condition else name_of(kind)
            return {"$object": {"class": shown, "state": self._unrendered(state)}}
        finally:
            self._open_objects.discard(id(value))
