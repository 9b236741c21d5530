"""A process of real Airflow that answers lines of JSON."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, cast

from leoflow_artifact import bootstrap
from leoflow_compiler.core.diagnostics import UsageError


class AirflowProcess:
    def __init__(self, process: subprocess.Popen[str], log: IO[bytes], python: str) -> None:
        self._process, self._log, self._python = process, log, python
        self.version: str = self._receive()["airflow"]

    def ask(self, request: Mapping[str, Any]) -> dict[str, Any]:
        requests = cast(IO[str], self._process.stdin)
        requests.write(json.dumps(request) + "\n")
        requests.flush()
        return self._receive()

    def _receive(self) -> dict[str, Any]:
        line = cast(IO[str], self._process.stdout).readline()
        if not line:
            self._log.seek(0)
            last = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise UsageError(f"{self._python} can't run Airflow 2.11 or later: {last}")
        return dict(json.loads(line))


def _own_database(home: str) -> dict[str, str]:
    """These outrank airflow.cfg and the `_CMD` and `_SECRET` forms, so the user's database stays shut."""
    return {
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{home}/airflow.db",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN_ASYNC": f"sqlite+aiosqlite:///{home}/airflow.db",
        "AIRFLOW__DATABASE__SQL_ALCHEMY_SCHEMA": "",
    }


@contextmanager
def start_airflow(python: str, settings: Mapping[str, str]) -> Iterator[AirflowProcess]:
    with tempfile.TemporaryDirectory(prefix="leoflow-verify-") as home, tempfile.TemporaryFile() as log:
        environment = {
            "AIRFLOW_HOME": home,
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            **os.environ,
            # It would also add a param to each DAG.
            "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false",
            # A stale graph would hide a difference.
            "AIRFLOW__COSMOS__ENABLE_CACHE": "false",
            **settings,
            **_own_database(home),
            # The order of sets must be the one that the compiler saw.
            "PYTHONHASHSEED": "0",
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        command = bootstrap.command(python, "leoflow_artifact.real.referee")
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=log, env=environment, text=True
        ) as process:
            try:
                yield AirflowProcess(process, log, python)
            finally:
                process.kill()
