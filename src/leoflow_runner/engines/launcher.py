"""Starts the host of each path, in the environment that its tasks get."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from leoflow_runner.core.settings import Settings
from leoflow_runner.process.launch import Launch

GENERIC, NATIVE = "generic", "native"


class Launcher:
    """Starts hosts' processes for all the runs of one command, and owns their temporary AIRFLOW_HOME."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._home = tempfile.TemporaryDirectory(prefix="leoflow-run-", ignore_cleanup_errors=True)
        self._early: tuple[object, Launch] | None = None

    def prestart(self) -> None:
        """Let the host that is likely to be needed load while the DAG compiles."""
        if self.settings.native_host and not self.settings.lineage:
            path, python = NATIVE, sys.executable
        elif self.settings.python:
            path, python = GENERIC, self.settings.python
        else:
            return
        wanted = (path, python, dict(self.settings.environment))
        self._early = wanted, self.launch(*wanted)

    def launch(self, path: str, python: str, environment: Mapping[str, str]) -> Launch:
        if self._early and self._early[0] == (path, python, environment):
            launch = self._early[1]
            self._early = None
            return launch
        if path == GENERIC:
            return Launch(python, "leoflow_runner.generic.main", self._for_airflow(environment, python))
        variables = self._for_airflow(environment, self.settings.python or "")
        return Launch(python, self.settings.native_host or "", variables)

    def new_folder(self) -> str:
        """One that lasts as long as the command."""
        return tempfile.mkdtemp(dir=self._home.name)

    def close(self) -> None:
        if self._early:
            self._early[1].close(grace_seconds=0)
        self._home.cleanup()

    def _for_airflow(self, given: Mapping[str, str], python: str) -> dict[str, str]:
        lineage = self.settings.lineage
        transport = {}
        if lineage:
            transport["AIRFLOW__OPENLINEAGE__TRANSPORT"] = json.dumps(_transport(lineage))
        return {
            # They include a plugin that prints into every task's log.
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false",
            # It would keep the output of `dbt ls` in a Variable, which a file can't set as it loads.
            "AIRFLOW__COSMOS__ENABLE_CACHE_DBT_LS": "false",
            "AIRFLOW__COSMOS__ENABLE_CACHE_DBT_YAML_SELECTORS": "false",
            "AIRFLOW__LOGGING__COLORED_CONSOLE_LOG": "false",
            "AIRFLOW__LOGGING__LOG_FORMAT": "[%(asctime)s] %(levelname)s - %(message)s",
            # For --dry-run, which shows them whole.
            "AIRFLOW__CORE__MAX_TEMPLATED_FIELD_LENGTH": str(2**24),
            **_for_tasks(given, python),
            **transport,
            # Airflow writes there, and a home of the user's would bring its own configuration.
            "AIRFLOW_HOME": given.get("AIRFLOW_HOME", self._home.name),
        }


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
