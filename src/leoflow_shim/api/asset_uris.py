"""The normal form of an asset's URI: Airflow's own, then that of the provider that owns the scheme."""

from __future__ import annotations

import re
from typing import Any, NamedTuple
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit, urlunsplit

from leoflow_shim.api.names import other_version
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.changed import holds_runtime
from leoflow_shim.symbolic.value import RuntimeValue, derive_call


class _Scheme(NamedTuple):
    provider: str
    # The forms that may follow `://`. A last part of `...` stands for any path, or none.
    forms: tuple[str, ...]
    port: int | None = None
    spelling: str | None = None


_TABLE = ("host/database/schema/table",)
_CATALOG_TABLE = ("host/catalog/schema/table",)
_SCHEMES = {
    "bigquery": _Scheme("google", ("project/dataset/table",)),
    "databricks": _Scheme("databricks", _CATALOG_TABLE),
    "ftp": _Scheme("ftp", ("host/...",), 21),
    "gs": _Scheme("google", ("bucket/...",)),
    "hdfs": _Scheme("apache.hdfs", ("host/...",)),
    "hive": _Scheme("apache.hive", ("host/database/table",)),
    "kafka": _Scheme("apache.kafka", ("host/topic/...",)),
    "mariadb": _Scheme("mysql", ("host/database/table",), 3306, "mysql"),
    "mongodb": _Scheme("mongo", ("host/database/collection",), 27017),
    "mssql": _Scheme("microsoft.mssql", (*_TABLE, "host/instance/database/schema/table"), 1433),
    "mysql": _Scheme("mysql", ("host/database/table",), 3306),
    "oracle": _Scheme("oracle", ("host/service/schema/table",), 1521),
    "postgres": _Scheme("postgres", _TABLE, 5432),
    "postgresql": _Scheme("postgres", _TABLE, 5432, "postgres"),
    "presto": _Scheme("presto", _CATALOG_TABLE, 8080),
    "redshift": _Scheme("amazon", _TABLE, 5439),
    "s3": _Scheme("amazon", ("bucket/...",)),
    "sftp": _Scheme("sftp", ("host/...",), 22),
    "snowflake": _Scheme("snowflake", ("account/database/schema/table",)),
    "teradata": _Scheme("teradata", ("host/database/table",), 1025),
    "trino": _Scheme("trino", _CATALOG_TABLE, 8080),
    "vertica": _Scheme("vertica", _TABLE, 5433),
}


def normal_uri(uri: Any) -> Any:
    if isinstance(uri, RuntimeValue):
        return uri
    if holds_runtime(uri):
        return derive_call("str", str, (uri,), {})
    parts = urlsplit(uri := str(uri))
    if not parts.scheme or parts.scheme.startswith("x-"):
        return uri
    if parts.scheme == "airflow":
        session.reject(
            ValueError, "invalid-argument", "the asset scheme `airflow` is reserved", "use `x-airflow`"
        )
    host = parts.netloc.rpartition("@")[2] if parts.password or session.airflow_version == 2 else parts.netloc
    query = urlencode(sorted(parse_qsl(parts.query)))
    parts = SplitResult(parts.scheme, host, parts.path.rstrip("/") or "/", query, "")
    scheme = _SCHEMES.get(parts.scheme)
    if scheme and session.airflow_version == 2 and not _is_valid(parts, scheme):
        # Airflow 2 only warns, and keeps the URI.
        return urlunsplit(parts)
    # Airflow applies a provider's rules only where that provider is installed.
    if scheme and f"airflow.providers.{scheme.provider}" in session.declared_modules:
        parts = _refined(parts, scheme)
    elif scheme and not (_is_valid(parts, scheme) and _normalised(parts, scheme) == parts):
        _assume_absent(scheme.provider, parts.scheme)
    return urlunsplit(parts)


def _fits(parts: SplitResult, form: str) -> bool:
    steps = parts.path.rstrip("/").count("/")
    if form.endswith("/..."):
        return steps >= form.count("/") - 1
    return steps == form.count("/")


def _is_valid(parts: SplitResult, scheme: _Scheme) -> bool:
    return bool(parts.netloc) and any(_fits(parts, form) for form in scheme.forms)


def _assume_absent(provider: str, scheme: str) -> None:
    session.warn(
        "assumed-environment",
        f"the {provider} provider would change or refuse this `{scheme}` asset URI; it was compiled as if "
        "that were not installed",
        f"if it is, add `{provider}` to `connectors:` in leoflow.yaml; the scheme `x-{scheme}` has no rules",
    )


def _refined(parts: SplitResult, scheme: _Scheme) -> SplitResult:
    if not _is_valid(parts, scheme):
        message = f"the {scheme.provider} provider refuses this `{parts.scheme}` asset URI"
        forms = " or ".join(f"`{parts.scheme}://{form}`" for form in scheme.forms)
        help = f"write it as {forms}, or use the scheme `x-{parts.scheme}`, which isn't checked"
        if doubt := other_version(f"airflow.providers.{scheme.provider}"):
            session.warn("invalid-argument", f"{message}; {doubt}", help)
        else:
            session.reject(ValueError, "invalid-argument", message, help)
        return parts
    return _normalised(parts, scheme)


def _normalised(parts: SplitResult, scheme: _Scheme) -> SplitResult:
    if scheme.port and not re.search(r":[^:@\]]+$", parts.netloc):
        parts = parts._replace(netloc=f"{parts.netloc.rstrip(':')}:{scheme.port}")
    if scheme.provider == "postgres":
        _, database, schema, table = parts.path.split("/")
        parts = parts._replace(path=f"/{database}/{schema or 'default'}/{table}")
    return parts._replace(scheme=scheme.spelling or parts.scheme)
