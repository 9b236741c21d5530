"""What goes into the evaluation of one DAG file, and what comes out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.code.pieces import Piece, Reach

if TYPE_CHECKING:
    from leoflow_compiler.catalog.airflow2 import Release
    from leoflow_compiler.project.config.pins import Pin
    from leoflow_compiler.project.dependencies.installed import Installed

# Of a module or a template.
MAX_FILE_BYTES = 10 * 2**20


@dataclass(frozen=True)
class Job:
    """Paths are absolute, with symbolic links in their folders resolved."""

    file: str
    root: str
    # Where the project's modules are looked for, in order.
    import_roots: tuple[str, ...] = ()
    # The DAG's own folder, when it is among the roots although Airflow wouldn't search it.
    unsearched_root: str | None = None
    packages: Mapping[str, str] = field(default_factory=dict)
    # A deployment's absolute paths, and where each lies in the checkout.
    paths: Mapping[str, str] = field(default_factory=dict)
    # By kind ("env", "variables", "config"), then name.
    pins: Mapping[str, Mapping[str, Pin]] = field(default_factory=dict)
    # Modules that are declared, or come with Airflow or a declared provider: top-level names, and the
    # module prefixes of providers.
    declared_modules: frozenset[str] = frozenset()
    real_imports: tuple[Installed, ...] = ()
    # By a dbt project's folder: the manifest to read where Cosmos would call dbt.
    dbt_manifests: Mapping[str, str] = field(default_factory=dict)
    # Where else the libraries that those need are looked for.
    search_path: tuple[str, ...] = ()
    # Looked in before all else: what `leoflow sync` installed.
    synced_libraries: str | None = None
    # What `sys.version_info` is taken to be, where a shape depends on it.
    python: str = "3.11"
    project_catalog: str | None = None
    airflow_version: int = 3
    is_migrating: bool = False
    # By provider, for a file that is judged by Airflow 2's rules.
    airflow2_releases: Mapping[str, Release] | None = None
    # By package, where the project pins another version than the catalog holds: words that say so.
    other_versions: Mapping[str, str] = field(default_factory=dict)
    timeout_seconds: float = 30
    memory_mb: int = 2048
    # The files of pins, and the files and folders that git ignores.
    secret_paths: tuple[str, ...] = ()
    # Source to run in place of what a file holds, by path.
    overlay: Mapping[str, bytes] = field(default_factory=dict)
    # Whether to fill in each task's `detached`.
    detached: bool = False


class Use(NamedTuple):
    """A dotted name that the source imports, or a `@task` variant's class that it uses."""

    name: str
    span: Span
    # In a function that didn't run while the file loaded, such as a task's body.
    in_body: bool = False
    # Under `except ImportError`.
    optional: bool = False


class Waiting(NamedTuple):
    """The settings that a sensor ends up with, whoever set them. Seconds are None where they aren't known."""

    timeout: float | None
    poke_interval: float | None
    may_back_off: bool
    # It is known to end as skipped where another would fail.
    soft_fail: bool
    mode_known: bool
    poke_only: bool
    from_default_args: frozenset[str]


@dataclass(frozen=True)
class Detached:
    """What matters to a runtime that runs a task without its DAG."""

    # The arguments that its class declares, some of which may share a name with BaseOperator's.
    own_parameters: frozenset[str] = frozenset()
    # Loading the file changes the process or the task, in a way that no argument shows.
    needs_dag_file: bool = False
    # A module, and a name in it that holds the task's function once the module has loaded.
    attribute: tuple[str, str] | None = None
    in_dag_file: bool = False
    # The DAG file stopped with an error, so its attributes aren't known.
    interrupted: bool = False
    # The task's failure callbacks are those of that attribute, or can be found in that module's DAG.
    finds_callback: bool = False
    # The function's parameters, each with the name of its kind; None if they aren't known.
    parameters: tuple[tuple[str, str], ...] | None = None


