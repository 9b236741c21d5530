"""Four sensors whose waiting rules differ from what they appear to say."""

from datetime import timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG


def never():
    return False


with DAG("sensor_timeouts", schedule=None, default_args={"retries": 1, "retry_delay": timedelta(seconds=1)}):
    # No sensor timeout: only execution_timeout (which is retried) stops it.
    PythonSensor(
        task_id="capped", python_callable=never, poke_interval=1, execution_timeout=timedelta(seconds=2)
    )
    PythonSensor(task_id="hard", python_callable=never, poke_interval=1, timeout=1)
    soft = PythonSensor(task_id="soft", python_callable=never, poke_interval=1, timeout=1, soft_fail=True)
    soft >> EmptyOperator(task_id="after_soft")
    # execution_timeout is per poke here, so it never fires.
    PythonSensor(
        task_id="resched",
        python_callable=never,
        mode="reschedule",
        poke_interval=1,
        timeout=6,
        execution_timeout=timedelta(seconds=2),
    )
