"""Talks to a process of real Airflow, and judges each file."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from leoflow_artifact.airflow.settings import ALL_SETTINGS, EXECUTORS
from leoflow_artifact.assumes import variable_for
from leoflow_artifact.real.compare import Difference
from leoflow_compiler.loading.job import build_job
from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.config.pins import SETTING_KINDS
from leoflow_compiler.tools.verify.process import AirflowProcess, start_airflow
from leoflow_compiler.tools.verify.redact import RefereeRedactor

# Installed plugins are imported at the start, and some, like dag-factory's, read the DAGs folder then.
_SETTINGS_AT_START = (*ALL_SETTINGS, EXECUTORS, "core.dags_folder")
_READ_AT_START = frozenset(variable_for("config", name) for name in _SETTINGS_AT_START)

# "refused": leoflow gave a located error. "unloadable": Airflow gave one, so there is nothing to compare.
Outcome = Literal["equal", "different", "refused", "unloadable", "no-dag"]


@dataclass(frozen=True)
class Verdict:
    file: str
    outcome: Outcome
    airflow_error: str | None = None
    differences: Mapping[str, list[Difference]] = field(default_factory=dict)


class Referee:
    """Compares files with real Airflow. That reads some settings as it starts, so each set has a process."""

    def __init__(self, python: str, stack: ExitStack) -> None:
        self._python, self._stack = python, stack
        self._processes: dict[frozenset[tuple[str, str]], AirflowProcess] = {}
        self.airflow_version = self._process_for({}).version

    def _process_for(self, environment: Mapping[str, str]) -> AirflowProcess:
        settings = {name: text for name, text in environment.items() if name in _READ_AT_START}
        key = frozenset(settings.items())
        if key not in self._processes:
            self._processes[key] = self._stack.enter_context(start_airflow(self._python, settings))
        return self._processes[key]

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
        environment = {
            variable_for(kind, name): pin.text
            for kind in SETTING_KINDS
            for name, pin in job.pins[kind].items()
        }
        request = {
            "file": file,
            "root": job.root,
            "import_roots": job.import_roots,
            "packages": job.packages,
            "paths": job.paths,
            "plugins": _plugins_folder(job.root, job.import_roots),
            "environment": environment,
            "artifacts": artifacts,
            "providers": sorted(path.rpartition(".")[0] for path in classes if path.startswith("airflow.")),
        }
        return self._process_for(environment).ask(request)


def _plugins_folder(root: str, import_roots: Iterable[str]) -> str | None:
    for folder in (*import_roots, "plugins"):
        path = Path(root, folder)
        if path.name == "plugins" and path.is_dir():
            return str(path)
    return None


@contextmanager
def start_referee(python: str) -> Iterator[Referee]:
    with ExitStack() as stack:
        yield Referee(python, stack)
