"""Secrets that are written in the source or in leoflow.yaml stay out of dag.json."""

import hashlib
import json

import pytest

from compiling import compile_paths
from sources import write_files

SOURCE = """
import os
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task

PASSWORD = "hunter2-a"

@task
def use(value): ...

with DAG("tasks"):
    BashOperator(task_id="plain", bash_command="psql -U postgres", env={"SECRET_NAME": "shop"})
    BashOperator(task_id="word", bash_command="ls", env={"PGPASSWORD": "postgres"})
    BashOperator(task_id="url", bash_command="psql pg://app:hunter2-b@db/shop")
    BashOperator(task_id="joined", bash_command=f"{os.path.dirname(__file__)}/load {PASSWORD}")
    BashOperator(task_id="fallback", bash_command="ls", cwd=os.getenv("API_TOKEN", "hunter2-c"))
    use.override(task_id="nested")({"login": (PASSWORD.encode(),)})
    use.override(task_id="mapped").expand(value=[PASSWORD])

if os.environ["DB_PASSWORD"] and os.environ["STAGE"]:
    with DAG("shared", params={"api_key": "hunter2-d"}):
        BashOperator(task_id="plain", bash_command="ls")
"""
SETTINGS = "features: [dynamic-mapping]\ncompile: {env: {DB_PASSWORD: hunter2-e, STAGE: prod}}"
PRINTING = """
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("orders"):
    BashOperator(task_id="count", bash_command="printf $TOKEN | wc -c", env={"TOKEN": "hunter2"})
"""


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("written"), {"leoflow.yaml": SETTINGS, "dag.py": SOURCE})
    return {artifact.dag_id: artifact.text for artifact in compile_paths([root]).artifacts}


def test_only_the_tasks_with_a_secret_run_from_source(texts):
    assert "hunter2" not in texts["tasks"] + texts["shared"]
    tasks = {task["task_id"]: task for task in json.loads(texts["tasks"])["tasks"]}
    assert [name for name, task in tasks.items() if not task.get("from_source")] == ["plain"]
    assert tasks["url"]["args"]["bash_command"]["$runtime"].startswith("'psql pg://app:<secret ")
    assert "postgres" not in json.dumps(tasks["word"]["args"])
    assert json.loads(texts["shared"])["tasks"][0]["from_source"]


def test_a_pin_with_a_secrets_name_is_recorded_as_a_digest(texts):
    digest = hashlib.sha256(b"hunter2-e").hexdigest()
    assert json.loads(texts["shared"])["assumes"]["env"] == {
        "DB_PASSWORD": {"sha256": digest},
        "STAGE": "prod",
    }


def test_the_task_still_gets_the_secret(project, leoflow):
    project({"dag.py": PRINTING})
    finished = leoflow("run", "dag.py", "--format", "json")
    assert finished.json["tasks"]["count"]["xcom"]["return_value"] == "7", finished


def test_format_1_refuses_it(tmp_path):
    settings = "dag_id: orders\ntarget: leoflow-1.0"
    source = PRINTING.replace(
        '"printf $TOKEN | wc -c", env={"TOKEN": "hunter2"}', '"load --password hunter2"'
    )
    compilation = compile_paths([write_files(tmp_path, {"leoflow.yaml": settings, "dag.py": source})])
    [error] = [found for found in compilation.diagnostics if found.severity == "error"]
    assert "a secret that is written in the source" in error.message and not compilation.artifacts
