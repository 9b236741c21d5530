"""OpenLineage. The provider's listener reports the tasks; the run's own events are made here."""

from __future__ import annotations

import datetime as dt
import importlib
import sys
import uuid
from types import SimpleNamespace
from typing import Any

from leoflow_runner.process.channel import Message

_ID_BUILDERS = {
    "build_dag_run_ol_run_id": "build_dag_run_id",
    "build_task_instance_ol_run_id": "build_task_instance_run_id",
}


# The run of the job in this process. The runs of a range of dates share a host.
current = SimpleNamespace(run_id="")


def prepare_lineage() -> None:
    adapter = importlib.import_module("airflow.providers.openlineage.plugins.adapter")
    importlib.import_module("airflow.providers.openlineage.plugins.listener")
    _give_own_ids(adapter)
    _redact_late_secrets(adapter)


def _redact_late_secrets(adapter: Any) -> None:
    """The provider copies the known secrets when its listener is made, before a task has read any."""
    emit = adapter.OpenLineageAdapter.emit

    def emit_redacted(self: Any, event: Any) -> Any:
        self._redacter = adapter.OpenLineageRedactor.from_masker(adapter._secrets_masker())
        return emit(self, event)

    adapter.OpenLineageAdapter.emit = emit_redacted


def _give_own_ids(adapter: Any) -> None:
    """The provider derives ids from the logical date, which a local run may well repeat."""

    def own(build: Any) -> Any:
        def build_own(*args: Any, **kwargs: Any) -> str:
            theirs = uuid.UUID(build(*args, **kwargs))
            # The first half holds the time and the version, by which backends sort.
            return str(uuid.UUID(bytes=theirs.bytes[:9] + uuid.uuid5(theirs, current.run_id).bytes[9:]))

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


def emit_run_event(dag: Any, job: Message) -> list[str]:
    """Returns notices for the user, since the provider only logs an event that it can't deliver."""
    from airflow.providers.openlineage.plugins.adapter import _PRODUCER, OpenLineageAdapter
    from airflow.providers.openlineage.utils.utils import get_task_parent_run_facet
    from openlineage.client.event_v2 import RunEvent
    from openlineage.client.event_v2 import RunState as Kind
    from openlineage.client.facet_v2 import error_message_run

    from leoflow_runner.generic import lineage_facets

    run, adapter = job["run"], OpenLineageAdapter()
    failures = _note_failures(adapter.get_or_create_openlineage_client())
    date = dt.datetime.fromisoformat(run["logical_date"] or run["run_after"])
    run_id = adapter.build_dag_run_id(dag_id=dag.dag_id, logical_date=date, clear_number=run["clear_number"])

    def emit(kind: Any, time: str, of_job: Any, own_id: str, facets: Message, error: str) -> None:
        if kind is Kind.FAIL:
            facets["errorMessage"] = error_message_run.ErrorMessageRunFacet(error, "python")
        of_run = adapter._build_run(own_id, run["data_interval_start"], run["data_interval_end"], facets)
        adapter.emit(RunEvent(eventType=kind, eventTime=time, job=of_job, run=of_run, producer=_PRODUCER))

    # The listener lives in a task's process, so it can't end a try that died or was abandoned.
    for cut in job.get("cut_short", ()):
        emit(
            Kind.FAIL,
            cut["time"],
            adapter._build_job(f"{dag.dag_id}.{cut['task_id']}", "TASK"),
            adapter.build_task_instance_run_id(
                dag.dag_id, cut["task_id"], cut["tries"], date, cut["map_index"]
            ),
            get_task_parent_run_facet(run_id, dag.dag_id),
            cut["error"],
        )
    kind = {"running": Kind.START, "success": Kind.COMPLETE, "failed": Kind.FAIL}[run["state"]]
    of_dag = adapter._build_job(dag.dag_id, "DAG", **lineage_facets.of_job(dag, run))
    facets = lineage_facets.of_run(dag, run, job.get("instances", []))
    producers = job["producers"]
    facets |= lineage_facets.of_producers(producers, [_id_of(adapter, one) for one in producers])
    emit(kind, run["end_date"] or run["start_date"], of_dag, run_id, facets, job.get("reason", ""))
    if failures and kind is not Kind.START:
        return [f"An OpenLineage event wasn't delivered, and others may be lost too: {failures[-1]}"]
    return []


def _id_of(adapter: Any, producer: Message) -> str | None:
    """The id that a task of another run has in its own events, if it ran."""
    if not producer["tries"]:
        return None
    date = dt.datetime.fromisoformat(producer["date"])
    own_run_id, current.run_id = current.run_id, producer["run_id"]
    try:
        found: str = adapter.build_task_instance_run_id(
            producer["dag_id"], producer["task_id"], producer["tries"], date, producer["map_index"]
        )
    finally:
        current.run_id = own_run_id
    return found


def _note_failures(client: Any) -> list[Exception]:
    failures: list[Exception] = []
    send = client.emit

    def emit(event: Any) -> None:
        try:
            send(event)
        except Exception as error:
            failures.append(error)
            raise

    client.emit = emit
    return failures
