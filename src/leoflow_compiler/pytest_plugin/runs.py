"""Runs DAGs for the pytest fixture `leoflow_run`. See docs/python-api.md."""

from __future__ import annotations

import contextlib
import datetime as dt
import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from leoflow_artifact.assumes import variable_for
from leoflow_artifact.document import from_document
from leoflow_artifact.model import Dag
from leoflow_compiler.cli.boundary import say
from leoflow_compiler.cli.run_options import DEFAULT_SLOTS, LOOKED_UP, NATIVE_HOST, has_terminal
from leoflow_compiler.cli.run_target import project_of, target_among
from leoflow_compiler.cli.run_tasks import earlier_run, selection_of
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.pipeline.results import Compilation
from leoflow_compiler.pipeline.run import compile_profiles
from leoflow_compiler.project.config.model import DEFAULT_TARGET, Options
from leoflow_runner.core.database import Database
from leoflow_runner.core.errors import Refusal
from leoflow_runner.core.records import RETURN_KEY, Run, RunOptions
from leoflow_runner.core.settings import Settings
from leoflow_runner.engines.launcher import Launcher
from leoflow_runner.native.xcoms import is_readable, restored
from leoflow_runner.scheduler.creation import requested_run
from leoflow_runner.scheduler.scheduler import Scheduler
from leoflow_runner.views import progress, results
from leoflow_shim.core.suggest import did_you_mean


@dataclass(frozen=True)
class RunResult:
    """How a run ended. Each dict is by task id, and has a mapped task's instances as `load[2]`."""

    state: str
    states: dict[str, str | None]
    # By task, then by key.
    xcoms: dict[str, dict[str, Any]]
    logs: dict[str, str]
    errors: dict[str, str]

    @property
    def results(self) -> dict[str, Any]:
        """What each task returned, or None."""
        return {name: pushed.get(RETURN_KEY) for name, pushed in self.xcoms.items()}


@dataclass(frozen=True)
class CompiledProject:
    """What the runs of a whole session are taken from."""

    profiles: list[Compilation]
    options: Options

    @staticmethod
    def of(paths: Sequence[str | os.PathLike[str]], profile: str | None) -> CompiledProject:
        options = Options(target=DEFAULT_TARGET, profile=profile)
        return CompiledProject(compile_profiles([os.fspath(path) for path in paths], options), options)


class DagRunner:
    """The runs of one test. They share a state in memory, so a later one sees the earlier ones."""

    def __init__(self, project: CompiledProject, python: str | None) -> None:
        self._project, self._python = project, python
        self._database = Database(None)

    def close(self) -> None:
        self._database.close()

    def __call__(
        self,
        dag_id: str,
        *,
        task: str | Sequence[str] = (),
        date: str | dt.date | None = None,
        conf: dict[str, Any] | None = None,
        variables: Mapping[str, object] | None = None,
        connections: Mapping[str, object] | None = None,
        results: Mapping[str, object] | None = None,
        retries: bool = False,
    ) -> RunResult:
        """A task that fails is a result. A run that can't start raises UsageError."""
        __tracebackhide__ = True
        settings = Settings(
            _environment(variables or {}, connections or {}),
            DEFAULT_SLOTS,
            python=self._python,
            native_host=NATIVE_HOST,
            terminal=has_terminal(),
            canned={dag_id: results or {}},
        )
        tasks = [task] if isinstance(task, str) else task
        try:
            run = self._run(dag_id, tasks, _instant(date), conf, settings, RunOptions(no_retries=not retries))
        except (Refusal, UsageError) as error:
            raise UsageError(str(error)) from None
        return _result_of(self._database, run)

    def _run(
        self,
        dag_id: str,
        tasks: Sequence[str],
        date: dt.datetime | None,
        conf: dict[str, Any] | None,
        settings: Settings,
        options: RunOptions,
    ) -> Run:
        loaded = target_among(self._project.profiles, "the project", dag_id)
        project = project_of(loaded.config, self._project.options, None, loaded)
        dag = from_document(loaded.document)
        _check_canned(dag, settings.canned[dag_id])
        earlier = earlier_run(self._database, dag_id, date) if tasks else None
        run = requested_run(loaded.document, project, date, conf, earlier)
        run.options = options
        if tasks:
            run.selection = selection_of(dag, tasks, downstream=False)
        # pytest shows this output when the test fails.
        view = progress.Lines(say, stream=True)
        with (
            contextlib.closing(Launcher(settings)) as launcher,
            contextlib.closing(view),
            Scheduler(self._database, launcher, project, view) as scheduler,
        ):
            scheduler.create(run, earlier)
            scheduler.drive()
        return run


def _environment(variables: Mapping[str, object], connections: Mapping[str, object]) -> dict[str, str]:
    """The shell's own connections and Variables are left out, since they may be production's."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(LOOKED_UP)}
    for kind, given in (("variables", variables), ("connections", connections)):
        for name, value in given.items():
            environment[variable_for(kind, name)] = value if isinstance(value, str) else json.dumps(value)
    return environment


def _instant(date: str | dt.date | None) -> dt.datetime | None:
    if date is None:
        return None
    moment = dt.datetime.fromisoformat(date if isinstance(date, str) else date.isoformat())
    return moment if moment.tzinfo else moment.replace(tzinfo=dt.UTC)


def _check_canned(dag: Dag, canned: Mapping[str, object]) -> None:
    for task_id in canned:
        if task_id not in dag.tasks_by_id:
            help = did_you_mean(task_id, list(dag.tasks_by_id), "`leoflow graph` shows them")
            raise UsageError(f"`results` names `{task_id}`, which is no task of `{dag.dag_id}`; {help}")


def _result_of(database: Database, run: Run) -> RunResult:
    xcoms: dict[tuple[str, int], dict[str, Any]] = defaultdict(dict)
    for xcom in database.xcoms(run):
        xcoms[xcom.task_id, xcom.map_index][xcom.key] = (
            restored(xcom.value) if is_readable(xcom.value) else xcom.value
        )
    logs: dict[tuple[str, int], list[str]] = defaultdict(list)
    for part in database.logs(run):
        logs[part.task_id, part.map_index].append(part.text)

    result = RunResult(run.state, states={}, xcoms={}, logs={}, errors={})
    for instance in results.own_instances(database, run):
        name, key = instance.name, (instance.task_id, instance.map_index)
        result.states[name] = instance.state
        result.xcoms[name] = xcoms[key]
        result.logs[name] = "".join(logs[key])
        if instance.error:
            result.errors[name] = instance.error
    return result
