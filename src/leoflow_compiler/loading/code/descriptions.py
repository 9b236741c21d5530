"""Describes the values that code reads, in a text that is the same on every machine and holds no secret."""

from __future__ import annotations

import collections
import contextlib
import enum
import functools
import logging
import pathlib
import re
import types
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from leoflow_artifact.airflow.sensitive import is_sensitive
from leoflow_compiler.loading.code import objects
from leoflow_compiler.loading.code.digests import digest_of
from leoflow_compiler.loading.code.file_names import may_name_file, names_in_expression, texts_in_expression
from leoflow_compiler.loading.code.mentions import may_mention
from leoflow_compiler.loading.code.modules import Files, Project
from leoflow_shim.api.dag import DAG
from leoflow_shim.api.taskflow import TaskDecorator
from leoflow_shim.api.wiring import Node
from leoflow_shim.core.session import session
from leoflow_shim.symbolic import history
from leoflow_shim.symbolic.changed import current
from leoflow_shim.symbolic.decorated import Decorated
from leoflow_shim.symbolic.state import IMMUTABLE
from leoflow_shim.symbolic.text import made_by, module_of, name_of, shorten, text_of
from leoflow_shim.symbolic.value import RuntimeValue

_DEEPEST = 100
_MOST_REPEATED = 1000
_SCALARS = (str, bytes, int, float, bool, types.NoneType)


@dataclass
class Description:
    text: str = ""
    # The project's functions, classes and modules in it, in the order of the text.
    code: list[object] = field(default_factory=list)
    # The strings in it that may name files.
    file_names: list[str] = field(default_factory=list)
    # Those of them that went into a run-time value, and so into code that wasn't run.
    handed_names: list[str] = field(default_factory=list)
    # The strings in it that may be commands, templates, or names of files or modules.
    texts: list[str] = field(default_factory=list)
    # It refers back to something that holds it, so the text depends on where the description began.
    is_circular: bool = False
    # A part of it lies too deep to be described.
    is_cut: bool = False

    def take(self, part: Description) -> str:
        self.code += part.code
        self.file_names += part.file_names
        self.handed_names += part.handed_names
        self.texts += part.texts
        self.is_circular |= part.is_circular
        self.is_cut |= part.is_cut
        return part.text

    def drop_repeats(self) -> None:
        if len(self.code) > _MOST_REPEATED:
            self.code = list({id(one): one for one in self.code}.values())
        self.file_names = list(dict.fromkeys(self.file_names))
        self.texts = list(dict.fromkeys(self.texts))
        self.handed_names = list(dict.fromkeys(self.handed_names))

    @functools.cached_property
    def digest(self) -> str:
        return digest_of(self.text)


