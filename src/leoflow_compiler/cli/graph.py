"""leoflow graph"""

from __future__ import annotations

import importlib
import sys

import click

from leoflow_compiler.cli.boundary import FAILED, FINE, say
from leoflow_compiler.cli.options import SourcePath, compile_options
from leoflow_compiler.cli.reporting import Reporter, show_progress
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.diff.profiles import load_one_profile
from leoflow_compiler.tools.graph.picture import picture_of
from leoflow_compiler.tools.report.formats import write_report
from leoflow_shim.core.suggest import did_you_mean


@click.command("graph")
@click.argument("path", metavar="TARGET", type=SourcePath())
@click.option("--dag", "dag_id", metavar="ID", help="The DAG to draw, if TARGET has several.")
@click.option(
    "--format",
    type=click.Choice(["text", "mermaid", "dot", "html"]),
    default="text",
    show_default=True,
    help="For the terminal, Mermaid, Graphviz or a browser. HTML can show all the DAGs.",
)
@compile_options
def command(path: str, dag_id: str | None, format: str, options: Options) -> int:
    """Draw a DAG.

    TARGET is a dag.json, a DAG file, or a folder of either.
    """
    with Reporter("text", False, sys.stderr).showing_refusals():
        side = load_one_profile(path, dag_id, options, show_progress)
    ids = sorted(side.dags.keys() | side.failed_dags)
    if dag_id is None and len(ids) > 1 and format != "html":
        raise UsageError(f"{path} has {len(ids)} DAGs; pick one with --dag: {', '.join(ids)}")
    dags = [side.dags[one] for one in sorted(side.dags) if dag_id in (None, one)]
    # Unless it was asked for by name, the DAG that was meant may be in a file that failed.
    errors = [*side.errors, *side.accepted]
    failed = bool(errors) and (not dags or dag_id is None)
    if failed:
        write_report(errors, "text", sys.stderr)
    if dags and format == "html":
        from leoflow_compiler.tools.page.document import render
        from leoflow_compiler.tools.page.graph_page import graph_page

        sys.stdout.write(render(graph_page(side, dags)))
    elif dags:
        view = importlib.import_module(f"leoflow_compiler.tools.graph.{format}_view")
        sys.stdout.write(view.render(picture_of(dags[0])))
    elif failed:
        say("error: nothing was drawn, because of the errors above")
    else:
        known = f"its DAGs are {', '.join(ids)}" if ids else "it defines none"
        named = f" `{dag_id}`" if dag_id else ""
        raise UsageError(f"{path} has no DAG{named}; {did_you_mean(dag_id or '', ids, known)}")
    return FAILED if failed else FINE
