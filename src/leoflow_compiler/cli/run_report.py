"""What `leoflow run` prints at its end, and its exit status."""

from __future__ import annotations

import json

import click

from leoflow_compiler.cli.boundary import FAILED, FINE
from leoflow_compiler.tools.report.terminal import harmless
from leoflow_runner.core.database import Database
from leoflow_runner.core.records import SUCCESS, Run
from leoflow_runner.scheduler.scheduler import Scheduler
from leoflow_runner.views import results


def report(database: Database, scheduler: Scheduler, runs: list[Run], as_json: bool, state_flag: str) -> int:
    """`runs` is the one run that was asked for, or those of a range of dates."""
    if runs[0].batch:
        lines = list(results.range_lines(database, runs, state_flag))
    else:
        lines = list(results.result_lines(database, runs[0], state_flag))
    unfollowed = sorted(scheduler.consumers.unfollowed)
    of_assets = list(scheduler.consumers.still_waiting())
    if unfollowed:
        of_assets.append(
            f"The updated assets would start {', '.join(unfollowed)}; add --follow-assets for that."
        )

    if as_json:
        if runs[0].batch:
            document = results.range_document(database, runs)
        else:
            document = results.result_document(database, runs[0])
        if unfollowed:
            document["would_start"] = unfollowed
        click.echo(json.dumps(document))
    for line in [*of_assets, *lines]:
        click.echo(harmless(line), err=as_json)
    if scheduler.refused_consumers or any(run.state != SUCCESS for run in [*runs, *scheduler.followed]):
        return FAILED
    return FINE


def report_dry_run(database: Database, run: Run, as_json: bool) -> int:
    if as_json:
        click.echo(json.dumps(results.result_document(database, run, rendered=True)))
    else:
        for line in results.rendered_lines(database, run):
            click.echo(harmless(line))
    if run.state != SUCCESS or any(instance.error for instance in results.own_instances(database, run)):
        return FAILED
    return FINE
