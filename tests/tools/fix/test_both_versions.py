"""DAGs run on Airflow 2.11, are fixed, and run on 3.3. Each ends alike, or `fix` listed the reason."""

import json
import subprocess
import textwrap
from pathlib import Path

import pytest

from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.fix.files import write
from leoflow_compiler.tools.fix.run import fix_paths

HEAD = """\
from datetime import datetime, timedelta
import pendulum
from airflow import DAG
from airflow.models import BaseOperator, DagRun, Variable
from airflow.operators.bash import BashOperator
from airflow.operators.dummy import DummyOperator
from airflow.operators.python import BranchPythonOperator, PythonOperator
S = datetime(2025, 1, 1)
def interval(data_interval_start, data_interval_end):
    return [data_interval_start.timestamp(), data_interval_end.timestamp()]
"""
# Words of each entry in the list, and the source. ID is the DAG's id.
CASES = {
    "cron": (
        [],
        """
        start = pendulum.datetime(2025, 1, 1, tz="Asia/Tokyo")
        with DAG(ID, schedule_interval="0 6 * * *", default_args={"start_date": start}):
            PythonOperator(task_id="interval", python_callable=interval, provide_context=True)
        """,
    ),
    "unscheduled": (
        [],
        """
        with DAG(ID, start_date=S, concurrency=2):
            PythonOperator(task_id="interval", python_callable=interval)
        """,
    ),
    "templates": (
        [],
        """
        with DAG(ID, schedule_interval=timedelta(hours=6), start_date=S):
            BashOperator(
                task_id="dates",
                bash_command="echo {{ execution_date | ts }} {{ dag_run.execution_date.day }} "
                "{{ yesterday_ds }} {{ tomorrow_ds_nodash[:6] }} {{ yesterday_ds_nodash }} "
                "$AIRFLOW_CTX_EXECUTION_DATE",
            )
        """,
    ),
    "code": (
        [],
        """
        class Count(BaseOperator):
            def execute(self, context):
                self.xcom_push(context, key="rows", value=context["execution_date"].day)
        def read(ti, execution_date, dag_run, dag):
            rows = ti.xcom_pull(key="rows")
            unset = Variable.get("unset", default_var="1")
            return [rows, execution_date.hour, dag_run.execution_date.month, dag.concurrency, unset]
        with DAG(ID, schedule_interval=None, start_date=S, concurrency=3):
            Count(task_id="count") >> PythonOperator(task_id="read", python_callable=read)
        """,
    ),
    "branch": (
        [],
        """
        with DAG(ID, schedule_interval=None, start_date=S):
            pick = BranchPythonOperator(task_id="pick", python_callable=lambda: "a")
            join = DummyOperator(task_id="join", trigger_rule="none_failed_or_skipped")
            pick >> [DummyOperator(task_id="a"), DummyOperator(task_id="b")] >> join
        """,
    ),
    "by_hand": (
        ["`next_ds`", "`external_trigger`", "`DagRun.find`"],
        """
        class Stamp(BaseOperator):
            def execute(self, context):
                self.xcom_push(context, key="day", value=context["next_ds"])
        def bill(ti, dag_run):
            print(ti.xcom_pull(key="day"), dag_run.external_trigger, dag_run.execution_date)
            print(DagRun.find(dag_id="old"), Variable.get("x", default_var="1"))
        with DAG(ID, schedule_interval=None, start_date=S, catchup=False):
            Stamp(task_id="stamp") >> PythonOperator(task_id="bill", python_callable=bill)
        """,
    ),
}


def by_airflow(python, dags, environment, home):
    settings = {"AIRFLOW_HOME": str(home), "AIRFLOW__CORE__DAGS_FOLDER": str(dags)}
    command = [python, "-P", Path(__file__).with_name("referee_runs.py"), dags, home / "results.json"]
    finished = subprocess.run(command, env=environment | settings, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-3000:]
    return json.loads((home / "results.json").read_text())


@pytest.fixture(scope="module")
def moved(tmp_path_factory, airflow2_python, airflow_python, airflow_env):
    dags = tmp_path_factory.mktemp("dags")
    for name, (_, text) in CASES.items():
        (dags / f"{name}_dag.py").write_text(HEAD + textwrap.dedent(text).replace("(ID", f'("{name}"'))
    (dags / "leoflow.yaml").write_text("airflow_version: 2")
    before = by_airflow(airflow2_python, dags, airflow_env, tmp_path_factory.mktemp("two"))
    outcome = fix_paths([str(dags)], Options())
    for rewrite in outcome.rewrites:
        write(rewrite)
    return (
        before,
        outcome.left,
        by_airflow(airflow_python, dags, airflow_env, tmp_path_factory.mktemp("three")),
    )


@pytest.mark.parametrize("name", CASES)
def test_it_ends_alike_or_the_reason_is_listed(moved, name):
    before, left, after = moved
    listed = [found.message for found in left if found.file.endswith(f"{name}_dag.py")]
    reasons = CASES[name][0]
    assert set(before[name]["states"].values()) <= {"success", "skipped"}
    assert before[name]["xcoms"]
    assert len(listed) == len(reasons), listed
    assert all(words in message for words, message in zip(reasons, listed, strict=True)), listed
    if name == "branch":
        # In Airflow 3 a branch that skips tasks stores no result, however it is spelt.
        assert before[name]["xcoms"].pop("pick.return_value") == "a"
    if reasons:
        assert after[name] != before[name]
    else:
        assert after[name] == before[name]
