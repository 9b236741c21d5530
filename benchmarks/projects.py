"""The projects that are timed."""

from __future__ import annotations

from pathlib import Path

SETTINGS = "connectors: [aws, http]\n"
NINE_TASKS = '''\
"""Loads one partner's orders."""

from datetime import datetime, timedelta

from airflow.providers.amazon.aws.operators.s3 import S3CopyObjectOperator
from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.http.operators.http import HttpOperator
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG, task

PARTNER = "partner_NUMBER"
WAITING = {"mode": "reschedule", "poke_interval": 300, "timeout": 3600}

with DAG(
    f"orders_{PARTNER}",
    schedule="MINUTE 6 * * *",
    start_date=datetime(2025, 1, 1),
    default_args={"owner": "data", "retries": 2, "retry_delay": timedelta(minutes=5)},
    tags=["orders"],
):
    key = f"{PARTNER}/{{{{ ds }}}}.csv"
    arrived = S3KeySensor(task_id="arrived", bucket_name="landing", bucket_key=key, **WAITING)
    rates = FileSensor(task_id="rates", filepath="/data/rates/{{ ds_nodash }}.csv", **WAITING)
    copy = S3CopyObjectOperator(
        task_id="copy",
        source_bucket_name="landing",
        source_bucket_key=key,
        dest_bucket_name="raw",
        dest_bucket_key=key,
    )
    load = SQLExecuteQueryOperator(
        task_id="load",
        conn_id="warehouse",
        sql=f"CALL load_orders('{PARTNER}', '{{{{ macros.ds_add(ds, -1) }}}}')",
    )

    @task
    def count(rows):
        return len(rows)

    report = BashOperator(task_id="report", bash_command="report --day {{ ds }}")
    notify = HttpOperator(task_id="notify", endpoint="hooks/orders", data={"rows": count(load.output)})
    EmptyOperator(task_id="start") >> [arrived, rates] >> copy >> load >> report >> notify
    notify >> EmptyOperator(task_id="end")
'''
TASKFLOW_CHAIN = """\
from airflow.sdk import DAG, task


@task
def step(number):
    return number + 1


with DAG("chain"):
    result = 0
    for index in range(COUNT):
        result = step.override(task_id=f"step_{index}")(result)
"""
SHAPES = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, chain

with DAG("shape"):
    first, *rest = [BashOperator(task_id=f"t{n}", bash_command=f"echo {{{{ ds }}}}") for n in range(COUNT)]
    WIRING
"""
DEFERRED = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG

with DAG("deferred"):
    for n in range(COUNT):
        FileSensor(task_id=f"wait_{n}", filepath="made", deferrable=True, poke_interval=2, timeout=600)
    command = "touch working; until test -e measured; do sleep 0.1; done; touch made"
    BashOperator(task_id="work", bash_command=command, cwd=".", priority_weight=0)
"""
SENSORS = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG, chain

with DAG("sensors"):
    modes = MODES
    for n in range(COUNT):
        options = modes[n % len(modes)]
        FileSensor(task_id=f"wait_{n}", filepath="made", poke_interval=10, timeout=3600, **options)
    hold = "touch began; until test -e measured; do sleep 0.5; done"
    chain(
        BashOperator(task_id="hold", bash_command=hold, cwd="."),
        *[BashOperator(task_id=f"step_{n}", bash_command="true") for n in range(20)],
        BashOperator(task_id="last", bash_command="touch chained", cwd="."),
    )
"""
WIRINGS = {"chain": "chain(first, *rest)", "fan": "first >> rest[:-1] >> rest[-1]"}


def many_files(folder: Path, count: int) -> Path:
    (folder / "dags").mkdir(parents=True)
    (folder / "leoflow.yaml").write_text(SETTINGS)
    for number in range(count):
        source = NINE_TASKS.replace("NUMBER", str(number)).replace("MINUTE", str(number % 60))
        (folder / f"dags/orders_{number}.py").write_text(source)
    return folder


def one_file(folder: Path, template: str, count: int, wiring: str = "chain") -> Path:
    (folder / "dags").mkdir(parents=True)
    (folder / "leoflow.yaml").touch()
    (folder / "dags/dag.py").write_text(
        template.replace("COUNT", str(count)).replace("WIRING", WIRINGS[wiring])
    )
    return folder
