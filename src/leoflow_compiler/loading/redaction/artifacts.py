"""Keeps the secrets that are written in the source, or pinned in leoflow.yaml, out of an artifact."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from leoflow_artifact.assumes import recorded
from leoflow_artifact.model import Dag, Expansion, Group, Param, Task
from leoflow_artifact.values import Json, decode, tag_of
from leoflow_compiler.loading.redaction.encoded import NamedWalk
from leoflow_compiler.loading.redaction.literals import distinctive_secrets, is_reference, literal_secrets
from leoflow_compiler.loading.redaction.patterns import (
    IN_VALUE,
    find_known,
    find_secrets,
    masked,
    may_be_secret,
    names_secret,
)

STAND_IN = re.compile(r"<secret [0-9a-f]{12}>")


def without_secret_pins(dag: Dag) -> Dag:
    assumes = dict(dag.assumes)
    for kind in assumes.keys() & {"env", "variables", "config"}:
        assumes[kind] = records = dict(assumes[kind])
        for name, record in dag.assumes[kind].items():
            if isinstance(record, str) and _is_secret_pin(name, record):
                records[name] = recorded(record, secret=True)
    return replace(dag, assumes=assumes)


def _is_secret_pin(name: str, text: str) -> bool:
    return (names_secret(name) and may_be_secret(text)) or any(find_secrets(text, IN_VALUE))


@lru_cache(maxsize=256)
def _stand_in(secret: str) -> str:
    """It changes with the secret, so that a diff does. The hash is slow, since a password may be weak."""
    import hashlib

    data = secret.encode("utf-8", "surrogatepass")
    return f"<secret {hashlib.scrypt(data, salt=b'leoflow', n=4096, r=8, p=1, dklen=6).hex()}>"


class WrittenSecrets:
    """Those that `literal-secret` reports. A value with one becomes a run-time value, whose task then runs
    from source."""

    def __init__(self, sources: Iterable[str]) -> None:
        self._secrets: set[str] = set()
        self._distinctive: set[str] = set()
        for source in sources:
            found = {one.value for one in literal_secrets(source) if not is_reference(one.value, one.name)}
            if found:
                self._secrets |= found
                self._distinctive |= found & distinctive_secrets(source)
        self._walk = NamedWalk(names_secret, self._leaf)

    def removed_from(self, dag: Dag) -> Dag:
        if not self._secrets:
            return dag
        shared = replace(
            dag,
            description=self._value(dag.description),
            tags=self._value(dag.tags),
            options=self._named(dag.options),
            params=self._params(dag.params),
            deadlines=tuple(replace(one, callback=self._value(one.callback)) for one in dag.deadlines),
            groups=tuple(map(self._group, dag.groups)),
        )
        return replace(shared, tasks=tuple(self._task(task, shared != dag) for task in dag.tasks))

    def _task(self, task: Task, shares_secret: bool) -> Task:
        clean = replace(
            task,
            args=self._named(task.args),
            attributes=self._named(task.attributes),
            presets=self._named(task.presets),
            subclass=self._named(task.subclass),
            params=self._params(task.params),
            mapping=self._expansion(task.mapping),
        )
        return replace(clean, from_source=task.from_source or shares_secret or clean != task)

    def _group(self, group: Group) -> Group:
        return replace(group, options=self._named(group.options), mapping=self._expansion(group.mapping))

    def _expansion(self, expansion: Expansion | None) -> Expansion | None:
        return expansion and replace(expansion, over=self._value(expansion.over))

    def _params(self, params: Mapping[str, Param]) -> dict[str, Param]:
        clean = {}
        for name, param in params.items():
            default: Any = tuple(self._value(value, name) for value in param.default)
            clean[name] = Param(default, self._value(param.description), self._value(param.schema))
        return clean

    def _named(self, values: Mapping[str, Json]) -> dict[str, Json]:
        return {name: self._value(value, name) for name, value in values.items()}

    def _value(self, value: Json, name: str = "") -> Json:
        return self._walk.value(value, names_secret(name))

    def _leaf(self, value: Json, sensitive: bool) -> Json:
        tag = tag_of(value)
        if tag == "$runtime":
            return {tag: self._text(value[tag], sensitive)}
        text = _text_of(value)
        clean = self._text(text, sensitive)
        return value if clean == text else {"$runtime": repr(clean)}

    def _text(self, text: str, sensitive: bool) -> str:
        if sensitive and text in self._secrets:
            return _stand_in(text)
        matches = list(find_known(text, self._secrets if sensitive else self._distinctive))
        if any(secret in text for secret in self._secrets):
            matches += [match for match in find_secrets(text, IN_VALUE) if match.value in self._secrets]
        return masked(text, matches, _stand_in)


def _text_of(value: Json) -> str:
    """Empty for a value that holds no text of the source's."""
    tag = tag_of(value)
    if tag == "$concat":
        return "".join(part if isinstance(part, str) else part["$path"] for part in value[tag])
    if tag in ("$bytes", "$str"):
        value = decode(value)
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return value if isinstance(value, str) else ""
