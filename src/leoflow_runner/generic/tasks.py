"""One try of one task, by Airflow's own task runner."""

from __future__ import annotations

import datetime as dt
import pkgutil
import traceback
import uuid
from typing import Any

import structlog
from airflow.sdk.api.datamodels import _generated as api
from airflow.sdk.exceptions import AirflowException, TaskDeferred
from airflow.sdk.execution_time import task_runner

from leoflow_runner.core.errors import described
from leoflow_runner.generic.comms import Comms, model
from leoflow_runner.generic.outlets import asset_events
from leoflow_runner.process.channel import Message
from leoflow_runner.process.debugging import debug_failure, set_up_breakpoints

_log = structlog.get_logger(logger_name="task")


def task_instance(operator: Any, job: Message) -> Any:
    deferral = job["deferral"] or {}
    from_server = {
        "dag_run": model(api.DagRun, job["run"]),
        "max_tries": job["max_tries"],
        "should_retry": job["tries"] <= job["max_tries"],
        "task_reschedule_count": job["starts"] - 1
        if getattr(operator, "mode", None) != "poke" and not deferral
        else 0,
        "next_method": deferral.get("method"),
        "next_kwargs": deferral.get("kwargs"),
    }
    return task_runner.RuntimeTaskInstance.model_construct(
        id=uuid.UUID(job["attempt"]) if job["attempt"] else uuid.uuid4(),
        dag_version_id=uuid.uuid4(),
        task_id=operator.task_id,
        dag_id=job["run"]["dag_id"],
        run_id=job["run"]["run_id"],
        try_number=job["tries"],
        map_index=job["map_index"],
        task=operator,
        max_tries=job["max_tries"],
        start_date=dt.datetime.now(dt.UTC),
        state=api.TaskInstanceState.RUNNING,
        _ti_context_from_server=model(api.TIRunContext, from_server),
    )


def run_task(operator: Any, job: Message, comms: Comms) -> Message:
    set_up_breakpoints(job, comms.channel)
    if hasattr(operator, "expect_airflow") or getattr(operator, "is_mapped", False):
        comms.serve_subprocess()
    _leave_out_email(operator)
    if getattr(operator, "mode", None) == "poke" and job["starts"] > 1 and not job["deferral"]:
        # The run was interrupted while this sensor poked, and its clock went on.
        waited = dt.datetime.now(dt.UTC) - dt.datetime.fromisoformat(job["started"])
        operator.timeout = max(operator.timeout - waited.total_seconds(), 0)
    if "triggered" in job:
        _set(operator, "trigger_run_id", job["triggered"])
    if getattr(operator, "start_from_trigger", False) is True and not operator.is_mapped:
        operator.execute = _start_from_trigger
    ti = task_instance(operator, job)
    try:
        context = ti.get_template_context()
    except Exception as error:
        traceback.print_exc()
        return {"state": "failed", "error": described(error)}
    state, message, failure = task_runner.run(ti, context, _log)
    if state.value in ("failed", "up_for_retry"):
        debug_failure(job, comms.channel, failure)
    context["exception"] = failure
    task_runner.finalize(ti, state, context, _log, failure)
    if getattr(message, "rendered_map_index", None):
        comms.channel.ask({"type": "SetRenderedMapIndex", "rendered_map_index": message.rendered_map_index})
    cause = described(failure)
    if cause and (trace := (job["deferral"] or {}).get("kwargs", {}).get("traceback")):
        # Airflow's own error says only that the trigger failed.
        cause += ": " + "".join(trace).strip().rpartition("\n")[2]
    if not cause and hasattr(ti.task, "trigger_dag_id"):
        # Airflow ends these tasks with no exception.
        cause = _trouble_with_run(ti.task, comms)
    return {"state": state.value, "error": cause, **_next_step(message)}


def _set(operator: Any, name: str, value: object) -> None:
    if operator.is_mapped:
        operator.partial_kwargs[name] = value
    else:
        setattr(operator, name, value)


