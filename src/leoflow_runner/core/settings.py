"""What a run is given besides its artifact, and how it reports its progress."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from leoflow_runner.core.records import Document, Instance, Run


@dataclass(frozen=True)
class Packages:
    """What a project has installed for its tasks, as lines of requirements files."""

    requirements: Sequence[str] = ()
    constraints: Sequence[str] = ()
    # Such as `--extra-index-url`. Any line may hold credentials.
    options: Sequence[str] = ()


@dataclass(frozen=True)
class ProjectSettings:
    """What the runner needs to know of a project. The caller reads it from leoflow.yaml."""

    root: str
    pools: Mapping[str, int] = field(default_factory=dict)
    # A deployment's absolute paths, and the absolute path of each in the checkout.
    paths: Mapping[str, str] = field(default_factory=dict)
    # The texts of its pins, by kind and name, for those that an artifact knows only by digest.
    pins: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # The artifact of another DAG of the project, for TriggerDagRunOperator.
    find_dag: Callable[[str], Document | None] = lambda dag_id: None
    # The artifacts of the project's DAGs that assets start.
    asset_consumers: Callable[[], Sequence[Document]] = tuple
    # Given a DAG's source, why its tasks get Airflow 2's context; None if they don't.
    why_airflow2: Callable[[str], str | None] = lambda source: None
    # None for an artifact that is away from its project.
    packages: Packages | None = Packages()
    # The folder of the project's own catalog, if it has one.
    catalog: str | None = None


@dataclass(frozen=True)
class Settings:
    """The options of one command, which hold for all of its runs."""

    # The tasks' environment variables.
    environment: Mapping[str, str]
    slots: int
    python: str | None = None
    # The module whose `main` serves the native path; None to run every task through Airflow.
    native_host: str | None = None
    dry_run: bool = False
    # A file's absolute path, or a URL.
    lineage: str | None = None
    # Whether a debugger can ask the user for commands, and whether a failure opens one.
    terminal: bool = False
    pdb: bool = False
    # By DAG and task, what it is taken to return or raise, without running.
    canned: Mapping[str, Mapping[str, object]] = field(default_factory=dict)


class Observer(Protocol):
    """Is called as runs progress. A change of state is stored before it is reported."""

    def began(self, run: Run, instances: list[Instance]) -> None: ...

    def changed(self, run: Run, instance: Instance) -> None: ...

    def ended(self, run: Run) -> None: ...

    def notice(self, text: str) -> None: ...

    def wrote(self, run: Run, instance: Instance, text: str) -> None:
        """Whole lines of a log, masked."""

    def debugger_prompt(self, run: Run, instance: Instance, text: str) -> None:
        """The terminal is that debugger's until `debugger_left`."""

    def debugger_left(self, text: str) -> None: ...
