"""The names that `connectors:` takes, and the providers that they stand for."""

from __future__ import annotations

from packaging.utils import canonicalize_name

from leoflow_compiler.catalog import Catalog

PROVIDER_PREFIX = "apache-airflow-providers-"
_ALIASES = {"gcp": PROVIDER_PREFIX + "google"}


def connectors(catalog: Catalog) -> dict[str, str]:
    """Each package, by its connection types and its short name, in lower case."""
    packages = catalog.packages
    by_type = {kind.lower(): name for name, package in packages.items() for kind in package.connection_types}
    by_short_name = {short: name for name in packages if (short := short_name(name))}
    return by_type | by_short_name | _ALIASES


def provider_named(name: str) -> str:
    """The package for `microsoft.mssql`, `microsoft-mssql` or the package's own name."""
    return PROVIDER_PREFIX + canonicalize_name(name).removeprefix(PROVIDER_PREFIX)


def short_name(package: str) -> str | None:
    """`microsoft.mssql`; None for a package that isn't an official provider."""
    return (
        package.removeprefix(PROVIDER_PREFIX).replace("-", ".")
        if package.startswith(PROVIDER_PREFIX)
        else None
    )