def _trouble_with_run(operator: Any, comms: Comms) -> str:
    run = f"the run {operator.trigger_run_id} of `{operator.trigger_dag_id}`"
    if comms.trigger_error == "DAGRUN_ALREADY_EXISTS":
        return f"{run} exists already; `reset_dag_run=True` would run it again"
    return f"{run} ended in one of the task's `failed_states`"


def _start_from_trigger(context: Any) -> None:
    """In place of `execute`, which Airflow never calls on such a task."""
    operator = context["ti"].task
    start = operator.start_trigger_args
    trigger = pkgutil.resolve_name(start.trigger_cls)(**start.trigger_kwargs or {})
    trigger.task_instance = context["ti"]
    if hasattr(trigger, "render_template_fields"):
        trigger.render_template_fields(context, operator.dag.get_template_env())
    timeout = min(filter(None, [start.timeout, operator.execution_timeout]), default=None)
    raise TaskDeferred(
        trigger=trigger, method_name=start.next_method, kwargs=start.next_kwargs, timeout=timeout
    )


def close_try(operator: Any, job: Message, comms: Comms) -> Message:
    """The callbacks and the lineage event of a try that ended with no process to handle them."""
    _leave_out_email(operator)
    ti = task_instance(operator, job)
    context = ti.get_template_context()
    ti.render_templates(context=context, jinja_env=operator.dag.get_template_env())
    ti.state, ti.end_date = api.TaskInstanceState(job["state"]), dt.datetime.now(dt.UTC)
    # Airflow calls it only for a task that skips itself.
    ti.task.on_skipped_callback = []
    context["exception"] = None if job["state"] in ("success", "skipped") else AirflowException(job["error"])
    task_runner.finalize(ti, ti.state, context, _log, context["exception"])
    return {}


def _leave_out_email(operator: Any) -> None:
    if getattr(operator, "is_mapped", False):
        operator.partial_kwargs.pop("email", None)
    elif "email" not in operator.template_fields:
        operator.email_on_failure = operator.email_on_retry = False


def _next_step(message: Any) -> Message:
    kind = type(message).__name__
    if kind == "SucceedTask":
        return {"asset_events": asset_events(message)}
    if kind == "RescheduleTask":
        return {"due": message.reschedule_date.isoformat()}
    if kind == "RetryTask":
        return {"retry_delay": getattr(message, "retry_delay_seconds", None)}
    if kind == "AwaitInputTask":
        return {"state": "failed", "error": "it waits for a person; skip it with --mark-success"}
    if kind != "DeferTask":
        return {}
    held = message.model_dump(mode="json")
    deferral = {"trigger": held["classpath"], "trigger_kwargs": held["trigger_kwargs"]}
    timeout = message.trigger_timeout
    return {
        "deferral": {**deferral, "method": held["next_method"], "kwargs": held["next_kwargs"] or {}},
        "due": None if timeout is None else (dt.datetime.now(dt.UTC) + timeout).isoformat(),
    }


def render_task(operator: Any, job: Message, comms: Comms) -> Message:
    """For a dry run. It counts as a success even if it fails, so that later tasks are shown too."""
    ti = task_instance(operator, job)
    try:
        context = ti.get_template_context()
        ti.render_templates(context=context, jinja_env=operator.dag.get_template_env())
    except Exception as error:
        return {"state": "success", "error": described(error)}
    fields = task_runner._serialize_rendered_fields(ti.task)
    comms.channel.ask({"type": "SetRenderedFields", "rendered_fields": fields})
    return {"state": "success"}


def call_back(dag: Any, job: Message) -> list[str]:
    """A DAG's callbacks get the context of its last task. Returns a notice for each that failed."""
    context = {"dag": dag}
    if "task_id" in job:
        context = task_instance(dag.get_task(job["task_id"]), job).get_template_context()
    context["reason"] = job["reason"]
    callbacks = getattr(dag, job["callback"])
    failures = []
    for callback in callbacks if isinstance(callbacks, list | tuple) else [callbacks]:
        try:
            callback(context)
        except Exception as error:
            traceback.print_exc()
            failures.append(f"The DAG's {job['callback']} failed: {described(error)}".replace("\n", " "))
    return failures
