"""Airflow's own example DAGs compile to what Airflow builds from them."""

import shutil
from collections import Counter

FOLDERS = {
    "core": "example_dags",
    "standard": "providers/standard/example_dags",
    "sql": "providers/common/sql/example_dags",
}
CONFIG = """
    dependencies: [kubernetes]
    features: [deferrable, dynamic-mapping]
    packages: {airflow.example_dags: core}
"""


def test_every_example_is_equal(project, leoflow, airflow_python, airflow_env):
    (installed,) = airflow_python.parent.parent.glob("lib/python*/site-packages/airflow")
    root = project({"leoflow.yaml": CONFIG})
    for name, folder in FOLDERS.items():
        shutil.copytree(installed / folder, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    files = leoflow("verify", "--python", airflow_python, "--format", "json", env=airflow_env).json["files"]
    assert [file for file in files if file["outcome"] in ("different", "refused")] == []
    # Two need plugins that the copy doesn't register, and one needs a later Airflow.
    assert [bool(file["errors"]) for file in files if file["outcome"] == "unloadable"] == [True] * 3
    assert Counter(file["outcome"] for file in files)["equal"] == 67
