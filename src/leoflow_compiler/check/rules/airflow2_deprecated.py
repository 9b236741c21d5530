from leoflow_compiler.check.rule import Rule, Snippet

_OLD = """
    from airflow import DAG
    from airflow.operators.bash import BashOperator

    with DAG("orders", schedule=None):
        BashOperator(task_id="load", bash_command="true")
"""

RULE = Rule(
    id="airflow2-deprecated",
    severity="warning",
    explanation="""
        An import path of Airflow 2 that Airflow 3 still loads, with a warning, and will drop.

        `leoflow fix` rewrites it. If you still run Airflow 2, put `airflow_version: 2` in leoflow.yaml.
    """,
    valid=[
        _OLD.replace("airflow.operators", "airflow.providers.standard.operators"),
        Snippet(_OLD, config="airflow_version: 2"),
    ],
    invalid=[_OLD],
)
