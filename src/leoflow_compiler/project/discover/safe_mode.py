"""Which files Airflow thinks worth loading, on disk and in zip archives."""

from __future__ import annotations

import os

from leoflow_artifact import archives
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.project.discover.settings import core_setting


def passes_safe_mode(source: bytes, airflow_version: int = 3) -> bool:
    text = source.lower()
    return b"airflow" in text and (b"dag" in text or (b"asset" in text and airflow_version != 2))


def may_be_dag(file: str, config: Config) -> bool:
    if core_setting("dag_discovery_safe_mode", "true", config) in ("false", "f", "0"):
        return True
    try:
        return passes_safe_mode(archives.read_bytes(file), config.airflow_version)
    except OSError:
        # Evaluating it reports why it can't be read.
        return True


def zipped_dag_files(archive: str, config: Config) -> list[str]:
    """Airflow loads only the modules at an archive's top."""
    try:
        names = archives.names_in(archive)
    except OSError:
        return [archive]
    files = []
    for name in sorted(names):
        # Python takes bytecode only in place of source that is missing or the same.
        is_module = name.endswith(".py") or (name.endswith(".pyc") and name[:-1] not in names)
        if is_module and "/" not in name and may_be_dag(file := os.path.join(archive, name), config):
            files.append(file)
    return files
