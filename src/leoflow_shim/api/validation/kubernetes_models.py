"""What the Kubernetes client's models refuse, by the table of `scripts/generate_kubernetes_models.py`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from leoflow_shim.api.names import other_version
from leoflow_shim.api.validation.shapes import is_known
from leoflow_shim.core.session import session
from leoflow_shim.core.suggest import did_you_mean
from leoflow_shim.symbolic.files import disk

_MODEL = re.compile(r"kubernetes\.client\.(?:models\.(?:\w+\.)?)?(V1\w+)")
_SCALARS = {"str": (str, "text"), "int": (int, "a whole number"), "bool": (bool, "True or False")}


class _Problem(NamedTuple):
    message: str
    help: str
    argument: str | None = None


@cache
def _table() -> Any:
    with disk.unguarded():
        return json.loads(Path(__file__).with_suffix(".json").read_bytes())


def client_version() -> str:
    return str(_table()["version"])


def check_model(path: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> None:
    """For a call of a name that isn't imported."""
    found = _MODEL.fullmatch(path)
    if not found or not session.loading or found[1] not in _table()["models"]:
        return
    problem = next(_problems(found[1], kwargs), None)
    if args:
        problem = _Problem(f"{found[1]} takes no positional arguments", "name each argument")
    if _may_be_older():
        _warn(problem or next(_newer_spellings(found[1], kwargs), None))
    elif problem:
        session.reject(
            ValueError, "invalid-argument", problem.message, problem.help, argument=problem.argument
        )


def _warn(problem: _Problem | None) -> None:
    if problem:
        message = f"{problem.message}; whether that fails depends on the Kubernetes client's version"
        session.warn("invalid-argument", message, problem.help, argument=problem.argument)


def _newer_spellings(name: str, given: Mapping[str, Any]) -> Iterator[_Problem]:
    for alias, field in _table()["models"][name]["aliases"].items():
        if alias in given and not alias.islower():
            yield _Problem(f"{name} is given `{alias}` for `{field}`", f"write `{field}=`", alias)


def _may_be_older() -> bool:
    """The catalog's provider requires the table's version of the client."""
    pinned = other_version("airflow.providers.cncf.kubernetes") or "kubernetes" in session.other_versions
    return session.airflow_version == 2 or bool(pinned)


def _problems(name: str, given: Mapping[Any, Any]) -> Iterator[_Problem]:
    model = _table()["models"][name]
    values = {}
    for key, value in given.items():
        field = model["aliases"].get(key, key)
        if field in model["fields"]:
            values[field] = value
            for problem in _problems_of_value(f"{name}'s `{key}`", model["fields"][field], value, True):
                yield problem._replace(argument=key)
        else:
            help = did_you_mean(str(key), model["fields"], "remove it", in_code=True)
            yield _Problem(f"{name} has no field `{key}`", help, key)
    for field in model["required"]:
        if values.get(field) is None:
            yield _Problem(f"{name} needs `{field}`", f"add `{field}=`")


def _problems_of_value(subject: str, kind: str, value: Any, may_be_none: bool) -> Iterator[_Problem]:
    if kind == "any" or not is_known(value) or (value is None and may_be_none):
        return
    container, _, inner = kind.partition(":")
    if kind in _SCALARS:
        wanted, words = _SCALARS[kind]
        if not isinstance(value, wanted) or (kind == "int" and isinstance(value, bool)):
            yield _wrong(subject, words, value)
    elif container == "list":
        if isinstance(value, str | bytes | Mapping | int | float):
            yield _wrong(subject, "a list", value)
        for item in value if isinstance(value, list | tuple) else ():
            yield from _problems_of_value(f"an item of {subject}", inner, item, False)
    elif not isinstance(value, Mapping):
        yield _wrong(subject, "a dict" if container == "dict" else f"a {kind}", value)
    elif container == "dict":
        for item in value.values():
            yield from _problems_of_value(f"a value of {subject}", inner, item, False)
    elif all(map(is_known, value)):
        yield from _problems(kind, value)


def _wrong(subject: str, words: str, value: object) -> _Problem:
    return _Problem(f"{subject} must be {words}, not {type(value).__name__}", "convert the value")
