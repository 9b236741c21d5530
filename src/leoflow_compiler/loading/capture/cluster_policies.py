"""The cluster policies in the project, which Airflow applies to each DAG and compiling doesn't."""

from __future__ import annotations

import os
import re

from leoflow_compiler.loading.outcome import Job
from leoflow_shim.api.dag import DAG
from leoflow_shim.core.session import session
from leoflow_shim.symbolic.files import disk, within
from leoflow_shim.symbolic.readings import collecting

# The others act on a task's instances, once the DAG is stored.
_POLICY = re.compile(r"^[^#\n]*\b(dag_policy|task_policy)\b", re.MULTILINE)


def warn_of_policies(dag: DAG, job: Job) -> None:
    for folder in _searched_folders(job):
        file = os.path.join(folder, "airflow_local_settings.py")
        if found := _POLICY.search(_text(file)):
            name = os.path.relpath(file, job.root)
            session.warn(
                "cluster-policy",
                f"`{found[1]}` in {name} may change or refuse this DAG, and isn't run when compiling",
                "dag.json shows the DAG before it; to accept that, list `cluster-policy` under `ignore:`",
                dag._leo_place,
                cause=name,
            )
            return


def _searched_folders(job: Job) -> list[str]:
    """Airflow finds the module in `config` and `plugins`, and Airflow 2 in `dags` too."""
    folders = [os.path.join(job.root, "config")]
    for root in job.import_roots:
        name = os.path.basename(root)
        if name == "dags":
            folders.append(os.path.join(os.path.dirname(root), "config"))
        if name == "plugins" or (name == "dags" and job.airflow_version == 2):
            folders.append(root)
    return [folder for folder in dict.fromkeys(folders) if within(folder, [job.root])]


def _text(file: str) -> str:
    # The DAG's own code never sees it, so it is no source of secrets.
    with disk.fingerprinting(), collecting():
        if not os.path.isfile(file):
            return ""
        with open(file, encoding="utf-8", errors="replace") as stream:
            return stream.read()
