"""Repositories as teams bring them, with no leoflow.yaml."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

from compiling import compile_paths
from leoflow_compiler.tools.init.proposal import propose
from sources import dag_source
from wheels import write_wheel

INPUTS = Path(__file__).parent / "adoption"
OTHER_PYTHON = Path(__file__).parents[3] / ".python-3.12"


@pytest.fixture
def repository(tmp_path):
    return lambda name: shutil.copytree(INPUTS / name, tmp_path, dirs_exist_ok=True)


def proposed(root):
    return propose(str(root), lambda done, total: None, lambda notice: None)


def test_a_package_in_pyproject_counts_as_declared(repository):
    compilation = compile_paths([repository("pyproject-not-read")])
    assert list(compilation.diagnostics) == []
    assert json.loads(compilation.artifacts[0].text)["dependencies"] == ["furl"]


def test_init_takes_the_airflow_version_from_a_lock_file(repository):
    assert proposed(repository("af2-version-in-lock")).settings["airflow_version"] == 2


def test_init_writes_its_file_when_a_generator_cannot_be_fetched(repository, leoflow):
    root = repository("init-generator-not-installed")
    finished = leoflow("init")
    assert finished.status == 0 and "couldn't fetch gusty" in finished.stderr
    assert "Next: `leoflow sync`" in finished.stderr
    assert yaml.safe_load((root / "leoflow.yaml").read_text())["real_imports"] == ["gusty"]


def test_init_fetches_a_generator(repository, project):
    root = repository("init-generator-not-installed")
    project({"requirements.txt": "-f wheels\ngusty"})
    source = "from airflow.sdk import DAG\ndef create_dag(folder, latest_only): return DAG('nightly')"
    write_wheel(root / "wheels", "gusty", "1", {"gusty.py": source})
    proposal = proposed(root)
    assert (proposal.settings["real_imports"], proposal.failures) == (["gusty"], [])
    assert [artifact.dag_id for artifact in proposal.compilation.artifacts] == ["nightly"]


@pytest.mark.parametrize(("source", "listed"), [("arange = range", ["numpy"]), ("1 / 0", None)])
def test_init_lists_a_library_that_a_shape_needs_if_it_runs(project, source, listed):
    root = project(
        {
            "requirements.txt": "-f wheels\nnumpy\npandas",
            "dags/a.py": "import numpy, pandas\nfrom airflow.sdk import DAG\nfor n in numpy.arange(2):\n with DAG(f'd{n}'): pass",
            "dags/b.py": dag_source("b", top="import numpy"),
        }
    )
    write_wheel(root / "wheels", "numpy", "1", {"numpy.py": source})
    assert proposed(root).settings.get("real_imports") == listed


@pytest.mark.parametrize(("body", "listed"), [("dag.tags.add('x')", ["flows"]), ("1 / 0", None)])
def test_init_lists_a_declared_package_that_is_handed_a_dag(project, body, listed):
    source = "import flows\nfrom airflow.sdk import DAG\ndag = DAG('a')\nflows.fill(dag)"
    root = project({"requirements.txt": "-f wheels\nflows", "dags/a.py": source})
    write_wheel(root / "wheels", "flows", "1", {"flows.py": f"def fill(dag): {body}"})
    assert proposed(root).settings.get("real_imports") == listed


@pytest.mark.parametrize(
    "folder",
    [
        "Path(configuration.get_airflow_home(), 'dags')",
        "Path(settings.AIRFLOW_HOME) / 'dags'",
        "Path(settings.DAGS_FOLDER)",
    ],
)
def test_init_finds_airflows_folders_in_the_image(project, folder):
    source = f"""from pathlib import Path
from airflow import configuration, settings
from airflow.sdk import DAG
for path in sorted(({folder} / 'sql').glob('*.sql')):
    with DAG(path.stem): pass
"""
    dockerfile = "FROM apache/airflow:3.1.0\nENV AIRFLOW_HOME=/srv/flows"
    root = project({"Dockerfile": dockerfile, "dags/a.py": source, "dags/sql/orders.sql": ""})
    assert [artifact.dag_id for artifact in proposed(root).compilation.artifacts] == ["orders"]


def test_a_python_that_is_not_installed_is_asked_for(project, leoflow):
    project(
        {"leoflow.yaml": "python_version: '3.29'", "a.py": dag_source("a", top="from typing import later")}
    )
    error, warning = sorted(
        leoflow("check", "--format", "json").json["diagnostics"], key=lambda one: one["rule"]
    )
    assert "needs Python 3.29" in error["help"] and warning["rule"] == "not-synced"
    finished = leoflow("sync")
    assert finished.status == 1 and "`uv python install 3.29`" in finished.stderr


@pytest.mark.skipif(
    not OTHER_PYTHON.exists(), reason="Python 3.12 is missing; `.ci/install-tools` installs it"
)
def test_files_load_under_the_projects_python(repository, project, leoflow):
    repository("newer-python")
    top = "import sys\ntype Tries = int\ntries = 2 if sys.version_info >= (3, 12) else 1"
    project(
        {
            "uv.toml": f'find-links = ["{OTHER_PYTHON / "wheels"}"]',
            "dags/e.py": dag_source("e", "retries=tries", top),
        }
    )
    finished = leoflow("sync", env={"PATH": f"{os.environ['PATH']}{os.pathsep}{OTHER_PYTHON / 'bin'}"})
    assert finished.status == 0, finished
    finished = leoflow("compile", "--dag", "e", "-o", "-", "--strict")
    assert finished.status == 0, finished
    assert finished.json["tasks"][0]["retries"] == 2


def test_init_fetches_the_module_of_a_providers_helper(project):
    module = "airflow.providers.google.cloud.utils.dataform"
    root = project(
        {
            "requirements.txt": "-f wheels\napache-airflow-providers-google",
            "dags/a.py": f"""
                from airflow.sdk import DAG
                from {module} import make_initialization_workspace_flow

                with DAG("models"):
                    make_initialization_workspace_flow()
            """,
        }
    )
    source = "from airflow.sdk import BaseOperator\ndef make_initialization_workspace_flow(): BaseOperator(task_id='a')"
    files = {module.replace(".", "/") + ".py": source}
    write_wheel(root / "wheels", "apache-airflow-providers-google", "1", files, ["not-on-any-index"])
    proposal = proposed(root)
    assert (proposal.settings["real_imports"], proposal.failures) == ([module], [])
    assert len(json.loads(proposal.compilation.artifacts[0].text)["tasks"]) == 1
