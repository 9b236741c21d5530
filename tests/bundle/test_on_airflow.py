"""A bundle under real Airflow, in an environment where leoflow isn't installed."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from sources import write_files

PROJECT = {
    "leoflow.yaml": "features: [deferrable, dynamic-mapping]\ncompile: {env: {STAGE: prod}}\n",
    "dags/helpers.py": """
        import os
        from pathlib import Path

        from airflow.triggers.base import BaseTrigger, TriggerEvent

        def rate():
            return int((Path(__file__).parent.parent / "data" / "rate.txt").read_text())

        def note(text):
            with open(os.environ["NOTES"], "a") as file:
                print(text, file=file)

        def alert(context):
            context["alerted"] = context["dag"].get_task("numbers").python_callable()

        class AtOnce(BaseTrigger):
            def serialize(self):
                return "helpers.AtOnce", {}

            async def run(self):
                yield TriggerEvent("fired")
    """,
    "data/rate.txt": "3",
    "dags/greet.sh": 'echo "hello {{ dag.dag_id }}" >> "$NOTES"',
    "dags/orders.py": """
        import os

        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG, BaseOperator, task
        from helpers import AtOnce, alert, note, rate

        class Wait(BaseOperator):
            def execute(self, context):
                self.defer(trigger=AtOnce(), method_name="resume")

            def resume(self, context, event):
                note(event)

        @task(on_success_callback=lambda context: note("called back"))
        def numbers():
            return [1, rate()]

        @task
        def show(number):
            note(number)

        with DAG("orders", on_failure_callback=alert):
            greet = BashOperator(task_id="greet", bash_command="greet.sh")
            greet >> Wait(task_id="wait") >> (listed := numbers())
            show.expand(number=listed)
            if os.environ.get("STAGE") == "prod":
                BashOperator(task_id="plain", bash_command="echo plain", output_encoding="ascii")
    """,
    "dags/other.py": """
        from airflow.sdk import DAG, task

        with DAG("other"):
            task(lambda: 1, task_id="one")()
    """,
    "dags/queued.py": """
        import os

        from airflow.sdk import DAG, task

        with DAG("queued"):
            task(lambda: "done", task_id="one", queue=os.environ.get("QUEUE", "default"))()
    """,
}
ORDERS = {"role": "work", "file": "orders.dag.py"}
CASES = {
    "parse": {"role": "parse"},
    "damaged": {"role": "parse", "edits": {"_leoflow/artifacts/orders/dag.json": ['"tasks"', '"tas']}},
    "function": {**ORDERS, "task": "numbers"},
    "operator": {**ORDERS, "task": "plain"},
    "changed": {
        **ORDERS,
        "task": "numbers",
        "edits": {"_leoflow/project/dags/helpers.py": ["int(", "float("]},
    },
    "contradicted": {**ORDERS, "task": "plain", "environment": {"STAGE": "hunter2"}},
    "callback": {"role": "call_back"},
    "from_source": {"role": "work", "file": "queued.dag.py", "task": "one"},
    "changed_from_source": {
        "role": "work",
        "file": "queued.dag.py",
        "task": "one",
        "edits": {"_leoflow/project/dags/queued.py": ["done", "other"]},
    },
}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("project"), PROJECT)
    folder = tmp_path_factory.mktemp("bundle")
    subprocess.run([sys.executable, "-P", "-m", "leoflow_compiler", "bundle", root, "-o", folder], check=True)
    return folder


@pytest.fixture(scope="module")
def answers(bundle, airflow_python, airflow_env, tmp_path_factory):
    command = [
        airflow_python,
        Path(__file__).with_name("airflow_roles.py"),
        bundle,
        tmp_path_factory.mktemp("copies"),
    ]
    finished = subprocess.run(
        command, input=json.dumps(CASES), env=airflow_env, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def test_parsing_imports_no_helper_and_shows_the_real_source(answers):
    parsed = answers["parse"]
    assert (sorted(parsed["files"]), parsed["errors"], parsed["imported"]) == (
        ["orders", "other", "queued"],
        {},
        False,
    )
    parsed_by_workers, code = parsed["files"]["orders"]
    assert parsed_by_workers == "orders.dag.py"
    assert "class Wait(BaseOperator):" in code


def test_a_damaged_artifact_is_an_import_error_for_its_dag_alone(answers):
    damaged = answers["damaged"]
    assert (sorted(damaged["files"]), list(damaged["errors"])) == (["other", "queued"], ["orders.dag.py"])
    assert "dag.json is damaged" in damaged["errors"]["orders.dag.py"]


def test_a_worker_imports_the_source_only_for_a_task_that_needs_it(answers):
    assert answers["function"] == {"result": [1, 3], "imported": True}
    assert answers["operator"] == {"result": "plain", "imported": False}
    assert answers["from_source"]["result"] == "done"


def test_changed_source_fails_the_task_before_it_is_imported(answers):
    assert answers["changed"]["result"].startswith("AirflowFailException: the source of `orders` no longer")
    assert "dags/helpers.py was changed" in answers["changed"]["result"]
    assert not answers["changed"]["imported"]
    assert "dags/queued.py was changed" in answers["changed_from_source"]["result"]


def test_a_contradicted_assumption_fails_the_task_without_showing_the_value(answers):
    message = answers["contradicted"]["result"]
    assert "the environment variable STAGE was taken to be 'prod', but it has another value" in message
    assert "hunter2" not in message


def test_the_dag_processor_runs_a_callback_from_the_source(answers):
    assert answers["callback"] == {"alerted": [1, 3]}


def test_airflow_dags_test(bundle, airflow_python, airflow_env, tmp_path):
    notes = tmp_path / "notes"
    environment = airflow_env | {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__CORE__DAGS_FOLDER": str(bundle)}
    environment |= {"STAGE": "prod", "NOTES": str(notes)}
    for arguments in (["db", "migrate"], ["dags", "test", "orders"]):
        command = [airflow_python, "-m", "airflow", *arguments]
        finished = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stdout[-3000:] + finished.stderr[-3000:]
    assert sorted(notes.read_text().splitlines()) == ["1", "3", "called back", "fired", "hello orders"]
