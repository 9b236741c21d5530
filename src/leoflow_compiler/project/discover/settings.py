"""What is known of how the project's Airflow is set up to find files."""

from __future__ import annotations

import os

from leoflow_compiler.core.paths import folders_up_from, is_within
from leoflow_compiler.project.config.model import Config


def core_setting(name: str, default: str, config: Config) -> str:
    """A setting of Airflow's `[core]` section, as the project pins it."""
    return str(config.compile.get("config", {}).get(f"core.{name}", default)).strip().lower()


def dags_folder_of(folder: str, root: str) -> str | None:
    """The project's outermost folder called `dags` that is or holds this one."""
    for above in reversed(list(folders_up_from(folder))):
        if os.path.basename(above) == "dags" and is_within(os.path.realpath(above), root):
            return above
    return None
