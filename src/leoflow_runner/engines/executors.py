"""The processes that run one DAG's tasks, and the choice between them."""

from __future__ import annotations

import datetime as dt
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json
from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.expansion import KnownLengths, lengths_in_artifact
from leoflow_runner.core.records import Run
from leoflow_runner.core.settings import ProjectSettings
from leoflow_runner.engines import dispatch
from leoflow_runner.engines.dates import ScheduledDate, plain_dates
from leoflow_runner.engines.environment import name_in, packages_for, python_with
from leoflow_runner.engines.launcher import GENERIC, NATIVE, Launcher
from leoflow_runner.engines.programs import write_stand_ins
from leoflow_runner.native.operators import operator_for
from leoflow_runner.native.waiting.sensor import Sensor
from leoflow_runner.native.xcoms import is_readable
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Handlers, Host
from leoflow_runner.process.loop import Loop

_LINEAGE_PROVIDER = "apache-airflow-providers-openlineage"


class Workload(NamedTuple):
    """What the executors have to get ready for."""

    dag: Dag
    run: Run
    # Those that will be executed.
    tasks: list[Task]
    environment: Mapping[str, str]
    # For the requests and the output of a host while it loads the DAG.
    handlers: Handlers
    # Whether its tasks get Airflow 2's spellings and context.
    as_airflow2: bool


class Preparation(NamedTuple):
    """What the executors found out about a run while they got ready."""

    interval_start: str | None
    interval_end: str | None
    known_lengths: KnownLengths
    notices: list[str]


class PathChoice(NamedTuple):
    path: str
    reason: str


WAITS_NATIVELY = PathChoice(NATIVE, "it needs nothing of Airflow; it waits with no slot")


