"""The fork server that has imported Airflow."""

from __future__ import annotations

import os
import sys

import airflow
from airflow.sdk import log
from airflow.sdk.execution_time import supervisor

from leoflow_runner.core.errors import Refusal
from leoflow_runner.generic import lineage, tasks
from leoflow_runner.generic.comms import Comms
from leoflow_runner.generic.prepare import Prepared, prepare
from leoflow_runner.generic.warm_up import warm_up
from leoflow_runner.process.channel import Channel, Message
from leoflow_runner.process.forkserver import serve

_OF_A_TASK = {"task": tasks.run_task, "render": tasks.render_task, "epilogue": tasks.close_try}


class _Executor:
    """Loads the DAG once, in `prepare`. Each job then runs `work` in a fork of its own."""

    _prepared: Prepared
    _lineage = False

    def prepare(self, request: Message, channel: Channel) -> Message:
        if tuple(map(int, airflow.__version__.split(".")[:2])) < (3, 2):
            return {
                "refusal": f"the tasks' environment has Airflow {airflow.__version__}, and needs 3.2 or later"
            }
        Comms(channel)
        log.reset_logging()
        log.configure_logging(output=sys.stdout)
        try:
            self._prepared, outcome = prepare(request)
        except Refusal as refusal:
            return {"refusal": str(refusal)}
        if request["lineage"]:
            self._lineage = True
            lineage.prepare_lineage()
        warm_up()
        # A stray use of the metadata database then says so, and doesn't create an empty one.
        given = dict(os.environ)
        supervisor.block_orm_access()
        # It also leaves a setting under which no program that a task starts could import Airflow.
        os.environ.clear()
        os.environ.update(given)
        return outcome

    def work(self, job: Message, channel: Channel) -> Message:
        comms = Comms(channel)
        if "run" in job:
            lineage.current.run_id = job["run"]["run_id"]
        if run := _OF_A_TASK.get(job["job"]):
            return run(self._prepared.operator(job["task_id"]), job, comms)
        if job["job"] == "dates":
            from leoflow_runner.generic.dates import scheduled_dates

            return scheduled_dates(self._prepared.timetable, job)
        if job["job"] == "triggers":
            from leoflow_runner.generic.triggers import serve_triggers

            serve_triggers(self._prepared.operator, channel)
        notices = tasks.call_back(self._prepared.source, job) if job.get("callback") else []
        if self._lineage:
            notices += lineage.emit_run_event(self._prepared.dag, job)
        return {"notices": notices}


def main() -> None:
    executor = _Executor()
    serve(executor.prepare, executor.work)
