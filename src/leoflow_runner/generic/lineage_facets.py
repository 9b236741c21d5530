"""The facets of a run's own events. The provider builds them, from a stand-in for Airflow's DagRun."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from airflow.providers.openlineage import conf
from airflow.providers.openlineage.plugins.facets import AirflowStateRunFacet
from airflow.providers.openlineage.utils import utils

from leoflow_runner.core.records import RUNNING, instant
from leoflow_runner.process.channel import Message

_DATES = ("logical_date", "data_interval_start", "data_interval_end", "run_after", "start_date", "end_date")


def of_job(dag: Any, run: Message) -> dict[str, Any]:
    """Arguments for the adapter's `_build_job`."""
    description, description_type = utils.get_dag_documentation(dag)
    arguments = {
        "job_description": description,
        "job_description_type": description_type,
        "job_owners": [owner.strip() for owner in dag.owner.split(",")],
        "job_tags": sorted(dag.tags),
    }
    if run["state"] == RUNNING:
        arguments["job_facets"] = utils.get_airflow_job_facet(_dag_run(dag, run))
    return arguments


def of_run(dag: Any, run: Message, instances: list[Message]) -> dict[str, Any]:
    facets: dict[str, Any] = {
        **utils.get_airflow_dag_run_facet(_dag_run(dag, run)),
        **utils.get_dag_parent_run_facet(run["conf"]),
        **utils.get_airflow_debug_facet(),
    }
    if run["state"] != RUNNING:
        # The provider reads this one from Airflow's database.
        facets["airflowState"] = AirflowStateRunFacet(
            dagRunState=run["state"],
            tasksState={one["task_id"]: one["state"] for one in instances},
            tasksDuration={one["task_id"]: one["duration"] for one in instances},
        )
    return facets


def of_producers(producers: list[Message], run_ids: list[str | None]) -> dict[str, Any]:
    """The provider reads this one from Airflow's database too. Older ones don't have it."""
    if not producers or not hasattr(utils, "get_dag_job_dependency_facet"):
        return {}
    from openlineage.client.facet_v2 import job_dependencies_run as facet

    upstream = []
    for producer, run_id in zip(producers, run_ids, strict=True):
        dependency = facet.JobDependency(
            job=facet.JobIdentifier(conf.namespace(), f"{producer['dag_id']}.{producer['task_id']}"),
            run=facet.RunIdentifier(run_id) if run_id else None,
            dependency_type="IMPLICIT_ASSET_DEPENDENCY",
        )
        upstream.append(dependency.with_additional_properties(airflow={"asset_events": producer["events"]}))
    return {"jobDependencies": facet.JobDependenciesRunFacet(upstream=upstream)}


def _dag_run(dag: Any, run: Message) -> SimpleNamespace:
    dates = {name: instant(run[name]) for name in _DATES}
    return SimpleNamespace(**run | dates, dag=dag)
