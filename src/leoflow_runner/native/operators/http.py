from __future__ import annotations

import importlib
from typing import Any

from leoflow_runner.native import NeedsAirflow
from leoflow_runner.native.calling import call_with_context
from leoflow_runner.native.errors import airflow_error
from leoflow_runner.native.operators import Operator
from leoflow_runner.native.secrets import Connection, find_connection

# Any other extra of a connection is a header.
_SESSION_EXTRAS = frozenset(
    {"stream", "cert", "proxies", "proxy", "timeout", "verify", "verify_ssl", "allow_redirects"}
    | {"max_redirects", "trust_env", "check_response", "srv_lookup"}
)
OPTIONS = {"timeout": None, "allow_redirects": True, "check_response": True}


def check(arguments: dict[str, Any]) -> None:
    if arguments["deferrable"]:
        raise NeedsAirflow("it defers")
    check_request(arguments)


def check_request(arguments: dict[str, Any]) -> None:
    name, options = arguments["http_conn_id"], arguments["extra_options"] or {}
    if not isinstance(name, str) or "{" in name:
        raise NeedsAirflow("its connection is chosen at run time")
    if not isinstance(options, dict) or options.keys() - OPTIONS.keys():
        raise NeedsAirflow("it has `extra_options` that only the hook knows")
    try:
        found = find_connection(name)
        plain = found is None or (
            found.conn_type == "http" and _SESSION_EXTRAS.isdisjoint(found.extra_dejson)
        )
    except (ValueError, TypeError):
        plain = False
    if not plain:
        raise NeedsAirflow(f"the connection `{name}` has a type or settings that need its hook")
    importlib.import_module("requests")


def execute(arguments: dict[str, Any], context: dict[str, Any]) -> Any:
    import requests

    connection, method = Connection.get(arguments["http_conn_id"]), arguments["method"].upper()
    options = OPTIONS | (arguments["extra_options"] or {})
    data = arguments["data"] or {}
    url = url_of(connection, arguments["endpoint"] or "")
    print(f"{method} {url}")
    response = requests.request(
        method,
        url,
        auth=(connection.login, str(connection.password)) if connection.login else None,
        headers=connection.extra_dejson | (arguments["headers"] or {}),
        timeout=options["timeout"],
        allow_redirects=bool(options["allow_redirects"]),
        params=data if method == "GET" else None,
        data=None if method in ("GET", "HEAD") else data,
    )
    refused = options["check_response"] and not response.ok
    if refused or arguments["log_response"]:
        print(response.text)
    if refused:
        raise airflow_error("AirflowException", f"{response.status_code}:{response.reason}")
    if arguments["response_check"] and not call_with_context(
        arguments["response_check"], [response], context
    ):
        raise airflow_error("AirflowException", "`response_check` refused the response")
    if arguments["response_filter"]:
        return call_with_context(arguments["response_filter"], [response], context)
    return response.text


def url_of(connection: Connection, endpoint: str) -> str:
    host = connection.host or ""
    base = host if "://" in host else f"{connection.schema or 'http'}://{host}"
    base += f":{connection.port}" if connection.port else ""
    needs_slash = endpoint and not base.endswith("/") and not endpoint.startswith("/")
    return f"{base}/{endpoint}" if needs_slash else base + endpoint


OPERATOR = Operator(
    names=["airflow.providers.http.operators.http.HttpOperator"],
    execute=execute,
    defaults={
        **dict.fromkeys(
            ["endpoint", "data", "headers", "extra_options", "response_check", "response_filter"]
        ),
        "method": "POST",
        "http_conn_id": "http_default",
        "log_response": False,
        "deferrable": False,
    },
    templated=["endpoint", "data", "headers", "http_conn_id"],
    functions=["response_check", "response_filter"],
    check=check,
)
