"""Starts the runner's native path, and gives it the two things that only the compiler has."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from leoflow_artifact.model import Dag
from leoflow_compiler.catalog import Catalog
from leoflow_runner.native.main import serve_natively
from leoflow_shim.core.session import session
from leoflow_shim.imports.modules import use_catalog


def _describe(dag: Any, root: str, stored: Dag) -> Dag:
    from leoflow_compiler.loading.capture.dag import capture_dag
    from leoflow_compiler.loading.capture.locator import Locator
    from leoflow_compiler.loading.capture.project_paths import ProjectPaths
    from leoflow_compiler.loading.outcome import Job
    from leoflow_shim.symbolic.files import disk

    disk.folders = [os.sep]
    job = Job(os.path.join(root, stored.source), root)
    return capture_dag(dag, job, ProjectPaths(root, (), False, str), Locator({})).dag


def _use_project_catalog(folder: str) -> None:
    use_catalog(Catalog(Path(folder)))


def main() -> None:
    session.catalog = Catalog()
    serve_natively(_describe, "leoflow_compiler.loading.capture.dag", _use_project_catalog)