class Describer:
    """One for each load. A value that many functions read is described once."""

    def __init__(self, project: Project, files: Files) -> None:
        self._project, self._files = project, files
        # By a value's id, and whether its name is sensitive. An entry keeps its value alive.
        self._known: dict[tuple[int, bool], tuple[object, Description]] = {}
        self._circular: dict[tuple[int, bool], tuple[object, Description]] = {}
        self._open: list[int] = []

    def describe(self, value: object, name: str = "") -> Description:
        self._circular.clear()
        return self._part(value, is_sensitive(name))

    def _part(self, value: object, sensitive: bool) -> Description:
        if type(value) in _SCALARS:
            return self._scalar(value, sensitive)
        key = id(value), sensitive
        if found := self._known.get(key) or self._circular.get(key):
            return found[1]
        if id(value) in self._open:
            return Description(f"<what holds this, at depth {self._open.index(id(value))}>", is_circular=True)
        if len(self._open) >= _DEEPEST:
            return Description("...", self._code_in([value]), is_circular=True, is_cut=True)
        self._open.append(id(value))
        whole = Description()
        whole.text = shorten(self._text(current(value), whole, sensitive))
        if current(value) is not value:
            whole.code += self._code_in([value])
        whole.drop_repeats()
        self._open.pop()
        kept = self._circular if whole.is_circular else self._known
        kept[key] = value, whole
        return whole

    def _scalar(self, value: Any, sensitive: bool) -> Description:
        text = hex(value) if type(value) is int and value.bit_length() > 1000 else repr(value)
        described = Description(self._files.public_text(text, sensitive))
        if type(value) is str and may_name_file(value):
            described.file_names.append(value)
        if type(value) is str and may_mention(value):
            described.texts.append(value)
        return described

    def _text(self, value: Any, whole: Description, sensitive: bool) -> str:
        kind = type(value)
        if issubclass(kind, RuntimeValue):
            return self._runtime(value, whole, sensitive)
        if self.is_project_code(value):
            whole.code.append(value)
            return str(vars(value)["__name__"] if issubclass(kind, types.ModuleType) else value.__name__)
        if issubclass(kind, types.ModuleType):
            return str(vars(value).get("__name__"))
        if issubclass(kind, type):
            # A named tuple's class may be made by a call, and then belongs to no module of the project.
            return name_of(value) + str(vars(value).get("_fields", ""))
        if issubclass(kind, Node | DAG):
            held = vars(value)
            name = held.get("task_id") or held.get("_group_id") or held.get("dag_id")
            if name or not objects.held_by(value):
                return f"<{kind.__name__} {name}>"
        if issubclass(kind, logging.Logger | types.FrameType):
            return f"<{kind.__name__}>"
        if issubclass(kind, pathlib.PurePath):
            return f"Path({whole.take(self._part(str(value), sensitive))})"
        if kind in (list, tuple, dict, set, frozenset):
            return self._collection(value, whole, sensitive)
        if kind.__module__ in session.module_names or objects.is_authored(kind):
            return self._instance(value, whole, sensitive)
        return self._of_library(value, whole, sensitive)

    def _runtime(self, value: RuntimeValue, whole: Description, sensitive: bool) -> str:
        """By its expression. What it is under the pins is never read."""
        if isinstance(value, Decorated):
            whole.take(self._part(value.__wrapped__, sensitive))
        whole.code += self._code_in([value])
        text = history.with_later_changes(value._leo)
        whole.handed_names += names_in_expression(text)
        whole.texts += texts_in_expression(text)
        return self._files.public_text(text, sensitive)

    def _collection(self, value: Any, whole: Description, sensitive: bool) -> str:
        if type(value) is dict:
            entries = []
            for key, item in value.items():
                is_secret = sensitive or (type(key) is str and is_sensitive(key))
                entries.append(
                    f"{whole.take(self._part(key, False))}: {whole.take(self._part(item, is_secret))}"
                )
            return "{" + ", ".join(entries) + "}"
        parts = [self._part(item, sensitive) for item in value]
        if type(value) in (set, frozenset):
            parts.sort(key=lambda part: part.text)
        items = ", ".join(map(whole.take, parts))
        return f"[{items}]" if type(value) is list else f"{type(value).__name__}([{items}])"

    def _call(
        self,
        name: str,
        given: Iterable[object],
        named: Mapping[str, object],
        whole: Description,
        sensitive: bool,
    ) -> str:
        texts = [whole.take(self._part(item, sensitive)) for item in given]
        for key, item in named.items():
            texts.append(f"{key}={whole.take(self._part(item, sensitive or is_sensitive(str(key))))}")
        return f"{name}({', '.join(texts)})"

    def _instance(self, value: Any, whole: Description, sensitive: bool) -> str:
        """Of one of the project's classes, or one of Airflow's that the shim models."""
        kind = type(value)
        if issubclass(kind, TaskDecorator):
            return whole.take(self._part(value.__wrapped__, sensitive))
        if self.is_project_code(kind):
            whole.code.append(kind)
        if issubclass(kind, enum.Enum):
            return self._call(f"{kind.__name__}.{value._name_}", [value._value_], {}, whole, sensitive)
        return self._call(
            kind.__name__, objects.plain_content(value), objects.attributes_of(value), whole, sensitive
        )

    def _of_library(self, value: Any, whole: Description, sensitive: bool) -> str:
        """A library's private state differs between its versions, so only what was put in is shown."""
        kind = type(value)
        given: list[object] = []
        named: Mapping[str, object] = {}
        if issubclass(kind, functools.partial):
            given, named = [value.func, *value.args], value.keywords
        elif kind is types.MethodType:
            given = [value.__func__, value.__self__]
        elif kind is re.Pattern:
            given = [value.pattern, value.flags]
        elif kind in (staticmethod, classmethod):
            given = [value.__func__]
        elif kind is property:
            given = [value.fget, value.fset, value.fdel]
        elif kind is collections.defaultdict:
            given = [value.default_factory, dict(value)]
        elif issubclass(kind, enum.Enum):
            given = [value._name_, value._value_]
        elif issubclass(kind, IMMUTABLE):
            return self._files.public_text(text_of(value), sensitive)
        elif content := objects.plain_content(value):
            given = [*content, *vars(kind).get("_fields", ())]
        elif kind.__module__.startswith("leoflow_"):
            return f"<{kind.__name__}>"
        else:
            return self._opaque(value, whole, sensitive)
        return self._call(kind.__name__, given, named, whole, sensitive)

    def _opaque(self, value: Any, whole: Description, sensitive: bool) -> str:
        kind = type(value)
        whole.code += self._code_in([value])
        calls = []
        for call in made_by(value):
            name = getattr(call.function, "__name__", "")
            receiver = getattr(call.function, "__self__", None)
            given = [receiver, *call.args] if receiver is not value and made_by(receiver) else call.args
            calls.append(self._call(name, given, call.kwargs, whole, sensitive))
        if kind in (types.FunctionType, types.BuiltinFunctionType):
            return " after ".join(calls) or f"{module_of(value).partition('._')[0]}.{value.__name__}"
        if calls and kind is not types.SimpleNamespace:
            return " after ".join(calls)
        public = {}
        with contextlib.suppress(TypeError):
            public = {name: item for name, item in vars(value).items() if not name.startswith("_")}
        return self._call(kind.__name__, [], public, whole, sensitive)

    def is_project_code(self, value: Any) -> bool:
        kind = type(value)
        if kind is types.FunctionType:
            return bool(self._project.source_at(value.__code__.co_filename)) or objects.is_made_from_text(
                value
            )
        if issubclass(kind, type):
            return value.__module__ in session.module_names
        return issubclass(kind, types.ModuleType) and vars(value).get("__name__") in session.module_names

    def _code_in(self, holders: list[object]) -> list[object]:
        """The project's code anywhere inside, in an order that doesn't depend on how it is held."""
        found: list[Any] = []
        seen = {id(holder) for holder in holders}
        for holder in holders:
            if self.is_project_code(holder):
                found.append(holder)
                continue
            for inner in filter(objects.may_hold_code, objects.held_by(holder)):
                if id(inner) not in seen:
                    seen.add(id(inner))
                    holders.append(inner)
        return sorted(found, key=lambda code: str(code.__name__))
