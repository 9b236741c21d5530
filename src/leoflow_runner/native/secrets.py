"""Variables and connections, from the environment and from what earlier tasks have set."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from leoflow_artifact.assumes import variable_for
from leoflow_runner.native.errors import airflow_error
from leoflow_runner.native.link import link

UNSET: Any = object()


class Variable:
    @staticmethod
    def get(key: str, default: Any = UNSET, deserialize_json: bool = False) -> Any:
        text = os.environ.get(variable_for("variables", key))
        if text is None:
            text = link.ask("GetVariable", key=key).get("value")
        if text is not None:
            if deserialize_json:
                return json.loads(text)
            return text
        if default is UNSET:
            raise airflow_error("AirflowRuntimeError", f"the Variable {key} was not found")
        return default

    @staticmethod
    def set(key: str, value: Any, description: str | None = None, serialize_json: bool = False) -> None:
        text = value
        if serialize_json:
            text = json.dumps(value, indent=2)
        if not isinstance(text, str | None):
            raise ValueError(f"the Variable {key} must be text; give `serialize_json=True`")
        link.ask("PutVariable", key=key, value=text)

    @staticmethod
    def delete(key: str) -> None:
        link.ask("DeleteVariable", key=key)


class ModelVariable:
    """The one in `airflow.models`, whose default has another name."""

    set, delete = staticmethod(Variable.set), staticmethod(Variable.delete)

    @staticmethod
    def get(key: str, default_var: Any = UNSET, deserialize_json: bool = False) -> Any:
        return Variable.get(key, default_var, deserialize_json)


@dataclass
class Connection:
    conn_id: str
    conn_type: str | None = None
    description: str | None = None
    host: str | None = None
    schema: str | None = None
    login: str | None = None
    password: str | None = None
    port: int | None = None
    extra: str | None = None

    @property
    def extra_dejson(self) -> Any:
        try:
            return json.loads(self.extra or "{}")
        except ValueError:
            return {}

    @staticmethod
    def get(conn_id: str) -> Connection:
        if found := find_connection(conn_id):
            return found
        # So that the scheduler can name the variable to set.
        link.ask("GetConnection", conn_id=conn_id)
        raise airflow_error("AirflowNotFoundException", f"the connection `{conn_id}` was not found")


class BaseHook:
    get_connection = staticmethod(Connection.get)


def find_connection(conn_id: str) -> Connection | None:
    text = os.environ.get(variable_for("connections", conn_id), "").strip()
    if not text:
        return None
    fields = _fields(text)
    kind = fields.get("conn_type") or None
    if kind == "postgresql":
        kind = "postgres"
    elif kind:
        kind = kind.replace("-", "_")
    fields["conn_type"] = kind
    if fields.get("extra"):
        # Airflow masks the whole text, besides the entries whose names suggest a secret.
        link.ask("MaskSecret", value=fields["extra"])
    return Connection(conn_id, **fields)


def is_plain_connection(text: str) -> bool:
    """Whether it is read here as Airflow would read it."""
    try:
        Connection("", **_fields(text))
    except (ValueError, TypeError):
        return False
    return True


def _fields(text: str) -> dict[str, Any]:
    if text.lstrip().startswith("{"):
        return _json_fields(text)
    return _uri_fields(text)


def _json_fields(text: str) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(text)
    extra = fields.get("extra") or None
    if not isinstance(extra, str | None):
        extra = json.dumps(extra)
    port = None
    if fields.get("port"):
        port = int(fields["port"])
    return fields | {"extra": extra, "port": port}


def _uri_fields(text: str) -> dict[str, Any]:
    """The host may carry a scheme of its own, as in `http://https://example.com`."""
    kind, _, rest = text.partition("://")
    protocol, _, address = rest.rpartition("://")
    if (
        not rest
        or not all(word.replace("-", "").isalnum() for word in (kind, protocol or kind))
        or kind != kind.lower()
    ):
        raise ValueError("this connection's URI is unusual")
    parts = urlsplit(f"//{address}")
    host = unquote(parts.hostname or "")
    if "/" in host:
        # It is a URL or a path, in which case matters.
        host = unquote(parts.netloc.rpartition("@")[2].partition(":")[0])
    if protocol and host:
        host = f"{protocol.lower()}://{host}"
    extra = None
    if parts.query:
        query = dict(parse_qsl(parts.query, keep_blank_values=True))
        extra = query.get("__extra__", json.dumps(query))
    return {
        "conn_type": kind,
        "host": host,
        "schema": unquote(parts.path[1:]),
        "login": parts.username and unquote(parts.username),
        "password": parts.password and unquote(parts.password),
        "port": parts.port,
        "extra": extra,
    }
