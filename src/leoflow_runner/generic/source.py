"""Imports the DAG file under real Airflow, and makes sure that it still is what the artifact describes."""

from __future__ import annotations

import re
from typing import Any

from leoflow_artifact.model import Dag
from leoflow_artifact.real.compare import Difference, differences
from leoflow_artifact.real.recorder import record_arguments
from leoflow_artifact.rebuild.source import import_dags
from leoflow_runner.core import mismatch
from leoflow_runner.generic import legacy, old_calls


def load_source(dag: Dag, root: str, as_airflow2: bool) -> Any:
    path = mismatch.source_path(dag, root)
    if as_airflow2:
        legacy.accept_old_spellings()
        record_arguments(old_calls.operator_arguments)
    else:
        record_arguments()
    try:
        real = import_dags(path).get(dag.dag_id)
    except (Exception, SystemExit) as error:
        raise mismatch.unloadable(path, error) from error
    if real is None:
        raise mismatch.undefined(dag)
    real.fileloc = path
    real.resolve_template_files()
    if found := [difference for difference in differences(dag, real, root) if _matters(difference, dag)]:
        raise mismatch.changed(dag, found)
    return real


def _matters(difference: Difference, dag: Dag) -> bool:
    """The run takes these from the artifact, which `airflow_version: 2` may have given other defaults."""
    if difference.field == "args.max_active_tis_per_dag" and not isinstance(difference.theirs, int):
        # Airflow 3 ignores `task_concurrency` in `default_args`.
        return False
    from_artifact = difference.task_id is None and re.match(r"schedule|catchup", difference.field)
    return not from_artifact or dag.schedule.kind == "custom"
