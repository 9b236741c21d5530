"""The page of `leoflow graph`."""

from __future__ import annotations

from collections.abc import Sequence

from leoflow_artifact.model import Dag
from leoflow_compiler.core.plurals import counted
from leoflow_compiler.tools.diff.sides import Side
from leoflow_compiler.tools.page.chart import Page, Part
from leoflow_compiler.tools.page.dag_chart import dag_chart
from leoflow_compiler.tools.page.map_chart import map_chart
from leoflow_compiler.tools.page.tables import Tables
from leoflow_compiler.tools.report.terminal import harmless


def graph_page(side: Side, drawn: Sequence[Dag]) -> Page:
    """The map has all of the side's DAGs, whichever are drawn."""
    tables = Tables([side])
    everything = list(side.dags.values())
    charts = [dag_chart(dag, dag, tables) for dag in drawn]
    title = harmless(drawn[0].dag_id) if len(drawn) == 1 else counted(len(drawn), "DAG")
    page = Page(title, counted(sum(len(dag.tasks) for dag in drawn), "task"))
    page.parts.append(Part("", charts, map_chart(everything, everything, {}, tables)))
    for file in sorted(side.failed_sources):
        page.caveats.append(harmless(f"{file} has errors, so its DAGs aren't shown."))
    for gap in side.gaps:
        page.caveats.append(harmless(f"DAGs may be missing: {gap}."))
    return page
