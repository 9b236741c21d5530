"""Talks to a process of real Airflow, and judges each file."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import IO, Any, Literal, cast

from leoflow_artifact import bootstrap
from leoflow_artifact.assumes import variable_for
from leoflow_artifact.real.compare import Difference
from leoflow_compiler.config.model import Config
from leoflow_compiler.diagnostics import UsageError
from leoflow_compiler.discover.job import build_job
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.verify.redact import RefereeRedactor

# "refused": leoflow gave a located error. "unloadable": Airflow gave one, so there is nothing to compare.
Outcome = Literal["equal", "different", "refused", "unloadable", "no-dag"]


@dataclass(frozen=True)
class Verdict:
    file: str
    outcome: Outcome
    airflow_error: str | None = None
    differences: Mapping[str, list[Difference]] = field(default_factory=dict)


class Referee:
    def __init__(self, process: subprocess.Popen[str], log: IO[bytes], python: str) -> None:
        self._process, self._log, self._python = process, log, python
        self.airflow_version: str = self._receive()["airflow"]

    def judge(self, result: FileResult, config: Config) -> Verdict:
        verdict = self._judge(result, config)
        if verdict.airflow_error is None and not verdict.differences:
            return verdict
        redactor = RefereeRedactor(result, config)
        error = verdict.airflow_error and redactor.error(verdict.airflow_error)
        differences = {key: list(map(redactor.difference, each)) for key, each in verdict.differences.items()}
        return replace(verdict, airflow_error=error, differences=differences)

    def _judge(self, result: FileResult, config: Config) -> Verdict:
        artifacts = [json.loads(artifact.text) for artifact in result.artifacts]
        reply = self._ask(result.file, config, artifacts)
        if "crash" in reply:
            raise RuntimeError(
                f"comparing {result.file}:\n{RefereeRedactor(result, config).error(reply['crash'])}"
            )
        if "error" in reply:
            return Verdict(result.file, "unloadable", reply["error"])
        if result.failed:
            return Verdict(result.file, "refused" if reply["dag_ids"] else "no-dag")
        ours, theirs = {artifact["dag_id"] for artifact in artifacts}, set(reply["dag_ids"])
        found = {
            key: [Difference(*one) for one in each] for key, each in reply["differences"].items() if each
        }
        found |= {
            key: [Difference(None, "exists", key in ours, key in theirs)] for key in sorted(ours ^ theirs)
        }
        return Verdict(result.file, "different" if found else "equal" if theirs else "no-dag", None, found)

    def _ask(self, file: str, config: Config, artifacts: list[Any]) -> dict[str, Any]:
        job = build_job(file, config, frozenset())
        classes = {task.get("operator_class", "") for artifact in artifacts for task in artifact["tasks"]}
        request = {
            "file": file,
            "root": job.root,
            "import_roots": job.import_roots,
            "packages": job.packages,
            "paths": job.paths,
            "environment": {
                variable_for(kind, name): pin.text
                for kind, pins in job.pins.items()
                for name, pin in pins.items()
            },
            "artifacts": artifacts,
            "providers": sorted(path.rpartition(".")[0] for path in classes if path.startswith("airflow.")),
        }
        requests = cast(IO[str], self._process.stdin)
        requests.write(json.dumps(request) + "\n")
        requests.flush()
        return self._receive()

    def _receive(self) -> dict[str, Any]:
        line = cast(IO[str], self._process.stdout).readline()
        if not line:
            self._log.seek(0)
            last = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise UsageError(f"{self._python} can't run Airflow 3.2 or later: {last}")
        return dict(json.loads(line))


@contextmanager
def start_referee(python: str) -> Iterator[Referee]:
    with tempfile.TemporaryDirectory(prefix="leoflow-verify-") as home, tempfile.TemporaryFile() as log:
        environment = {
            "AIRFLOW_HOME": home,
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            **os.environ,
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
                yield Referee(process, log, python)
            finally:
                process.kill()
