"""Works out a leoflow.yaml: compile, add the settings that the findings ask for, and compile again."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import yaml

from leoflow_artifact.controls import has_controls
from leoflow_compiler.catalog import Catalog
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.core.import_names import well_known_distribution
from leoflow_compiler.core.paths import folders_up_from, is_within
from leoflow_compiler.pipeline.results import Compilation
from leoflow_compiler.pipeline.workspace import Progress, Workspace
from leoflow_compiler.project.config.model import CONFIG_NAME, Config, Options
from leoflow_compiler.project.dependencies.connectors import short_name
from leoflow_compiler.project.discover.files import discover
from leoflow_compiler.project.own_catalog import open_catalog
from leoflow_compiler.tools.init.libraries import GENERATORS, Libraries
from leoflow_compiler.tools.init.packages import Packages
from leoflow_compiler.tools.init.profiles import propose_profiles
from leoflow_compiler.tools.init.survey import Survey
from leoflow_compiler.tools.init.trials import Trials
from leoflow_compiler.tools.report.terminal import harmless
from leoflow_compiler.tools.sync.steps import Sync
from leoflow_shim.core.problems import SubjectKind

# A file stops at its first obstacle, so each round may uncover another.
_MOST_ROUNDS = 40
_PINNED_IN_FILES: tuple[SubjectKind, ...] = ("variables", "env")
_USUAL_HOME = "/opt/airflow"
_PROVIDED = "Imported and not declared, so taken to come with the deployment. Check that each does."


@dataclass
class Proposal:
    settings: dict[str, Any] = field(default_factory=dict)
    # By key: why it is there.
    reasons: dict[str, str] = field(default_factory=dict)
    # What only a person can fill in: why, and the setting.
    open_points: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    # The variable that the profiles pin.
    stage: str | None = None
    # Why each fetch failed.
    failures: list[str] = field(default_factory=list)
    compilation: Compilation = field(default_factory=lambda: Compilation((), {}))

    def text(self) -> str:
        parts = [
            f"# {harmless(self.reasons[key])}\n{_as_yaml({key: value})}"
            for key, value in self.settings.items()
        ]
        for reason, setting in self.open_points:
            lines = _as_yaml(setting).splitlines() if setting else []
            parts.append("".join(f"# {harmless(line)}\n" for line in [reason, *lines]))
        return "\n".join(parts)

    def set(self, key: str, value: Any, reason: str) -> None:
        self.settings[key], self.reasons[key] = value, reason

    def extend(self, key: str, entries: Iterable[str], reason: str) -> None:
        if joined := sorted({*self.settings.get(key, ()), *entries}):
            self.set(key, joined, reason)

    def update(self, key: str, entries: dict[str, Any], reason: str) -> None:
        self.set(key, entries | self.settings.get(key, {}), reason)

    def leave_open(self, key: str, value: Any, reason: str) -> None:
        # YAML takes a key only once, so it may not do to uncomment the lines.
        where = f", in the `{key}:` above" if key in self.settings else ""
        self.open_points.append((f"{reason}{where}:", {key: value}))


def _as_yaml(value: dict[str, Any]) -> str:
    nested = any(isinstance(item, list | dict) for item in value.values())
    # YAML would write some control characters raw along with the rest of Unicode.
    is_plain = not has_controls(json.dumps(value, ensure_ascii=False, default=str))
    return yaml.safe_dump(
        value, default_flow_style=None if nested else False, allow_unicode=is_plain, width=100
    )


def propose(root: str, on_progress: Progress, notice: Callable[[str], None] | None = None) -> Proposal:
    """`notice` is told of each fetch. Without it, nothing is fetched."""
    with Workspace() as workspace:
        return _propose(workspace, root, on_progress, notice)


def _propose(
    workspace: Workspace, root: str, on_progress: Progress, notice: Callable[[str], None] | None
) -> Proposal:
    catalog = open_catalog(Config(root))
    survey, proposal = Survey(root), Proposal()
    files = _without_non_dags(_own_files(workspace, root), proposal, survey)
    packages = Packages(survey)
    pinned = packages.airflow()
    _set_versions(proposal, packages)
    proposal.set(
        "output", "golden", "Where `leoflow compile` writes. Commit it, so that reviews show each change."
    )
    trials = Trials(workspace, root, files, on_progress, notice)
    libraries = Libraries(proposal, trials)
    trials.fetch(proposal.text(), Sync.python)
    has_catalog = True
    # A few files stand for the rest until they ask for no more.
    is_settled = False
    for _ in range(_MOST_ROUNDS):
        before, imports_before = proposal.text(), _import_settings(proposal)
        # A provider that the last round declared may have a pin in a constraints file.
        has_catalog = has_catalog and trials.fetch(before, Sync.catalog)
        proposal.compilation = trials.compile(before, sample=not is_settled)
        found = proposal.compilation.diagnostics
        is_old = any(one.rule == "airflow2-removed" for one in found)
        if not pinned and is_old and not survey.uses_airflow_3(files):
            proposal.set(
                "airflow_version", 2, "The DAGs are spelt for Airflow 2. Remove this when you move to 3."
            )
        _declare(proposal, found, catalog)
        unplaced = _place_imports(proposal, found, survey)
        if "profiles" not in proposal.settings and (stages := propose_profiles(proposal.compilation)):
            reason = f"The code compares {stages.variable.name} with these. Keep those that you deploy."
            proposal.set("profiles", stages.profiles, reason)
            proposal.stage = stages.variable.name
        unpinned = _pin(proposal, found, survey, packages.airflow_home())
        # Not before, since a folder or a package that was added may have held the module.
        if _import_settings(proposal) == imports_before:
            needed = _named(found, "needed-module") - GENERATORS
            proposal.extend("provided", filter(str.isidentifier, needed), _PROVIDED)
        libraries.add_generators()
        if is_settled and proposal.text() == before:
            libraries.try_needed()
            libraries.try_builders()
        if is_settled and proposal.text() == before:
            _leave_open(proposal, unplaced, unpinned, survey)
            break
        is_settled = proposal.text() == before
    else:
        proposal.compilation = trials.compile(proposal.text())
    libraries.list_absent()
    proposal.failures = trials.failures
    return proposal


def _import_settings(proposal: Proposal) -> list[Any]:
    keys = ("airflow_version", "connectors", "dependencies", "import_roots", "packages")
    return [proposal.settings.get(key) for key in keys]


def _set_versions(proposal: Proposal, packages: Packages) -> None:
    if packages.airflow() in (1, 2):
        proposal.set("airflow_version", 2, "The repository pins Airflow 2. Remove this when you move to 3.")
    if python := packages.python():
        proposal.set("python_version", python, "The deployment's Python. DAG files are loaded under it.")
    if packages.file:
        proposal.set("requirements", str(packages.file), "Its packages count as declared.")
    proposal.extend("dependencies", packages.providers(), "The Dockerfile installs these.")


def _leave_open(proposal: Proposal, unplaced: list[str], unpinned: dict[str, Any], survey: Survey) -> None:
    # Listing a submodule as a dependency would have a stranger's package of that name installed.
    undeclared = [*unplaced, *proposal.settings.get("provided", ())]
    absent = [path for path in survey.empty_submodules() if path.name in undeclared]
    for path in absent:
        reason = (
            f"The submodule {path} is empty. Run `git submodule update --init`, then write this file anew."
        )
        proposal.open_points.append((reason, {}))
    if packages := [name for name in unplaced if name not in {path.name for path in absent}]:
        reason = "These are imported and not declared. Add their packages, by the names that pip knows"
        proposal.leave_open("dependencies", packages, reason)
    if unpinned:
        proposal.leave_open("compile", unpinned, "The DAGs' shapes depend on these. Give each a value")


def _without_non_dags(files: list[str], proposal: Proposal, survey: Survey) -> list[str]:
    for folder in [*survey.folders_without_dags(), *survey.unrelated_folders(files, GENERATORS)]:
        others = [file for file in files if not is_within(file, str(survey.root / folder))]
        if 0 < len(others) < len(files):
            proposal.extend("exclude", [f"{folder}/**"], "Not searched for DAGs; they can still be imported.")
            files = others
    return files


def _own_files(workspace: Workspace, root: str) -> list[str]:
    """Without those of the projects inside this one."""
    return [
        file
        for file in discover([root], workspace.projects(Options())).files
        if not any(
            os.path.exists(os.path.join(folder, CONFIG_NAME))
            for folder in folders_up_from(os.path.dirname(file))
            if folder != root and is_within(folder, root)
        )
    ]


def _named(found: Iterable[Diagnostic], kind: SubjectKind) -> set[str]:
    names: set[str] = set()
    for diagnostic in found:
        names.update(diagnostic.names(kind))
    return names


def _declare(proposal: Proposal, found: list[Diagnostic], catalog: Catalog) -> None:
    # One that the catalog lacks may be a misspelling, which nobody should install.
    packages = _named(found, "provider") & catalog.packages.keys()
    proposal.extend("connectors", filter(None, map(short_name, packages)), "The providers that the DAGs use.")
    proposal.extend(
        "dependencies", (name for name in packages if not short_name(name)), "Other packages that they use."
    )
    proposal.extend(
        "features", _named(found, "feature"), "The DAGs use these, so the runtime must offer them."
    )


def _place_imports(proposal: Proposal, found: list[Diagnostic], survey: Survey) -> list[str]:
    """Gives the modules that are neither in the repository nor well known."""
    unplaced = []
    modules = _named((one for one in found if one.rule == "undeclared-import"), "imports")
    for module in sorted(filter(str.isidentifier, modules)):
        if distribution := well_known_distribution(module):
            proposal.extend("dependencies", [distribution], "Other packages that they use.")
        elif (folder := survey.holder_of(module)) is not None:
            proposal.extend("import_roots", [str(folder)], "Folders that the DAGs import from.")
        elif survey.is_named(module):
            proposal.update("packages", {module: "."}, "The DAGs import this folder by that name.")
        else:
            unplaced.append(module)
    return unplaced


def _pin(
    proposal: Proposal, found: list[Diagnostic], survey: Survey, home: str | None
) -> dict[str, dict[str, str]]:
    """Gives what the shapes need and no file of the repository has."""
    reason = "Values for what the DAGs' shapes depend on."
    unpinned: dict[str, dict[str, str]] = {}
    for kind in _PINNED_IN_FILES:
        wanted = _named(found, kind) - {proposal.stage}
        if kind == "env" and home and "AIRFLOW_HOME" in wanted:
            proposal.update("compile", {"env": {"AIRFLOW_HOME": home}}, reason)
            wanted.remove("AIRFLOW_HOME")
        if wanted and (file := survey.file_of_pins(kind, wanted)):
            proposal.update("compile", {f"{kind}_file": str(file)}, reason)
        if wanted:
            unpinned[kind] = dict.fromkeys(sorted(wanted), "...")
    wanted = _named(found, "config")
    dags_folder = os.path.join(home or _USUAL_HOME, "dags")
    settings = dict.fromkeys(wanted & {"core.dags_folder"}, dags_folder) | survey.airflow_settings(wanted)
    if settings:
        pins = proposal.settings.get("compile", {})
        proposal.set("compile", pins | {"config": settings | pins.get("config", {})}, reason)
    if unset := wanted - settings.keys():
        unpinned["config"] = dict.fromkeys(sorted(unset), "...")
    for folder in sorted(_named(found, "dbt-project")):
        pins = proposal.settings.get("compile", {})
        usual = os.path.normpath(f"{folder}/target/manifest.json")
        manifests = {folder: usual} | pins.get("dbt_manifests", {})
        proposal.set("compile", pins | {"dbt_manifests": manifests}, reason)
    for path in sorted(_named(found, "outside-path")):
        if mapping := survey.mapping_for(path):
            proposal.update(
                "paths", {mapping[0]: str(mapping[1])}, "Where the deployment's folders lie here."
            )
    return unpinned
