"""OpenLineage. The provider's listener reports the tasks; the run's own events are made here."""

from __future__ import annotations

import datetime as dt
import importlib
import sys
import uuid
from typing import Any

from leoflow_runner.process.channel import Message

_ID_BUILDERS = {
    "build_dag_run_ol_run_id": "build_dag_run_id",
    "build_task_instance_ol_run_id": "build_task_instance_run_id",
}


def prepare_lineage(run_id: str) -> None:
    """The provider derives ids from the logical date, which a local run may well repeat."""
    adapter = importlib.import_module("airflow.providers.openlineage.plugins.adapter")
    importlib.import_module("airflow.providers.openlineage.plugins.listener")

    def own(build: Any) -> Any:
        def build_own(*args: Any, **kwargs: Any) -> str:
            theirs = uuid.UUID(build(*args, **kwargs))
            # The first half holds the time and the version, by which backends sort.
            return str(uuid.UUID(bytes=theirs.bytes[:9] + uuid.uuid5(theirs, run_id).bytes[9:]))

        return build_own

    for name in _ID_BUILDERS:
        original = getattr(adapter, name, None)
        if original is None:
            # Older providers have these as methods.
            method = _ID_BUILDERS[name]
            setattr(
                adapter.OpenLineageAdapter,
                method,
                staticmethod(own(getattr(adapter.OpenLineageAdapter, method))),
            )
            continue
        for module in [
            module for key, module in sys.modules.items() if key.startswith("airflow.providers.openlineage")
        ]:
            if vars(module).get(name) is original:
                setattr(module, name, own(original))


def emit_run_event(dag: Any, job: Message) -> None:
    from airflow.providers.openlineage.plugins.adapter import _PRODUCER, OpenLineageAdapter
    from openlineage.client.event_v2 import RunEvent, RunState
    from openlineage.client.facet_v2 import error_message_run

    run, adapter = job["run"], OpenLineageAdapter()
    date = dt.datetime.fromisoformat(run["logical_date"] or run["run_after"])
    kind = {"running": RunState.START, "success": RunState.COMPLETE, "failed": RunState.FAIL}[run["state"]]
    failed = error_message_run.ErrorMessageRunFacet(
        message=job.get("reason", ""), programmingLanguage="python"
    )
    adapter.emit(
        RunEvent(
            eventType=kind,
            eventTime=run["end_date"] or run["start_date"],
            job=adapter._build_job(job_name=dag.dag_id, job_type="DAG", job_description=dag.description),
            run=adapter._build_run(
                run_id=adapter.build_dag_run_id(dag_id=dag.dag_id, logical_date=date, clear_number=0),
                nominal_start_time=run["data_interval_start"],
                nominal_end_time=run["data_interval_end"],
                run_facets={"errorMessage": failed} if kind is RunState.FAIL else {},
            ),
            inputs=[],
            outputs=[],
            producer=_PRODUCER,
        )
    )
