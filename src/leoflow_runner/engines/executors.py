"""The processes that run one DAG's tasks, and the choice between them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import partial

from leoflow_artifact.model import DYNAMIC_MAPPING, Dag, Task
from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.records import Run
from leoflow_runner.core.settings import Project
from leoflow_runner.engines import dispatch
from leoflow_runner.engines.environment import python_with
from leoflow_runner.engines.launcher import GENERIC, NATIVE, Launcher
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Handlers, Host
from leoflow_runner.process.loop import Loop

_LINEAGE_PROVIDER = "apache-airflow-providers-openlineage"


class Executors:
    def __init__(
        self, loop: Loop, launcher: Launcher, project: Project, notice: Callable[[str], None]
    ) -> None:
        self._loop, self._launcher, self._project, self._notice = loop, launcher, project, notice
        self._settings = launcher.settings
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
        if candidates:
            outcome = self._start(
                NATIVE, sys.executable, environment, request | {"tasks": candidates}, handlers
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
        return self._start(GENERIC, python, environment, request | more, handlers)

    def _start(
        self, path: str, python: str, environment: Mapping[str, str], request: Message, handlers: Handlers
    ) -> Message:
        self.hosts[path] = host = Host(self._loop, self._launcher.launch(path, python, environment))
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

    def close(self) -> None:
        for host in self.hosts.values():
            host.close()


def _ids(tasks: list[Task]) -> list[str]:
    return [task.task_id for task in tasks]
