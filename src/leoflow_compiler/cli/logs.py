"""leoflow logs"""

from __future__ import annotations

import contextlib
import itertools

import click

from leoflow_compiler.cli.boundary import FINE
from leoflow_compiler.cli.options import state_option
from leoflow_compiler.cli.run_target import state_folder
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.tools.report.terminal import harmless
from leoflow_runner.core.database import Database
from leoflow_runner.core.records import Instance
from leoflow_shim.core.suggest import did_you_mean


@click.command("logs")
@click.argument("run_id", required=False)
@click.argument("task", required=False)
@click.option("--dag", "dag_id", metavar="ID", help="Take this DAG's latest run.")
@click.option("--task", "named_task", metavar="ID", help="The same as TASK.")
@click.option("--try", "try_number", type=click.IntRange(1), help="Only this try.")
@click.option("--map-index", type=click.IntRange(0), help="Only this instance of a mapped task.")
@state_option
def command(
    run_id: str | None,
    task: str | None,
    dag_id: str | None,
    named_task: str | None,
    try_number: int | None,
    map_index: int | None,
    state: str | None,
) -> int:
    """Show the logs of a run, by default the latest, or of one of its tasks."""
    folder, task = state_folder(state), task or named_task
    with contextlib.closing(Database(folder if folder.exists() else None)) as database:
        run = database.find_run(run_id, dag_id)
        ids = [one["task_id"] for one in run.document["tasks"]]
        if task is not None and task not in ids:
            raise UsageError(
                f"that run has no task `{task}`; {did_you_mean(task, ids, '`leoflow runs ID` lists them')}"
            )
        parts = [
            part
            for part in database.logs(run, task)
            if try_number in (None, part.try_number) and map_index in (None, part.map_index)
        ]
    # In the order in which the tries began, each one whole.
    order = {key: place for place, key in enumerate(dict.fromkeys(part[:3] for part in parts))}
    for (task_id, index, number), group in itertools.groupby(
        sorted(parts, key=lambda part: order[part[:3]]), lambda part: part[:3]
    ):
        title = f"{Instance(task_id, index).name}, try {number}" if task_id else run.dag_id
        click.echo(harmless(f"--- {title}"))
        for line in "".join(part.text for part in group).splitlines():
            click.echo(harmless(line))
    return FINE