@dataclass(frozen=True)
class TaskOrigin:
    """What the source says of a task that its artifact doesn't."""

    span: Span
    # Where each argument was written, as far as that is known; `default_args` may lie elsewhere.
    arguments: Mapping[str, Span] = field(default_factory=dict)
    # The class's name, or the decorator with its @.
    operator_name: str = ""
    # The class's path and its ancestors', nearest first.
    lineage: tuple[str, ...] = ()
    # Where `.expand` or `.expand_kwargs` was called.
    mapped_at: Span | None = None
    # It has a `deferrable` argument, with which deferral can be turned off.
    deferral_switch: bool = False
    # The catalog knows its class, or all of its class's ancestors.
    catalogued: bool = True
    # Endings that make a templated value a file's name; empty if not every folder could be searched.
    template_ext: tuple[str, ...] = ()
    # For `@task`: the function's parameter that takes each positional argument.
    positional: tuple[str, ...] = ()
    # Its `python_callable` under any decorators, if that is one of the project's functions.
    function: Piece | None = None
    # For a sensor.
    waiting: Waiting | None = None
    # Its class may render more than the task's `templated_fields` show, in code that isn't catalogued.
    may_render_more: bool = False
    # Those of its class's `template_fields` that it has no attribute for.
    absent_template_fields: tuple[str, ...] = ()
    detached: Detached = Detached()
    code: Reach = field(default_factory=Reach)
    # The one that Airflow will look up for it, however it was set.
    executor: Json = None

    def span_of(self, argument: str) -> Span:
        return self.arguments.get(argument, self.span)


class EarlyWiring(NamedTuple):
    """An edge to or from a group that got more tasks afterwards."""

    group_id: str
    span: Span
    # The edge leads into the group.
    inward: bool
    # Those tasks that would have had the edge, had they been there.
    late: tuple[str, ...]
    # A task at the edge's other end.
    other: str


@dataclass(frozen=True)
class UnusedDefaults:
    """The keys of `default_args` that no task takes."""

    # Arguments of a DAG.
    settings: Mapping[str, Span] = field(default_factory=dict)
    others: Mapping[str, Span] = field(default_factory=dict)
    # What every operator or sensor takes, and what this DAG's tasks take.
    common: frozenset[str] = frozenset()
    accepted: frozenset[str] = frozenset()


class TemplateFile(NamedTuple):
    # From the project root.
    path: str
    text: str


@dataclass(frozen=True)
class BuiltDag:
    """A DAG and the places that it came from. Its `dependencies` are yet to be filled in."""

    dag: Dag
    span: Span
    arguments: Mapping[str, Span] = field(default_factory=dict)
    tasks: Mapping[str, TaskOrigin] = field(default_factory=dict)
    groups: Mapping[str, Span] = field(default_factory=dict)
    early_wirings: tuple[EarlyWiring, ...] = ()
    unused_defaults: UnusedDefaults = UnusedDefaults()
    # Where a start date is taken from the clock.
    moving_start_dates: tuple[Span, ...] = ()
    # What its templates include, by the name that they use: None if there is no such file, and left out
    # if that isn't known.
    template_files: Mapping[str, TemplateFile | None] = field(default_factory=dict)
    # The project's plugins that have macros, with their names if those are known. Empty if it uses none.
    plugin_macros: Mapping[str, frozenset[str] | None] = field(default_factory=dict)
    # What its own callbacks, macros, filters and timetable reach.
    code: Reach = field(default_factory=Reach)
    # What each of `dag.fingerprints` was made from. A task's is its origin's `code`.
    code_by_argument: Mapping[str, Reach] = field(default_factory=dict)

    def span_of(self, argument: str) -> Span:
        return self.arguments.get(argument, self.span)


@dataclass(frozen=True)
class Evaluation:
    """With an error among the diagnostics, the DAGs may be partial: good for more checks, not for output."""

    dags: tuple[BuiltDag, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    # Imports of Airflow, providers and other packages, by the file and the helpers that it loaded.
    uses: tuple[Use, ...] = ()
    # The file and those helpers.
    modules: tuple[str, ...] = ()
    # Every path that was read, listed or looked for, with which of these: "read", "list" or "stat".
    inputs: tuple[tuple[str, str], ...] = ()
    # Those of them that only went into fingerprints, so that no message can quote them.
    fingerprinted: tuple[tuple[str, str], ...] = ()
    # The functions whose source was read in place of a call: the file, and the name and line.
    functions_read: tuple[tuple[str, tuple[str, int]], ...] = ()
    # Its code may have learnt the checkout's path.
    knows_its_place: bool = False
    # The names of the pins from files whose values the code got to see.
    revealed: tuple[str, ...] = ()
    # Where an order is used, and what it is the order of, when another one gives other DAGs.
    order_dependent: tuple[tuple[Span, str], ...] = ()
