"""The processes that run one DAG's tasks, and the choice between them."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from leoflow_artifact.model import DYNAMIC_MAPPING, Dag, Task
from leoflow_runner import dispatch
from leoflow_runner.environment import python_with
from leoflow_runner.errors import Refusal
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Handlers, Host
from leoflow_runner.process.loop import Loop
from leoflow_runner.records import Run
from leoflow_runner.settings import Project, Settings

GENERIC, NATIVE = "generic", "native"
_LINEAGE_PROVIDER = "apache-airflow-providers-openlineage"


class Executors:
    def __init__(
        self, loop: Loop, settings: Settings, project: Project, notice: Callable[[str], None]
    ) -> None:
        self._loop, self._settings, self._project, self._notice = loop, settings, project, notice
        self._home = tempfile.TemporaryDirectory(prefix="leoflow-run-", ignore_cleanup_errors=True)
        self.hosts: dict[str, Host] = {}
        # By task, why it takes the generic path.
        self._obstacles: dict[str, str] = {}
        self._pulling: set[str] = set()
        self._start_generic: Callable[[], Message] = dict
        # Some task has pushed an object that only Airflow can restore.
        self.foreign_xcoms = False

    def prepare(
        self, dag: Dag, run: Run, tasks: list[Task], environment: Mapping[str, str], handlers: Handlers
    ) -> Message:
        """Start what these tasks need, or raise Refusal. Gives the interval and the lengths to map over."""
        request: Message = {"document": run.document, "root": run.root, "paths": self._project.paths}
        self._start_generic = partial(
            self._generic, dag, run, request | {"tasks": _ids(tasks)}, environment, handlers
        )
        self._obstacles = dispatch.obstacles(dag, tasks, self._settings, environment)
        if run.logical_date is None:
            self._obstacles = dict.fromkeys(_ids(tasks), "the run has no logical date")
        candidates = [task_id for task_id in _ids(tasks) if task_id not in self._obstacles]
        if candidates and self._settings.native_host:
            python, module = sys.executable, self._settings.native_host
            variables = _for_tasks(environment, self._settings.python or python)
            outcome = self._start(
                NATIVE, python, module, variables, request | {"tasks": candidates}, handlers
            )
            self._obstacles |= outcome["obstacles"]
            self._pulling = set(outcome["pulling"])
        interval = dispatch.plain_interval(dag.schedule, run.logical_date)
        calls_back = any(f"on_{outcome}_callback" in dag.options for outcome in ("success", "failure"))
        if (
            self._obstacles
            or interval is None
            or calls_back
            or self._settings.lineage
            or DYNAMIC_MAPPING in dag.requires
        ):
            return self._start_generic()
        return {"interval": interval, "measured": {}, "notices": []}

    def choose(self, task_id: str) -> tuple[str, str]:
        """The path of a task that is about to start, and why."""
        if self.foreign_xcoms and task_id in self._pulling:
            self._obstacles[task_id] = "an XCom of this run holds an object that only Airflow can restore"
            if GENERIC not in self.hosts:
                self._start_generic()
        if task_id in self._obstacles:
            return GENERIC, self._obstacles[task_id]
        return NATIVE, "it needs nothing of Airflow"

    def _generic(
        self, dag: Dag, run: Run, request: Message, environment: Mapping[str, str], handlers: Handlers
    ) -> Message:
        lineage = bool(self._settings.lineage)
        dependencies = [*dag.dependencies, *[_LINEAGE_PROVIDER] * lineage]
        python = self._settings.python or python_with(dependencies, self._notice)
        more = {
            "dependencies": dependencies,
            "logical_date": run.logical_date,
            "run_id": run.run_id,
            "lineage": lineage,
        }
        variables = self._airflow_environment(environment, python)
        return self._start(
            GENERIC, python, "leoflow_runner.generic.main", variables, request | more, handlers
        )

    def _start(
        self,
        path: str,
        python: str,
        module: str,
        environment: Mapping[str, str],
        request: Message,
        handlers: Handlers,
    ) -> Message:
        self.hosts[path] = host = Host(self._loop, python, module, environment)
        outcome: Message = {}
        host.start(request, handlers._replace(finished=outcome.update))
        while not outcome:
            self._loop.turn()
        if "died" in outcome:
            cure = "it needs Airflow 3.2 or later" if path == GENERIC else "try --no-native"
            raise Refusal(f"{python} can't run the tasks; {cure} ({outcome['died']})")
        if "refusal" in outcome:
            raise Refusal(outcome["refusal"])
        return outcome

    def _airflow_environment(self, given: Mapping[str, str], python: str) -> dict[str, str]:
        lineage = self._settings.lineage
        transport = {"AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(_transport(lineage))} if lineage else {}
        return {
            # They include a plugin that prints into every task's log.
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__LOGGING__COLORED_CONSOLE_LOG": "false",
            "AIRFLOW__LOGGING__LOG_FORMAT": "[%(asctime)s] %(levelname)s - %(message)s",
            # For --dry-run, which shows them whole.
            "AIRFLOW__CORE__MAX_TEMPLATED_FIELD_LENGTH": str(2**24),
            **_for_tasks(given, python),
            **transport,
            # Airflow writes there, and a home of the user's would bring its own configuration.
            "AIRFLOW_HOME": given.get("AIRFLOW_HOME", self._home.name),
        }

    def close(self) -> None:
        for host in self.hosts.values():
            host.close()
        self._home.cleanup()


def _ids(tasks: list[Task]) -> list[str]:
    return [task.task_id for task in tasks]


def _for_tasks(given: Mapping[str, str], python: str) -> dict[str, str]:
    return {
        **given,
        "PATH": os.pathsep.join([*filter(None, [os.path.dirname(python)]), given.get("PATH", os.defpath)]),
        # The order of sets must be the one that the compiler saw.
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
    }


def _transport(destination: str) -> dict[str, Any]:
    parts = urlsplit(destination)
    if parts.scheme not in ("http", "https"):
        return {"type": "file", "log_file_path": destination, "append": True}
    endpoint = parts.path.lstrip("/") or "api/v1/lineage"
    # No retries, so that a dead endpoint doesn't hold up every task.
    no_retry = {"total": 0, "connect": 0, "read": 0}
    return {
        "type": "http",
        "url": f"{parts.scheme}://{parts.netloc}",
        "endpoint": endpoint,
        "timeout": 5,
        "retry": no_retry,
    }
