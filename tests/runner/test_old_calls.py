"""Airflow's constructors are patched only for a file that needs it."""

import pytest

HEAD = """
from airflow.sdk import DAG, BaseOperator, task

@task
def patched():
    from airflow.sdk.bases.decorator import DecoratedOperator
    kinds = (BaseOperator, DecoratedOperator)
    return [kind.__name__ for kind in kinds if "leoflow_runner" in kind.__init__.__code__.co_filename]

with DAG("calls"):
    patched()
"""
OLD = """
    class Own(BaseOperator):
        def __init__(self, **kwargs):
            super().__init__(task_concurrency=1, **kwargs)

        def execute(self, context):
            pass

    @task
    def dated(execution_date, other):
        pass

    Own(task_id="own")
    dated(other=1)
"""


@pytest.mark.parametrize(
    ("more", "expected"),
    [("", []), (OLD, ["BaseOperator", "DecoratedOperator"])],
    ids=["airflow-3", "airflow-2"],
)
@pytest.mark.long
def test_constructors_are_patched_on_demand(project, run, more, expected):
    project({"dag.py": HEAD + more})
    finished = run("dag.py")
    assert finished.status == 0, finished.stderr
    assert finished.json["tasks"]["patched"]["xcom"]["return_value"] == expected
