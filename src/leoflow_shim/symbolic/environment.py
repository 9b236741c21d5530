"""Reads of the environment, Variables, connections and Airflow's configuration."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from typing import Any

from leoflow_artifact.assumes import variable_for
from leoflow_shim.core.exceptions import airflow_exception, exception_at
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source, settle_inside_try, warn_of_effect
from leoflow_shim.symbolic.concrete import need, opened
from leoflow_shim.symbolic.files import disk
from leoflow_shim.symbolic.outcomes import may_raise
from leoflow_shim.symbolic.state import UNKNOWN, Opaque, ValueState
from leoflow_shim.symbolic.text import call_text, text_of
from leoflow_shim.symbolic.value import RuntimeValue, borrowing, derive, unknown

_ABSENT: Any = object()
_ENV_FILE = Source("host", "a .env file")
# Functions that copy a file's variables into the environment: of python-dotenv, environs and others.
_LOADERS = frozenset({"load_dotenv", "read_env", "read_dotenv", "read_envfile", "load_env", "load_envfile"})


def _is_spilt(source: Source, parts: frozenset[Source]) -> bool:
    """A slip put a whole dict of pinned values into the name. Nobody sets that, and it may hold secrets."""
    from_file = any(part.pin and part.pin[1] for part in parts)
    return from_file and not source.pin and bool(re.search(r"[{\[(]['\"]", source.name))


def _none_if_absent(value: object) -> object:
    if value is _ABSENT:
        return None
    return value


def _read(
    text: str, kind: Any, name: object, value_of: Callable[[str, str | None], object], can_raise: bool
) -> RuntimeValue:
    """`value_of` is given the name and its pinned text, None for unset. The name may be symbolic."""
    named = derive(text, lambda name: name, name)._leo
    if named.shadow is UNKNOWN:
        return RuntimeValue(named)
    source = Source(kind, str(named.shadow))
    sources = named.sources
    if not _is_spilt(source, sources):
        sources |= {source}
    pinned_text = None
    if source.pin:
        pinned_text = source.pin[0]
    pinned = RuntimeValue(ValueState(text, sources, pinned_text))
    variable = variable_for(kind, source.name)
    if variable in environ.written:
        written = environ.written[variable]
        pinned = derive(text, _none_if_absent, written, quiet=True)
        pinned._leo.sources |= named.sources
    elif Environ.overridden_by:
        pinned = unknown(text, Environ.overridden_by, pinned)
    result = derive(text, value_of, source.name, pinned)
    if can_raise:
        settle_inside_try(text, result._leo.sources, None)
    return result


class Environ(RuntimeValue):
    """`os.environ` as the project's code sees it. The file's own writes can be read back."""

    __slots__ = ()
    written: dict[str, Any] = {}  # noqa: RUF012 (one instance)
    # After `load_dotenv`, "unset" is no longer a fair guess.
    loaded_from_file = False
    # What may have replaced any variable, even a pinned one.
    overridden_by: Source | None = None

    def note_call(self, name: str, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        """Of a function that isn't run."""
        if any(value is self for value in (*args, *kwargs.values())):
            self.forget_all(Source("host", "the whole environment"))
        if name not in _LOADERS:
            return
        session.changed_process = Environ.loaded_from_file = True
        overriding = [*args[3:4], kwargs.get("override", False), kwargs.get("overwrite", False)]
        if any(option is not False for option in overriding):
            self.forget_all(_ENV_FILE)
        for variable, value in list(self.written.items()):
            if value is _ABSENT:
                self.written[variable] = unknown(f"os.environ.get({variable!r})", _ENV_FILE)

    def forget_all(self, source: Source) -> None:
        session.changed_process, Environ.overridden_by = True, source
        self.written.clear()

    def _lookup(self, text: str, name: Any, default: Any) -> Any:
        if isinstance(name, str) and name in self.written:
            value = self.written[name]
            if value is not _ABSENT:
                return value
            if default is _ABSENT:
                raise KeyError(name)
            return default

        def value_of(name: str, pinned: str | None) -> object:
            if pinned is not None:
                return pinned
            if Environ.loaded_from_file:
                raise Opaque(frozenset({_ENV_FILE}))
            if default is _ABSENT:
                raise KeyError(name)
            return default

        return borrowing(_read(text, "env", name, value_of, can_raise=default is _ABSENT), default)

    def __getitem__(self, key: object) -> Any:
        return self._lookup(f"os.environ[{text_of(key)}]", key, _ABSENT)

    def get(self, key: object, default: object = None) -> Any:
        given = [key]
        if default is not None:
            given.append(default)
        return self._lookup(call_text("os.environ.get", given, {}), key, default)

    def __contains__(self, item: object) -> bool:
        return need(self.get(item), "a condition") is not None

    def __setitem__(self, key: object, value: object) -> None:
        session.changed_process = True
        self.written[need(key, "the name of an environment variable")] = value

    def __delitem__(self, key: object) -> None:
        self[key] = _ABSENT

    def setdefault(self, key: object, default: object) -> Any:
        self[key] = value = self.get(key, default)
        return value

    def pop(self, key: object, default: object = _ABSENT) -> Any:
        if default is _ABSENT:
            value = self[key]
        else:
            value = self.get(key, default)
        del self[key]
        return value

    def update(self, other: Any = (), /, **more: object) -> None:
        if isinstance(other, RuntimeValue):
            unknowable = [source for source in other._leo.sources if not source.assumable]
            if unknowable:
                self.forget_all(min(unknowable))
                other = ()
        for key, value in dict(opened(other, "the names of environment variables"), **more).items():
            self[key] = value


