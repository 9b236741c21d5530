"""The chart of the links between DAGs: through assets, sensors and triggers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from leoflow_artifact.model import Dag
from leoflow_compiler.tools.graph.picture import Status
from leoflow_compiler.tools.page.chart import Chart, Link, Node, NodeKind
from leoflow_compiler.tools.page.dag_chart import status_of
from leoflow_compiler.tools.page.tables import Tables
from leoflow_compiler.tools.report.readable import readable
from leoflow_compiler.tools.report.terminal import harmless

_LABELS = {"trigger": "triggers", "sensor": "sensor"}


class _End(NamedTuple):
    kind: NodeKind
    # Unmasked, so that two names never become one.
    name: str


class _Tie(NamedTuple):
    start: _End
    end: _End
    label: str


def map_chart(
    old: Sequence[Dag], new: Sequence[Dag], statuses: Mapping[str, Status | None], tables: Tables
) -> Chart:
    chart = Chart(Node("dag", "Links between DAGs", "Through assets, sensors and triggers"))
    nodes: dict[_End, Node] = {}
    for dag in (*old, *new):
        node = Node("dag", harmless(dag.dag_id), tables.schedule(dag), statuses.get(dag.dag_id))
        nodes[_End("dag", dag.dag_id)] = node
    old_ties, new_ties = _ties(old, nodes, tables), _ties(new, nodes, tables)
    index_of = {end: index for index, end in enumerate(nodes)}
    for tie in old_ties | new_ties:
        status = status_of(tie, old_ties, new_ties)
        chart.links.append(Link(index_of[tie.start], index_of[tie.end], tie.label, status=status))
    chart.nodes = list(nodes.values())
    return chart


def _ties(dags: Sequence[Dag], nodes: dict[_End, Node], tables: Tables) -> dict[_Tie, None]:
    """Adds to `nodes` the assets, and the DAGs that are named but not among these."""
    names_by_uri = {}
    for dag in dags:
        for one in dag.dag_dependencies:
            if one.kind == "asset":
                names_by_uri[readable(one.uri)] = one.name
    ties: dict[_Tie, None] = {}
    for dag in dags:
        for one in dag.dag_dependencies:
            name = one.name
            if one.kind == "asset-uri-ref":
                name = names_by_uri.get(readable(one.uri), one.uri)
            kind: NodeKind = "dag" if one.kind in _LABELS else "asset"
            other = _End(kind, name if isinstance(name, str) else readable(name))
            if other not in nodes:
                detail = "not among these DAGs" if kind == "dag" else "asset"
                if not isinstance(name, str):
                    detail = "known at run time"
                nodes[other] = Node(kind, tables.text(name), detail)
            start, end = _End("dag", dag.dag_id), other
            if one.direction == "upstream":
                start, end = end, start
            ties[_Tie(start, end, _LABELS.get(one.kind, ""))] = None
    return ties
