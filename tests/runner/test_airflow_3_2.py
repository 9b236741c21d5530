"""`run` on the oldest Airflow that it supports."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.airflow

PYTHON = Path(__file__).parents[2] / ".venv-airflow-3.2/bin/python"

SOURCE = """
    from datetime import datetime, timedelta
    from pathlib import Path

    from airflow.operators.bash_operator import BashOperator
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.sensors.python import PythonSensor
    from airflow.providers.standard.sensors.date_time import DateTimeSensorAsync
    from airflow.sdk import DAG, Variable, task

    def second_time(name):
        seen = Path(name).exists()
        Path(name).touch()
        return seen

    with DAG("older", schedule_interval="@daily", start_date=datetime(2025, 1, 1),
             on_success_callback=lambda context: Path("called_back").touch()):
        @task
        def version():
            import airflow
            return airflow.__version__

        @task(retries=1, retry_delay=timedelta(0))
        def numbers():
            assert second_time("tried")
            return [1, 2]

        @task
        def double(number):
            return 2 * number

        @task
        def total(values, execution_date):
            return [sum(values), Variable.get("region"), execution_date.day]

        @task.branch
        def choose():
            return "echo"

        version()
        total(double.expand(number=numbers()))
        choose() >> [BashOperator(task_id="echo", bash_command="echo {{ ds }}"), EmptyOperator(task_id="other")]
        PythonSensor(task_id="poll", python_callable=second_time, op_args=["poked"], mode="reschedule", poke_interval=0.1)
        DateTimeSensorAsync(task_id="deferred", target_time="2025-01-01T00:00:00+00:00")
"""


def test_a_dag_runs_on_airflow_3_2(project, leoflow, airflow_env):
    assert PYTHON.exists(), "`make test` builds this environment"
    root = project({"dag.py": SOURCE, "leoflow.yaml": "features: [deferrable, dynamic-mapping]"})
    environment = {**airflow_env, "AIRFLOW_HOME": str(root / "home"), "AIRFLOW_VAR_REGION": "eu"}
    flags = ["--no-native", "--python", PYTHON, "--date", "2025-03-07", "--format", "json"]
    finished = leoflow("run", "dag.py", *flags, env=environment)
    assert finished.status == 0, finished.stderr
    tasks = finished.json["tasks"]
    assert tasks.pop("other")["state"] == "skipped"
    assert {task["state"] for task in tasks.values()} == {"success"}
    assert tasks["version"]["xcom"]["return_value"].startswith("3.2.")
    assert tasks["total"]["xcom"]["return_value"] == [6, "eu", 7]
    assert tasks["echo"]["xcom"]["return_value"] == "2025-03-07"
    assert (tasks["numbers"]["tries"], tasks["poll"]["reschedules"]) == (2, 1)
    assert "deferred: deferred" in finished.stderr
    assert (root / "called_back").exists()
