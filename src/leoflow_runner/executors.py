"""The processes that run one DAG's tasks, and the choice between them."""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from leoflow_artifact.model import Dag, Task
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
        # By task: its path, and why.
        self.choices: dict[str, tuple[str, str]] = {}

    def prepare(
        self, dag: Dag, run: Run, tasks: list[Task], environment: Mapping[str, str], handlers: Handlers
    ) -> Message:
        """Start what these tasks need, or raise Refusal. Gives the interval and the lengths to map over."""
        self.choices = {task.task_id: (GENERIC, "Airflow runs every task") for task in tasks}
        dependencies = [*dag.dependencies, *[_LINEAGE_PROVIDER] * bool(self._settings.lineage)]
        python = self._settings.python or python_with(dependencies, self._notice)
        request = {
            "document": run.document,
            "root": run.root,
            "paths": self._project.paths,
            "tasks": [task.task_id for task in tasks],
            "dependencies": dependencies,
            "logical_date": run.logical_date,
            "run_id": run.run_id,
            "lineage": bool(self._settings.lineage),
        }
        return self._start(GENERIC, python, self._airflow_environment(environment, python), request, handlers)

    def _start(
        self, path: str, python: str, environment: Mapping[str, str], request: Message, handlers: Handlers
    ) -> Message:
        self.hosts[path] = host = Host(self._loop, python, f"leoflow_runner.{path}.main", environment)
        outcome: Message = {}
        host.start(request, handlers._replace(finished=outcome.update))
        while not outcome:
            self._loop.turn()
        if "died" in outcome:
            raise Refusal(f"{python} can't run tasks; it needs Airflow 3.2 or later ({outcome['died']})")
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
            **given,
            **transport,
            # Airflow writes there, and a home of the user's would bring its own configuration.
            "AIRFLOW_HOME": given.get("AIRFLOW_HOME", self._home.name),
            "PATH": os.pathsep.join(
                [*filter(None, [os.path.dirname(python)]), given.get("PATH", os.defpath)]
            ),
            # The order of sets must be the one that the compiler saw.
            "PYTHONHASHSEED": "0",
            "PYTHONUNBUFFERED": "1",
        }

    def close(self) -> None:
        for host in self.hosts.values():
            host.close()
        self._home.cleanup()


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
