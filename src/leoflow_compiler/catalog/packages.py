"""Distributions, and which of them a dotted path belongs to."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

PROVIDERS = "airflow.providers"
AIRFLOW_ITSELF = frozenset({"apache-airflow", "apache-airflow-core", "apache-airflow-task-sdk"})


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    # Everything at or below these dotted paths is its own, unless another package has a longer one.
    prefixes: tuple[str, ...] = ()
    connection_types: tuple[str, ...] = ()
    # Normalised names of the requirements that need no extra.
    requires: tuple[str, ...] = ()
    # The operator class behind each `@task.<name>` that it registers.
    decorators: Mapping[str, str] = field(default_factory=dict)


def prefixes_of(dotted: str) -> Iterator[str]:
    """The path itself and its ancestors, longest first."""
    while dotted:
        yield dotted
        dotted = dotted.rpartition(".")[0]


def provider_named_by(dotted: str, namespaces: frozenset[str]) -> str | None:
    """The distribution that a path under `airflow.providers` has by the providers' naming convention."""
    if not dotted.startswith(f"{PROVIDERS}."):
        return None
    segments = dotted.split(".")[2:]
    length = 2 if f"{PROVIDERS}.{segments[0]}" in namespaces else 1
    if len(segments) < length:
        return None
    return "-".join(["apache-airflow-providers", *segments[:length]]).replace("_", "-").lower()
