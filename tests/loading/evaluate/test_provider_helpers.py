"""Providers' helpers that build tasks, which run against the shim once their module is listed."""

import json

import pytest

from compiling import compile_paths

WORKFLOW = "airflow.providers.databricks.operators.databricks_workflow"
DATAFORM = "airflow.providers.google.cloud.utils.dataform"
BASH = "airflow.providers.standard.decorators.bash"
PROVIDERS = "providers: [databricks, google]\n"
START = f"""
import os
from airflow.providers.databricks.operators.databricks import DatabricksNotebookOperator, DatabricksTaskOperator
from {WORKFLOW} import DatabricksWorkflowTaskGroup
from {DATAFORM} import make_initialization_workspace_flow
from {BASH} import bash_task
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TaskGroup

def notebook(name):
    return DatabricksNotebookOperator(task_id=name, notebook_path="/" + name, source="WORKSPACE")
"""
FLOWS = """
from airflow.providers.databricks.operators.databricks import DatabricksWorkflowTaskGroup as Offered

class Query(DatabricksTaskOperator):
    pass

with DAG("workflow", default_args={"retries": 2}):
    group = Offered(group_id="job", databricks_conn_id="lake", notebook_params={"who": os.getenv("WHO")})
    EmptyOperator(task_id="start") >> group
    with group:
        with TaskGroup("inner"):
            first = notebook("first")
        first >> Query(task_id="query", task_config={"sql_task": {}})
        notebook("alone")
    group >> notebook("after")

with DAG("dataform"):
    first, last = make_initialization_workspace_flow("shop", "europe-west1", "models", "main")
    last >> bash_task(lambda: "ls", task_id="list")()
"""
UNFIT = """
with DAG("unfit"), DatabricksWorkflowTaskGroup(group_id="job", databricks_conn_id="lake"):
    EmptyOperator(task_id="nothing")
"""
UNLISTED = {
    WORKFLOW: 'DatabricksWorkflowTaskGroup(group_id="job", databricks_conn_id="lake")',
    DATAFORM: 'make_initialization_workspace_flow("shop", "us", "models", "main")',
    BASH: "listing()",
}


@pytest.fixture
def env(airflow_python, airflow_env):
    folder = airflow_python.parent.parent
    return airflow_env | {"VIRTUAL_ENV": str(folder), "PYTHONPATH": str(folder / "databricks")}


@pytest.fixture
def listed(project):
    settings = f"{PROVIDERS}real_imports: [{WORKFLOW}, {DATAFORM}, {BASH}]"
    return project({"leoflow.yaml": settings, "flows.py": START + FLOWS, "unfit.py": START + UNFIT})


def test_listed_helpers_build_their_tasks(listed, leoflow, env):
    [error] = leoflow("compile", "--format", "json", env=env).json["diagnostics"]
    assert error["file"] == "unfit.py" and "job.nothing does not support conversion" in error["message"]
    tasks = json.loads((listed / "build/workflow/dag.json").read_text())["tasks"]
    assert {task["task_id"]: task["depends_on"] for task in tasks} == {
        "start": [],
        "job.launch": ["start"],
        "job.alone": ["job.launch"],
        "job.inner.first": ["job.launch"],
        "job.query": ["job.inner.first", "job.launch"],
        "after": ["job.alone", "job.query"],
    }
    for task in tasks:
        if task["task_id"].startswith("job."):
            assert (task["provider"], task["from_source"]) == ("apache-airflow-providers-databricks", True)
    assert len(json.loads((listed / "build/dataform/dag.json").read_text())["tasks"]) == 9


@pytest.mark.long
def test_equal_to_airflow(listed, leoflow, airflow_python, env):
    finished = leoflow("verify", "flows.py", "--python", airflow_python, env=env)
    assert finished.status == 0 and "1 equal" in finished.stdout + finished.stderr, finished


def test_an_unlisted_helper_is_refused_with_its_module(project):
    files = {"leoflow.yaml": PROVIDERS}
    for index, call in enumerate(UNLISTED.values()):
        files[f"dag_{index}.py"] = (
            f"{START}\n@bash_task\ndef listing(): ...\nwith DAG('d{index}'):\n    {call}\n"
        )
    found = sorted(compile_paths([project(files)]).diagnostics, key=lambda one: one.span.file)
    assert [one.rule for one in found] == ["opaque-structure"] * 3
    for one, module in zip(found, UNLISTED, strict=True):
        assert f"list `{module}` under `real_imports:`" in one.help
