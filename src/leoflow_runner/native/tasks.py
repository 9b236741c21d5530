"""One try of one task."""

from __future__ import annotations

import os
import signal
import sys
import traceback
from collections.abc import Mapping
from types import TracebackType
from typing import Any

from leoflow_runner.core.asset_events import events_of_outlets
from leoflow_runner.core.errors import described
from leoflow_runner.core.preflight import param_values
from leoflow_runner.core.records import FAILED, RETURN_KEY, SKIPPED, SUCCESS, UP_FOR_RETRY
from leoflow_runner.native.context import TaskInstance, context_for, environment_for
from leoflow_runner.native.errors import AirflowTaskTimeout, is_airflows
from leoflow_runner.native.link import link
from leoflow_runner.native.plan import Plan, Result
from leoflow_runner.native.xcoms import restored
from leoflow_runner.process.channel import Message
from leoflow_runner.process.debugging import debug_failure, set_up_breakpoints


def run_task(plan: Plan, job: Message, root: str) -> Message:
    set_up_breakpoints(job, link.channel)
    dry = job["job"] == "render"
    # Through an exception, so that a command is stopped too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("the task was stopped"))
    try:
        context, rendered = render_fields(plan, job, root)
        link.ask("SetRenderedFields", rendered_fields=shown_value(rendered))
        if not dry:
            os.environ |= environment_for(plan.live_task, context)
            # Taken first, since `op_kwargs` may replace it in the context.
            instance = context["ti"]
            push_result(_execute(plan, plan.arguments | rendered, context), plan, instance)
    except BaseException as error:
        if dry:
            return {"state": SUCCESS, "error": described(error)}
        outcome = outcome_of(error, job)
        if outcome["state"] != SKIPPED:
            debug_failure(job, link.channel, error)
        return outcome
    events = events_of_outlets(plan.live_task.args.get("outlets"))
    return {"state": SUCCESS, "asset_events": [vars(event) for event in events]}


def render_fields(plan: Plan, job: Message, root: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Gives the context, and the templated arguments."""
    params = param_values({**plan.live_dag.params, **plan.live_task.params}, job["run"]["conf"], root)
    link.context = context = context_for(plan.task, job, params)
    return context, {name: _rendered(plan.arguments[name], plan, context) for name in plan.operator.templated}


def outcome_of(error: BaseException, job: Message) -> Message:
    """Of a try that raised this. It also writes the error to the log."""
    if is_airflows(error, "AirflowSkipException"):
        print(f"Skipping: {error}")
        return {"state": SKIPPED}
    _print_error(error)
    out_of_tries = job["tries"] > job["max_tries"]
    if out_of_tries or is_airflows(error, "AirflowFailException", "AirflowSensorTimeout"):
        return {"state": FAILED, "error": described(error)}
    return {"state": UP_FOR_RETRY, "error": described(error)}


def _print_error(error: BaseException) -> None:
    """Without the runner's frames that led to the task's, unless the runner itself may be at fault."""
    frames = error.__traceback__
    while frames and frames.tb_next and _is_runners(frames):
        frames = frames.tb_next
    if frames and _is_runners(frames) and not type(error).__name__.startswith("Airflow"):
        frames = error.__traceback__
    traceback.print_exception(type(error), error, frames)


def _is_runners(frames: TracebackType) -> bool:
    return str(frames.tb_frame.f_globals.get("__name__")).startswith("leoflow_runner.")


def _execute(plan: Plan, arguments: dict[str, Any], context: dict[str, Any]) -> Any:
    limit = plan.task.execution_timeout_seconds or 0

    def time_out(*_: object) -> None:
        raise AirflowTaskTimeout(f"the try took longer than its `execution_timeout` of {limit:g} s")

    if limit < 0:
        time_out()
    signal.signal(signal.SIGALRM, time_out)
    signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        return plan.operator.execute(arguments, context)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def push_result(result: Any, plan: Plan, instance: TaskInstance) -> None:
    if result is None or not plan.live_task.args.get("do_xcom_push", True):
        return
    if plan.live_task.args.get("multiple_outputs"):
        if not isinstance(result, Mapping) or not all(isinstance(key, str) for key in result):
            raise TypeError("with `multiple_outputs`, the result must be a dict whose keys are text")
        for key, value in result.items():
            instance.xcom_push(key, value)
    instance.xcom_push(RETURN_KEY, result)


def _rendered(value: Any, plan: Plan, context: dict[str, Any]) -> Any:
    if isinstance(value, Result):
        return _result(value, plan, context)
    if isinstance(value, dict):
        return {key: _rendered(item, plan, context) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return type(value)(_rendered(item, plan, context) for item in value)
    # Jinja also changes line ends, and drops the last.
    if isinstance(value, str) and (plan.as_objects or any(mark in value for mark in "{\r\n")):
        from leoflow_runner.native.templates import render

        return render(value, context, plan.as_objects)
    return value


def _result(wanted: Result, plan: Plan, context: dict[str, Any]) -> Any:
    address = {"dag_id": plan.live_dag.dag_id, "run_id": context["run_id"], **vars(wanted)}
    value = restored(link.ask("GetXCom", **address)["value"])
    several = plan.live_dag.tasks_by_id[wanted.task_id].args.get("multiple_outputs")
    if value is None and wanted.key != RETURN_KEY and not several:
        raise LookupError(f"`{wanted.task_id}` pushed no XCom with the key `{wanted.key}`")
    return value


def shown_value(value: object) -> object:
    if isinstance(value, dict):
        shown = {}
        for key in sorted(value, key=str):
            shown[str(key)] = shown_value(value[key])
        return shown
    if isinstance(value, set | frozenset):
        return sorted(map(shown_value, value), key=lambda item: (type(item).__name__, str(item)))
    if isinstance(value, list | tuple):
        return [shown_value(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    return str(value)
