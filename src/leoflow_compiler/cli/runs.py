"""leoflow runs"""

from __future__ import annotations

import contextlib
import itertools
import json
from collections.abc import Iterator
from typing import Any

import click

from leoflow_compiler.cli.boundary import FINE, say
from leoflow_compiler.cli.options import plain_format_option, state_option
from leoflow_compiler.cli.run_target import state_folder
from leoflow_compiler.tools.report.terminal import harmless
from leoflow_runner.core.database import Database
from leoflow_runner.core.records import RUNNING, Run, stamp
from leoflow_runner.views.results import own_instances, result_document, short_date, tally


@click.command("runs")
@click.argument("run_id", required=False)
@click.option("--dag", "dag_id", metavar="ID", help="Only this DAG's runs.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many to list.")
@state_option
@plain_format_option
def command(run_id: str | None, dag_id: str | None, limit: int, state: str | None, format: str) -> int:
    """List the local runs, newest first, or the tasks of one."""
    folder = state_folder(state)
    with contextlib.closing(Database(folder if folder.exists() else None)) as database:
        if run_id:
            run = database.find_run(run_id, dag_id)
            document = result_document(database, run)
            rows = [
                [one.name, one.state or "waiting", f"tries {one.tries}", (one.error or "").partition("\n")[0]]
                for one in own_instances(database, run)
            ]
        else:
            summaries = [_summary(database, run) for run in itertools.islice(database.runs(dag_id), limit)]
            document = {"runs": summaries}
            rows = [
                [
                    one["run_id"],
                    one["dag_id"],
                    short_date(one["logical_date"]),
                    "interrupted" if one["interrupted"] else one["state"],
                    one["tasks"] + (" (partial)" if one["partial"] else ""),
                ]
                for one in summaries
            ]
    for line in [json.dumps(document)] if format == "json" else _aligned(rows):
        click.echo(harmless(line))
    if not rows and not run_id:
        say(f"There are no runs in {folder}.")
    return FINE


def _summary(database: Database, run: Run) -> dict[str, Any]:
    return {
        "run_id": run.run_id,
        "dag_id": run.dag_id,
        "state": run.state,
        "interrupted": run.state == RUNNING and not database.is_claimed(run),
        "partial": run.selection is not None,
        "logical_date": run.logical_date,
        "started": stamp(run.started),
        "ended": stamp(run.ended),
        "tasks": tally(own_instances(database, run)),
    }


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return (
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows
    )