class Executors:
    """The native and the generic host of one run, or of all the runs of a range of dates.

    A host is started only if something needs it, so a DAG of native tasks never loads Airflow. `prepare`
    comes first. After `choose`, the host of the chosen path is in `hosts`, ready for jobs.
    """

    _workload: Workload

    def __init__(
        self, loop: Loop, launcher: Launcher, project: ProjectSettings, notice: Callable[[str], None]
    ) -> None:
        self._loop = loop
        self._launcher = launcher
        self._settings = launcher.settings
        self._project = project
        self._notice = notice
        self.hosts: dict[str, Host] = {}
        # By task, why it takes the generic path.
        self._obstacles: dict[str, str] = {}
        self._native_xcom_readers: set[str] = set()
        self._native_sensors: set[str] = set()
        self._has_airflow_only_xcom = False

    def prepare(self, workload: Workload) -> Preparation:
        """Start the hosts that these tasks need, or raise Refusal."""
        self._workload = workload
        dag, run, tasks = workload.dag, workload.run, workload.tasks
        self._obstacles = dispatch.obstacles(
            dag, tasks, self._settings, workload.environment, self._project.packages
        )

        candidates = [task for task in tasks if task.task_id not in self._obstacles]
        if candidates:
            self._start_native(candidates)

        interval = dispatch.plain_interval(dag.schedule, run.logical_date)
        lengths = lengths_in_artifact(dag)
        if interval is None or lengths is None or self._needs_airflow(dag):
            return self._start_generic()
        return Preparation(interval[0], interval[1], lengths, notices=[])

    def scheduled_dates(self, first: dt.datetime, last: dt.datetime) -> list[ScheduledDate]:
        """Those of the DAG's schedule in that range, both ends included."""
        dag = self._workload.dag
        dates = plain_dates(dag.schedule, first, last)
        if dates is not None:
            return dates
        if GENERIC not in self.hosts:
            self._start_generic()
        request = {"job": "dates", "first": first.isoformat(), "last": last.isoformat()}
        reply = self._ask(self.hosts[GENERIC], request)
        if "dates" not in reply:
            raise Refusal(
                f"the dates of `{dag.dag_id}` can't be listed: {reply.get('refusal') or reply['died']}"
            )
        return [ScheduledDate(*date) for date in reply["dates"]]

    def note_xcom(self, value: Json) -> None:
        """Call this for each XCom of the run, since a native task can't read every one."""
        if not is_readable(value):
            self._has_airflow_only_xcom = True

    def waits_natively(self, task_id: str) -> bool:
        """Whether it is a sensor for the native host's event loop. `choose` is for all other tasks."""
        if self._has_airflow_only_xcom and task_id in self._native_xcom_readers:
            return False
        return task_id in self._native_sensors and not self._settings.dry_run

    def choose(self, task_id: str) -> PathChoice:
        """The path of a task that is about to start."""
        if self._has_airflow_only_xcom and task_id in self._native_xcom_readers:
            self._obstacles[task_id] = "an XCom of this run holds an object that only Airflow can restore"
            if GENERIC not in self.hosts:
                self._start_generic()
        if task_id in self._obstacles:
            return PathChoice(GENERIC, self._obstacles[task_id])
        return PathChoice(NATIVE, "it needs nothing of Airflow")

    def close(self) -> None:
        for host in self.hosts.values():
            host.close()

    def _needs_airflow(self, dag: Dag) -> bool:
        if self._obstacles or self._settings.lineage:
            return True
        return "on_success_callback" in dag.options or "on_failure_callback" in dag.options

    def _start_native(self, tasks: list[Task]) -> None:
        request = self._request_for(tasks)
        request["catalog"] = self._project.catalog
        if not self._settings.python:
            request["programs"] = self._launcher.new_folder()
            packages = packages_for(self._workload.dag, self._project.packages, lambda _: None)
            write_stand_ins(request["programs"], packages)
        reply = self._start_host(NATIVE, sys.executable, request)
        self._obstacles.update(reply["obstacles"])
        self._native_xcom_readers = set(reply["pulling"])
        for task in tasks:
            if task.task_id not in self._obstacles and isinstance(operator_for(task), Sensor):
                self._native_sensors.add(task.task_id)

    def _start_generic(self) -> Preparation:
        dependencies = list(self._workload.dag.dependencies)
        if self._settings.lineage:
            dependencies.append(_LINEAGE_PROVIDER)
        python = self._settings.python
        if not python:
            dag = replace(self._workload.dag, dependencies=tuple(dependencies))
            python = python_with(packages_for(dag, self._project.packages, self._notice), self._notice)

        request = self._request_for(self._workload.tasks)
        # One with a marker is needed only where that holds.
        marked = {name_in(line): line for line in self._workload.dag.pinned_requirements}
        request["dependencies"] = [marked.get(name, name) for name in dependencies]
        request["lineage"] = bool(self._settings.lineage)
        reply = self._start_host(GENERIC, python, request)
        start, end = reply["interval"]
        return Preparation(start, end, reply["measured"], reply["notices"])

    def _request_for(self, tasks: list[Task]) -> Message:
        return {
            "document": self._workload.run.document,
            "root": self._workload.run.root,
            "paths": self._project.paths,
            "logical_date": self._workload.run.logical_date,
            "as_airflow2": self._workload.as_airflow2,
            "tasks": [task.task_id for task in tasks],
        }

    def _ask(self, host: Host, request: Message) -> Message:
        reply: Message = {}
        host.start(request, self._workload.handlers._replace(finished=reply.update))
        while not reply:
            self._loop.turn()
        return reply

    def _start_host(self, path: str, python: str, request: Message) -> Message:
        """Start a host, and wait until it has loaded the DAG."""
        launch = self._launcher.launch(path, python, self._workload.environment)
        host = Host(self._loop, launch)
        self.hosts[path] = host
        reply = self._ask(host, request)
        if "died" in reply:
            help = "it needs Airflow 3.2 or later" if path == GENERIC else "try --no-native"
            raise Refusal(f"{python} can't run the tasks; {help} ({reply['died']})")
        if "refusal" in reply:
            raise Refusal(reply["refusal"])
        return reply
