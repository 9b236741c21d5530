from leoflow_compiler.check.rule import Rule, Snippet

_SOURCE = """
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        EmptyOperator(task_id="load")
"""
_SETTINGS = "config/airflow_local_settings.py"

RULE = Rule(
    id="cluster-policy",
    severity="warning",
    explanation="""
        The project's `airflow_local_settings.py` has a `dag_policy` or a `task_policy`. Airflow applies it
        to every DAG, and it may change or refuse one. It isn't run when compiling, so dag.json shows the DAG
        before it. Write its checks as [your own rules](own-rules.md) to have them at the line, and then
        ignore this warning.
    """,
    valid=[Snippet(_SOURCE, files={_SETTINGS: "STATE_COLORS = {}"})],
    invalid=[Snippet(_SOURCE, files={_SETTINGS: "def task_policy(task):\n    task.retries = 3"})],
)
