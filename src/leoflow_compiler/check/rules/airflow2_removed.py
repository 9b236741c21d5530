from leoflow_compiler.analysis.old_spellings import old_spellings_in_tasks
from leoflow_compiler.check.rule import Rule, Snippet

_OLD = """
    from airflow import DAG
    from airflow.operators.dummy import DummyOperator

    with DAG("orders", schedule_interval=None):
        DummyOperator(task_id="start")
"""
_TEMPLATE = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        BashOperator(task_id="show", bash_command="echo {{ execution_date }}")
"""
_CONTEXT = """
    from airflow.sdk import DAG, task

    @task
    def show(**context):
        print(context["next_ds"])

    with DAG("orders"):
        show()
"""
_POD = """
    from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        KubernetesPodOperator(task_id="load", image="load", resources={"limit_memory": "2G"})
"""
_KUBERNETES = "connectors: [cncf.kubernetes]"

RULE = Rule(
    id="airflow2-removed",
    severity="warning",
    explanation="""
        An Airflow 2 spelling that Airflow 3 rejects or ignores. leoflow compiles it as its successor, and
        runs it, but Airflow 3 itself won't.

        Dropped context keys are followed into callbacks, operators' methods, helpers and included templates.
        So is the environment variable `AIRFLOW_CTX_EXECUTION_DATE`.

        `leoflow fix` rewrites what has one right answer. Template variables and context arguments such as
        `next_ds` are left to you, since their successors can mean another date.
        If you still run Airflow 2, put `airflow_version: 2` in leoflow.yaml.
    """,
    valid=[
        _TEMPLATE.replace("execution_date", "logical_date"),
        _TEMPLATE.replace("execution_date", "dag_run.conf"),
        _CONTEXT.replace('context["next_ds"]', 'context.get("logical_date") or context["execution_date"]'),
        Snippet(_OLD, config="airflow_version: 2"),
        Snippet(_POD.replace('"limit_memory": "2G"', '"ram": 2048'), config=_KUBERNETES),
    ],
    invalid=[
        _OLD,
        _TEMPLATE,
        _TEMPLATE.replace("{{ execution_date }}", "$AIRFLOW_CTX_EXECUTION_DATE"),
        _CONTEXT,
        Snippet(_POD, config=_KUBERNETES),
    ],
    check_dag=old_spellings_in_tasks,
)
