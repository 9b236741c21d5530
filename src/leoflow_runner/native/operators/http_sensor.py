from __future__ import annotations

import importlib
import os
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from leoflow_runner.native import NeedsAirflow
from leoflow_runner.native.errors import airflow_error
from leoflow_runner.native.operators.http import OPTIONS, check_request, url_of
from leoflow_runner.native.waiting.sensor import SENSOR_DEFAULTS, Sensor, Wait, connection

if TYPE_CHECKING:
    import ssl

    import aiohttp
    import requests

_CONNECTIONS_PER_HOST = 100
_MOST_REDIRECTS = 30


class _Refusal(NamedTuple):
    # Such as `404:Not Found`. The allowed codes are matched with its start.
    summary: str
    body: str


def check(arguments: dict[str, Any]) -> None:
    check_request(arguments)
    if not isinstance((arguments["extra_options"] or {}).get("timeout"), int | float | None):
        raise NeedsAirflow("the `timeout` of its `extra_options` is no number")
    importlib.import_module("aiohttp")


async def wait_for_response(wait: Wait) -> None:
    if not wait.arguments["deferrable"]:
        await wait.poke_until_done(_poke)
    elif wait.is_deferred or not await _poke(wait):
        async with wait.deferred(wait.timeout):
            # Airflow's trigger goes on after any status.
            while await _request(wait):
                await wait.pause()


async def _poke(wait: Wait) -> bool:
    refusal = await _request(wait)
    if refusal is None:
        return True
    allowed = wait.arguments["response_error_codes_allowlist"]
    if refusal.summary.startswith("404" if allowed is None else tuple(allowed)):
        return False
    wait.log(refusal.body)
    raise airflow_error("AirflowException", refusal.summary)


async def _request(wait: Wait) -> _Refusal | None:
    import aiohttp
    import requests
    import yarl

    request = _prepared(wait.arguments)
    url = requests.utils.urldefragauth(request.url or "")
    options = OPTIONS | (wait.arguments["extra_options"] or {})
    limits = aiohttp.ClientTimeout(sock_connect=options["timeout"], sock_read=options["timeout"])
    wait.log(f"Waiting for {request.method} {url.partition('?')[0]}")
    # A session of its own, so that cookies last for one poke's redirects alone.
    async with aiohttp.ClientSession(connector=_connector(), connector_owner=False) as session:
        response = await session.request(
            request.method or "",
            yarl.URL(url, encoded=True),
            headers=dict(request.headers),
            skip_auto_headers=["Content-Type"],
            data=request.body,
            timeout=limits,
            allow_redirects=bool(options["allow_redirects"]),
            max_redirects=_MOST_REDIRECTS,
            proxy=requests.utils.select_proxy(url, requests.utils.get_environ_proxies(url)),
            ssl=_trusted() if url.startswith("https:") else True,
        )
        async with response:
            body = await response.text(errors="replace")
    wait.log(f"The status is {response.status}")
    if options["check_response"] and 400 <= response.status < 600:
        return _Refusal(f"{response.status}:{response.reason}", body)
    return None


def _prepared(arguments: dict[str, Any]) -> requests.PreparedRequest:
    """By `requests`, as Airflow's hook does it, so that the server gets the same query, body and login."""
    import requests

    server, method = connection(arguments["http_conn_id"]), arguments["method"].upper()
    data = arguments["request_params"] or {}
    request = requests.Request(
        method,
        url_of(server, arguments["endpoint"] or ""),
        auth=(server.login, str(server.password)) if server.login else None,
        headers=server.extra_dejson | (arguments["headers"] or {}),
        params=data if method == "GET" else None,
        data=None if method in ("GET", "HEAD") else data,
    )
    with requests.Session() as session:
        return session.prepare_request(request)


@cache
def _connector() -> aiohttp.TCPConnector:
    """It keeps no socket open between pokes."""
    import aiohttp

    return aiohttp.TCPConnector(force_close=True, limit=0, limit_per_host=_CONNECTIONS_PER_HOST)


@cache
def _trusted() -> ssl.SSLContext:
    """The authorities that `requests` trusts."""
    import ssl

    import requests.utils

    bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    bundle = bundle or requests.utils.DEFAULT_CA_BUNDLE_PATH
    if os.path.isdir(bundle):
        return ssl.create_default_context(capath=bundle)
    return ssl.create_default_context(cafile=bundle)


OPERATOR = Sensor(
    names=["airflow.providers.http.sensors.http.HttpSensor"],
    wait=wait_for_response,
    defaults={
        **SENSOR_DEFAULTS,
        **dict.fromkeys(["endpoint", "request_params", "headers", "extra_options"]),
        "response_error_codes_allowlist": None,
        "method": "GET",
        "http_conn_id": "http_default",
        "deferrable": False,
    },
    templated=["endpoint", "request_params", "headers", "http_conn_id"],
    check=check,
)
