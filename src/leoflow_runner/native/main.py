"""The fork server of the native path."""

from __future__ import annotations

import importlib
import logging
import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from leoflow_artifact.document import from_document
from leoflow_artifact.model import Task
from leoflow_artifact.real.imports import enter_project
from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.masking import Masker
from leoflow_runner.native import NeedsAirflow
from leoflow_runner.native.link import link
from leoflow_runner.native.plan import Plan, plan_for
from leoflow_runner.native.tasks import run_task
from leoflow_runner.process.channel import Channel, Message
from leoflow_runner.process.forkserver import serve

if TYPE_CHECKING:
    from leoflow_runner.native.source import Describe


def _log_to_output() -> None:
    """As Airflow does: in UTC, and without the arguments whose keys suggest a secret."""
    masker = Masker(os.environ)

    def redact(record: logging.LogRecord) -> bool:
        record.msg = masker.without_named_secrets(record.msg)
        record.args = masker.without_named_secrets(record.args)
        return True

    formatter = logging.Formatter("[%(asctime)s] %(levelname)s - %(message)s")
    formatter.converter = time.gmtime
    formatter.default_time_format, formatter.default_msec_format = "%Y-%m-%dT%H:%M:%S", "%s.%03dZ"
    handler = logging.StreamHandler(sys.stdout)
    handler.setFormatter(formatter)
    handler.addFilter(redact)
    logging.basicConfig(level=logging.INFO, handlers=[handler])


class _Executor:
    """Plans each task once, before any fork. A task with no plan is left to the generic path."""

    def __init__(self, describe: Describe, use_catalog: Callable[[str], None]) -> None:
        self._use_catalog = use_catalog
        self._describe = describe
        self._plans: dict[str, Plan] = {}
        self._root = ""

    def prepare(self, request: Message, channel: Channel) -> Message:
        """Gives, by task, why it can't run here; and which of the others read XComs."""
        link.channel, self._root = channel, request["root"]
        link.as_airflow2 = request["as_airflow2"]
        _log_to_output()
        if "programs" in request:
            os.environ["PATH"] = os.pathsep.join([request["programs"], os.environ["PATH"]])
        if request["catalog"]:
            self._use_catalog(request["catalog"])
        dag = from_document(request["document"])
        tasks: list[Task] = [dag.tasks_by_id[task_id] for task_id in request["tasks"]]
        # Here, so that no fork has to, and before the project can shadow it.
        importlib.import_module("pendulum")
        enter_project(self._root, dag.import_roots, dag.packages, request["paths"])
        has_date = request["logical_date"] is not None
        source, obstacles = None, {}
        try:
            if any(task.from_source for task in tasks):
                from leoflow_runner.native.source import load_source

                source = load_source(dag, self._root, self._describe)
        except Refusal as refusal:
            return {"refusal": str(refusal)}
        except NeedsAirflow as reason:
            obstacles = {task.task_id: str(reason) for task in tasks if task.from_source}
        for task in tasks:
            if task.task_id in obstacles:
                continue
            try:
                self._plans[task.task_id] = plan_for(task, dag, source, self._root, has_date)
            except NeedsAirflow as reason:
                obstacles[task.task_id] = str(reason)
        return {
            "obstacles": obstacles,
            "pulling": [task_id for task_id, plan in self._plans.items() if plan.pulls],
        }

    def work(self, job: Message, channel: Channel) -> Message:
        if job["job"] == "sensors":
            from leoflow_runner.native.waiting.loop import serve_sensors

            serve_sensors(self._plans, job, self._root, channel)
        link.channel = channel
        return run_task(self._plans[job["task_id"]], job, self._root)


def serve_natively(describe: Describe, its_module: str, use_catalog: Callable[[str], None]) -> NoReturn:
    """`its_module` is what `describe` will have to import.

    The caller has given the shim the shipped catalog; `use_catalog` adds a project's own, by its folder.
    """
    executor = _Executor(describe, use_catalog)
    likely = [f"{__package__}.{name}" for name in ("source", "functions", "templates")]
    serve(executor.prepare, executor.work, ["pendulum", its_module, *likely])
