"""What each DAG file of a bundle calls."""

from __future__ import annotations

import os
from typing import Any

from airflow import sdk

from leoflow_artifact.bundled import is_built_for_parsing
from leoflow_artifact.loader.deployed import Deployed, Mismatch
from leoflow_artifact.loader.whole_dag import WholeDag
from leoflow_artifact.rebuild.dag import Unbuildable


def load(namespace: dict[str, Any], dag_id: str, digests: dict[str, str]) -> None:
    """Define the DAG among the globals of the file that Airflow is parsing."""
    file = os.path.abspath(namespace["__file__"])
    deployed = Deployed(os.path.dirname(file), dag_id, digests)
    context = sdk.get_parsing_context()
    if context.dag_id == dag_id:
        dag = _for_running(deployed, context.task_id)
    else:
        dag = _for_scheduling(deployed)
    # Airflow makes this the DAG's `fileloc`: the code that the UI shows, and where templates are looked for.
    namespace["__file__"] = deployed.source_path
    if context.task_id is None:
        _keep_parsing(dag, os.path.relpath(file, deployed.source_path))
    namespace["dag"] = dag


def _for_scheduling(deployed: Deployed) -> Any:
    if deployed.plan["source_reasons"]:
        from leoflow_artifact.loader.source import compared_source

        return compared_source(deployed)
    wanted = {task.task_id for task in deployed.model.tasks if is_built_for_parsing(task)}
    return WholeDag(deployed).build(wanted)


def _for_running(deployed: Deployed, task_id: str | None) -> Any:
    """A worker names its task. `airflow dags test` names none, and runs them all."""
    from leoflow_artifact.loader import assumptions, source

    tasks = [task for task in deployed.model.tasks if task_id in (None, task.task_id)]
    try:
        assumptions.refuse_contradictions(deployed.model)
        if deployed.plan["source_reasons"] or any(task.from_source for task in tasks):
            return source.compared_source(deployed)
        source.refuse_changed_files(deployed)
        source.enter(deployed)
        return WholeDag(deployed).build({task.task_id for task in tasks})
    except (Mismatch, Unbuildable) as error:
        # Were this raised, a worker would report only that it can't find the DAG.
        return _failing(deployed, str(error))


def _failing(deployed: Deployed, message: str) -> Any:
    if deployed.plan["source_reasons"]:
        from leoflow_artifact.loader.failing import FailingDag

        return FailingDag(deployed, message).build(())
    return WholeDag(deployed, message).build(())


def _keep_parsing(dag: Any, way_from_source: str) -> None:
    """Workers and callbacks parse the DAG's `relative_fileloc`, which Airflow derives from its `fileloc`."""

    def __setattr__(self: Any, name: str, value: Any) -> None:
        if name == "relative_fileloc" and value and os.path.basename(value) == os.path.basename(self.fileloc):
            value = os.path.normpath(os.path.join(value, way_from_source))
        kind.__setattr__(self, name, value)

    kind: Any = type(dag)
    dag.__class__ = type(kind.__name__, (kind,), {"__setattr__": __setattr__, "__module__": kind.__module__})
