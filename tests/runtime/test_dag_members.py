"""What a DAG's members give while its file loads, compared with real Airflow."""

import json
import subprocess

SOURCE = """
import datetime as dt
import os

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TaskGroup, dag, task


def ids(tasks):
    return sorted(one.task_id for one in tasks)


def raised(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__


with DAG(
    "members",
    default_args={"start_date": "2024-01-02T03:00:00+00:00"},
    end_date=dt.datetime(2025, 1, 1),
    tags=["a"],
    template_searchpath="sql",
) as built:
    first = EmptyOperator(task_id="first")
    with TaskGroup("outer"), TaskGroup("inner"):
        EmptyOperator(task_id="nested")
    first >> EmptyOperator(task_id="clean").as_teardown()

built.add_tasks([EmptyOperator(task_id="late"), EmptyOperator(task_id="later")])
built.set_dependency("late", "later")
built.tags.add("b")
built.tags.update(["c"])


@built.task
def answer():
    return 42


result = built.add_result(answer())


@dag(auto_register=False)
def decorated(size=3):
    "The docstring."


other = decorated()
seen = {
    "repr": repr(built),
    "task_ids": built.task_ids,
    "roots": ids(built.roots),
    "leaves": ids(built.leaves),
    "teardowns": ids(built.teardowns),
    "groups": sorted(built.task_group_dict),
    "has_task": [built.has_task("first"), built.has_task("outer")],
    "has_task_group": [built.has_task_group("outer.inner"), built.has_task_group("first")],
    "items": [built["first"].task_id, built["outer"].group_id],
    "downstream": sorted(built.get_task("late").downstream_task_ids),
    "folder": os.path.basename(built.folder),
    "dates": [built.start_date.isoformat(), built.end_date.isoformat()],
    "tags": sorted(built.tags | {"d"}),
    "searchpath": built.template_searchpath,
    "result": result.operator.returns_dag_result,
    "decorated": [other.dag_id, other.doc_md, other.params["size"]],
    "no_task": raised(lambda: built.get_task("absent")),
    "no_result": raised(lambda: built.add_result(first)),
}
EmptyOperator(task_id="report", dag=built, params={"seen": seen})
del other
"""
PRINT_SEEN = "import json, runpy, sys; print(json.dumps(runpy.run_path(sys.argv[1])['seen']))"


def test_a_dags_members_give_what_airflows_give(tmp_path, leoflow, airflow_python, airflow_env):
    file = tmp_path / "members.py"
    file.write_text(SOURCE)
    real = subprocess.run(
        [airflow_python, "-c", PRINT_SEEN, file], env=airflow_env, capture_output=True, text=True, timeout=600
    )
    assert real.returncode == 0, real.stderr

    finished = leoflow("compile", ".")

    artifact = tmp_path / "build/members/dag.json"
    assert artifact.exists(), finished
    tasks = {task["task_id"]: task for task in json.loads(artifact.read_text())["tasks"]}
    assert tasks["report"]["params"]["seen"]["default"] == json.loads(real.stdout.splitlines()[-1])
