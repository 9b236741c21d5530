"""The page of `leoflow diff`. It holds all that the text format says."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from leoflow_compiler.tools.diff.changes import Change, Diff
from leoflow_compiler.tools.diff.outline import caveats, sections, verdict
from leoflow_compiler.tools.diff.profiles import Compared
from leoflow_compiler.tools.diff.wording import lines_of
from leoflow_compiler.tools.page.chart import Chart, Page, Part
from leoflow_compiler.tools.page.dag_chart import dag_chart
from leoflow_compiler.tools.page.map_chart import map_chart
from leoflow_compiler.tools.page.tables import Tables
from leoflow_compiler.tools.report.terminal import harmless

# The kind of node that each change marks. What is added or removed is seen from the two versions.
_MARKED = {
    "task-changed": "task",
    "task-renamed": "task",
    "code-changed": "task",
    "group-changed": "group",
    "group-renamed": "group",
}


def diff_page(merged: Diff, comparisons: Sequence[Compared]) -> Page:
    """There is a comparison for each profile. Profiles that look the same are shown once."""
    page = Page("DAG changes", verdict(merged), caveats(merged))
    secrets: set[str] = set()
    for compared in comparisons:
        secrets |= compared.diff.secrets
    tables = Tables([compared.new for compared in comparisons], secrets)
    for name, compared in zip(merged.profiles or [""], comparisons, strict=True):
        part = _part(harmless(name), compared, page, tables)
        for earlier in page.parts:
            if (earlier.dags, earlier.map) == (part.dags, part.map):
                earlier.name += f", {part.name}"
                break
        else:
            page.parts.append(part)
    return page


def _part(name: str, compared: Compared, page: Page, tables: Tables) -> Part:
    diff = compared.diff
    charts = {}
    for dag_id, (old, new) in diff.pairs.items():
        charts[dag_id] = dag_chart(old, new, tables)
        charts[dag_id].about.status = charts[dag_id].about.status or "changed"
    _add_changes(diff, charts, page)
    for consequence in diff.consequences:
        charts[consequence.dag].about.consequences.append(harmless(consequence.text))

    unchanged = [dag for dag in compared.new.dags.values() if dag.dag_id not in diff.pairs]
    before = [old for old, _ in diff.pairs.values() if old]
    after = [new for _, new in diff.pairs.values() if new]
    statuses = {dag_id: chart.about.status for dag_id, chart in charts.items()}
    links = map_chart(before + unchanged, after + unchanged, statuses, tables)
    return Part(name, list(charts.values()), links)


def _add_changes(diff: Diff, charts: dict[str, Chart], page: Page) -> None:
    nodes = {}
    for dag_id, chart in charts.items():
        for node in chart.nodes:
            nodes[dag_id, str(node.kind), node.id] = node
    by_dag: dict[str, list[Change]] = defaultdict(list)
    for change in diff.changes:
        for dag_id, ids in change.dags.items():
            by_dag[dag_id].append(replace(change, dags={dag_id: ids}))
        if change.kind not in _MARKED:
            continue
        # A node's panel needn't name the node, so all that share the change share its lines.
        index = page.add_change(lines_of(replace(change, dags={})))
        for dag_id, ids in change.dags.items():
            for node_id in ids:
                node = nodes[dag_id, _MARKED[change.kind], harmless(node_id)]
                node.status = node.status or "changed"
                node.changes.append(index)
    for dag_id, changes in by_dag.items():
        for section in sections(replace(diff, changes=changes)):
            charts[dag_id].about.changes.append(page.add_change(section.lines))
