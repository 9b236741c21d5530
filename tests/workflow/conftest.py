import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def shell(tmp_path, tmp_path_factory):
    """Runs a program with our `leoflow` on PATH, and with none of the user's git settings."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PRE_COMMIT_HOME": str(tmp_path_factory.mktemp("pre-commit")),
        "GIT_CONFIG_GLOBAL": os.devnull,
        **dict.fromkeys(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"], "test"),
        **dict.fromkeys(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"], "test@example.com"),
    }

    def run(script, cwd=tmp_path, env=None):
        return subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script],
            cwd=cwd,
            env=environment | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return run


@pytest.fixture
def repository(project, shell):
    """A project whose golden files are fresh and committed."""
    root = project(
        {
            "leoflow.yaml": "output: golden\n",
            "dags/names.py": "LOAD = 'load'\n",
            "dags/load.sql": "select 1\n",
            "dags/orders.py": """
                from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
                from airflow.sdk import DAG
                from names import LOAD

                with DAG("orders"):
                    SQLExecuteQueryOperator(task_id=LOAD, conn_id="db", sql="load.sql")
            """,
        }
    )
    finished = shell("git init -q -b main; leoflow compile; git add -A; git commit -qm start")
    assert finished.returncode == 0, finished.stdout
    return root
