"""Keeps Cosmos from the machine, the network and its caches. The rest of it runs as it is."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from leoflow_compiler.loading.evaluate.libraries.cosmos_graph import GraphSource, ManifestPath
from leoflow_shim.core.problems import Subject
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import RuntimeValue, unknown

# None of these changes a graph.
_SWITCHED_OFF = (
    *("enable_telemetry", "rich_logging", "enable_orjson_parser", "enable_cache_profile"),
    *("enable_cache_dbt_ls", "enable_cache_dbt_yaml_selectors"),
    *("enable_cache_partial_parse", "enable_cache_package_lockfile"),
)
# What it reads as it is imported, for its telemetry, lineage, hashes and tests.
_OWN_SWITCHES = (
    *(Subject("env", name) for name in ("DO_NOT_TRACK", "SCARF_NO_ANALYTICS")),
    *(Subject("config", name) for name in ("openlineage.namespace", "cosmos.project_hash_excluded_dirs")),
    Subject("imports", "pytest"),
)


@dataclass(frozen=True)
class Deployed:
    """A value that only the deployment knows, and that Cosmos just passes on. It is written as `$runtime`."""

    expression: str

    def _leo_text(self) -> str:
        return self.expression


@contextmanager
def adapting(module: ModuleType, manifests: Mapping[str, str]) -> Iterator[None]:
    """Around the run of one of its modules, so that the others take the adapted names from it."""
    unread = [one for one in _OWN_SWITCHES if one.name not in session.assumes.get(one.kind, ())]
    yield
    for switch in unread:
        if switch.name in session.assumes.get(switch.kind, ()):
            _forget(switch)
    _adapt(module, manifests)


def _forget(switch: Subject) -> None:
    del session.assumes[switch.kind][switch.name]
    if not session.assumes[switch.kind]:
        del session.assumes[switch.kind]
    session.findings[:] = [one for one in session.findings if one.subjects != (switch,)]


def _adapt(module: ModuleType, manifests: Mapping[str, str]) -> None:
    members = vars(module)
    match module.__name__:
        case "cosmos.settings":
            members.update(dict.fromkeys(_SWITCHED_OFF, False), enable_cache=True)
        case "cosmos.dbt.executable":
            members["get_system_dbt"] = lambda: Deployed("shutil.which('dbt') or 'dbt'")
            members["is_dbt_installed_in_same_environment"] = lambda: True
        case "cosmos.cache":
            members["_obtain_cache_dir_path"] = lambda *args, **kwargs: Deployed("<Cosmos's cache folder>")
        case "cosmos.config":
            members["ObjectStoragePath"] = ManifestPath
            _keep_manifest_path(module.ProjectConfig)
        case "cosmos.dbt.graph":
            GraphSource(module, manifests).install()
            _hide_config(module.DbtNode)
        case "cosmos.converter":
            module.DbtToAirflowConverter._add_dbt_project_hash_to_dag_docs = _add_project_hash


def _keep_manifest_path(config_class: Any) -> None:
    """Some versions import `ObjectStoragePath` inside the constructor, and get a run-time value from it."""
    construct = config_class.__init__

    @functools.wraps(construct)
    def construct_and_keep(config: Any, *args: Any, **kwargs: Any) -> None:
        construct(config, *args, **kwargs)
        if isinstance(config.manifest_path, RuntimeValue):
            given = inspect.signature(construct).bind(config, *args, **kwargs).arguments
            config.manifest_path = ManifestPath(given["manifest_path"])

    config_class.__init__ = construct_and_keep


def _hide_config(node_class: Any) -> None:
    """dbt has filled environment variables into a node's config, so the artifact doesn't repeat it."""
    whole = node_class.context_dict.fget
    hidden = Deployed("<the node's config in dbt>")
    node_class.context_dict = property(lambda node: {**whole(node), "config": hidden})


def _add_project_hash(converter: Any, dag: Any) -> None:
    """The hash covers every file in the deployed folder, and the manifest's timestamps."""
    settings = session.import_functions["importlib.import_module"]("cosmos.settings")
    if dag is None or session.airflow_version == 2 or not need(settings.enable_dag_versioning):
        return
    text = "<the hash of the dbt project>"
    if dag.doc_md is not None:
        text = f"{text_of(dag.doc_md, atom=True)} + {text}"
    dag.doc_md = unknown(text, Source("host", "the deployed dbt project"))