environ = Environ(ValueState("os.environ", frozenset({Source("host", "the whole environment")})))


def expand_variables(path: Any) -> Any:
    """`os.path.expandvars`."""
    if not isinstance(path, RuntimeValue):
        path = os.fspath(path)
    pattern = re.compile(r"\$(?:(\w+)|\{([^}]*)\})", re.ASCII)
    if isinstance(path, str) and not pattern.search(path):
        return path

    def expand(text: str) -> RuntimeValue:
        values = [environ.get(found[1] or found[2], found[0]) for found in pattern.finditer(text)]
        return derive("", lambda values: pattern.sub(lambda _: values.pop(0), text), values)

    return derive(call_text("os.path.expandvars", (path,), {}), expand, path)


def _variable(key: object, default: object, as_json: object, missing: type[Exception]) -> RuntimeValue:
    as_json = bool(as_json)

    def value_of(name: str, pinned: str | None) -> object:
        if pinned is None and default is _ABSENT:
            raise missing(f"Variable {name} does not exist")
        if pinned is None:
            return default
        if as_json:
            return json.loads(pinned)
        return pinned

    options = {}
    if default is not _ABSENT:
        options["default"] = default
    if as_json:
        options["deserialize_json"] = True
    text = call_text("Variable.get", (key,), options)
    return borrowing(_read(text, "variables", key, value_of, default is _ABSENT), default)


def side_effect(text: str, what: str, *operands: object) -> RuntimeValue:
    warn_of_effect(text, what)
    result = unknown(text, Source("effect", f"a call that {what}"), *operands)
    may_raise(text)
    return result


class _VariableWrites:
    @classmethod
    def set(cls, *args: object, **kwargs: object) -> RuntimeValue:
        return side_effect(call_text("Variable.set", args, kwargs), "changes a Variable")

    update = set

    @classmethod
    def delete(cls, *args: object, **kwargs: object) -> RuntimeValue:
        return side_effect(call_text("Variable.delete", args, kwargs), "changes a Variable")

    @classmethod
    def keys(cls, prefix: object = None) -> RuntimeValue:
        return unknown(call_text("Variable.keys", (prefix,), {}), Source("host", "the list of Variables"))


class Variable(_VariableWrites):
    @classmethod
    def get(cls, key: object, default: object = _ABSENT, deserialize_json: object = False) -> RuntimeValue:
        return _variable(key, default, deserialize_json, airflow_exception("AirflowRuntimeError"))


class ModelVariable(_VariableWrites):
    """`airflow.models.Variable`, which names its default otherwise and raises KeyError."""

    @classmethod
    def get(
        cls, key: object, default_var: object = _ABSENT, deserialize_json: object = False
    ) -> RuntimeValue:
        return _variable(key, default_var, deserialize_json, KeyError)

    @classmethod
    def setdefault(
        cls, key: object, default: object, description: object = None, deserialize_json: object = False
    ) -> RuntimeValue:
        return cls.get(key, default, deserialize_json)


def connection(text: str, conn_id: object) -> RuntimeValue:
    def value_of(name: str, pinned: str | None) -> object:
        raise airflow_exception("AirflowNotFoundException")(f"The conn_id `{name}` isn't defined")

    return _read(text, "connections", conn_id, value_of, can_raise=True)


def _boolean(text: str) -> bool:
    return {"t": True, "true": True, "1": True, "f": False, "false": False, "0": False}[text.strip().lower()]


class Configuration:
    """`airflow.configuration.conf`, or the SDK's. Each raises an exception class of its own."""

    def __init__(self, package: str = "airflow") -> None:
        self._package = package

    def __getattr__(self, method: str) -> Any:
        converters: dict[str, Callable[[str], object]] = {
            "get": str,
            "get_mandatory_value": str,
            "getint": int,
            "getfloat": float,
            "getboolean": _boolean,
            "getjson": json.loads,
            "getlist": lambda text: [item.strip() for item in text.split(",")],
        }
        if method not in converters:
            return getattr(unknown("conf", Source("host", "Airflow's whole configuration")), method)

        def read(section: str, key: str, fallback: object = _ABSENT, **options: object) -> RuntimeValue:
            section, key = need(section).lower(), need(key).lower()
            default = session.catalog.config_default(section, key)

            def value_of(name: str, pinned: str | None) -> object:
                if pinned is None and default is None and key.endswith(("folder", "home")):
                    raise Opaque(frozenset({Source("host", "Airflow's home folder")}))
                found = pinned
                if found is None:
                    found = default
                if found is not None:
                    if key == "dags_folder":
                        # The DAG files are in the checkout, and code compares their paths with this one.
                        found = disk.in_checkout(found)
                    return converters[method](found)
                if fallback is _ABSENT:
                    package = "airflow" if session.airflow_version == 2 else self._package
                    missing = exception_at(f"{package}.exceptions.AirflowConfigException")
                    raise missing(f"section/key [{name}] not found")
                return fallback

            shown_options = {}
            if fallback is not _ABSENT:
                shown_options["fallback"] = fallback
            text = call_text(f"conf.{method}", (section, key), shown_options)
            can_raise = fallback is _ABSENT and default is None
            return _read(text, "config", f"{section}.{key}", value_of, can_raise)

        return read
