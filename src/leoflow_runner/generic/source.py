"""Imports the DAG file under real Airflow, and makes sure that it still is what the artifact describes."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from typing import Any

from airflow import sdk
from airflow.sdk.definitions._internal.contextmanager import DagContext

from leoflow_artifact import archives
from leoflow_artifact.model import Dag
from leoflow_artifact.real.compare import Difference, differences
from leoflow_artifact.real.recorder import record_arguments
from leoflow_runner.core import mismatch
from leoflow_runner.generic import legacy, old_calls


def load_source(dag: Dag, root: str, as_airflow2: bool) -> Any:
    path = mismatch.source_path(dag, root)
    if as_airflow2:
        legacy.accept_old_spellings()
        record_arguments(old_calls.operator_arguments)
    else:
        record_arguments()
    real = _import(path).get(dag.dag_id)
    if real is None:
        raise mismatch.undefined(dag)
    real.fileloc = path
    real.resolve_template_files()
    if found := [difference for difference in differences(dag, real, root) if _matters(difference, dag)]:
        raise mismatch.changed(dag, found)
    return real


def _import(path: str) -> dict[str, Any]:
    # Airflow's own kind of name, by which its virtualenv operators recognise a DAG file's module.
    from airflow.utils.file import get_unique_dag_module_name

    name = get_unique_dag_module_name(path)
    if archives.holder_of(path):
        name = os.path.basename(path).removesuffix(".py")
    spec = importlib.util.spec_from_file_location(name, path, loader=archives.loader_for(name, path))
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    DagContext.current_autoregister_module_name = name
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise mismatch.unloadable(path, error) from error
    finally:
        DagContext.current_autoregister_module_name = None
    found = [dag for dag, _ in DagContext.autoregistered_dags]
    return {dag.dag_id: dag for dag in [*found, *vars(module).values()] if isinstance(dag, sdk.DAG)}


def _matters(difference: Difference, dag: Dag) -> bool:
    """The run takes these from the artifact, which `airflow_version: 2` may have given other defaults."""
    if difference.field == "args.max_active_tis_per_dag" and not isinstance(difference.theirs, int):
        # Airflow 3 ignores `task_concurrency` in `default_args`.
        return False
    from_artifact = difference.task_id is None and re.match(r"schedule|catchup", difference.field)
    return not from_artifact or dag.schedule.kind == "custom"
