"""Real Airflow, taught the old spellings, builds the DAG that the compiler did."""

import json

import pytest


def test_star_imports_and_old_default_args_run(project, leoflow, airflow_python, airflow_env):
    source = """
        from airflow import DAG
        from airflow.operators.bash_operator import *
        from airflow.operators.dummy import *
        with DAG("d", schedule_interval=None, default_args={"task_concurrency": 2}):
            DummyOperator(task_id="a") >> BashOperator(task_id="b", bash_command="touch $MARK")
    """
    root = project({"dag.py": source, "leoflow.yaml": "airflow_version: 2"})
    env = {**airflow_env, "MARK": str(root / "ran")}
    finished = leoflow("run", "dag.py", "--python", airflow_python, "--no-native", env=env)
    assert finished.status == 0, finished
    assert (root / "ran").exists()


@pytest.mark.parametrize(
    ("module", "name", "arguments", "successor"),
    [
        ("airflow.operators.subdag", "SubDagOperator", 'subdag=DAG("d.old", schedule=None)', "TaskGroup"),
        (
            "airflow.providers.google.cloud.operators.bigquery",
            "BigQueryExecuteQueryOperator",
            'sql="select 1", use_legacy_sql=False',
            "BigQueryInsertJobOperator",
        ),
    ],
)
def test_a_removed_operator_compiles_and_is_not_run(project, leoflow, module, name, arguments, successor):
    source = f"""
        from airflow import DAG
        from {module} import {name}
        with DAG("d", schedule=None):
            {name}(task_id="old", {arguments})
    """
    config = "airflow_version: 2\ndependencies: [apache-airflow-providers-google]"
    root = project({"dag.py": source, "leoflow.yaml": config})

    compiled = leoflow("compile", "dag.py", "--output", "out")
    assert compiled.status == 0, compiled
    [task] = json.loads((root / "out/d/dag.json").read_text())["tasks"]
    assert task["operator_class"] == f"{module}.{name}"

    refused = leoflow("run", "dag.py", "--dag", "d")
    assert refused.status != 0
    assert f"`old` is a {name}, which only Airflow 2 has" in refused.stderr
    assert successor in refused.stderr
