"""leoflow logs"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator

import click

from leoflow_compiler.cli.boundary import FINE
from leoflow_compiler.cli.options import state_option
from leoflow_compiler.cli.run_target import state_folder
from leoflow_compiler.cli.run_tasks import split_instance
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.tools.report.terminal import harmless
from leoflow_runner.core.database import Database, LogPart
from leoflow_runner.core.records import QUEUED, RUNNING, Instance, Run
from leoflow_shim.core.suggest import did_you_mean

_POLL_SECONDS = 0.2


@click.command("logs")
@click.argument("run_id", required=False)
@click.argument("task", required=False)
@click.option("--dag", "dag_id", metavar="ID", help="Take this DAG's latest run.")
@click.option("--task", "named_task", metavar="ID", help="The same as TASK.")
@click.option("--try", "try_number", type=click.IntRange(1), help="Only this try.")
@click.option("--map-index", type=click.IntRange(0), help="Only this instance of a mapped task.")
@click.option("--follow", "-f", is_flag=True, help="Keep showing new lines until the run ends.")
@state_option
def command(
    run_id: str | None,
    task: str | None,
    dag_id: str | None,
    named_task: str | None,
    try_number: int | None,
    map_index: int | None,
    follow: bool,
    state: str | None,
) -> int:
    """Show the logs of a run, by default the latest, or of one of its tasks."""
    folder, task = state_folder(state), task or named_task
    if task and map_index is None:
        task, map_index = split_instance(task)
    with contextlib.closing(Database(folder if folder.exists() else None)) as database:
        run = database.find_run(run_id, dag_id)
        if run_id is None:
            run = _latest_begun(database, run)
        ids = [one["task_id"] for one in run.document["tasks"]]
        if task is not None and task not in ids:
            raise UsageError(
                f"that run has no task `{task}`; {did_you_mean(task, ids, '`leoflow runs ID` lists them')}"
            )
        shown = None
        for part in _as_written(database, run, task) if follow else _by_try(database.logs(run, task)):
            if try_number not in (None, part.try_number) or map_index not in (None, part.map_index):
                continue
            if part[:3] != shown:
                shown = part[:3]
                click.echo(harmless(f"--- {_title(run, part)}"))
            for line in part.text.splitlines():
                click.echo(harmless(line))
    return FINE


def _latest_begun(database: Database, latest: Run) -> Run:
    """The later dates of a range are stored before their turn."""
    begun = [run for run in database.batch_of(latest) if run.state != QUEUED]
    return begun[-1] if begun else latest


def _title(run: Run, part: LogPart) -> str:
    if not part.task_id:
        return run.dag_id
    return f"{Instance(part.task_id, part.map_index).name}, try {part.try_number}"


def _by_try(parts: list[LogPart]) -> list[LogPart]:
    """In the order in which the tries began, each one whole."""
    order = {key: place for place, key in enumerate(dict.fromkeys(part[:3] for part in parts))}
    return sorted(parts, key=lambda part: order[part[:3]])


def _as_written(database: Database, run: Run, task: str | None) -> Iterator[LogPart]:
    count = 0
    while True:
        # Asked first, so that the last lines aren't missed.
        is_going = _is_going(database, run)
        parts = database.logs(run, task, skip=count)
        count += len(parts)
        yield from parts
        if not is_going:
            return
        time.sleep(_POLL_SECONDS)


def _is_going(database: Database, run: Run) -> bool:
    now = next(database.runs(run.dag_id, run.run_id), None)
    if now and now.state == QUEUED:
        return any(other.state == RUNNING and database.is_claimed(other) for other in database.batch_of(now))
    return now is not None and now.state == RUNNING and database.is_claimed(now)
