"""Which DAGs start or hold up which others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import Literal, NamedTuple

from leoflow_artifact.model import Dag, DagDependency


class Link(NamedTuple):
    upstream: str
    downstream: str
    kind: Literal["asset", "sensor", "trigger"]
    # The asset's name, or the id of the sensor or of the task that triggers.
    through: str


def links_between(dags: Collection[Dag]) -> list[Link]:
    """A DAG that is only named, by a sensor or a trigger, counts too. One with a computed id doesn't."""
    consumers: dict[tuple[str, str], list[str]] = defaultdict(list)
    for dag in dags:
        for tie in dag.dag_dependencies:
            if tie.direction == "upstream":
                for key in _asset_keys(tie):
                    consumers[key].append(dag.dag_id)
    links = set()
    for dag in dags:
        for tie in dag.dag_dependencies:
            if not isinstance(tie.name, str) or "{{" in tie.name:
                continue
            if tie.kind == "sensor":
                links.add(Link(tie.name, dag.dag_id, "sensor", tie.task_id or ""))
            elif tie.kind == "trigger":
                links.add(Link(dag.dag_id, tie.name, "trigger", tie.task_id or ""))
            elif tie.direction == "downstream":
                for key in _asset_keys(tie):
                    links.update(Link(dag.dag_id, one, "asset", tie.name) for one in consumers[key])
    return sorted(links)


def _asset_keys(tie: DagDependency) -> list[tuple[str, str]]:
    if not tie.kind.startswith("asset"):
        return []
    keys = [("alias" if tie.kind == "asset-alias" else "name", tie.name), ("uri", tie.uri)]
    return [(kind, value) for kind, value in keys if isinstance(value, str)]
