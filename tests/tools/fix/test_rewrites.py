"""Old source, and the exact text that it becomes. One run rewrites them all."""

import textwrap

import pytest

from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.fix.run import fix_paths

EMPTY = "from airflow.providers.standard.operators.empty import EmptyOperator"
SQL = "from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator"
DUMMY = "from airflow.operators.dummy import DummyOperator"
POSTGRES = "from airflow.providers.postgres.operators.postgres import PostgresOperator"
POD = "from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator"
HEAD = 'from airflow import DAG\ndag = DAG("d", schedule=None)\n'

# In each, a line that starts with - is only in the old text, and one with + only in the new.
CASES = {
    "renamed class": f"""
        -{DUMMY}  # why
        +{EMPTY}  # why
        -DummyOperator(task_id="a", dag=dag)  # DummyOperator
        +EmptyOperator(task_id="a", dag=dag)  # DummyOperator
    """,
    "alias": f"""
        -{DUMMY} as Noop
        +{EMPTY} as Noop
        Noop(task_id="a", dag=dag)
    """,
    "new name is taken": f"""
        -{DUMMY}
        +{EMPTY} as DummyOperator
        def make(EmptyOperator):
            return DummyOperator(task_id=EmptyOperator, dag=dag)
        make("a")
    """,
    "name in a string": f"""
        -{DUMMY}
        +{EMPTY} as DummyOperator
        task: "DummyOperator" = DummyOperator(task_id="a", dag=dag)
    """,
    "successor already imported": f"""
        -{DUMMY}
        {EMPTY}
        -DummyOperator(task_id="a", dag=dag) >> EmptyOperator(task_id="b", dag=dag)
        +EmptyOperator(task_id="a", dag=dag) >> EmptyOperator(task_id="b", dag=dag)
    """,
    "split import": """
        -from airflow.operators.python import (
        +from airflow.providers.standard.operators.python import (
            PythonOperator,  # stays
        -    get_current_context,
        )
        +from airflow.sdk import get_current_context
    """,
    "module": """
        -from airflow.operators import bash, dummy
        +from airflow.providers.standard.operators import bash, empty
        -dummy.DummyOperator(task_id="a", dag=dag)
        +empty.EmptyOperator(task_id="a", dag=dag)
        bash.BashOperator(task_id="b", bash_command="true", dag=dag)
    """,
    "dotted module": f"""
        -import airflow.operators.dummy
        +import airflow
        +{EMPTY}
        -airflow.operators.dummy.DummyOperator(task_id="a", dag=airflow.DAG("e", dag_display_name="e"))
        +EmptyOperator(task_id="a", dag=airflow.DAG("e", dag_display_name="e"))
    """,
    "star": f"""
        -from airflow.operators.dummy import *
        +{EMPTY} as DummyOperator
        DummyOperator(task_id="a", dag=dag)
    """,
    "one line": f"""
        -import os; {DUMMY}; DummyOperator(task_id="é", dag=dag, provide_context=True)
        +import os; {EMPTY}; EmptyOperator(task_id="é", dag=dag)
    """,
    "task body": """
        -from airflow.decorators import task
        +from airflow.sdk import task
        -@task(task_concurrency=2, provide_context=True, dag=dag)
        +@task(max_active_tis_per_dag=2, dag=dag)
        def load():
        -    from airflow.hooks.S3_hook import S3Hook
        +    from airflow.providers.amazon.aws.hooks.s3 import S3Hook
            return S3Hook()
        load()
    """,
    "fallbacks": f"""
        try:
            {EMPTY}
        except ImportError:
            {DUMMY} as EmptyOperator
        try:
            from airflow.operators.bash import BashOperator
        except ImportError:
            pass
    """,
    "dag arguments": """
        DAG(
            "e",
        -    schedule_interval="@daily",  # nightly
        +    schedule="@daily",  # nightly
        -    default_view="graph",
        -    orientation="LR",  # wide
        +    # wide
        -    concurrency=(3), full_filepath="x",
        +    max_active_tasks=(3),
        )
        -DAG("f", schedule="@hourly", schedule_interval=None, timetable=None, default_view="graph")
        +DAG("f", schedule=None)
    """,
    "own operator": """
        from airflow.sdk import BaseOperator
        -from airflow.utils.decorators import apply_defaults
        class Mine(BaseOperator):
        -    @apply_defaults
            def __init__(self, provide_context=False, **kwargs):
                super().__init__(**kwargs)
        -Mine(task_id="a", provide_context=True, task_concurrency=1, dag=dag)
        +Mine(task_id="a", provide_context=True, max_active_tis_per_dag=1, dag=dag)
    """,
    "sql": f"""
        -{POSTGRES}
        +{SQL}
        -PostgresOperator.partial(task_id="a", postgres_conn_id="db", dag=dag).expand(sql=["x"])
        +SQLExecuteQueryOperator.partial(task_id="a", conn_id="db", dag=dag).expand(sql=["x"])
        -PostgresOperator(
        +SQLExecuteQueryOperator(
            task_id="b", dag=dag,
        -    sql="x"  # query
        +    sql="x",  # query
        +    conn_id="postgres_default",
        )
    """,
    "gathered, with default_args": f"""
        -from airflow.providers.snowflake.operators.snowflake import SnowflakeOperator
        +{SQL}
        with DAG("e", default_args={{"snowflake_conn_id": "sf"}}):
        -    SnowflakeOperator(task_id="a", role="r", sql="x", warehouse="w")
        +    SQLExecuteQueryOperator(task_id="a", hook_params={{"warehouse": "w", "role": "r"}}, sql="x", conn_id="sf")
    """,
    "trigger rules": f"""
        {EMPTY}
        from airflow.sdk import TriggerRule as Rule
        -EmptyOperator(task_id="dummy", trigger_rule='dummy', dag=dag)
        +EmptyOperator(task_id="dummy", trigger_rule='always', dag=dag)
        -EmptyOperator(task_id="b", trigger_rule=Rule.NONE_FAILED_OR_SKIPPED, dag=dag)
        +EmptyOperator(task_id="b", trigger_rule=Rule.NONE_FAILED_MIN_ONE_SUCCESS, dag=dag)
    """,
    "days ago": """
        -import airflow.utils.dates
        -from airflow.utils.dates import days_ago
        +import pendulum
        -e = DAG("e", start_date=days_ago(1 + 1, 3, minute=0))
        +e = DAG("e", start_date=pendulum.today("UTC").add(days=-(1 + 1)).set(hour=3))
        -f = DAG("f", start_date=airflow.utils.dates.days_ago(n=0))
        +f = DAG("f", start_date=pendulum.today("UTC").add(days=0))
    """,
    "pod resources": f"""
        {POD}
        +from kubernetes.client import V1ResourceRequirements
        SMALL = {{"limit_gpu": 1, "request_cpu": None}}
        KubernetesPodOperator(
            task_id="a", dag=dag,
        -    resources={{"request_ephemeral_storage": "5G", "limit_cpu": 1, "request_cpu": "1"}},
        +    container_resources=V1ResourceRequirements(
        +        requests={{"ephemeral-storage": "5G", "cpu": "1"}},
        +        limits={{"cpu": "1"}},
        +    ),
        )
        -KubernetesPodOperator(task_id="b", dag=dag, resources=SMALL)
        +KubernetesPodOperator(task_id="b", dag=dag, container_resources=V1ResourceRequirements(limits={{"nvidia.com/gpu": str(SMALL["limit_gpu"])}}))
        -KubernetesPodOperator(task_id="c", dag=dag, resources={{"limits": {{"cpu": "1"}}}})
        +KubernetesPodOperator(task_id="c", dag=dag, container_resources=V1ResourceRequirements(limits={{"cpu": "1"}}))
        KubernetesPodOperator(task_id="d", dag=dag, resources={{"ram": 2048}})
    """,
    "scopes": f"""
        -{DUMMY}
        +{EMPTY}
        -def make(DummyOperator=DummyOperator):
        +def make(DummyOperator=EmptyOperator):
            return [DummyOperator for _ in "a"]
        class Steps:
        -    kinds = [DummyOperator for DummyOperator in [DummyOperator]]
        +    kinds = [DummyOperator for DummyOperator in [EmptyOperator]]
        -print("é", f"{{DummyOperator}}")
        +print("é", f"{{EmptyOperator}}")
    """,
    "context": """
        from airflow.sdk import task
        @task(dag=dag)
        -def first(execution_date, dag_run):
        +def first(logical_date, dag_run):
        -    return execution_date.year, dag_run.execution_date
        +    return logical_date.year, dag_run.logical_date
        @task(dag=dag)
        def second(**context):
        -    return context['execution_date'], context["ti"].execution_date, context["next_ds"]
        +    return context['logical_date'], context["logical_date"], context["next_ds"]
        @task(dag=dag)
        def printed(execution_date):
            return f"{execution_date=}"
        first(), second(), printed()
    """,
    "a key that another task supplies": """
        from airflow.sdk import task
        @task(dag=dag)
        def load(execution_date):
            return execution_date
        load(), load(execution_date="2024-01-01")
    """,
    "templates": """
        from airflow.providers.standard.operators.bash import BashOperator
        -COMMAND = "execution_date={{ f('execution_date', execution_date=execution_date) }} {{ next_ds }}"
        +COMMAND = "execution_date={{ f('execution_date', execution_date=logical_date) }} {{ next_ds }}"
        -BashOperator(task_id="a", bash_command=COMMAND, env={"A": "{{ yesterday_ds }}"}, dag=dag)
        +BashOperator(task_id="a", bash_command=COMMAND, env={"A": "{{ macros.ds_add(ds, -1) }}"}, dag=dag)
        BashOperator(task_id="b", bash_command="{% set ds = 1 %}{{ tomorrow_ds }}", dag=dag)
    """,
    "names from Kubernetes' old package": """
        -from airflow.kubernetes.kubernetes_helper_functions import add_pod_suffix
        +from airflow.providers.cncf.kubernetes.kubernetes_helper_functions import add_unique_suffix
    """,
    "only the harmless part": f"""
        -{DUMMY}
        +{EMPTY}
        names = ["a", "b"]
        -with DAG("e", default_view=names.pop(), schedule_interval=None):
        +with DAG("e", default_view=names.pop(), schedule=None):
        -    DummyOperator(task_id=names[-1])
        +    EmptyOperator(task_id=names[-1])
    """,
    "subclass of a class whose arguments changed": f"""
        {POSTGRES}
        class Mine(PostgresOperator):
            pass
    """,
}


def side(case, own, other):
    lines = textwrap.dedent(CASES[case]).strip().splitlines()
    return HEAD + "".join(f"{line.removeprefix(own)}\n" for line in lines if not line.startswith(other))


def fixed(folder, texts):
    paths = {case: folder / f"case_{number}.py" for number, case in enumerate(texts)}
    for case, path in paths.items():
        path.write_text(texts[case], "utf-8")
    outcome = fix_paths([str(folder)], Options())
    assert [found for found in outcome.left if found.severity == "error"] == []
    new = {rewrite.path: rewrite.new.decode() for rewrite in outcome.rewrites}
    return {case: new.get(str(path), texts[case]) for case, path in paths.items()}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return fixed(tmp_path_factory.mktemp("old"), {case: side(case, "-", "+") for case in CASES})


@pytest.mark.parametrize("case", CASES)
def test_rewrite(results, case):
    assert results[case] == side(case, "+", "-")


def test_a_second_run_changes_nothing(results, tmp_path):
    assert fixed(tmp_path, results) == results
