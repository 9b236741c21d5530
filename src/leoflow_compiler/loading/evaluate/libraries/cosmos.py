"""Keeps Cosmos from the machine, the network and its caches. The rest of it runs as it is."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from leoflow_compiler.loading.evaluate.libraries.cosmos_graph import GraphSource, ManifestPath
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.concrete import need
from leoflow_shim.symbolic.text import text_of
from leoflow_shim.symbolic.value import unknown

# None of these changes a graph.
_SWITCHED_OFF = (
    *("enable_telemetry", "rich_logging", "enable_orjson_parser", "enable_cache_profile"),
    *("enable_cache_dbt_ls", "enable_cache_dbt_yaml_selectors"),
    *("enable_cache_partial_parse", "enable_cache_package_lockfile"),
)


@dataclass(frozen=True)
class Deployed:
    """A value that only the deployment knows, and that Cosmos just passes on. It is written as `$runtime`."""

    expression: str

    def _leo_text(self) -> str:
        return self.expression


def adapt(module: ModuleType, manifests: Mapping[str, str]) -> None:
    """Called once a module has run, and before others take names from it."""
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
        case "cosmos.dbt.graph":
            GraphSource(module, manifests).install()
            _hide_config(module.DbtNode)
        case "cosmos.converter":
            module.DbtToAirflowConverter._add_dbt_project_hash_to_dag_docs = _add_project_hash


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
