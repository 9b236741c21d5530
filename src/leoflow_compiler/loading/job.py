"""What the evaluator is told about a file: above all, where its imports are looked for."""

from __future__ import annotations

import os

from leoflow_artifact import archives
from leoflow_compiler.core.paths import folders_up_from, is_within
from leoflow_compiler.loading.outcome import Job
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.config.pins import pins_of


def conventional_roots(file: str, config: Config) -> list[str]:
    """Where Airflow's usual layout has modules, whether or not these folders exist."""
    folder = os.path.dirname(archives.on_disk(file))
    inside = [above for above in folders_up_from(folder) if is_within(above, config.root)]
    dags_folders = [above for above in inside if os.path.basename(above) == "dags"]
    homes = [os.path.dirname(dags) for dags in dags_folders]
    plugins = [os.path.join(home, "plugins") for home in homes or [config.root]]
    return [*(dags_folders or [folder]), *(near for near in homes + plugins if is_within(near, config.root))]


def homes_of(file: str, config: Config) -> list[str]:
    """The folders between the root and a `dags` above the file, where a monorepo keeps its package files."""
    parts = os.path.relpath(os.path.dirname(file), config.root).split(os.sep)
    if "dags" not in parts or os.pardir in parts:
        return []
    return [os.path.join(config.root, *parts[:count]) for count in range(parts.index("dags"), 0, -1)]


def build_job(file: str, config: Config, declared_modules: frozenset[str]) -> Job:
    folder = os.path.dirname(file)
    roots = [
        *(os.path.realpath(near) for near in conventional_roots(file, config) if os.path.isdir(near)),
        *(_resolve(root, config) for root in config.import_roots),
    ]
    if archive := archives.holder_of(file):
        roots.insert(0, archive)
    return Job(
        file=file,
        root=config.root,
        import_roots=tuple(dict.fromkeys([*roots, folder])),
        unsearched_root=None if folder in roots else folder,
        packages={name: _resolve(path, config) for name, path in config.packages.items()},
        paths=config.deployed_paths(),
        dbt_manifests={
            _resolve(project, config): _resolve(manifest, config)
            for project, manifest in config.compile.get("dbt_manifests", {}).items()
        },
        pins=pins_of(config),
        declared_modules=declared_modules,
        airflow_version=config.airflow_version,
        is_migrating=config.is_migrating,
        timeout_seconds=config.limits.get("seconds", Job.timeout_seconds),
        memory_mb=int(config.limits.get("memory_mb", Job.memory_mb)),
        overlay={path: text.encode("latin-1") for path, text in config.overlay.items()},
    )


def _resolve(path: str, config: Config) -> str:
    return os.path.realpath(os.path.join(config.root, path))
