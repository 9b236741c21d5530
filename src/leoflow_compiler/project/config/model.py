"""A project's settings: its leoflow.yaml with the command line's laid over it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from leoflow_compiler.core.diagnostics import Diagnostic, Span, UsageError
from leoflow_runner.core.folders import cache_folder

CONFIG_NAME = "leoflow.yaml"
DEFAULT_TARGET = "leoflow-2.0"
CONTROL_PLANE_TARGET = "leoflow-1.0"
RESOLVED_CONFIG_VARIABLE = "LEOFLOW_PROJECT_CONFIG_JSON"
SANDBOX_VARIABLE, ALLOW_VARIABLE = "LEOFLOW_SANDBOX", "LEOFLOW_ALLOW_PATHS"
SANDBOX_MODES = ("auto", "require", "off")


def synced_folder() -> str:
    return os.path.join(cache_folder(), "synced")


@dataclass(frozen=True)
class Options:
    """What the command line can say about compiling. Paths are relative to the working directory."""

    features: Sequence[str] = ()
    ignore: Sequence[str] = ()
    import_roots: Sequence[str] = ()
    config: str | None = None
    target: str | None = None
    no_cache: bool = False
    image: str | None = None
    dag_version: str | None = None
    # Each is a kind under `compile`, a name and its text.
    pins: Sequence[tuple[str, str, str]] = ()
    # Applies to each project that has a profile of this name.
    profile: str | None = None
    # From the control plane's CLI: settings as JSON, which win over the file's.
    resolved_config: str | None = None
    only_main_dag: bool = False
    # Whether results say what each fingerprint was made from.
    with_recipes: bool = False
    # Whether results say where each task is, for an editor.
    with_outlines: bool = False
    # One of SANDBOX_MODES. None leaves it to the environment.
    sandbox: str | None = None
    # Paths outside the checkout that the project may use.
    allow_paths: Sequence[str] = ()
    # For the files of a git revision: the folder that holds each under its whole path.
    copied_under: str = ""


@dataclass(frozen=True)
class Config:
    """Every field is JSON, so that a worker can be sent `vars(config)`."""

    root: str
    # None when the project has no leoflow.yaml.
    file: str | None = None
    # Where each value was written, by `pointer`.
    spans: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    target: str = DEFAULT_TARGET
    image: str | None = None
    dag_version: str | None = None
    # Where a file defines the DAG that `dag_id` names, its other DAGs are skipped.
    only_main_dag: bool = False
    # The one of `profiles` that has been laid over `compile`.
    profile: str | None = None
    # The files of pins that any profile names, which may hold secrets whichever profile is in use.
    all_pin_files: Sequence[str] = ()
    with_recipes: bool = False
    with_outlines: bool = False
    # How a Workspace hands on unsaved text: by real path, its bytes as Latin-1.
    overlay: Mapping[str, str] = field(default_factory=dict)
    # Where else the packages of `real_imports` are looked for.
    search_path: Sequence[str] = ()
    # The folder in which `leoflow sync` keeps what it fetches.
    synced: str = field(default_factory=synced_folder)
    # The executable that loads the project's files, unless it is leoflow's own.
    worker_python: str | None = None
    # These two come only from the command line and the user's environment. The paths are real ones.
    sandbox: str = "auto"
    allowed_paths: Sequence[str] = ()

    # A key of the schema fills the field of its name. Paths are as written: join them to `root`.
    connectors: Sequence[str] = ()
    dependencies: Sequence[str] | None = None
    providers: Sequence[str] = ()
    requirements: str | Sequence[str] | None = None
    provided: Sequence[str] | None = None
    features: Sequence[str] = ()
    import_roots: Sequence[str] = ()
    packages: Mapping[str, str] = field(default_factory=dict)
    pools: Mapping[str, int] = field(default_factory=dict)
    compile: Mapping[str, Any] = field(default_factory=dict)
    profiles: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    paths: Mapping[str, str] = field(default_factory=dict)
    real_imports: Sequence[str] = ()
    rules: Sequence[str] = ()
    exclude: Sequence[str] = ()
    baseline: str | None = None
    limits: Mapping[str, float] = field(default_factory=dict)
    airflow_version: int = 3
    # Set by `fix`, whose drafts mix the spellings of both versions.
    is_migrating: bool = False
    output: str | None = None
    catalog: str | None = None
    dag_id: str | None = None
    dag_source: str = "dag.py"
    defaults: Mapping[str, Any] = field(default_factory=dict)
    tasks: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    # Only for the control plane's format.
    owner: str | None = None
    tags: Sequence[str] = ()
    connections: Sequence[str] = ()
    variables: Sequence[str] = ()
    staging: Mapping[str, Any] = field(default_factory=dict)
    alerts: Mapping[str, Any] = field(default_factory=dict)
    min_idle_workers: int = 0
    python_version: str | float = "3.11"

    @property
    def states_packages(self) -> bool:
        """An empty list states that there are none."""
        return any(key is not None for key in (self.dependencies, self.requirements, self.provided))

    @property
    def requirement_files(self) -> Sequence[str]:
        return [self.requirements] if isinstance(self.requirements, str) else self.requirements or ()

    def belongs_to(self, profile: str | None) -> bool:
        """Whether the project is compiled with this profile. None stands for the projects that have none."""
        if profile is None:
            return not self.profiles
        return profile in self.profiles

    def compile_sections(self) -> dict[tuple[str, ...], Mapping[str, Any]]:
        """`compile` and each profile, by their places in leoflow.yaml."""
        sections: dict[tuple[str, ...], Mapping[str, Any]] = {("compile",): self.compile}
        for name, settings in self.profiles.items():
            sections["profiles", name] = settings
        return sections

    def deployed_paths(self) -> dict[str, str]:
        return {
            os.path.normpath(deployed): os.path.realpath(os.path.join(self.root, here))
            for deployed, here in self.paths.items()
        }

    def span_of(self, *path: str | int) -> Span:
        return Span(*self.spans[pointer(path)])


# Finds the mistakes in settings that only a higher layer can judge.
ConfigCheck = Callable[[Config], Iterable[Diagnostic]]


def pointer(path: Sequence[str | int]) -> str:
    # The validator reports a key such as "007" as the number 7, so both must lead to one place.
    return "/".join(re.sub(r"^\+?0*(?=[0-9]+$)", "", str(step)) for step in path)


def mistake(span: Span, message: str, help: str) -> Diagnostic:
    return Diagnostic("invalid-config", "error", message, help, span)


def refusal(*mistakes: Diagnostic) -> UsageError:
    return UsageError("the configuration is invalid, so nothing was compiled", mistakes)
