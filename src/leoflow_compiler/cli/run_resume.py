"""`--resume`: the DAG that a stored run goes on with."""

from __future__ import annotations

import os
from dataclasses import replace

from leoflow_artifact import archives
from leoflow_artifact.document import from_document
from leoflow_artifact.model import Dag, Schedule
from leoflow_compiler.cli.run_options import refuse_missing_pins
from leoflow_compiler.cli.run_target import RunTarget, artifact_path, load_target
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.project.config.model import Options
from leoflow_runner.core.database import Database
from leoflow_runner.core.records import RUNNING, Document, Run
from leoflow_runner.scheduler.clearing import has_failures


def reload_target(
    database: Database, run: Run, given: str | None, project: str | None, options: Options
) -> RunTarget | None:
    """A failed run, or a range of dates, takes its DAG as it is now; an interrupted run must keep its own.

    None if the stored artifact is all that is needed, or all that is left.
    """
    runs_again = run.batch is not None or (run.state != RUNNING and has_failures(database, run))
    target = given
    if runs_again and not given:
        target = artifact_path(run.options.target) or os.path.join(run.root, run.document["source"])
        project = run.root
        if not archives.isfile(target):
            return None
    if target is None:
        return None
    if not artifact_path(target):
        refuse_missing_pins(run.options, options)
    loaded = load_target(target, run.dag_id, project, options)
    if not runs_again and _resumable_part(loaded.document) != _resumable_part(run.document):
        raise UsageError(f"`{run.dag_id}` has changed since that run began; start a new run")
    return loaded


def _resumable_part(document: Document) -> Dag:
    """A run goes on with edited function bodies and other packages, and may date from an older format."""
    dag = from_document(document).without_fingerprints().without_details_for_airflow()
    schedule = dag.schedule
    if schedule.partitioned:
        schedule = Schedule("custom", timetable=schedule.timetable)
    return replace(
        dag,
        schedule=schedule,
        migrated_from=None,
        dependencies=(),
        pinned_requirements=(),
        dag_dependencies=(),
        deadlines=(),
    )
