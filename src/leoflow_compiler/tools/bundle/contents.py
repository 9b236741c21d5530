"""Everything in a bundle, worked out from a compilation."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from leoflow_artifact import archives
from leoflow_artifact.bootstrap import PACKAGES_FOLDER
from leoflow_artifact.bundled import INNER, Plan, digest_of
from leoflow_artifact.document import from_document, values_in
from leoflow_artifact.model import Dag
from leoflow_artifact.values import payloads
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import is_within, shown, work_tree_of
from leoflow_compiler.loading.evaluate.secret_files import ENV_FILE
from leoflow_compiler.loading.job import homes_of
from leoflow_compiler.pipeline.results import Compilation, FileResult
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.config.pins import pin_files
from leoflow_compiler.project.dependencies.declared import read_declarations
from leoflow_compiler.project.discover.git_ignore import ignored_paths
from leoflow_compiler.project.own_catalog import open_catalog
from leoflow_compiler.tools.bundle import image
from leoflow_compiler.tools.bundle.folder import File
from leoflow_compiler.tools.bundle.operator_classes import classes_of
from leoflow_compiler.tools.bundle.project_files import ProjectFiles
from leoflow_compiler.tools.bundle.reasons import source_reasons
from leoflow_compiler.tools.golden.output import output_folder

_DAG_FILE = '''\
"""Gives Airflow one DAG from its dag.json. `leoflow bundle` wrote this file."""

import os
import sys

# The DAG processor imports these once, before it forks for each file.
{imports}

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "{inner}", "loader"))
try:
    from leoflow_artifact.loader.entry import load
finally:
    del sys.path[0]

load(globals(), {dag_id}, {digests})
'''
# Airflow would import these anew for every file. Saving that pays for importing the loader.
_USED_IN_SERIALIZING = (
    "airflow.providers.standard.operators.trigger_dagrun",
    "airflow.providers.standard.sensors.external_task",
    "airflow.timetables.trigger",
)
# Airflow's folders beside `dags`, whose files tasks use by convention.
_USUAL_FOLDERS = ("include", "plugins")


class Bundle:
    """Of one project under one profile. `included` are paths to take even if they are private."""

    def __init__(
        self, compilation: Compilation, config: Config, folder: str, included: Sequence[str]
    ) -> None:
        self._config, self._catalog = config, open_catalog(config)
        self._results = [result for result in compilation.files if result.artifacts]
        self.dags = {one.dag_id: from_document(json.loads(one.text)) for one in compilation.artifacts}
        self.reasons = {dag_id: source_reasons(dag) for dag_id, dag in self.dags.items()}
        homes = sorted({home for result in self._results for home in homes_of(result.file, config)})
        self._declared = read_declarations(config, self._catalog, homes)
        self._pin_files = {*pin_files(config).values(), *map(self._absolute, config.all_pin_files)}
        # A folder that git ignores, and that holds the project too, is just where this project lies.
        ignored = ignored_paths(config.root, os.environ)
        self._ignored = {path for path in ignored if not is_within(config.root, path)}
        self._import_roots = list(dict.fromkeys(self._import_folders()))
        self._project = ProjectFiles(config.root, [folder, output_folder(config, None)], self._why_private)
        self._gather(included)
        self._top = os.path.commonpath([config.root, *self._project.taken])

    def files(self, common_providers: bool = False) -> dict[str, File]:
        """By their paths in the bundle."""
        used = {name for dag in self.dags.values() for name in dag.dependencies}
        version = image.airflow_version(self._declared, self._catalog)
        texts = {
            ".airflowignore": f"{INNER}/\n",
            "requirements.txt": image.requirements_text(
                self._declared, used, self._catalog, common_providers
            ),
            "Dockerfile": image.dockerfile_text(
                version, self._declared.python, self.settings(image.DAGS_FOLDER)
            ),
        }
        files = {}
        for path in self._project.taken:
            files[self._place_of(path)] = File(Path(path).read_bytes(), bool(os.stat(path).st_mode & 0o100))
        for module in Path(PACKAGES_FOLDER, "leoflow_artifact").rglob("*"):
            if module.suffix in (".py", ".txt"):
                files[f"{INNER}/loader/{module.relative_to(PACKAGES_FOLDER)}"] = File(module.read_bytes())
        for result in self._results:
            digests = {}
            for path in sorted(self._project.taken.intersection(self._read_by(result))):
                digests[os.path.relpath(path, self._config.root)] = digest_of(
                    files[self._place_of(path)].data
                )
            for artifact in result.artifacts:
                texts |= self._texts_of(self.dags[artifact.dag_id], artifact.text, digests)
        return files | {name: File(text.encode()) for name, text in texts.items()}

    def settings(self, deployed_at: str) -> dict[str, str]:
        """What Airflow's other processes need in order to import plugins and triggers."""
        settings = {}
        for folder in self._import_roots:
            if os.path.basename(folder) == "plugins" and self._holds_any(folder):
                settings["AIRFLOW__CORE__PLUGINS_FOLDER"] = f"{deployed_at}/{self._place_of(folder)}"
        has_deadlines = any("deadline" in dag.options for dag in self.dags.values())
        if settings or has_deadlines or {"BaseTrigger", "BaseEventTrigger"} & self._project.words:
            folders = [folder for folder in self._import_roots if self._holds_any(folder)]
            settings["PYTHONPATH"] = ":".join(f"{deployed_at}/{self._place_of(one)}" for one in folders)
        return settings

    def missed(self) -> dict[str, str]:
        """By path: why a file that the DAGs seem to need stays out."""
        needed = {path for result in self._results for path in self._read_by(result)} - self._pin_files
        for dag in self.dags.values():
            needed.update(map(self._absolute, [*dag.assumes.get("files", {}), *_paths_in(dag)]))
        missed = {}
        for path, why in sorted(self._project.private.items()):
            if self._project.is_named(os.path.basename(path)) or any(is_within(one, path) for one in needed):
                missed[path] = why
        return missed

    def _gather(self, included: Sequence[str]) -> None:
        project = self._project
        for path in included:
            project.take(os.path.abspath(path), named=True)
        for folder in (*self._import_roots, *self._config.deployed_paths().values()):
            project.take(folder)
        for name in _USUAL_FOLDERS:
            project.take(self._absolute(name))
        for dag in self.dags.values():
            for path in (*dag.packages.values(), *_paths_in(dag)):
                project.take(self._absolute(path))
        for result in self._results:
            for path in self._read_by(result):
                project.take_with_its_folder(path)
        project.take_what_code_names()
        for result in self._results:
            if archives.on_disk(result.file) not in project.taken:
                why = self._why_private(result.file) or "it lies in an output folder"
                raise UsageError(
                    f"the DAG file {shown(result.file)} can't be bundled: {why}; name it with --include"
                )

    def _import_folders(self) -> Iterator[str]:
        for dag in self.dags.values():
            yield from map(self._absolute, dag.import_roots)

    def _read_by(self, result: FileResult) -> Iterator[str]:
        """The files that a DAG file's artifacts were compiled from, less the project's package files."""
        read = {path for access, path in set(result.inputs) - set(self._declared.inputs) if access == "read"}
        for path in sorted({result.file, *result.modules, *read}):
            is_ours = any(is_within(path, folder) for folder in (self._config.root, *self._import_roots))
            if is_ours and os.path.isfile(on_disk := archives.on_disk(path)) and "/.git/" not in path:
                yield on_disk

    def _why_private(self, path: str) -> str | None:
        real = os.path.realpath(path)
        for name in (path, real):
            if ENV_FILE.fullmatch(os.path.basename(name)):
                return "it is an env file"
            if name in self._pin_files:
                return "it is a file of pins"
            if any(str(above) in self._ignored for above in (name, *Path(name).parents)):
                return "git ignores it"
        top = work_tree_of(self._config.root) or self._config.root
        if not any(is_within(real, folder) for folder in (top, *self._import_roots)):
            return "it lies outside the project"
        return None

    def _texts_of(self, dag: Dag, artifact: str, digests: dict[str, str]) -> dict[str, str]:
        root = self._config.root
        plan = Plan(
            root=os.path.relpath(self._place_of(root), INNER),
            paths={
                there: os.path.relpath(here, root) for there, here in self._config.deployed_paths().items()
            },
            files=digests,
            source_reasons=self.reasons[dag.dag_id],
            classes=classes_of(dag, self._catalog),
        )
        held = {"dag.json": artifact, "plan.json": json.dumps(plan, indent=2) + "\n"}
        modules = {"airflow.sdk.bases.decorator", "airflow.providers.standard.operators.empty"}
        modules.update(one["base"].rpartition(".")[0] for one in plan["classes"].values())
        texts = {f"{INNER}/artifacts/{dag.dag_id}/{name}": text for name, text in held.items()}
        # With a second dot, no import of the project's can find this file in place of its own.
        texts[f"{dag.dag_id}.dag.py"] = _DAG_FILE.format(
            imports="\n".join(f"import {module}" for module in sorted({*modules, *_USED_IN_SERIALIZING})),
            inner=INNER,
            dag_id=repr(dag.dag_id),
            digests={name: digest_of(text.encode()) for name, text in held.items()},
        )
        return texts

    def _holds_any(self, folder: str) -> bool:
        return any(is_within(path, folder) for path in self._project.taken)

    def _absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self._config.root, path))

    def _place_of(self, path: str) -> str:
        return os.path.normpath(os.path.join(INNER, "project", os.path.relpath(path, self._top)))


def _paths_in(dag: Dag) -> Iterator[str]:
    for value in values_in(dag):
        yield from payloads(value, "$path")
